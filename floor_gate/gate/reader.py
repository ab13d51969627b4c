"""Parsing the sources of a change, once each, and following the columns that it renames or displaces."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError, MissingColumnError
from floor_gate.core.text import quote
from floor_gate.data.readers.table import holds
from floor_gate.data.sources.selection import listed
from floor_gate.data.sources.source import Source
from floor_gate.gate.cache import fingerprint

if TYPE_CHECKING:
    from floor_gate.core.split import Split

Spelling = tuple[str, ...]  # A column, then the fields inside it, as the file has them.
Spellings = dict[str, set[frozenset[Spelling]]]  # By declared name: what fits it, in each file.
# The keys that name columns. `with_renames` follows a change of these, and of `where`, `header` and `rows`.
_ANSWER_KEYS = ("right", "wrong", "choices", "choices_in", "key", "text", "label")
_COLUMN_KEYS = (*_ANSWER_KEYS, "group", "question", "stratum", "media")


class SplitReader:
    """Parses each source once. NumPy is imported with the first."""

    def __init__(self) -> None:
        self.parsed: dict[str, tuple[Split, Spellings]] = {}

    def split(self, source: Source) -> Split:
        split, name = self._parse(source)[0], source.declaration.name
        return split if split.name == name else replace(split, name=name)

    def split_if_readable(self, source: Source | None) -> Split | None:
        """Return the split, or None if there is no source or its declaration does not fit its files."""
        try:
            return self.split(source) if source else None
        except FloorGateError:
            return None

    def has_parsed(self, source: Source) -> bool:
        return _key(source) in self.parsed

    def displaced_columns(self, before: Source, now: Source) -> list[str]:
        """Describe each column that a new one has displaced. That can happen because names are matched loosely."""
        displaced = list(_displaced_columns(self._parse(before)[1], self._parse(now)[1]))
        if before.declaration.question is None and now.declaration.question is None:
            displaced += _lost_question(self.split(before), self.split(now))
        return displaced

    def _parse(self, source: Source) -> tuple[Split, Spellings]:
        if (key := _key(source)) not in self.parsed:
            from floor_gate.data.load import parse, request_for

            parsed = parse(source)
            names = request_for(source.declaration, source.declaration.name).wanted
            spellings = {name: {frozenset(_fitting(table.columns, name)) for table in parsed.tables} for name in names}
            self.parsed[key] = parsed.split, spellings
        return self.parsed[key]


def _key(source: Source) -> str:
    _name, *rest = fingerprint(source)  # `split` puts the name right, so a renamed source is not parsed again.
    return json.dumps(rest, sort_keys=True)


def _displaced_columns(before: Spellings, now: Spellings) -> Iterator[str]:
    for name in sorted(before.keys() & now.keys()):
        known = frozenset[Spelling]().union(*before[name])
        for fitting in sorted(now[name], key=sorted):
            if not (old := min(fitting & known, default=None)):
                continue
            if any(".".join(new) == name or len(new) < len(old) for new in fitting - known):
                yield (
                    f"The name {quote(name)} meant the column {quote('.'.join(old))} at the base. That column is "
                    "still there, but a new one now takes its place. Rename or remove one of the two."
                )
                break


def _lost_question(before: Split, now: Split) -> Iterator[str]:
    """Describe a default question column that is no longer read, since its questions would go untested."""
    lost = [column for column in before.question_columns if column not in now.question_columns]
    if lost and set(before.questions or ()).isdisjoint(now.questions or ()):
        yield (
            f"The questions were read from the column {quote(lost[0])} at the base, and are no longer. "
            "Name their column with `question`, or set `question = false` if there is none."
        )


def _fitting(columns: Mapping[str, list[Any]], name: str) -> Iterator[Spelling]:
    """Yield each column, or field inside one, that a declared name could mean."""
    for column in (column for column in columns if holds(column, name)):
        rest = ".".join(name.split(".")[column.count(".") + 1 :])
        inner = list(_fitting(_fields(columns[column]), rest)) if rest else []
        yield from ((column, *fields) for fields in inner or [()])


def _fields(cells: Iterable[Any]) -> dict[str, list[Any]]:
    fields: dict[str, list[Any]] = {}
    for cell in cells:
        for member in cell if isinstance(cell, list) else [cell]:
            for key, value in member.items() if isinstance(member, dict) else ():
                fields.setdefault(str(key), []).append(value)
    return fields


def with_renames(source: Source, successors: Sequence[Declaration], reader: SplitReader) -> Source | None:
    """Apply a change's new column names to the base's declaration. Return None if it still cannot read the files."""
    unaltered = reader.split_if_readable(source)
    for successor in successors:
        fitted = _fitted(source, successor, reader)
        # Where the base's keys still work, as they may once a header is added, the same columns must be meant.
        if fitted and (unaltered is None or set(reader.split(fitted).texts) <= set(unaltered.texts)):
            return fitted
    return source if unaltered else None


def _fitted(source: Source, successor: Declaration, reader: SplitReader) -> Source | None:
    """Replace each missing column by the successor's name for it, until the source can be read."""
    # A header that comes or goes renames every column, from its number or to it.
    declaration = source.declaration.model_copy(update={"header": successor.header})
    tried: list[Declaration] = []
    while declaration not in tried:
        tried.append(declaration)
        candidate = replace(source, declaration=declaration)
        try:
            reader.split(candidate)
        except MissingColumnError as error:
            declaration = declaration.model_copy(update=_renamed(error.column, declaration, successor))
        except FloorGateError:
            if declaration.rows and successor.rows:  # The sheet or list may be what has a new name.
                declaration = declaration.model_copy(update={"rows": successor.rows})
        else:
            return candidate
    return None


def _renamed(column: str, old: Declaration, successor: Declaration) -> dict[str, Any]:
    """Return the keys that named a missing column, each with the name that the successor has in the same place."""
    from floor_gate.data.load import EACH_FILE

    update: dict[str, Any] = {}
    for key in _COLUMN_KEYS:
        value = getattr(old, key)
        if (names := _substituted(column, listed(value), listed(getattr(successor, key)))) and EACH_FILE not in names:
            update[key] = names if isinstance(value, list) else names[0]
    if names := _substituted(column, list(old.where), list(successor.where)):
        update["where"] = dict(zip(names, old.where.values(), strict=True))
    return update


def _substituted(column: str, names: list[str], new_names: list[str]) -> list[str] | None:
    """Replace a column by the new name in the same place. Return None if the lists do not correspond."""
    if column not in names or len(names) != len(new_names):
        return None
    replaced = [new if name == column else name for name, new in zip(names, new_names, strict=True)]
    return replaced if len(set(replaced)) == len(replaced) else None

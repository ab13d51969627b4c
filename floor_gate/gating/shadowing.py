"""A column's name is matched loosely, so a new column can take the place of the one that was read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from floor_gate.base.text import quote
from floor_gate.config.declaration import Declaration
from floor_gate.data.load import request_for
from floor_gate.data.readers.table import Table, holds

Spelling = tuple[str, ...]  # A column, then the fields inside it, as the file has them.
Spellings = dict[str, set[frozenset[Spelling]]]  # By declared name: what fits it, in each file.


def spellings_in(declaration: Declaration, tables: list[Table]) -> Spellings:
    names = request_for(declaration, declaration.name).wanted
    return {name: {frozenset(_fitting(table.columns, name)) for table in tables} for name in names}


def shadowed_columns(before: Spellings, now: Spellings) -> Iterator[str]:
    """In words, each name whose column is still there, but is no longer the one that is read."""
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


def _fitting(columns: Mapping[str, list[Any]], name: str) -> Iterator[Spelling]:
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

"""Trying a proposed reading on all of the data, since the proposal saw only a sample."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError, IncompleteRowsError, KeyBaseError
from floor_gate.core.limits import ITEMS
from floor_gate.core.records import validated
from floor_gate.core.remarks import Remark
from floor_gate.core.storage import DecodingError
from floor_gate.core.threads import SMALL_SPLIT
from floor_gate.data.items import paths
from floor_gate.data.items.labels import HIDDEN, label_values, mistyped_labels
from floor_gate.data.load import Parsed, build_split, read_side_tables
from floor_gate.data.readers.nested import read_rows, with_nested_rows
from floor_gate.data.readers.table import Request, Table
from floor_gate.data.sources.source import DataFile, Source
from floor_gate.data.sources.stores import Store
from floor_gate.discover.columns.profile import Column, profile
from floor_gate.discover.columns.proposal import Keys, naming

# A few bad rows are slips. More than this share may mean that the reading is wrong.
MOST_LEFT_OUT = 0.03


@dataclass
class Shards:
    """The files of one split, each parsed once with all its columns."""

    paths: list[str]
    store: Store
    request: Request  # For the first.
    first_file: DataFile
    parents: Table | None = None  # The outermost rows of the first, in which these are nested, if they have been read.

    @cached_property
    def first(self) -> Table:
        if (parents := self.parents) is not None:
            return with_nested_rows(lambda _: parents, self.request)
        return read_rows(self.first_file.data, self.request)

    @cached_property
    def columns(self) -> list[Column]:
        # A parent's object, such as `passage`, still holds the list that these rows came from.
        _, nested, own_list = (self.request.rows or "").rpartition("*.")
        return [column for column in profile(self.first) if not (nested and column.path.startswith(f"{own_list}."))]

    @cached_property
    def files(self) -> list[DataFile]:
        return [self.first_file, *map(DataFile, self.paths[1:], self.store.read_all(self.paths[1:]))]

    @cached_property
    def tables(self) -> list[Table]:
        tables = [self.first]
        for file in self.files[1:]:
            tables.append(read_rows(file.data, replace(self.request, file=file.path)))
            ITEMS.check(sum(map(len, tables)), file.path)
        return tables

    def cells(self, path: str) -> list[Any]:
        return [cell for table in self.tables for cell in paths.field(table, path)]

    @cached_property
    def without_header(self) -> Shards:
        return replace(self, request=replace(self.request, header=False), parents=None)

    def table_at(self, rows: str) -> Shards:
        return replace(self, request=replace(self.request, rows=rows), parents=None)

    def nested_at(self, rows: str) -> Shards:
        return replace(
            self, request=replace(self.request, rows=rows), parents=self.first if self.parents is None else self.parents
        )


@dataclass(frozen=True, kw_only=True)
class Fit(Parsed):
    """A reading that works, with the tables and the split that it read."""

    keys: Keys
    untested: tuple[str, ...] = ()  # The columns of texts that it does not use.
    few_valued: tuple[str, ...] = ()  # The unused columns that have a few values, and say nothing of the answer.

    @classmethod
    def of(cls, keys: Keys, source: Source, tables: list[Table], sides: list[Table]) -> Fit:
        return cls(source, tables, sides, build_split(source.declaration, tables, sides), keys=keys)

    @property
    def declaration(self) -> Declaration:
        return self.source.declaration

    def redeclared(self, keys: Keys) -> Fit:
        """Return the fit with other values in its declaration. The split is not built again."""
        return replace(self, source=replace(self.source, declaration=self.declaration.model_copy(update=keys)))

    def named(self, name: str) -> Fit:
        return replace(self.redeclared({"name": name}), split=replace(self.split, name=name))

    def with_remarks(self, *remarks: Remark) -> Fit:
        return replace(self, split=replace(self.split, remarks=[*self.split.remarks, *remarks]))

    def without_tables(self) -> Fit:
        """Return what a test needs. That can be sent to another process, which the tables cannot."""
        return replace(self, tables=[], sides=[])

    def is_small(self) -> bool:
        return sum(map(len, self.split.texts)) <= SMALL_SPLIT


@dataclass(frozen=True)
class Guess:
    """Either a `fit`, or a `doubt` with any readings that might settle it. Each of those has been tried."""

    fit: Fit | None = None
    doubt: str = ""
    offers: list[Keys] = field(default_factory=list)
    parts: dict[str, Guess] = field(default_factory=dict)  # By name, where the doubt is that it holds several splits.
    model_outputs: str | None = None  # Why the file, though it can be read, looks like the log of a run.
    is_error: bool = False  # The doubt is not about the columns: the data could not be read, or not whole.

    @property
    def readings(self) -> list[Keys]:
        return [self.fit.keys] if self.fit else self.offers

    def with_keys(self, keys: Keys) -> Guess:
        """Return the guess with keys added that were settled before it was made."""

        def merged(own: Keys) -> Keys:
            where = own.get("where", {}) | keys.get("where", {})
            return keys | own | ({"where": where} if where else {})

        return replace(
            self,
            fit=replace(self.fit, keys=merged(self.fit.keys)) if self.fit else None,
            offers=list(map(merged, self.offers)),
            parts={name: part.with_keys(keys) for name, part in self.parts.items()},
        )


def try_reading(keys: Keys, shards: Shards, given: Mapping[str, Any]) -> Guess:
    """Try a reading on all the rows, leaving out a few that have slips. `given` are keys that are already settled."""
    tried = _tried(keys, shards, given)
    return replace(tried, offers=[offer for offer in tried.offers if _works(offer, shards, given)])


def _works(keys: Keys, shards: Shards, given: Mapping[str, Any]) -> bool:
    try:
        _fit(keys, shards, given)
    except FloorGateError:
        return False
    return True


def _tried(keys: Keys, shards: Shards, given: Mapping[str, Any]) -> Guess:
    labels = _label_counts(keys, shards)
    label_keys = _label_keys(labels)
    try:
        return Guess(_fit(keys | label_keys, shards, given))
    except DecodingError:
        raise  # No other reading would get past it.
    except KeyBaseError as error:
        return Guess(doubt=problem_of(error, shards.paths[0]), offers=[keys | {"key_base": base} for base in (0, 1)])
    except FloorGateError as error:
        hidden = [] if label_keys else sorted(HIDDEN & labels.keys())
        if isinstance(error, IncompleteRowsError) and not hidden:
            return _without_incomplete(keys, shards, given, error)
        return Guess(doubt=problem_of(error, shards.paths[0]), offers=[keys | {"ignore": hidden}] if hidden else [])


def problem_of(error: FloorGateError, path: str) -> str:
    """Return an error's message without the file's name at its start."""
    return re.sub(rf"^{re.escape(path)}(: |, )", "", str(error).rstrip("."))


def _fit(keys: Keys, shards: Shards, given: Mapping[str, Any]) -> Fit:
    merged = {**keys, **given}
    if "where" in keys and "where" in given:
        merged["where"] = keys["where"] | given["where"]
    declaration = trial_declaration(shards.paths, merged)
    side_paths = [path for pattern in declaration.side_patterns for path in shards.store.match(pattern)]
    side_files = [DataFile(path, shards.store.read(path)) for path in side_paths]
    source = Source(declaration, shards.store.root, shards.files, side_files)
    fit = Fit.of(keys, source, shards.tables, read_side_tables(source, shards.tables))
    asking = [column for column in fit.split.question_columns if column != declaration.choices_in]
    if declaration.question is None and asking:  # It was read by default, and a reading shows all that it reads.
        found = naming("question", asking)
        return replace(fit.redeclared(found), keys=keys | found)
    return fit


def trial_declaration(files: list[str], keys: Keys) -> Declaration:
    """Declare files with the keys of a reading, before the split has a name."""
    return validated(Declaration, {"name": "trial", "files": files, **keys}, files[0])


def _without_incomplete(keys: Keys, shards: Shards, given: Mapping[str, Any], error: IncompleteRowsError) -> Guess:
    rows = sum(map(len, shards.tables))
    skipping = keys | {"skip_incomplete": True}
    problem = problem_of(error, shards.paths[0])
    if len(error.rows) > MOST_LEFT_OUT * rows or "skip_incomplete" in keys or "skip_incomplete" in given:
        return Guess(doubt=problem, offers=[skipping] if 2 * len(error.rows) < rows else [])
    tried = _tried(skipping, shards, given)
    if tried.fit:
        skipped = sum(len(remark.places) for remark in tried.fit.split.remarks if remark.code == "incomplete_rows")
        if skipped > MOST_LEFT_OUT * rows:
            return Guess(doubt=problem, offers=[skipping])
    return tried


def _label_counts(keys: Keys, shards: Shards) -> Counter[str]:
    if "label" not in keys or "label_file" in keys:
        return Counter()
    try:
        return Counter(label_values(shards.cells(keys["label"])))
    except FloorGateError:
        return Counter()  # The trial meets the same error, and reports it.


def _label_keys(counts: Counter[str]) -> Keys:
    hidden = HIDDEN & counts.keys()
    for unusable in (hidden | mistyped_labels(counts), hidden):
        if unusable and sum(counts[value] for value in unusable) <= MOST_LEFT_OUT * counts.total():
            return {"ignore": sorted(unusable)}
    return {"label_0": ["-1"]} if counts.keys() == {"-1", "1"} else {}

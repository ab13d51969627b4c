"""Parsing a source once in a run, however many questions are asked of it."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from floor_gate.base.errors import FloorGateError
from floor_gate.config.declaration import Declaration
from floor_gate.config.names import FILE_KEYS
from floor_gate.data.sources.git import NotFetchedError
from floor_gate.data.sources.source import Source, load_source
from floor_gate.data.sources.stores import Store
from floor_gate.gating.declarations import READING_KEYS

if TYPE_CHECKING:
    from floor_gate.gating.shadowing import Spellings
    from floor_gate.splits.split import Split


@dataclass(frozen=True)
class ParsedSource:
    split: Split
    spellings: Spellings


class SplitReader:
    """Parses each source once. NumPy is imported with the first."""

    def __init__(self) -> None:
        self._parsed: dict[str, ParsedSource] = {}

    def parsed(self, source: Source) -> ParsedSource:
        if (key := _key(source)) not in self._parsed:
            from floor_gate.data.load import build_split, read_tables
            from floor_gate.gating.shadowing import spellings_in

            tables, sides = read_tables(source)
            split = build_split(source.declaration, tables, sides)
            self._parsed[key] = ParsedSource(split, spellings_in(source.declaration, tables))
        return self._parsed[key]

    def split(self, source: Source) -> Split:
        split, name = self.parsed(source).split, source.declaration.name
        return split if split.name == name else replace(split, name=name)

    def split_if_readable(self, source: Source | None) -> Split | None:
        """For a caller to whom "this reading does not fit these files" is an answer."""
        try:
            return self.split(source) if source else None
        except FloorGateError:
            return None

    def shadowed(self, before: Source, now: Source) -> list[str]:
        """In words, each column that a new one has displaced."""
        from floor_gate.gating.shadowing import shadowed_columns

        return list(shadowed_columns(self.parsed(before).spellings, self.parsed(now).spellings))

    def has_parsed(self, source: Source) -> bool:
        return _key(source) in self._parsed

    def take_over(self, other: SplitReader) -> None:
        self._parsed |= other._parsed

    def forget(self) -> None:
        """Drop what was parsed, so that memory holds the splits in hand, and not all of a repository's."""
        self._parsed.clear()


def source_if_present(declaration: Declaration, store: Store) -> Source | None:
    """None if the store does not have such files. Files that it has and cannot give are an error."""
    try:
        return load_source(declaration, store)
    except NotFetchedError:
        raise
    except FloorGateError:
        return None


def _key(source: Source) -> str:
    keys = source.declaration.model_dump(include={*READING_KEYS, "method", "private"} - {*FILE_KEYS})
    return json.dumps([keys, len(source.shards), [(file.path, file.sha256) for file in source.files]])

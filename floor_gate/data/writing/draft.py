"""Changes to cells, gathered by source row and path before any file is written."""

from __future__ import annotations

import bisect
from typing import Any

from floor_gate.data.items.paths import assigned, column_of, descended
from floor_gate.data.items.rows import Places
from floor_gate.data.readers.table import Edits, Table, holds


class UnwritableError(Exception):
    """One row cannot take its change. The message says why, and quotes nothing from the row."""


class Draft:
    """The cells of some shards, with the changes made so far."""

    def __init__(self, tables: list[Table]) -> None:
        self._tables = tables
        self._starts = Places(tables).starts
        self._changed: list[dict[int, dict[str, Any]]] = [{} for _ in tables]
        self._columns: dict[tuple[int, str], tuple[str, str]] = {}

    def has(self, row: int, path: str) -> bool:
        """False for the part before the dot in a column's own name."""
        table = self._tables[bisect.bisect_right(self._starts, row) - 1]
        return any(holds(column, path) for column in table.columns)

    def get(self, row: int, path: str) -> Any:
        shard, at, column, rest = self._locate(row, path)
        return descended(self._whole(shard, at, column), rest)

    def put(self, row: int, path: str, value: Any) -> None:
        shard, at, column, rest = self._locate(row, path)
        old = self._whole(shard, at, column)
        # By `repr`, since two maps in different orders are equal.
        if repr(descended(old, rest)) != repr(value):
            self._changed[shard].setdefault(at, {})[column] = assigned(old, rest, value)

    def written(self, originals: list[bytes]) -> list[bytes]:
        """A file without changes keeps its bytes."""
        return [
            table.write(Edits(cells=cells)) if cells else original
            for table, cells, original in zip(self._tables, self._changed, originals, strict=True)
        ]

    def _locate(self, row: int, path: str) -> tuple[int, int, str, str]:
        shard = bisect.bisect_right(self._starts, row) - 1
        if (shard, path) not in self._columns:
            self._columns[shard, path] = column_of(self._tables[shard], path)
        return shard, row - self._starts[shard], *self._columns[shard, path]

    def _whole(self, shard: int, at: int, column: str) -> Any:
        return self._changed[shard].get(at, {}).get(column, self._tables[shard].columns[column][at])

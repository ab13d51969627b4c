"""Rows from Python, as a file that `fix` can rewrite, and back again."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from floor_gate.config.declaration import Declaration
from floor_gate.data.readers.memory import read_memory
from floor_gate.data.readers.table import Request
from floor_gate.data.sources.source import DataFile, Source

Row = dict[str, Any]


def rows_of(data: Any, name: str) -> list[Row]:
    columns = read_memory(data, Request(name)).columns
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def as_source(declaration: Declaration, rows: list[Row]) -> Source:
    lines = "".join(json.dumps(row, default=str) + "\n" for row in rows)
    return Source(declaration, Path.cwd(), [DataFile(declaration.name, lines.encode())], [])


def changed_rows(rows: list[Row], before: Source, after: Source) -> list[Row]:
    """A cell that did not change is the caller's own value, so a date stays a date."""
    old_rows, new_rows = (map(json.loads, source.shards[0].data.splitlines()) for source in (before, after))
    return [
        row | {name: cell for name, cell in new.items() if repr(cell) != repr(old[name])}
        for row, old, new in zip(rows, old_rows, new_rows, strict=True)
    ]

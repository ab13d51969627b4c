"""A source that has been parsed once, for a tool that needs both its items and its tables."""

from __future__ import annotations

from dataclasses import dataclass

from floor_gate.data.readers.table import Table
from floor_gate.data.sources.source import Source
from floor_gate.splits.split import Split


@dataclass(frozen=True)
class Parsed:
    source: Source
    tables: list[Table]
    sides: list[Table]
    split: Split

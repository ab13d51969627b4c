"""What the change test found, as plain data, which the cache can hold and every output can show."""

from __future__ import annotations

from floor_gate.base.records import Record
from floor_gate.findings.model import Example
from floor_gate.methods.results import Cell


class ChangeCue(Record):
    """A cue that a change brings in, in the numbers of its own rows."""

    probe: str
    summary: str
    fix: str
    examples: list[Example]  # The changed rows that add to it most.


class Growth(Record):
    """The rows that an accepted split has gained since its baseline was written."""

    rows: int
    tested: bool = False  # False if they are too few, or this change adds none to them.
    leaked_before: bool = False  # They had a cue of their own before this change, as after an override.


class Change(Record):
    """Rows are counted as the split's size is. An edited row is both added and removed."""

    added: int
    removed: int
    edited: int
    tested: bool  # False if too few rows were added for any cue to stand out.
    counterweight: bool = False
    cells: list[Cell] = []  # Those that count against it.
    cues: list[ChangeCue] = []
    since_baseline: Growth | None = None

    @property
    def passed(self) -> bool:
        return not self.cues

"""What the gate decides about a split, and what the change test found."""

from __future__ import annotations

from dataclasses import dataclass, field

from floor_gate.core.records import Record
from floor_gate.explain.model import Example
from floor_gate.stats.methods.results import Cell, Result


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
    counterweight: bool = False  # The new rows have a cue, but it leans against one that the split already had.
    cells: list[Cell] = []  # Those that count against it.
    cues: list[ChangeCue] = []
    since_baseline: Growth | None = None
    blames_edits: bool = False  # Most of the rows that add most to its cues are edits of older ones.

    @property
    def passed(self) -> bool:
        return not self.cues


@dataclass(frozen=True)
class Decision:
    """What the gate's policy makes of a split and its change, with the evidence. It never changes the status."""

    blocked: bool = False
    faults: list[str] = field(default_factory=list)  # The codes of the faults that were not accepted.
    notes: list[str] = field(default_factory=list)  # The reasons for the decision, in words.
    waiver: str | None = None  # "accept", "override" or "report"
    base: Result | None = None
    change: Change | None = None  # Under a method that tests changes, if there is a base.
    reason_to_renew: str | None = None  # Why running `accept` again is worth it.
    needs_upgrade: bool = False  # Its `accept` has no baseline, and does not cover the rows that were there before.
    base_ref: str | None = None  # What names the base to a remedy's `--base`, if that could read the split there.
    blamed_rows: int | None = None  # Set if a remedy's findings are of these rows, and not of the whole split.

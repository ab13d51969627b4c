"""What is said of one stratum. Importing this loads no numerical library."""

from __future__ import annotations

from floor_gate.base.records import Record


class StratumScore(Record):
    """A stratum's size, blind score and cue. The last four fields are None if it was not tested."""

    name: str
    rows: int
    units: int
    score: float | None = None
    chance: float | None = None
    leaks: bool | None = None
    cue: str | None = None  # If it leaks, the probe that shows it.

    @property
    def gain(self) -> float:
        """How far the score gets from chance to 1."""
        return 0 if self.score is None or self.chance is None else (self.score - self.chance) / (1 - self.chance)

"""What `fix` reports about the copy that it made. Row numbers count from 0, across the shards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from floor_gate.core.records import Record
from floor_gate.core.remarks import Remark
from floor_gate.data.load import Parsed
from floor_gate.fixing.candidates.old_cue import GuesserScores
from floor_gate.fixing.candidates.wanted import Wanted
from floor_gate.fixing.effects import CueChange, Edit
from floor_gate.fixing.review_sheet import NEW, REJECT, SheetLine
from floor_gate.fixing.target import Target


class LeftAlone(Record):
    reason: str
    rows: list[int]


class MadeMend(Record):
    name: str
    rows: list[int]  # Those that it changed.
    left: list[LeftAlone]


class Replacements(Record):
    """The texts that candidates took the place of, and the surplus options that went."""

    questions: int = 0
    texts: int = 0
    right_answers: int = 0
    removed: int = 0
    set_aside: dict[str, int] = {}  # The candidates that were not fit to go in, counted by reason.
    left: list[LeftAlone] = []


class Reviewed(Record):
    """What became of a review sheet that was brought back."""

    rejected: int  # The rejected lines, with those of earlier rounds.
    new_questions: int  # The questions with a line that the sheet did not have.

    @classmethod
    def of(cls, lines: Sequence[SheetLine]) -> Reviewed:
        new_rows = {line.row for line in lines if NEW in line.risk}
        return cls(rejected=sum(line.verdict == REJECT for line in lines), new_questions=len(new_rows))


class Fix(Record):
    passes: bool
    rows: int
    mends: list[MadeMend] = []
    edits: list[Edit] = []
    cues: list[CueChange] = []
    warnings: list[Remark] = []
    written: list[str]  # The copy's files.
    changes: list[SheetLine] = []  # The review sheet's lines, the rejected ones too.
    review_sheet: str | None = None
    reviewed: Reviewed | None = None
    origin_file: str | None = None
    replaced: Replacements = Replacements()
    guesser: GuesserScores | None = None  # Only if there were options to choose among.
    requests: list[Wanted] = []
    wanted_file: str | None = None

    @property
    def wanted(self) -> int:
        """How many questions need a new candidate."""
        return len(self.requests)


@dataclass(frozen=True)
class Fixed:
    """The report, with the copy itself and its last test."""

    fix: Fix
    copy: Parsed  # As it was read back, under the paths of its source.
    target: Target

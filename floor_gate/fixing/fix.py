"""Writing a copy of a split that keeps every row, with the edits and chosen options put in and the safe mends made."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from floor_gate.core.errors import RewriteError
from floor_gate.core.progress import Progress, silent
from floor_gate.core.records import Record
from floor_gate.core.remarks import Place, Remark
from floor_gate.core.split import Split
from floor_gate.core.storage import create_files, refuse_existing
from floor_gate.data.sources.patterns import WANTED_ENDING
from floor_gate.data.sources.source import Source
from floor_gate.data.writing.subsets import free_path_beside, subset_paths
from floor_gate.explain.model import Explanation
from floor_gate.fixing.candidates.reading import CandidateOptions
from floor_gate.fixing.candidates.replacing import Replaced, put_in_choices
from floor_gate.fixing.candidates.wanted import Wanted, wanted_file, wanted_for
from floor_gate.fixing.copy import CellChange, Copy, NewText
from floor_gate.fixing.effects import CueChange, Edit, cue_changes, judged_edits, leftovers
from floor_gate.fixing.mends.registry import MENDS
from floor_gate.fixing.target import BaseCommit, Target, target_of
from floor_gate.fixing.worklist.file import WorklistEdits
from floor_gate.stats.guesser import guesser_score

# One cue can hide another, so the mended split is looked at again.
_MOST_ROUNDS = 3
_GAIN = 0.95  # A round of asking must leave less than this share of the wanted questions, or of the gap.
_UNWRITABLE = "the change could not be written back in the file's own form"


class LeftAlone(Record):
    reason: str
    rows: list[int]


class MadeMend(Record):
    """Row numbers count from 0, across the shards."""

    name: str
    rows: list[int]  # Those that it changed.
    left: list[LeftAlone]


class Replacements(Record):
    """The texts that candidates took the place of, and the surplus options that went."""

    questions: int = 0
    texts: int = 0
    right_answers: int = 0
    removed: int = 0
    left: list[LeftAlone] = []


class GuesserScores(Record):
    """Of the independent guesser, which the search never sees."""

    before: float
    after: float
    chance: float  # In the copy.


class Fix(Record):
    passes: bool
    rows: int
    mends: list[MadeMend]
    edits: list[Edit]
    cues: list[CueChange]
    warnings: list[Remark]
    written: list[str]  # The copy's files.
    changes: list[CellChange] = []
    review_sheet: str | None = None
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
    fix: Fix
    source: Source  # The mended files, under their old paths.
    target: Target
    explanation: Explanation


@dataclass
class _Mending:
    """A copy, its latest test, and the mends that have been made to it."""

    copy: Copy
    target: Target
    base: BaseCommit | None
    paths: Mapping[str, str]  # Where each file will be written.
    progress: Progress
    changed: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # Rows, by mend.
    left: dict[str, dict[int, str]] = field(default_factory=dict)
    edited: list[Edit] = field(default_factory=list)
    replaced: Replaced | None = None
    wanted: list[Wanted] = field(default_factory=list)

    def run(self, edits: Mapping[int, str], choosing: CandidateOptions | None) -> Self:
        """Put in the edits, then the chosen options, and make the mends."""
        first = self.target
        if edits:
            self.copy.change({item: NewText(text, "worklist", "edited by hand") for item, text in edits.items()})
            self.retest()
            self.edited = judged_edits(first, self.target, edits)
        if choosing:
            unchosen = self.copy.split
            self.replaced = put_in_choices(self.copy, self.target, choosing, self.base, self.progress)
            if self.copy.split is not unchosen:
                self.retest()
        for _ in range(_MOST_ROUNDS):
            if not self.mend():
                break
        if choosing and self.replaced and not self.target.is_met:
            self.wanted = wanted_for(
                self.target.analysis, first.whole.split, self.replaced.open_rows, choosing.candidates
            )
        return self

    def retest(self) -> None:
        """Test the copy as it stands, under the paths that it will have."""
        split = self.copy.split
        places = [Place(self.paths.get(file, file), line, unit) for file, line, unit in split.places]
        remarks = [_moved(remark, self.paths) for remark in split.remarks]
        moved = replace(split, places=places, remarks=remarks)
        self.target = target_of(self.copy.source.declaration, moved, self.base, self.progress)

    def mend(self) -> bool:
        """One round. False if it changed nothing."""
        split = self.target.whole.split
        plans = list(self.target.plans(self.copy.blocked_by_columns, keep_rights=self.replaced is not None))
        self.left |= {plan.name: plan.left for plan in plans}
        while any(plan.changes for plan in plans):
            texts: dict[int, NewText] = {}
            for plan in plans:
                for item, text in plan.texts.items():
                    before = f"{texts[item].why} and" if item in texts else "evened out"
                    texts[item] = NewText(text, "fix", f"{before} {MENDS[plan.name].subject}", same_meaning=True)
            try:
                self.copy.change(texts, orders={row: order for plan in plans for row, order in plan.orders.items()})
            except RewriteError as error:
                refused = set(error.rows)
                if not any(refused & plan.rows(split) for plan in plans):
                    raise
                for plan in plans:
                    self.left[plan.name] |= dict.fromkeys(refused & plan.rows(split), _UNWRITABLE)
                plans = [plan.without(split, refused) for plan in plans]
                continue
            for plan in plans:
                self.changed[plan.name] |= plan.rows(split)
            self.retest()
            return True
        return False

    def mends(self) -> Iterator[MadeMend]:
        for name, left in self.left.items():
            if self.changed[name] or left:
                yield MadeMend(name=name, rows=sorted(self.changed[name]), left=_by_reason(left))

    def replacements(self) -> Replacements:
        if self.replaced is None:
            return Replacements()
        texts, rights, removed, left, _ = self.replaced
        return Replacements(
            questions=len(texts),
            texts=sum(texts.values()),
            right_answers=rights,
            removed=removed,
            left=_by_reason(left),
        )


def _by_reason(left: Mapping[int, str]) -> list[LeftAlone]:
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for row, reason in sorted(left.items()):
        rows[reason].append(row)
    return [LeftAlone(reason=reason, rows=own) for reason, own in rows.items()]


def fix_split(
    source: Source,
    split: Split,
    out: Path | None,
    edits: Mapping[int, str],
    base: BaseCommit | None = None,
    progress: Progress = silent,
    *,
    despite_columns: bool = False,
    choosing: CandidateOptions | None = None,
    wanted_out: Path | None = None,
) -> Fixed:
    """Put in the `edits` (new texts, by item), choose among candidates, make the mends and test the copy.

    With an `out`, write it, and beside it the wanted file, unless that is to go to `wanted_out`.
    """
    outputs = subset_paths(source, out) if out else []
    refuse_existing([*outputs, *filter(None, [wanted_out])])
    first = target_of(source.declaration, split, base, progress)
    paths = {file.path: path.as_posix() for file, path in zip(source.files, outputs, strict=False)}

    def attempt() -> _Mending:
        copy = Copy(source, split, despite_columns=despite_columns, unrelated=choosing.columns if choosing else ())
        return _Mending(copy, first, base, paths, progress).run(edits, choosing)

    mending = attempt()
    # Each attempt starts afresh, so that the same candidates give the same copy however they came.
    while choosing and choosing.ask and mending.wanted and (more := choosing.ask(mending.wanted)):
        choosing, earlier = choosing.with_more(more), mending
        mending = attempt()
        has_gained = (
            len(mending.wanted) < _GAIN * len(earlier.wanted) or mending.target.gap < _GAIN * earlier.target.gap
        )
        if not has_gained:
            break
    copy, last = mending.copy, mending.target
    before, after = first.analysis, first.analysis_in(last)
    explanation, cues = last.explanation(), [] if last is first else cue_changes(before, after)
    warnings = [
        *(edits.remarks if isinstance(edits, WorklistEdits) else ()),
        *copy.warnings(),
        *leftovers(before, after),
    ]
    guesser = _guessed(split, copy.split, progress) if choosing else None
    review_sheet = copy.write(out) if out else None
    wanted = wanted_file(mending.wanted)
    if wanted_out := (wanted_out or (out and free_path_beside(out, WANTED_ENDING, wanted)) if wanted else None):
        create_files({wanted_out: wanted})
    fix = Fix(
        passes=last.is_met,
        rows=len(set(split.rows.tolist())),
        mends=list(mending.mends()),
        edits=mending.edited,
        cues=cues,
        warnings=warnings,
        written=list(map(str, outputs)),
        changes=copy.changes(),
        review_sheet=str(review_sheet) if review_sheet else None,
        replaced=mending.replacements(),
        guesser=guesser,
        requests=mending.wanted,
        wanted_file=str(wanted_out) if wanted_out else None,
    )
    return Fixed(fix, copy.source, last, explanation)


def _guessed(before: Split, after: Split, progress: Progress) -> GuesserScores:
    progress("running the independent guesser")
    first = guesser_score(before)
    last = first if after is before else guesser_score(after)
    return GuesserScores(before=first.score, after=last.score, chance=last.chance)


def _moved(remark: Remark, paths: Mapping[str, str]) -> Remark:
    places = tuple(place._replace(file=paths.get(place.file, place.file)) for place in remark.places)
    return remark.model_copy(update={"places": places})

"""Writing a copy of a split that keeps every row, with the edits put in and the safe mends made."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from floor_gate.base.errors import RewriteError
from floor_gate.base.places import Place
from floor_gate.base.progress import Progress, silent
from floor_gate.base.records import Record
from floor_gate.base.remarks import Remark
from floor_gate.base.storage import refuse_existing
from floor_gate.data.sources.source import Source
from floor_gate.data.subsets import subset_paths
from floor_gate.findings.report import Explanation
from floor_gate.mends.registry import MENDS
from floor_gate.remedies.copy import CellChange, Copy, NewText
from floor_gate.remedies.effects import CueChange, Edit, cue_changes, judged_edits, leftovers
from floor_gate.remedies.target import BaseCommit, Target, target_of
from floor_gate.remedies.worklist_file import WorklistEdits
from floor_gate.splits.split import Split

# One cue can hide another, so the mended split is looked at again.
_MOST_ROUNDS = 3
_UNWRITABLE = "the change could not be written back in the file's own form"


class LeftAlone(Record):
    reason: str
    rows: list[int]


class MadeMend(Record):
    """Row numbers count from 0, across the shards."""

    name: str
    rows: list[int]  # Those that it changed.
    left: list[LeftAlone]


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

    def retest(self) -> None:
        """Test the copy as it stands, under the paths that it will have."""
        split = self.copy.split
        places = [Place(self.paths.get(file, file), line, unit) for file, line, unit in split.places]
        remarks = [_moved(remark, self.paths) for remark in split.remarks]
        moved = replace(split, places=places, remarks=remarks)
        self.target = target_of(self.copy.source.declaration, moved, self.base, self.progress)

    def mend(self) -> bool:
        """One round. False if it changed nothing."""
        split, plans = self.target.whole.split, list(self.target.plans(self.copy.blocked_by_columns))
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
            by_reason: defaultdict[str, list[int]] = defaultdict(list)
            for row, reason in sorted(left.items()):
                by_reason[reason].append(row)
            alone = [LeftAlone(reason=reason, rows=rows) for reason, rows in by_reason.items()]
            if self.changed[name] or alone:
                yield MadeMend(name=name, rows=sorted(self.changed[name]), left=alone)


def fix_split(
    source: Source,
    split: Split,
    out: Path | None,
    edits: Mapping[int, str],
    base: BaseCommit | None = None,
    progress: Progress = silent,
    *,
    despite_columns: bool = False,
) -> Fixed:
    """Put in the `edits` (new texts, by item), make the mends and test the copy. With an `out`, write it."""
    outputs = subset_paths(source, out) if out else []
    refuse_existing(outputs)
    first = target_of(source.declaration, split, base, progress)
    paths = {file.path: path.as_posix() for file, path in zip(source.files, outputs, strict=False)}
    copy = Copy(source, split, despite_columns=despite_columns)
    mending = _Mending(copy, first, base, paths, progress)
    if edits:
        copy.change({item: NewText(text, "worklist", "edited by hand") for item, text in edits.items()})
        mending.retest()
    judged = judged_edits(first, mending.target, edits) if edits else []
    for _ in range(_MOST_ROUNDS):
        if not mending.mend():
            break
    last = mending.target
    before, after = first.analysis, first.analysis_in(last)
    explanation, cues = last.explanation(), [] if last is first else cue_changes(before, after)
    warnings = [
        *(edits.remarks if isinstance(edits, WorklistEdits) else ()),
        *copy.warnings(),
        *leftovers(before, after),
    ]
    review_sheet = copy.write(out) if out else None
    fix = Fix(
        passes=last.is_met,
        rows=len(set(split.rows.tolist())),
        mends=list(mending.mends()),
        edits=judged,
        cues=cues,
        warnings=warnings,
        written=list(map(str, outputs)),
        changes=copy.changes(),
        review_sheet=str(review_sheet) if review_sheet else None,
    )
    return Fixed(fix, copy.source, last, explanation)


def _moved(remark: Remark, paths: Mapping[str, str]) -> Remark:
    places = tuple(place._replace(file=paths.get(place.file, place.file)) for place in remark.places)
    return remark.model_copy(update={"places": places})

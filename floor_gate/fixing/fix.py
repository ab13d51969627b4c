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
from floor_gate.base.storage import create_files
from floor_gate.data.rewriting import rewritten_source
from floor_gate.data.sources.source import Source
from floor_gate.data.subsets import moved_to, subset_paths
from floor_gate.findings.explain import Analysis
from floor_gate.findings.mendable import mends_for
from floor_gate.findings.pipeline import analyse, examine
from floor_gate.findings.report import Examination
from floor_gate.fixing.effects import CueChange, Edit, cue_changes, judged_edits, leftovers
from floor_gate.fixing.other_columns import out_of_step
from floor_gate.fixing.outputs import refuse_existing
from floor_gate.mends.plan import Plan
from floor_gate.splits.split import Split

# One cue can hide another, so the mended split is looked at again.
_MOST_ROUNDS = 3
_UNWRITABLE = "the change could not be written back in the file's own form"


class LeftAlone(Record):
    reason: str
    rows: list[int]


class Mend(Record):
    """Row numbers count from 0, across the shards."""

    name: str
    rows: list[int]  # Those that it changed.
    left: list[LeftAlone]


class Fix(Record):
    passes: bool
    rows: int
    mends: list[Mend]
    edits: list[Edit]
    cues: list[CueChange]
    warnings: list[Remark]
    written: list[str]


@dataclass(frozen=True)
class Fixed:
    fix: Fix
    source: Source  # The mended files, under their old paths.
    analysis: Analysis
    examination: Examination


@dataclass
class _Copy:
    """The files as they stand, and what has been done to them."""

    source: Source
    analysis: Analysis
    paths: Mapping[str, str]  # Where each file will be written.
    progress: Progress
    changed: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # Rows, by mend.
    left: dict[str, dict[int, str]] = field(default_factory=dict)
    reordered: set[int] = field(default_factory=set)

    def rewrite(self, texts: Mapping[int, str], orders: Mapping[int, list[int]]) -> None:
        self.source, split = rewritten_source(self.source, self.analysis.split, texts, orders)
        places = [Place(self.paths.get(file, file), line, unit) for file, line, unit in split.places]
        remarks = [_moved(remark, self.paths) for remark in split.remarks]
        moved = replace(split, places=places, remarks=remarks)
        self.analysis = analyse(self.source.declaration, moved, self.progress, with_filter=False)
        self.reordered.update(orders)

    def mend(self) -> bool:
        """One round. False if it changed nothing."""
        split, plans = self.analysis.split, list(_plans(self.analysis))
        self.left |= {plan.name: plan.left for plan in plans}
        while any(plan.changes for plan in plans):
            try:
                self.rewrite(
                    {item: text for plan in plans for item, text in plan.texts.items()},
                    {row: order for plan in plans for row, order in plan.orders.items()},
                )
            except RewriteError as error:
                refused = set(error.rows)
                if not any(refused & _rows(plan, split) for plan in plans):
                    raise
                for plan in plans:
                    plan.left.update(dict.fromkeys(refused & _rows(plan, split), _UNWRITABLE))
                plans = [_without(plan, split, refused) for plan in plans]
                continue
            for plan in plans:
                self.changed[plan.name] |= _rows(plan, split)
            return True
        return False

    def mends(self) -> Iterator[Mend]:
        for name, left in self.left.items():
            by_reason: defaultdict[str, list[int]] = defaultdict(list)
            for row, reason in sorted(left.items()):
                by_reason[reason].append(row)
            alone = [LeftAlone(reason=reason, rows=rows) for reason, rows in by_reason.items()]
            if self.changed[name] or alone:
                yield Mend(name=name, rows=sorted(self.changed[name]), left=alone)


def fix_split(
    source: Source, split: Split, out: Path | None, edits: Mapping[int, str], progress: Progress = silent
) -> Fixed:
    """`edits` are new texts, by item. With no `out`, nothing is written."""
    targets = subset_paths(source, out) if out else []
    refuse_existing(targets)
    before = analyse(source.declaration, split, progress, with_filter=False)
    paths = {file.path: target.as_posix() for file, target in zip(source.files, targets, strict=False)}
    copy = _Copy(source, before, paths, progress)
    if edits:
        copy.rewrite(edits, {})
    judged = judged_edits(before, copy.analysis, edits) if edits else []
    for _ in range(_MOST_ROUNDS):
        if not copy.mend():
            break
    after = copy.analysis
    warnings = [*(out_of_step(source, split, copy.reordered) if copy.reordered else ()), *leftovers(before, after)]
    fix = Fix(
        passes=after.outcome.result.passes,
        rows=len(set(split.rows.tolist())),
        mends=list(copy.mends()),
        edits=judged,
        cues=[] if after is before else cue_changes(before, after),
        warnings=warnings,
        written=list(map(str, targets)),
    )
    fixed = Fixed(fix, copy.source, after, examine(after))
    if out:
        create_files({Path(file.path): file.data for file in moved_to(copy.source, out).files})
    return fixed


def _plans(analysis: Analysis) -> Iterator[Plan]:
    """Each builds on the texts of those before it."""
    split = analysis.split
    for mend in mends_for(analysis):
        yield (plan := mend(split))
        split = replace(split, texts=[plan.texts.get(item, text) for item, text in enumerate(split.texts)])


def _rows(plan: Plan, split: Split) -> set[int]:
    return {*plan.orders, *split.rows[list(plan.texts)].tolist()}


def _without(plan: Plan, split: Split, rows: set[int]) -> Plan:
    texts = {item: text for item, text in plan.texts.items() if split.rows[item] not in rows}
    return replace(plan, texts=texts, orders={row: order for row, order in plan.orders.items() if row not in rows})


def _moved(remark: Remark, paths: Mapping[str, str]) -> Remark:
    places = tuple(place._replace(file=paths.get(place.file, place.file)) for place in remark.places)
    return remark.model_copy(update={"places": places})

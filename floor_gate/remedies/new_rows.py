"""A subset that passes, found by dropping the rows added since a commit before any older one."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from floor_gate.base.progress import Progress
from floor_gate.engine.arrays import Array
from floor_gate.findings.analysis import Analysis, analyse
from floor_gate.findings.cue import Cue
from floor_gate.methods.outcome import Drop
from floor_gate.remedies.target import BaseCommit, Target, target_of
from floor_gate.remedies.texts_to_edit import pulls, until_balanced
from floor_gate.remedies.worklist import telling_words
from floor_gate.splits.quality import group_contents
from floor_gate.splits.split import Split

_MOST_ROUNDS = 8


def drops_among_new(target: Target, base: BaseCommit, new: Array, progress: Progress) -> list[Drop] | None:
    """The rows to drop, from the items that `new` marks first. None if the gate lets no such subset through."""
    split, declaration = target.whole.split, target.whole.declaration
    kept = np.arange(len(new))
    drops: list[Drop] = []
    for _ in range(_MOST_ROUNDS):
        items = kept[target.items]
        steps = [Drop(items[step.items], step.reason) for step in _steps(target.analysis, new[items])]
        if not steps:
            break
        drops += steps
        kept = np.setdiff1d(kept, np.concatenate([step.items for step in steps]))
        if not _is_testable(split, kept):
            return None
        target = target_of(declaration, split.subset(kept), base, progress)
        if target.is_met:
            return drops
    # The new rows that are left add nothing that can be named. They still go before any older one.
    old = np.flatnonzero(~new)
    if (
        len(old) < len(kept)
        and _is_testable(split, old)
        and target_of(declaration, split.subset(old), base, progress).is_met
    ):
        return [*drops, Drop(kept[new[kept]], "it is new, and no subset was found that passes with it")]
    further = filter_drops(analyse(declaration, split.subset(kept), progress), base, progress)
    return None if further is None else drops + [Drop(kept[drop.items], drop.reason) for drop in further]


def filter_drops(analysis: Analysis, base: BaseCommit, progress: Progress) -> list[Drop] | None:
    """What the filter dropped, if the gate lets the rest through. A subset can pass and yet be blocked."""
    outcome, split = analysis.outcome, analysis.split
    if not outcome.result.kept_passes:
        return None
    kept = np.ones(len(split.texts), dtype=bool)
    for drop in outcome.drops:
        kept[drop.items] = False
    is_met = target_of(analysis.declaration, split.subset(np.flatnonzero(kept)), base, progress).is_met
    return outcome.drops if is_met else None


def _is_testable(split: Split, items: Array) -> bool:
    return len(np.unique(split.labels[items])) == len(np.unique(split.labels))


def _steps(analysis: Analysis, new: Array) -> Iterator[Drop]:
    """For each cue, the new groups that add most to it, until the new ones are balanced among themselves."""
    sample = analysis.sample
    staying = new[sample.items[sample.starts]]
    if analysis.outcome.result.too_repetitive and (copies := _copies(analysis.split) & new).any():
        yield Drop(np.flatnonzero(copies), "it is new, and repeats another row")
        return
    cues = [one for cue, _ in analysis.cues for one in (*telling_words(cue), cue)]
    # A model's scores hold the plainer cues too, so it waits until those are gone.
    for turn in ([cue for cue in cues if not cue.fitted], [cue for cue in cues if cue.fitted]):
        before = staying.sum()
        for cue in turn:
            if len(groups := _adding(cue, staying)):
                staying[groups] = False
                yield Drop(sample.items[np.isin(sample.groups.parts, groups)], f"it is new, and {_why(cue)}")
        if staying.sum() < before:
            return


def _copies(split: Split) -> Array:
    firsts: dict[int, int] = {}
    marked: Array = np.array([firsts.setdefault(content, at) != at for at, content in group_contents(split)])
    return marked[split.groups]


def _adding(cue: Cue, among: Array) -> Array:
    gains = cue.sample.groups.total(pulls(cue)) * among
    groups = np.flatnonzero(gains > 0)
    groups = groups[np.argsort(-cue.favour[groups], kind="stable")]
    chosen: Array = groups[until_balanced(gains[groups], float(gains.sum()))]
    return chosen


def _why(cue: Cue) -> str:
    if cue.feature and len(cue.columns) == 1:
        return f"too many texts of one label {cue.record.describe(cue.feature)}"
    return f"its label shows in {cue.record.reads}"

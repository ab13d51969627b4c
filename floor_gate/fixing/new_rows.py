"""A subset that passes, found by dropping the rows added since a commit before any older one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress
from floor_gate.base.text import quote
from floor_gate.data.load import read_split
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.project import relative
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import Source, load_source
from floor_gate.engine.arrays import Array
from floor_gate.findings.cue import Cue
from floor_gate.findings.explain import Analysis
from floor_gate.findings.pipeline import analyse
from floor_gate.fixing.carriers import pulls, until_balanced
from floor_gate.fixing.worklist import telling_words
from floor_gate.methods.outcome import Drop
from floor_gate.splits.quality import group_contents
from floor_gate.splits.split import Split

_MOST_ROUNDS = 8


def split_at(source: Source, ref: str) -> Split:
    """The split as a commit has it, read with today's keys."""
    repository = Repository.around((source.root / source.shards[0].path).resolve().parent)
    if repository is None:
        raise FloorGateError(f"--base needs git, and {source.shards[0].path} is in no repository. Leave it out.")
    if (commit := repository.commit(ref)) is None:
        raise FloorGateError(f"--base {quote(ref)} is not a commit in this clone. Check the name, or fetch it.")
    snapshot, declaration = Snapshot.of_commit(repository, commit), source.declaration
    patterns = {}
    for key in ("files", "key_file", "label_file"):
        from_root = (relative(source.root.resolve() / path, repository.root) for path in getattr(declaration, key))
        patterns[key] = list(filter(snapshot.match, from_root))
    if not patterns["files"]:
        raise FloorGateError(
            f"{declaration.name} has no file at {quote(ref)}, so none of its rows is older. Leave out --base."
        )
    try:
        return read_split(load_source(declaration.model_copy(update=patterns), snapshot))
    except FloorGateError as error:
        raise FloorGateError(f"At {quote(ref)}: {error} Name another commit, or leave out --base.") from None


def added_items(split: Split, base: Split) -> Array:
    """Marks the items of the groups that the base lacks. An edited row is one, and so is a further copy."""
    left = Counter(content for _, content in group_contents(base))
    added = []
    for _, content in group_contents(split):
        left[content] -= 1
        added.append(left[content] < 0)
    marked: Array = np.array(added)[split.groups]
    return marked


def drops_among_new(analysis: Analysis, new: Array, progress: Progress) -> list[Drop] | None:
    """None if no subset that passes is found in this way. `new` marks items."""
    split, declaration = analysis.split, analysis.declaration
    kept = np.arange(len(new))
    drops: list[Drop] = []
    for _ in range(_MOST_ROUNDS):
        steps = [Drop(kept[step.items], step.reason) for step in _steps(analysis, new[kept])]
        if not steps:
            break
        drops += steps
        kept = np.setdiff1d(kept, np.concatenate([step.items for step in steps]))
        if not _is_testable(split, kept):
            return None
        analysis = analyse(declaration, split.subset(kept), progress, with_filter=False)
        if analysis.outcome.result.passes:
            return drops
    # The new rows that are left add nothing that can be named. They still go before any older one.
    old = np.flatnonzero(~new)
    if len(old) < len(kept) and _is_testable(split, old):
        of_old = analyse(declaration, split.subset(old), progress, with_filter=False).outcome.result
        if of_old.passes:
            return [*drops, Drop(kept[new[kept]], "it is new, and no subset was found that passes with it")]
    outcome = analyse(declaration, split.subset(kept), progress).outcome
    return (
        drops + [Drop(kept[drop.items], drop.reason) for drop in outcome.drops] if outcome.result.kept_passes else None
    )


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

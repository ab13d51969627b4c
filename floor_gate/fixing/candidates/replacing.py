"""Putting into a copy the options that the search has chosen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from floor_gate.core.errors import RewriteError
from floor_gate.core.progress import Progress, silent
from floor_gate.data.writing.rewriting import items_by_row
from floor_gate.explain.analysis import method_options
from floor_gate.fixing.candidates.features import TextFeatures
from floor_gate.fixing.candidates.pool import CandidateAnswer, Choice, OptionPool
from floor_gate.fixing.candidates.reading import CandidateOptions
from floor_gate.fixing.candidates.rounds import RoundResult, choose, leaking_probes
from floor_gate.fixing.copy import Copy, NewText
from floor_gate.fixing.target import BaseCommit, Target, target_of
from floor_gate.gate.difference import difference
from floor_gate.stats.methods.shuffling.probing import probes_for
from floor_gate.stats.probes.registry import is_of_order

_UNWRITABLE = "its new options could not be written back in the file's own form"
_MOST_TRIES = 3


class Replaced(NamedTuple):
    """What choosing did. Rows count from 0, across the shards."""

    texts: dict[int, int]  # By row: how many of its texts were replaced.
    rights: int  # How many of those were right answers.
    removed: int  # Surplus options.
    left: dict[int, str]  # By row: why it stayed whole, though there was something to choose.
    open_rows: set[int]  # Those that could take a new candidate.


def put_in_choices(
    copy: Copy, target: Target, choosing: CandidateOptions, base: BaseCommit | None, progress: Progress
) -> Replaced:
    """Choose for the whole split, or with a `base` for the rows that it lacks. `target` is the copy as it stands."""
    split = copy.split
    items = items_by_row(split)
    rows = (
        set(items)
        if base is None
        else set(split.rows[difference(base.before.split, split).added[split.groups]].tolist())
    )
    locked = copy.locked_questions()
    whole = copy.locked_questions(replacing=False) if choosing.keep else {}
    surplus = {row for row in rows if len(items[row]) > (choosing.keep or len(items[row]))}
    if not (surplus - whole.keys()) and _needs_no_choosing(target, base):
        return Replaced({}, 0, 0, {row: whole[row] for row in surplus}, rows - locked.keys())
    for tries in range(1, _MOST_TRIES + 1):
        offered = {
            row: _spaced_like(own, split.texts[items[row].start : items[row].stop])
            for row, own in choosing.candidates.items()
            if row in rows and row not in locked
        }
        pool = OptionPool.of(split, offered, choosing.keep, (items.keys() - rows) | whole.keys())
        swaps = list(_swaps(pool, _chosen(pool, target, choosing, base, progress)))
        texts = {old: NewText(pool.texts[new], pool.sources[new]) for old, new in swaps if new is not None}
        try:
            copy.change(texts, [old for old, new in swaps if new is None])
            break
        except RewriteError as error:
            if tries == _MOST_TRIES or not error.rows:
                raise
            locked |= dict.fromkeys(error.rows, _UNWRITABLE)
            whole |= dict.fromkeys(error.rows, _UNWRITABLE)
    left = {row: why for row, why in locked.items() if row in rows and row in choosing.candidates}
    changed, counts = np.unique(split.rows[list(texts)], return_counts=True)
    return Replaced(
        texts=dict(zip(changed.tolist(), counts.tolist(), strict=True)),
        rights=int((split.labels[list(texts)] == 0).sum()),
        removed=len(swaps) - len(texts),
        left=left | {row: whole[row] for row in surplus & whole.keys()},
        open_rows=rows - locked.keys(),
    )


def _needs_no_choosing(target: Target, base: BaseCommit | None) -> bool:
    """Whether it has no cue in its texts, or none that the mends, which keep every meaning, will leave."""
    cells = [] if target.is_met else target.analysis.failing_cells
    if all(is_of_order(cell.probe) for cell in cells):
        return True
    plans, split = list(target.plans(keep_rights=True)), target.whole.split
    if not any(plan.changes for plan in plans):
        return False
    texts = {item: text for plan in plans for item, text in plan.texts.items()}
    mended = replace(split, texts=[texts.get(item, text) for item, text in enumerate(split.texts)], positions=None)
    return target_of(target.whole.declaration, mended, base, silent).is_met


def _spaced_like(candidates: Sequence[CandidateAnswer], options: Sequence[str]) -> list[CandidateAnswer]:
    """With the white space that all of a question's options start with."""
    space = min((option[: len(option) - len(option.lstrip())] for option in options), key=len)
    return [one._replace(text=space + one.text) for one in candidates] if space else list(candidates)


def _chosen(
    pool: OptionPool, target: Target, choosing: CandidateOptions, base: BaseCommit | None, progress: Progress
) -> list[Choice]:
    if all(pool.count(question) == 1 for question in range(len(pool))):
        return list(map(pool.as_given, range(len(pool))))
    declaration = target.whole.declaration
    settings = method_options(declaration)
    progress(f"reading the surface of {len(pool.texts):,} options and candidates")
    features = TextFeatures(pool, probes_for(declaration.procedure, settings), settings)
    if choosing.reader:
        features.add_reader(choosing.reader.embed(pool.texts, progress))
    first = _tested(target)
    if base and target.is_met:  # Only surplus options are to go, and older rows are not the change's to balance.
        first = first._replace(rows={row for question, row in enumerate(pool.rows) if pool.count(question) > 1})
    return choose(features, first, lambda split: _tested(target_of(declaration, split, base, progress)), progress)


def _tested(target: Target) -> RoundResult:
    result, gap = target.whole.outcome.result, target.gap
    if target.blamed is not None:
        rows = set(target.whole.split.rows[target.blamed].tolist())
        return RoundResult(False, {cell.probe for cell in target.analysis.failing_cells}, gap, rows)
    # What its `accept` lets through, or what the older rows leave near the line, is not for a change to mend.
    return RoundResult(target.is_met, () if target.decision and target.is_met else leaking_probes(result), gap)


def _swaps(pool: OptionPool, chosen: Sequence[Choice]) -> Iterator[tuple[int, int | None]]:
    """Each item that goes, with the text of the pool that takes its place, if any does."""
    items, labels, offsets = pool.items.tolist(), pool.labels.tolist(), pool.offsets.tolist()
    for choice, start, end in zip(chosen, offsets, offsets[1:], strict=False):
        for side in (0, 1):
            going = [
                items[at] for at in range(start, end) if items[at] >= 0 and at not in choice and labels[at] == side
            ]
            coming = [at for at in choice if items[at] < 0 and labels[at] == side]
            yield from zip_longest(going, coming)

"""The change test, from two versions of a split to what is said of the change. docs/rules.md describes it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from floor_gate.config.declaration import Declaration
from floor_gate.core.arrays import Array
from floor_gate.core.split import Split
from floor_gate.core.text import plural
from floor_gate.explain.analysis import method_options
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.change_test.batch import Batch
from floor_gate.gate.change_test.cues import BatchCue
from floor_gate.gate.change_test.weighing import BatchResult, weigh, weigh_edits, weigh_growth
from floor_gate.gate.decision import Change, ChangeCue, Growth
from floor_gate.gate.difference import difference
from floor_gate.gate.fingerprints import Fingerprints, against_baseline, match_lines
from floor_gate.stats.engine.markers import Feature

_MOST_EXAMPLES, _EXCERPT = 10, 70
_NEARLY_AS_LARGE = 0.85


class Review(NamedTuple):
    """What the change test found, with what is needed to mend the change."""

    change: Change
    blamed: Array | None = None  # If it fails: marks the groups that were tested together.
    features: frozenset[Feature] = frozenset()  # And the words, marks and places that count against it.


def run_change_test(
    declaration: Declaration,
    before: Split,
    now: Split,
    failing_at_base: Iterable[str] = (),
    baseline: Baseline | None = None,
    *,
    must_be_clean: bool = False,
) -> Review:
    """Test the rows that a change adds, and then all those that have come or been edited since the baseline.

    `failing_at_base` names probes, and is read only if the rows have a cue. Both splits have options, or neither has.
    If new rows `must_be_clean`, they are tested against chance too, so that the accepted rows excuse no cue of theirs.
    """
    changed = difference(before, now)
    before, added, removed, edited, new = changed.before, changed.added, changed.removed, changed.edited, changed.new
    batch = Batch(
        declaration.procedure, method_options(declaration), now, added, before, np.ones_like(removed), removed
    )
    batch = replace(batch, failing_at_base=cache(lambda: set(failing_at_base)))
    result = weigh(batch)
    change = Change(
        added=size_in_rows(now, added),
        removed=size_in_rows(before, removed),
        edited=size_in_rows(now, edited),
        tested=result.tested,
        counterweight=result.counterweight,
    )

    def blocked(rows: Array, against: Sequence[BatchCue], which: str, elsewhere: str = "at the base") -> Review:
        cues = [_described(cue, now, added, which, elsewhere, declaration.private) for cue in _cues_to_show(against)]
        found = {(cue.cell.probe, cue.cell.view, cue.cell.label): cue.cell for cue in against if cue.cell}
        cells = sorted(found.values(), key=lambda cell: (cell.p, -cell.astar))
        features = frozenset(cue.feature for cue in against if cue.feature)
        update = {"cells": cells, "cues": cues, "blames_edits": _blames_edits(change, cues, now, edited)}
        return Review(change.model_copy(update=update), rows, features)

    if result.against:
        verb = "adds or edits" if new.any() and edited.any() else "edits" if edited.any() else "adds"
        return blocked(added, result.against, f"that this change {verb}")
    # A change that touches every row would otherwise drown the few that it adds.
    if edited.sum() > new.sum() and (against := weigh(replace(batch, rows=new, removed=changed.dropped)).against):
        return blocked(new, against, "that this change adds")
    lines, listed, outside = against_baseline(declaration.name, now, baseline, new)
    nothing = np.zeros_like(added)
    alone = replace(batch, earlier=now, base=nothing, removed=nothing, failing_at_base=tuple, against_chance=True)
    if must_be_clean:
        rows = new & outside
        if against := weigh(replace(alone, rows=rows)).against:
            return blocked(rows, against, "that this change adds")
    if not lines:
        return Review(change)

    # In both of these, a change that is all there is to test has just been tested.
    grown = BatchResult(tested=False)
    if must_be_clean and (outside & added).any() and (outside & ~new).any():
        grown = weigh_growth(replace(alone, rows=outside, own=outside & added))
    elif (outside & new).any() and (outside & ~new).any() and not outside.all():
        grown = weigh_growth(
            replace(batch, rows=outside, own=outside & new, earlier=now, base=~outside, removed=nothing)
        )
    growth = Growth(rows=size_in_rows(now, outside), tested=grown.tested, leaked_before=grown.leaked_before)
    change = change.model_copy(update={"since_baseline": growth})
    if grown.against:
        return blocked(outside, grown.against, "added since the split was accepted", "in the accepted rows")

    altered = ~listed
    if (altered & edited).any() and (altered & ~added).any():
        unaltered = match_lines(Fingerprints(before), lines).listed
        batch = replace(batch, rows=altered, base=unaltered & ~removed, removed=removed & ~changed.dropped)
        if against := weigh_edits(replace(batch, own=altered & edited, words_only=True)):
            verb = "added or edited" if outside.any() else "edited"
            return blocked(altered, against, f"{verb} since the split was accepted", "in the other rows")
    return Review(change)


def size_in_rows(split: Split, groups: Array) -> int:
    """Count the pairs, questions or labelled rows that the marked groups hold."""
    return int((groups if split.layout.has_options else groups[split.groups]).sum())


def _blames_edits(change: Change, cues: list[ChangeCue], now: Split, edited: Array) -> bool:
    """Say whether most of the cues' examples are edited rows or, with no examples, most of the changed rows are."""
    shown = {example.place for cue in cues for example in cue.examples}
    if not shown:
        return 2 * change.edited >= change.added > 0
    places = map(now.place, np.flatnonzero(edited[now.groups]).tolist())
    return 2 * len(shown.intersection(places)) >= len(shown)


def _cues_to_show(cues: Sequence[BatchCue]) -> list[BatchCue]:
    """Choose the cues to show: the plainest of the largest, and one giveaway word. The rest mostly follow from them."""
    rises = {cue: cue.in_batch.size - max(cue.base.size, 0) for cue in [c for c in cues if not c.fitted] or cues}
    close = [cue for cue, rise in rises.items() if rise >= _NEARLY_AS_LARGE * max(rises.values())]
    ordered = sorted(close, key=lambda cue: (cue.intricacy, not cue.is_word, cue.pooled, -cue.in_batch.z))
    words = [cue for cue in ordered if cue.is_word and cue.giveaway]
    return ordered[:1] if ordered and ordered[0].is_word else ordered[:1] + words[:1]


def _described(cue: BatchCue, now: Split, changed: Array, which: str, elsewhere: str, private: bool) -> ChangeCue:
    """Put a cue into words, with examples from the `changed` groups that add most to it."""
    # Imported here, since a passing commit has no cue to put into words.
    from floor_gate.explain.findings import example_of
    from floor_gate.explain.remedies import remedy
    from floor_gate.explain.sentences import comparison

    pool = cue.pool
    own, borrowed = (
        int((pool.groups_in(of) if now.layout.has_options else of).sum()) for of in (pool.rows, pool.batch & ~pool.rows)
    )
    named = f"the {plural(own, now.layout.noun)}{' sampled from those' if pool.is_sampled else ''} {which}"
    named += f", set beside {plural(borrowed, 'older row')} with other labels" if borrowed else ""
    groups = np.flatnonzero(pool.groups_in(pool.rows) & (cue.favour > 0))
    groups = groups[changed[now.groups[pool.origins[pool.sample.starts[groups]]]]]
    worst = [] if private else groups[np.argsort(-cue.favour[groups], kind="stable")[:_MOST_EXAMPLES]].tolist()
    words = list(cue.feature.parts[:1]) if cue.feature and cue.definition.of_words else []
    items = sorted(int(pool.origins[cue.clearest_in(group)]) for group in worst)
    return ChangeCue(
        probe=cue.probe,
        summary=comparison(cue, pool.batch, named, cue.at_base, pool.base, elsewhere, private=private),
        fix=remedy(cue),
        examples=[example_of(cue, now, item, words, _EXCERPT) for item in items],
    )

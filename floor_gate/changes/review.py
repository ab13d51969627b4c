"""The change test, from two versions of a split to what is said of the change. docs/changes.md describes it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from floor_gate.changes.baseline import Baseline
from floor_gate.changes.batch import Batch
from floor_gate.changes.cues import BatchCue
from floor_gate.changes.difference import difference
from floor_gate.changes.explain import cells_of, cues_of
from floor_gate.changes.fingerprints import Fingerprints, accepted_groups
from floor_gate.changes.sentences import Subject
from floor_gate.changes.weighing import Weighed, weigh, weigh_edits, weigh_growth
from floor_gate.config.declaration import Declaration
from floor_gate.engine.arrays import Array
from floor_gate.engine.markers import Feature
from floor_gate.findings.change import Change, Growth
from floor_gate.findings.pipeline import settings_of
from floor_gate.splits.split import Split


class Reviewed(NamedTuple):
    """A tested change, with what is needed to mend it."""

    change: Change
    blamed: Array | None = None  # If it fails: marks the groups that were tested together.
    features: frozenset[Feature] = frozenset()  # And the words, marks and places that count against it.


def review_change(
    declaration: Declaration,
    before: Split,
    now: Split,
    failing_at_base: Collection[str] = (),
    baseline: Baseline | None = None,
) -> Change:
    """Tests a change. `failing_at_base` names probes. Both splits have options, or neither has."""
    return reviewed(declaration, before, now, failing_at_base, baseline).change


def reviewed(
    declaration: Declaration, before: Split, now: Split, failing_at_base: Collection[str], baseline: Baseline | None
) -> Reviewed:
    """Tests the rows that a change adds, and then all those that have come or been edited since the baseline."""
    changed = difference(before, now)
    before, added, removed, edited, new = changed.before, changed.added, changed.removed, changed.edited, changed.new
    batch = Batch(declaration.procedure, settings_of(declaration), now, added, before, np.ones_like(removed), removed)
    batch = replace(batch, failing_at_base=failing_at_base)
    weighed = weigh(batch)
    change = Change(
        added=_size(now, added),
        removed=_size(before, removed),
        edited=_size(now, edited),
        tested=weighed.tested,
        counterweight=weighed.counterweight,
    )

    def blocked(rows: Array, against: Sequence[BatchCue], which: str, elsewhere: str = "at the base") -> Reviewed:
        cues = cues_of(against, Subject(which, elsewhere, declaration.private), now, added)
        features = frozenset(cue.feature for cue in against if cue.feature)
        return Reviewed(change.model_copy(update={"cells": cells_of(against), "cues": cues}), rows, features)

    if weighed.against:
        verb = "adds or edits" if new.any() and edited.any() else "edits" if edited.any() else "adds"
        return blocked(added, weighed.against, f"that this change {verb}")
    # A change that touches every row would otherwise drown the few that it adds.
    if edited.sum() > new.sum() and (against := weigh(replace(batch, rows=new, removed=changed.dropped)).against):
        return blocked(new, against, "that this change adds")
    if baseline is None:
        return Reviewed(change)
    prints = Fingerprints(now)
    digests = prints.digests()
    if not (lines := baseline.lines_of(declaration.name, set(digests))):
        return Reviewed(change)

    # In both of these, a change that is all there is to test has just been tested.
    outside, grown = ~accepted_groups(prints, digests, lines), Weighed(tested=False)
    if (outside & new).any() and (outside & ~new).any() and not outside.all():
        nothing = np.zeros_like(outside)
        grown = weigh_growth(
            replace(batch, rows=outside, own=outside & new, earlier=now, base=~outside, removed=nothing)
        )
    growth = Growth(rows=_size(now, outside), tested=grown.tested, leaked_before=grown.leaked_before)
    change = change.model_copy(update={"since_baseline": growth})
    if grown.against:
        return blocked(outside, grown.against, "added since the split was accepted", "in the accepted rows")

    listed = {line.partition(" ")[0] for line in lines}
    altered = np.array([digest not in listed for digest in digests])
    if (altered & edited).any() and (altered & ~added).any():
        unaltered = np.array([digest in listed for digest in Fingerprints(before).digests()])
        batch = replace(batch, rows=altered, base=unaltered & ~removed, removed=removed & ~changed.dropped)
        if against := weigh_edits(replace(batch, own=altered & edited, words_only=True)):
            verb = "added or edited" if outside.any() else "edited"
            return blocked(altered, against, f"{verb} since the split was accepted", "in the other rows")
    return Reviewed(change)


def _size(split: Split, groups: Array) -> int:
    return int((groups if split.layout.has_options else groups[split.groups]).sum())

"""The change test, from two versions of a split to what is said of the change. docs/changes.md describes it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from floor_gate.changes.baseline import Baseline
from floor_gate.changes.batch import Batch
from floor_gate.changes.difference import Difference, difference
from floor_gate.changes.explain import cells_of, cues_of
from floor_gate.changes.fingerprints import Fingerprints, accepted_groups
from floor_gate.changes.growth import Grown, weigh_edits, weigh_growth
from floor_gate.changes.sentences import Subject
from floor_gate.changes.suspects import Suspect
from floor_gate.changes.weighing import FOR_A_CHANGE, weigh
from floor_gate.config.declaration import Declaration
from floor_gate.engine.arrays import Array
from floor_gate.engine.markers import Feature
from floor_gate.findings.change import Change, Growth
from floor_gate.findings.pipeline import settings_of
from floor_gate.splits.split import Split


class Reviewed(NamedTuple):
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
    """`failing_at_base` names the probes that the base fails. Both splits have options, or neither has."""
    return reviewed(declaration, before, now, failing_at_base, baseline).change


def reviewed(
    declaration: Declaration, before: Split, now: Split, failing_at_base: Collection[str], baseline: Baseline | None
) -> Reviewed:
    return _Review(declaration, difference(before, now), failing_at_base).of_change(baseline)


@dataclass(frozen=True)
class _Review:
    declaration: Declaration
    changed: Difference
    failing_at_base: Collection[str]

    def of_change(self, baseline: Baseline | None) -> Reviewed:
        added, new, edited = self.changed.added, self.changed.new, self.changed.edited
        weighed = weigh(self._beside_the_base(added, self.changed.removed), FOR_A_CHANGE, self.failing_at_base)
        change = Change(
            added=self._size(self.changed.now, added),
            removed=self._size(self.changed.before, self.changed.removed),
            edited=self._size(self.changed.now, edited),
            tested=weighed.tested,
            counterweight=weighed.counterweight,
        )
        if weighed.against:
            verb = "adds or edits" if new.any() and edited.any() else "edits" if edited.any() else "adds"
            return self._blocked(change, added, weighed.against, f"that this change {verb}", "at the base")
        if against := self._hidden_among_edits():
            return self._blocked(change, new, against, "that this change adds", "at the base")
        return self._with_growth(change, baseline) if baseline else Reviewed(change)

    def _hidden_among_edits(self) -> list[Suspect]:
        """A change that touches every row would otherwise drown the few that it adds."""
        new, edited = self.changed.new, self.changed.edited
        if edited.sum() <= new.sum():
            return []
        batch = self._beside_the_base(new, self.changed.dropped)
        return weigh(batch, FOR_A_CHANGE, self.failing_at_base).against

    def _with_growth(self, change: Change, baseline: Baseline) -> Reviewed:
        now = self.changed.now
        prints = Fingerprints(now)
        digests = prints.digests()
        lines = baseline.lines_of(self.declaration.name, set(digests))
        if not lines:
            return Reviewed(change)
        accepted = accepted_groups(prints, digests, lines)
        new = self.changed.new & ~accepted
        grown = Grown(tested=False)
        # If the change is all that is outside the baseline, it has just been tested.
        if new.any() and (~accepted & ~new).any() and accepted.any():
            outside = self._batch(~accepted, now, accepted, np.zeros_like(accepted))
            grown = weigh_growth(outside, new, self.failing_at_base)
        growth = Growth(rows=self._size(now, ~accepted), tested=grown.tested, leaked_before=grown.leaked_before)
        change = change.model_copy(update={"since_baseline": growth})
        if not grown.against:
            return self._with_earlier_edits(change, digests, lines)
        return self._blocked(
            change, ~accepted, grown.against, "added since the split was accepted", "in the accepted rows"
        )

    def _with_earlier_edits(self, change: Change, digests: list[str], lines: list[str]) -> Reviewed:
        """Tests all the rows that are not as they were accepted, for a giveaway that is edited in a few at a time."""
        changed, listed = self.changed, {line.partition(" ")[0] for line in lines}
        altered = np.array([digest not in listed for digest in digests])
        edited = changed.edited & altered
        if not (edited.any() and (altered & ~changed.added).any()):
            return Reviewed(change)
        unaltered = np.array([digest in listed for digest in Fingerprints(changed.before).digests()])
        batch = self._batch(altered, changed.before, unaltered & ~changed.removed, changed.removed & ~changed.dropped)
        if against := weigh_edits(replace(batch, words_only=True), edited, self.failing_at_base):
            which = "added or edited" if change.since_baseline and change.since_baseline.rows else "edited"
            return self._blocked(change, altered, against, f"{which} since the split was accepted", "in the other rows")
        return Reviewed(change)

    def _blocked(self, change: Change, rows: Array, against: list[Suspect], which: str, elsewhere: str) -> Reviewed:
        subject = Subject(which, elsewhere, self.declaration.private)
        cues = cues_of(against, subject, self.changed.now, self.changed.added)
        features = frozenset(filter(None, (suspect.lean.cue.feature for suspect in against)))
        return Reviewed(change.model_copy(update={"cells": cells_of(against), "cues": cues}), rows, features)

    def _beside_the_base(self, rows: Array, removed: Array) -> Batch:
        return self._batch(rows, self.changed.before, np.ones_like(removed), removed)

    def _batch(self, rows: Array, earlier: Split, base: Array, removed: Array) -> Batch:
        declaration = self.declaration
        return Batch(declaration.procedure, settings_of(declaration), self.changed.now, rows, earlier, base, removed)

    @staticmethod
    def _size(split: Split, groups: Array) -> int:
        return int((groups if split.layout.has_options else groups[split.groups]).sum())

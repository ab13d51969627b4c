"""What a filter has kept so far, and the steps by which it drops more."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.markers import MarkerScan
from floor_gate.methods.outcome import Drop
from floor_gate.methods.results import Round
from floor_gate.methods.shuffling.balance import STEP, balancing_groups, top_feature
from floor_gate.methods.shuffling.family import CellKey
from floor_gate.probes.probed import Probed
from floor_gate.splits.sample import Sample

Step = tuple[Array, str]  # Groups of the current sample, and why they go.


@dataclass
class Filtered:
    kept: Array  # Marks the groups of the whole sample.
    rounds: list[Round] = field(default_factory=list)
    drops: list[Drop] = field(default_factory=list)
    stopped_at_floor: bool = False

    @classmethod
    def without_repeats(cls, whole: Sample) -> Filtered:
        state = cls(kept=~whole.repeats)
        if whole.repeats.any():
            state.drops.append(Drop(whole.items[whole.repeats[whole.groups.parts]], "it repeats another row"))
        return state

    @property
    def share_done(self) -> float:
        """Of the longest way that a filter can go, which ends at half the split."""
        return min(2 * (1 - float(self.kept.mean())), 1)

    def drop(self, sample: Sample, steps: Iterable[Step], units: Callable[[Array], int], floor: int) -> Array:
        """Take the steps that leave the floor and half the split. Returns which groups of `sample` stay."""
        staying = np.ones(len(sample.group_sizes), dtype=bool)
        for groups, reason in steps:
            trial = staying.copy()
            trial[groups] = False
            if units(trial) < floor or 2 * trial.sum() < len(self.kept):
                break
            self.drops.append(Drop(sample.items[(staying & ~trial)[sample.groups.parts]], reason))
            staying = trial
        self.stopped_at_floor = bool(staying.all())
        self.kept[self.kept] = staying
        return staying


def balance_features(sample: Probed, key: CellKey, scan: MarkerScan, by_chance: float) -> list[Step]:
    """Balance the top feature, then others whose G is over `by_chance`, until 5% has gone.

    One screen for each feature would take thousands of rounds on a large split.
    """
    labels = sample.labels == key.target
    staying = np.ones(len(sample.group_sizes), dtype=bool)
    steps: list[Step] = []
    while staying.mean() > 1 - STEP:
        column, statistic, table = top_feature(scan, labels, staying[sample.groups.parts])
        if steps and statistic <= by_chance:
            break
        groups = balancing_groups(sample, scan.markers.holders(column), labels, table, staying)
        if not len(groups):
            break
        staying[groups] = False
        feature = sample.probes[key.probe].describe(scan.markers.feature(column))
        steps.append((groups, f"too many texts of one label {feature}"))
    return steps

"""What a filter has kept so far, and the steps by which it drops more."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.threads import map_in_order
from floor_gate.stats.engine.markers import MarkerScan, Tables
from floor_gate.stats.engine.ranks import Partition
from floor_gate.stats.methods.outcome import Drop
from floor_gate.stats.methods.results import Round
from floor_gate.stats.methods.shuffling.family import CellKey, Evidence
from floor_gate.stats.probes.fitted import observed_scores
from floor_gate.stats.probes.probed import Probed
from floor_gate.stats.sample import Sample

Step = tuple[Array, str]  # Groups of the current sample, and why they go.
STEP = 0.05
STRATUM_STEP = 0.2
_ASSIGNMENTS = 3  # Of folds, over which a model's leanings are summed.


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
        """The share of the longest way that a filter can go, which ends at half the split."""
        return min(2 * (1 - float(self.kept.mean())), 1)

    def drop(self, sample: Sample, steps: Iterable[Step], floor: int) -> Array:
        """Take the steps that leave the floor and half the split. Returns which groups of `sample` stay."""
        staying = np.ones(len(sample.group_sizes), dtype=bool)
        for groups, reason in steps:
            permutation_tests = staying.copy()
            permutation_tests[groups] = False
            if sample.effective_units(permutation_tests) < floor or 2 * permutation_tests.sum() < len(self.kept):
                break
            self.drops.append(Drop(sample.items[(staying & ~permutation_tests)[sample.groups.parts]], reason))
            staying = permutation_tests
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


def balancing_groups(sample: Sample, holders: Array, labels: Array, table: Tables, among: Array) -> Array:
    """The fewest groups, of those marked in `among`, whose removal balances one feature."""
    groups = sample.groups
    sums = groups.total(np.stack([holders, holders & labels, np.ones_like(labels), labels], axis=1))
    own = Tables(*sums.astype(np.int64).T)
    direction = np.sign(table.excess())
    favour = direction * (own.holders_1 * table.items - own.holders * table.items_1) * among
    order = np.argsort(-favour, kind="stable")[: np.count_nonzero(favour > 0)]
    left = Tables(*(whole - np.cumsum(part[order]) for whole, part in zip(table, own, strict=True)))
    balanced = np.flatnonzero(direction * left.excess() <= 0)
    return order[: balanced[0] + 1] if len(balanced) else order


def top_feature(scan: MarkerScan, labels: Array, among: Array) -> tuple[int, float, Tables]:
    """The column with the largest G among the marked items, that G, and its table."""
    tables = scan.tables(labels, among)
    statistics = scan.g(tables)
    column = int(statistics.argmax())
    return column, float(statistics[column]), Tables(*(counts[column] for counts in tables))


def favouring_groups(sample: Probed, worst: Evidence) -> Array:
    """The 5% of groups that most favour a cell's probe."""
    labels = sample.labels == worst.key.target
    favour = group_favour(sample, labels, _leanings(sample, worst, labels))
    count = max(1, round(STEP * len(favour)))
    eligible = np.ones(len(favour), dtype=bool)
    if worst.stratum is not None and sample.strata is not None:
        eligible = sample.groups.total(sample.strata == worst.stratum) > 0
        # A step sized for the whole split would empty a small stratum.
        count = min(count, math.ceil(STRATUM_STEP * eligible.sum()))
    order = np.argsort(-favour, kind="stable")
    order = order[eligible[order]]
    if not worst.fitted and (whole := math.fsum(favour[order].tolist())) > 0:
        # Past balance, dropping would only plant the opposite cue for the next round to chase.
        count = min(count, int(np.argmax(np.cumsum(favour[order]) >= whole * (1 - 1e-9))) + 1)
    if sample.group_sizes.max() > 1:
        return order[:count]
    ones = round(count * int(labels[order].sum()) / len(order))
    return np.concatenate([order[labels[order]][:ones], order[~labels[order]][: count - ones]])


def group_favour(sample: Sample, labels: Array, leanings: Array) -> Array:
    """For each group, its mean leaning on label 1 minus that on label 0."""
    ones, zeros = (
        sample.groups.total(leanings * side) / np.maximum(sample.groups.total(side), 1) for side in (labels, ~labels)
    )
    favour: Array = ones - zeros
    return favour


def _leanings(sample: Probed, worst: Evidence, labels: Array) -> Array:
    """Centred ranks, signed so that a high one points to label 1."""
    view, parts = worst.key.view, Partition.whole(len(labels))
    if view in ("worst_stratum", "within_strata") and sample.strata is not None and not sample.has_options:
        parts = Partition(sample.strata)
    elif view != "pooled" and not worst.fitted:
        # These views count who wins each group. Taking the widest wins first would skew the pooled view.
        parts = sample.groups
    if not worst.fitted:
        ranks = parts.ranks(sample.measures[worst.key.probe][:, None])[:, 0]
        if view == "within_strata":
            ranks *= np.sign(parts.total(ranks * labels))[parts.parts]
        elif worst.aurocs[0] < 0.5:
            ranks = -ranks
    else:
        scores = map_in_order(partial(observed_scores, sample, worst.key.probe, labels), range(_ASSIGNMENTS))
        ranks = parts.ranks(np.column_stack(scores)).sum(axis=1)
    leanings: Array = ranks / parts.sizes[parts.parts]
    return leanings

"""The filter of `gate-v2`: does a large subset exist in which no cue reaches the tolerance?"""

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
from floor_gate.stats.methods.outcome import Drop, MethodOptions
from floor_gate.stats.methods.results import GIVEAWAY_VIEW, Round
from floor_gate.stats.methods.shuffling.family import CellKey, Evidence
from floor_gate.stats.methods.shuffling.permutation_tests import PermutationTests, p_of
from floor_gate.stats.probes.fitted import observed_scores
from floor_gate.stats.probes.probed import Probed
from floor_gate.stats.sample import Sample

QUICK_SCREEN, FULL_SCREEN = 19, 99
STOP_AT = 0.20
STEP = 0.05
STRATUM_STEP = 0.2
_ASSIGNMENTS = 3  # A model's leanings are summed over this many assignments of folds.
Step = tuple[Array, str]  # Groups of the current sample, and why they go.


def run_filter(whole: Probed, first: list[Evidence], options: MethodOptions) -> Filtered:
    """Drop groups until no large cue is left. `first` holds the whole split's `remaining` cells, to start from."""
    state = Filtered.without_repeats(whole)
    seen = whole.only([name for name, probe in whole.probes.items() if not probe.held_out])
    sample, cells = seen, first
    if whole.repeats.any():
        sample = seen.take(state.kept)
        cells = _screen(sample, options.tolerance)
    while True:
        options.progress(f"looking for a clean subset, {len(sample.items):,} texts left", state.share_done)
        state.rounds.append(Round(units=sample.effective_units(), p=[p_of(cells)]))
        if p_of(cells) >= STOP_AT:
            return state
        cell = _first_to_mend(sample, cells)
        staying = state.drop(sample, _steps(sample, cell), options.floor)
        if state.stopped_at_floor:
            return state
        # While the probe that was just worked on still beats every shuffle, the others need no screen.
        sample = sample.only([cell.key.probe]).take(staying)
        tests = PermutationTests(sample, options.tolerance)
        cells = list(filter(_is_blatant, remaining(tests, tests.cells(QUICK_SCREEN))))
        if not cells:
            sample = seen.take(state.kept)
            cells = _screen(sample, options.tolerance)


def _screen(sample: Probed, tolerance: float) -> list[Evidence]:
    tests = PermutationTests(sample, tolerance)
    cells = remaining(tests, tests.cells(QUICK_SCREEN))
    return cells if any(map(_is_blatant, cells)) else remaining(tests, tests.cells(FULL_SCREEN))


def remaining(tests: PermutationTests, evidence: list[Evidence]) -> list[Evidence]:
    """List the cells that the filter must bring down, surest first."""
    large = filter(tests.is_large, evidence)
    cells = [cell for cell in large if not tests.sample.probes[cell.key.probe].held_out]
    return sorted(cells, key=lambda cell: cell.p)


def _is_blatant(cell: Evidence) -> bool:
    """Say whether a cell is so far beyond every shuffle that neither more shuffles nor more probes would clear it."""
    shuffled = cell.statistics[1:]
    if cell.key.view == GIVEAWAY_VIEW:
        return bool(cell.statistics[0] > max(2 * shuffled.max(), 20))
    return bool(cell.statistics[0] > shuffled.max() and cell.z > 3)


def _first_to_mend(sample: Probed, cells: list[Evidence]) -> Evidence:
    """Choose the cell to work on. A word or place costs the fewest rows, so it comes first, and a blend last."""
    cells = [cell for cell in cells if cell.p < STOP_AT]
    single = [cell for cell in cells if cell.key.probe in sample.scans]
    as_sure = [cell for cell in cells if cell.p == cells[0].p and cell.key.view != GIVEAWAY_VIEW]
    return (single or [cell for cell in as_sure if cell.key.probe not in sample.blends] or cells)[0]


def _steps(sample: Probed, cell: Evidence) -> list[Step]:
    """Choose the groups to drop for one cell: those that unbalance its features, or else those that favour it."""
    probe = cell.key.probe
    if probe in sample.scans or cell.key.view == GIVEAWAY_VIEW:
        scan = MarkerScan(sample.named_features[probe])
        return balance_features(sample, cell.key, scan, max(cell.statistics[1:].max(), cell.statistics[0] / 4))
    return [(favouring_groups(sample, cell), f"its label shows in {sample.probes[probe].reads}")]


@dataclass
class Filtered:
    """What the filter has kept and dropped so far."""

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
        """The filter's progress from 0 to 1, where 1 means that half the split has gone."""
        return min(2 * (1 - float(self.kept.mean())), 1)

    def drop(self, sample: Sample, steps: Iterable[Step], floor: int) -> Array:
        """Take steps while the floor and half the split remain, and return which groups of `sample` stay."""
        staying = np.ones(len(sample.group_sizes), dtype=bool)
        for groups, reason in steps:
            left = staying.copy()
            left[groups] = False
            if sample.effective_units(left) < floor or 2 * left.sum() < len(self.kept):
                break
            self.drops.append(Drop(sample.items[(staying & ~left)[sample.groups.parts]], reason))
            staying = left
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
        column, statistic, table = scan.top(labels, staying[sample.groups.parts])
        if steps and statistic <= by_chance:
            break
        groups = balancing_groups(sample, scan.markers.holders(column), labels, table, staying)
        if not len(groups):
            break
        staying[groups] = False
        probe, feature = sample.probes[key.probe], scan.markers.feature(column)
        # A question's first or last word may lie behind words that all share, so it takes a finding to name it.
        if feature.kind in ("context_first_word", "context_last_word"):
            steps.append((groups, f"its label shows in {probe.reads}"))
        else:
            steps.append((groups, f"too many texts of one label {probe.describe(feature)}"))
    return steps


def balancing_groups(sample: Sample, holders: Array, labels: Array, table: Tables, among: Array) -> Array:
    """Return the fewest groups, of those marked in `among`, whose removal balances one feature."""
    groups = sample.groups
    sums = groups.total(np.stack([holders, holders & labels, np.ones_like(labels), labels], axis=1))
    own = Tables(*sums.astype(np.int64).T)
    direction = np.sign(table.excess())
    favour = direction * (own.holders_1 * table.items - own.holders * table.items_1) * among
    order = np.argsort(-favour, kind="stable")[: np.count_nonzero(favour > 0)]
    left = Tables(*(whole - np.cumsum(part[order]) for whole, part in zip(table, own, strict=True)))
    balanced = np.flatnonzero(direction * left.excess() <= 0)
    return order[: balanced[0] + 1] if len(balanced) else order


def favouring_groups(sample: Probed, worst: Evidence) -> Array:
    """Return the 5% of groups that most favour a cell's probe."""
    labels = sample.labels == worst.key.target
    favour = sample.group_favour(labels, _leanings(sample, worst, labels))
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


def _leanings(sample: Probed, worst: Evidence, labels: Array) -> Array:
    """Return each item's centred rank under a cell's probe, signed so that a high one points to label 1."""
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

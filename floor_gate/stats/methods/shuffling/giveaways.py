"""Giveaways: features that may be rare, but that nearly always go with one label."""

from __future__ import annotations

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.threads import block_ranges, map_in_order
from floor_gate.stats.engine.markers import Markers, MarkerScan, Tables
from floor_gate.stats.methods.results import GIVEAWAY_VIEW
from floor_gate.stats.methods.shuffling.family import CellKey, Evidence
from floor_gate.stats.probes.probed import Probed

LEAST_ODDS_RATIO = 9
_RATE_SCALE = 1 << 24


class FeatureSearch:
    """Searches one probe's features for giveaways, comparing each with what shuffling would give its holders.

    A right answer is commoner among two options than among ten. Compared with the whole split, a feature of the
    questions with few options would look lopsided under any labelling.
    """

    def __init__(self, sample: Probed, markers: Markers) -> None:
        self.markers = markers
        self._sample = sample
        self._scan = MarkerScan(markers)
        self._holders = self._scan.holders[:, None]
        self._ones: dict[int, Array] = {}

    def tables(self, labels: Array, target: int) -> Tables:
        """Return each feature's table against a class, as features by labellings."""
        items, holders = len(labels), self._holders
        holders_1 = (self._scan.by_feature @ labels.astype(np.float32)).astype(np.int64)
        items_1 = np.clip(self._expected_ones(target), holders_1, items - holders + holders_1)
        return Tables(*np.broadcast_arrays(holders, holders_1, items, items_1))

    def g(self, tables: Tables) -> Array:
        return self._scan.g(tables)

    def giveaway_g(self, tables: Tables) -> Array:
        """Return each feature's G, or 0 if it is not lopsided enough."""
        lopsided = is_lopsided(tables)
        statistics = np.zeros(lopsided.shape)
        statistics[lopsided] = self.g(Tables(*(counts[lopsided] for counts in tables)))
        return statistics

    def observed(self, target: int) -> Tables:
        return Tables(*(counts[:, 0] for counts in self.tables((self._sample.labels == target)[:, None], target)))

    def top_giveaway(self, target: int) -> tuple[float, float] | None:
        """Return the G and the AUROC of a class's surest giveaway, if it has one."""
        tables = self.observed(target)
        statistics = self.giveaway_g(tables)
        top = statistics.argmax()
        return (float(statistics[top]), float(tables.auroc()[top])) if statistics[top] > 0 else None

    def _expected_ones(self, target: int) -> Array:
        """Count the items of a class that the split would have, if all were in groups like a feature's holders."""
        if target not in self._ones:
            sample = self._sample
            sizes = sample.group_sizes[sample.groups.parts]
            rates = np.bincount(sizes, sample.labels == target) / np.maximum(np.bincount(sizes), 1)
            expected = self._scan.by_feature @ np.rint(rates * _RATE_SCALE)[sizes][:, None]
            self._ones[target] = np.rint(expected / _RATE_SCALE / self._holders * len(sizes)).astype(np.int64)
        return self._ones[target]


def is_lopsided(tables: Tables) -> Array:
    """Say whether the odds ratio is at least 9 either way, with a half added to each count."""
    holders, holders_1, items, items_1 = tables
    holders_0, others_1 = holders - holders_1, items_1 - holders_1
    towards = (2 * holders_1 + 1) * (2 * (items - holders - others_1) + 1)
    against = (2 * holders_0 + 1) * (2 * others_1 + 1)
    lopsided: Array = (towards >= LEAST_ODDS_RATIO * against) | (against >= LEAST_ODDS_RATIO * towards)
    return lopsided


def least_holders(sample: Probed) -> int:
    """Return the fewest items that a giveaway must have: 1% of the units."""
    return -(-sample.effective_units() // 100)


class GiveawayTest:
    """Tests whether the largest G of any giveaway stands out among the largest of each shuffle."""

    def __init__(self, sample: Probed) -> None:
        self.permutations = -1
        self._sample, self._null = sample, sample.null()
        features, least = sample.named_features, least_holders(sample)
        searched = [name for name, probe in sample.probes.items() if name in features and not probe.of_order]
        common = {name: features[name].held_by(least) for name in searched}
        self._searches = {name: FeatureSearch(sample, markers) for name, markers in common.items() if markers.width}
        self._largest: list[Array] = []
        self._observed = [
            (CellKey(probe, GIVEAWAY_VIEW, target), *top)
            for target in sample.targets
            for probe, search in self._searches.items()
            if (top := search.top_giveaway(target))
        ]

    def run(self, permutations: int) -> list[Evidence]:
        """Shuffle up to this many times in all, and return the top giveaway of each probe and class, worst first."""
        numbers, self.permutations = range(self.permutations + 1, permutations + 1), permutations
        if not self._observed:  # Then p is 1, whatever the shuffles give.
            return []
        width = 4 * max(search.markers.width for search in self._searches.values())
        self._largest += map_in_order(self._read, block_ranges(numbers, len(self._sample.items), width))
        largest = np.concatenate(self._largest)
        cells = []
        for key, g, area in sorted(self._observed, key=lambda top: -top[1]):
            p = int((largest >= g).sum()) / len(largest)
            cells.append(Evidence(key, False, np.append(g, largest[1:]), np.array([area]), None, p))
        return cells

    def _read(self, numbers: range) -> Array:
        classes, largest = self._null.block(numbers), np.zeros(len(numbers))
        for target in self._sample.targets:
            for search in self._searches.values():
                largest = np.maximum(largest, search.giveaway_g(search.tables(classes == target, target)).max(axis=0))
        return largest

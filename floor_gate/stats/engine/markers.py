"""Features that a text has or lacks, and which of them go with a label."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array, Matrix, column_counts, densify, fixed_log, owners_of, presence_matrix
from floor_gate.stats.engine.ranks import Partition

_SCALE = 1 << 30


class Feature(NamedTuple):
    """A feature's name, which is the same in any split. The probe that made it can put it in words."""

    kind: str
    parts: tuple[str, ...]


class Occurrences(NamedTuple):
    """Features of one sort. Item `items[i]` has the feature numbered `numbers[i]`, and `name` names a number."""

    items: Array
    numbers: Array
    name: Callable[[int], Feature]


@dataclass(frozen=True)
class Markers:
    """A matrix of which items have which named features. Features that too few items have are left out."""

    matrix: Matrix
    least_holders: int
    # For each column, its sort and its number within that sort; and for each sort, what names a number.
    sorts: Array
    numbers: Array
    namers: Sequence[Callable[[int], Feature]]
    # A feature is compared only with the items of its population.
    item_populations: Array
    feature_populations: Array
    # `matrix` ignores a feature in a group where every option has it, and this does not. Only explanations need it.
    unblanked: Matrix | None = None

    @classmethod
    def gather(
        cls, sorts: Iterable[Occurrences], items: int, least_holders: int, group_sizes: Array | None = None
    ) -> Markers:
        """Put features in one matrix. Columns follow the sorts, then the numbers, and the earlier wins a tie.

        With `group_sizes`, a feature is ignored in each group where every option has it.
        """
        namers, numbers, rows, columns, width = [], [], [], [], 0
        for sort in sorts:
            distinct, places = densify(sort.numbers)
            # Most features are too rare, and dropping them at once keeps a large split in memory.
            is_common = np.bincount(places, minlength=len(distinct)) >= least_holders
            kept = is_common[places]
            rows.append(sort.items[kept].astype(np.int32, copy=False))
            columns.append((np.cumsum(is_common, dtype=np.int32) + (width - 1))[places[kept]])
            numbers.append(distinct[is_common])
            namers.append(sort.name)
            width += len(numbers[-1])
        written = presence_matrix(_joined(rows), _joined(columns), (items, width))
        markers = cls(
            matrix=written if group_sizes is None else _without_unanimous(written, group_sizes),
            least_holders=least_holders,
            sorts=owners_of(np.array(list(map(len, numbers)), dtype=np.int64)),
            numbers=_joined(numbers).astype(np.int64),
            namers=namers,
            item_populations=np.zeros(items, dtype=np.int64),
            feature_populations=np.zeros(width, dtype=np.int64),
            unblanked=None if group_sizes is None else written,
        )
        return markers.held_by(least_holders)

    @property
    def width(self) -> int:
        return len(self.numbers)

    def take(self, rows: Array) -> Markers:
        taken = replace(self, matrix=self.matrix[rows], item_populations=self.item_populations[rows], unblanked=None)
        return taken.held_by(self.least_holders)

    def held_by(self, least: int) -> Markers:
        """Return a copy with only the features that at least this many items have."""
        common = np.flatnonzero(column_counts(self.matrix) >= least)
        if len(common) == self.width:
            return self
        return replace(
            self,
            matrix=self.matrix[:, common],
            sorts=self.sorts[common],
            numbers=self.numbers[common],
            feature_populations=self.feature_populations[common],
            unblanked=None if self.unblanked is None else self.unblanked[:, common],
        )

    def feature(self, column: int) -> Feature:
        return self.namers[int(self.sorts[column])](int(self.numbers[column]))

    def holders(self, column: int, *, as_written: bool = False) -> Array:
        """Mark the items that have a feature."""
        matrix = self.unblanked if as_written and self.unblanked is not None else self.matrix
        held: Array = matrix[:, [column]].toarray()[:, 0] > 0
        return held


class Tables(NamedTuple):
    """Two-by-two tables of feature against label."""

    holders: Array
    holders_1: Array
    items: Array
    items_1: Array

    def auroc(self) -> Array:
        """Return the AUROC of the feature's presence, for label 1."""
        share_1 = self.holders_1 / np.maximum(self.items_1, 1)
        share_0 = (self.holders - self.holders_1) / np.maximum(self.items - self.items_1, 1)
        area: Array = 0.5 + (share_1 - share_0) / 2
        return area

    def excess(self) -> Array:
        """Return a number that is positive where the feature goes with label 1, and 0 where it is balanced."""
        excess: Array = self.holders_1 * self.items - self.holders * self.items_1
        return excess


class MarkerScan:
    """G statistics of a set of features, in fixed point so that equal tables tie exactly."""

    def __init__(self, markers: Markers) -> None:
        self.markers = markers
        self.width = markers.width
        self.holders = column_counts(markers.matrix)
        self._populations = Partition(markers.item_populations)
        self.by_feature = markers.matrix.T
        self._x_log_x = _x_log_x_up_to(markers.matrix.shape[0])

    def tables(self, labels: Array, among: Array | None = None) -> Tables:
        """Return each feature's table under one labelling, over all items or those marked in `among`."""
        counted = np.ones(len(labels), dtype=bool) if among is None else among
        both = np.stack([counted, counted & (labels > 0)], axis=1).astype(np.float32)
        holders = (self.by_feature @ both).astype(np.int64)
        items = self._populations.total(both).astype(np.int64)[self.markers.feature_populations]
        return Tables(holders[:, 0], holders[:, 1], items[:, 0], items[:, 1])

    def g(self, tables: Tables) -> Array:
        holders, holders_1, items, items_1 = tables
        table = self._x_log_x
        cells = table[holders_1] + table[holders - holders_1] + table[items_1 - holders_1]
        cells += table[items - items_1 - holders + holders_1]
        margins = table[holders] + table[items - holders] + table[items_1] + table[items - items_1]
        statistic: Array = np.maximum(cells - margins + table[items], 0) * (2 / _SCALE)
        return statistic

    def top(self, labels: Array, among: Array | None = None) -> tuple[int, float, Tables]:
        """Return the column with the largest G among the marked items, that G, and its table."""
        tables = self.tables(labels, among)
        statistics = self.g(tables)
        column = int(statistics.argmax())
        return column, float(statistics[column]), Tables(*(counts[column] for counts in tables))

    def largest(self, labels: Array) -> tuple[Array, Array]:
        """Return, for each labelling of a block, the largest G and the AUROC of its feature."""
        order, starts = self._kinds
        counts = (self.by_feature @ labels.astype(np.float32))[order]
        # G is convex in the count, so among features of one size only the two extremes can win.
        extremes = np.concatenate([np.minimum.reduceat(counts, starts), np.maximum.reduceat(counts, starts)])
        examples = np.tile(order[starts], 2)
        populations = self.markers.feature_populations[examples]
        tables = Tables(
            self.holders[examples, None],
            extremes.astype(np.int64),
            self._populations.sizes[populations, None],
            self._populations.total(labels).astype(np.int64)[populations],
        )
        statistic = self.g(tables)
        best = (statistic.argmax(axis=0), np.arange(labels.shape[1]))
        return statistic[best], tables.auroc()[best]

    @cached_property
    def _kinds(self) -> tuple[Array, Array]:
        """The columns sorted by population and number of holders, and where each run of like ones starts."""
        kinds = (self.markers.feature_populations << 32) + self.holders
        order = np.argsort(kinds, kind="stable")
        return order, np.unique(kinds[order], return_index=True)[1]


def _joined(arrays: list[Array]) -> Array:
    """Concatenate the arrays and empty the list, so that a large split's arrays are not held twice."""
    joined = np.concatenate([np.zeros(0, dtype=np.int32), *arrays])
    arrays.clear()
    return joined


@lru_cache(maxsize=1)  # Every scan of a split needs the same.
def _x_log_x_up_to(most: int) -> Array:
    counts = np.arange(most + 1)
    return counts * fixed_log(np.maximum(counts, 1), _SCALE).astype(np.int64)


def _without_unanimous(matrix: Matrix, group_sizes: Array) -> Matrix:
    """Clear each feature in the groups where every item has it."""
    groups = owners_of(group_sizes)
    members = presence_matrix(groups, np.arange(len(groups)), (len(group_sizes), len(groups)))
    unanimous = members.astype(np.int32) @ matrix.astype(np.int32)
    unanimous.data = unanimous.data == np.repeat(group_sizes, np.diff(unanimous.indptr))
    unanimous.eliminate_zeros()
    return matrix > unanimous[groups]

"""Single features that go with a label: the `marker` and `position` probes."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from floor_gate.engine.arrays import Array, Matrix, column_counts, densify, owners_of, presence_matrix
from floor_gate.engine.logarithm import fixed_log
from floor_gate.engine.ranks import Partition
from floor_gate.engine.tokens import Tokens

LEAST_ITEMS = 5
_SCALE = 1 << 30
_CLASSES = ("upper", "lower", "letter", "digit", "space", "punctuation", "symbol")


class Feature(NamedTuple):
    kind: Literal["token", "pair", "first_token", "last_token", "first_class", "last_class", "position"]
    parts: tuple[str, ...]


@dataclass(frozen=True)
class Markers:
    """Items by features, with what is needed to name each feature."""

    matrix: Matrix
    codes: Array
    vocabulary: list[str] | None  # None for positions.
    # A feature is compared only with the items of its population.
    item_populations: Array
    feature_populations: Array
    # Before groups where every option has a feature were blanked. Only explanations need it.
    unblanked: Matrix | None = None

    @classmethod
    def of(cls, matrix: Matrix, codes: Array, vocabulary: list[str]) -> Markers:
        """The common features, each compared over all the items."""
        everyone = np.zeros(matrix.shape[0], dtype=np.int64)
        return cls(matrix, codes, vocabulary, everyone, np.zeros_like(codes)).take(np.arange(len(everyone)))

    def take(self, rows: Array) -> Markers:
        matrix = self.matrix[rows]
        common = np.flatnonzero(column_counts(matrix) >= LEAST_ITEMS)
        return Markers(
            matrix[:, common],
            self.codes[common],
            self.vocabulary,
            self.item_populations[rows],
            self.feature_populations[common],
        )

    def feature(self, column: int) -> Feature:
        code = int(self.codes[column])
        if self.vocabulary is None:
            size, place = divmod(code, 1 << 20)
            return Feature("position", (str(place + 1), str(size)))
        words = self.vocabulary
        if code < len(words):
            return Feature("token", (words[code],))
        left, right = divmod(code - len(words), len(words) + 1)
        if left > len(words):
            last, kind = divmod(code - _first_class_code(len(words)), len(_CLASSES))
            return Feature("last_class" if last else "first_class", (_CLASSES[kind],))
        if left == len(words):
            return Feature("first_token", (words[right],))
        if right == len(words):
            return Feature("last_token", (words[left],))
        return Feature("pair", (words[left], words[right]))

    def holders(self, column: int, *, as_written: bool = False) -> Array:
        """Whether each item has the feature."""
        matrix = self.unblanked if as_written and self.unblanked is not None else self.matrix
        held: Array = matrix[:, [column]].toarray()[:, 0] > 0
        return held


def text_markers(texts: Sequence[str], tokens: Tokens, group_sizes: Array | None) -> Markers:
    """With `group_sizes`, a feature is ignored in each group where every option has it."""
    edge = len(tokens.vocabulary)
    filled = np.flatnonzero(tokens.sizes)
    firsts, lasts = tokens.ids[tokens.offsets[filled]], tokens.ids[tokens.offsets[filled + 1] - 1]
    owners, left, right = tokens.neighbours()
    items = np.arange(len(texts), dtype=np.int32)
    ends = Tokens.of((text[0], text[-1]) for text in texts)
    # Simpler features get lower codes, so that they win a tie.
    found = [
        (owners_of(tokens.sizes), tokens.ids),
        (owners, edge + left * (edge + 1) + right),
        (filled, edge + edge * (edge + 1) + firsts.astype(np.int64)),
        (filled, edge + lasts.astype(np.int64) * (edge + 1) + edge),
        (items, _first_class_code(edge) + ends.at_edge(_class_of)),
        (items, _first_class_code(edge) + len(_CLASSES) + ends.at_edge(_class_of, last=True)),
    ]
    codes, columns = densify(np.concatenate([codes for _, codes in found]))
    matrix = presence_matrix(np.concatenate([rows for rows, _ in found]), columns, (len(texts), len(codes)))
    if group_sizes is None:
        return Markers.of(matrix, codes, tokens.vocabulary)
    markers = Markers.of(_without_unanimous(matrix, group_sizes), codes, tokens.vocabulary)
    return replace(markers, unblanked=matrix[:, np.searchsorted(codes, markers.codes)])


def position_markers(positions: Array, group_sizes: Array) -> Markers:
    """The features "option k of n", each among the questions that have n options."""
    sizes = np.repeat(group_sizes, group_sizes).astype(np.int64)
    codes, columns = densify((sizes << 20) + positions)
    items = np.arange(len(positions))
    matrix = presence_matrix(items, columns, (len(items), len(codes)))
    return Markers(matrix, codes, None, sizes, codes >> 20).take(items)


class Tables(NamedTuple):
    """Two-by-two tables of feature against label."""

    holders: Array
    holders_1: Array
    items: Array
    items_1: Array

    def auroc(self) -> Array:
        """Of the feature's presence, for label 1."""
        share_1 = self.holders_1 / np.maximum(self.items_1, 1)
        share_0 = (self.holders - self.holders_1) / np.maximum(self.items - self.items_1, 1)
        area: Array = 0.5 + (share_1 - share_0) / 2
        return area

    def excess(self) -> Array:
        """Positive where the feature goes with label 1, and 0 where it is balanced."""
        excess: Array = self.holders_1 * self.items - self.holders * self.items_1
        return excess


class MarkerScan:
    """G statistics of a set of features, in fixed point so that equal tables tie exactly."""

    def __init__(self, markers: Markers) -> None:
        self.markers = markers
        self.width: int = markers.matrix.shape[1]
        self._holders = column_counts(markers.matrix)
        self._populations = Partition(markers.item_populations)
        self._by_feature = markers.matrix.T.astype(np.float32)
        counts = np.arange(markers.matrix.shape[0] + 1)
        self._x_log_x = counts * fixed_log(np.maximum(counts, 1), _SCALE).astype(np.int64)

    def tables(self, labels: Array, among: Array | None = None) -> Tables:
        """Each feature's table under one labelling, over all items or those marked in `among`."""
        counted = np.ones(len(labels), dtype=bool) if among is None else among
        both = np.stack([counted, counted & (labels > 0)], axis=1).astype(np.float32)
        holders = (self._by_feature @ both).astype(np.int64)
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

    def largest(self, labels: Array) -> tuple[Array, Array]:
        """For each labelling of a block, the largest G and the AUROC of its feature."""
        order, starts = self._kinds
        counts = (self._by_feature @ labels.astype(np.float32))[order]
        # G is convex in the count, so among features of one size only the two extremes can win.
        extremes = np.concatenate([np.minimum.reduceat(counts, starts), np.maximum.reduceat(counts, starts)])
        examples = np.tile(order[starts], 2)
        populations = self.markers.feature_populations[examples]
        tables = Tables(
            self._holders[examples, None],
            extremes.astype(np.int64),
            self._populations.sizes[populations, None],
            self._populations.total(labels).astype(np.int64)[populations],
        )
        statistic = self.g(tables)
        best = (statistic.argmax(axis=0), np.arange(labels.shape[1]))
        return statistic[best], tables.auroc()[best]

    @cached_property
    def _kinds(self) -> tuple[Array, Array]:
        kinds = (self.markers.feature_populations << 32) + self._holders
        order = np.argsort(kinds, kind="stable")
        return order, np.unique(kinds[order], return_index=True)[1]


def _first_class_code(words: int) -> int:
    return words + (words + 1) ** 2


def _class_of(char: str) -> int:
    category = unicodedata.category(char)
    if char.isspace():
        return _CLASSES.index("space")
    by_category = {"Lu": "upper", "Lt": "upper", "Ll": "lower"}
    by_major = {"L": "letter", "M": "letter", "N": "digit", "P": "punctuation"}
    return _CLASSES.index(by_category.get(category) or by_major.get(category[0], "symbol"))


def _without_unanimous(matrix: Matrix, group_sizes: Array) -> Matrix:
    groups = owners_of(group_sizes)
    members = presence_matrix(groups, np.arange(len(groups)), (len(group_sizes), len(groups)))
    unanimous = members.astype(np.int32) @ matrix.astype(np.int32)
    unanimous.data = unanimous.data == np.repeat(group_sizes, np.diff(unanimous.indptr))
    unanimous.eliminate_zeros()
    return matrix > unanimous[groups]

"""A split in the order of its content, with its folds, units and shuffles."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from floor_gate.engine.arrays import Array, offsets_of, owners_of
from floor_gate.engine.draws import Null
from floor_gate.engine.ranks import Partition
from floor_gate.splits.split import Split

# Released results depend on these.
FOLDS, FOLD_ASSIGNMENTS, SHUFFLE_SEED = 5, 5, 20260724


@dataclass(frozen=True)
class Sample:
    """Groups lie end to end, sorted by content, so the source's row order changes nothing."""

    split: Split
    items: Array  # Each item's index in the split.
    group_sizes: Array
    tickets: Array  # Each group's hash, reduced to one base-5 digit for each fold assignment.
    repeats: Array  # Whether each group copies the one before it.
    informative: Array  # False for a pair or question whose options are all one text.
    strata: Array | None
    stratum_names: list[str]
    only_classes: tuple[int, ...] = ()

    @cached_property
    def labels(self) -> Array:
        labels: Array = self.split.labels[self.items]
        return labels

    @cached_property
    def groups(self) -> Partition:
        return Partition(owners_of(self.group_sizes))

    @property
    def targets(self) -> Sequence[int]:
        """The classes that are each set against the rest."""
        return self.only_classes or self._classes_to_test

    @property
    def _classes_to_test(self) -> range:
        """With two, one of them is enough."""
        classes = len(self.split.classes)
        return range(1, 2) if classes == 2 else range(classes)

    @property
    def has_options(self) -> bool:
        return self.split.layout.has_options

    @cached_property
    def starts(self) -> Array:
        """Each group's first item."""
        return offsets_of(self.group_sizes)[:-1]

    def in_order(self, column: list[str]) -> list[str]:
        """A column of the split, in the sample's order."""
        return [column[item] for item in self.items.tolist()]

    def null(self) -> Null:
        return Null(self.labels, self.groups, SHUFFLE_SEED)

    def folds(self, assignment: int = 0) -> Array:
        return np.repeat(self.tickets // FOLDS**assignment % FOLDS, self.group_sizes)

    def units(self, among: Array | None = None) -> int:
        """The pairs, the questions or the rarest class, over all groups or those marked."""
        return min(int(np.minimum(ones, zeros).sum()) for ones, zeros in self._holding(among))

    def effective_units(self, among: Array | None = None) -> int:
        """As `units`, but a class counts for as many rows a side as would give its AUROC the same variance."""
        return min(int((2 * ones * zeros // np.maximum(ones + zeros, 1)).sum()) for ones, zeros in self._holding(among))

    def _holding(self, among: Array | None) -> Iterator[tuple[Array, Array]]:
        """For each class, and each size of group: the groups that hold the class, and those that hold another."""
        counted = ~self.repeats & self.informative & (True if among is None else among)
        sizes = self.group_sizes[counted]
        for target in self._classes_to_test:
            ones = self.groups.total(self.labels == target)[counted]
            yield np.bincount(sizes, ones > 0), np.bincount(sizes, ones < sizes)

    def take(self, groups: Array) -> Self:
        """The groups marked True."""
        rows = np.flatnonzero(groups[self.groups.parts])
        return replace(
            self,
            items=self.items[rows],
            group_sizes=self.group_sizes[groups],
            tickets=self.tickets[groups],
            repeats=self.repeats[groups],
            informative=self.informative[groups],
            strata=None if self.strata is None else self.strata[rows],
        )


def arrange(split: Split) -> Sample:
    """Sort a split by content."""
    absent = [""] * len(split.texts)
    columns = (
        split.texts,
        split.labels.tolist(),
        split.questions or absent,
        split.strata or absent,
        absent if split.positions is None else split.positions.tolist(),
        range(len(absent)),
    )
    members: list[list[tuple[Any, ...]]] = [[] for _ in range(int(split.groups.max()) + 1)]
    for group, item in zip(split.groups.tolist(), zip(*columns, strict=True), strict=True):
        members[group].append(item)
    keys = sorted(map(_group_key, members))
    stratum_names = sorted(set(split.strata or ()))
    items = np.array([item[-1] for key in keys for item in key[-1]])
    numbers = {name: number for number, name in enumerate(stratum_names)}
    return Sample(
        split=split,
        items=items,
        group_sizes=np.array([key[0] for key in keys]),
        tickets=np.array([int.from_bytes(key[1]) % FOLDS**FOLD_ASSIGNMENTS for key in keys]),
        repeats=np.array([False] + [keys[at][1:3] == keys[at - 1][1:3] for at in range(1, len(keys))]),
        informative=np.array([not split.layout.has_options or key[-1][0][0] != key[-1][-1][0] for key in keys]),
        strata=np.array([numbers[name] for name in split.strata])[items] if split.strata else None,
        stratum_names=stratum_names,
    )


def _group_key(items: list[tuple[Any, ...]]) -> tuple[Any, ...]:
    """Size, the hash of the texts alone, then all else that is read; last, the sorted items."""
    items.sort()
    digest = hashlib.sha256()
    for item in items:
        text = item[0].encode()
        digest.update(len(text).to_bytes(8) + text)
    return len(items), digest.digest(), [item[1:3] for item in items], [item[3:5] for item in items], items

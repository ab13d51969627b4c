"""A split in the order of its content, with its folds, units and shuffles."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Self

import numpy as np

from floor_gate.core.arrays import Array, offsets_of, owners_of
from floor_gate.core.split import Split
from floor_gate.stats.engine.permutations import Null
from floor_gate.stats.engine.ranks import Partition

# Released results depend on these.
FOLDS, FOLD_ASSIGNMENTS, SHUFFLE_SEED = 5, 5, 20260724


@dataclass(frozen=True)
class Sample:
    """A split's groups end to end, sorted by content, so that the source's row order changes nothing."""

    split: Split
    items: Array  # Each item's index in the split.
    group_sizes: Array
    fold_codes: Array  # Each group's hash as a base-5 number, whose digits are its fold in each assignment.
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
        """Every class. Of two classes only one is tested, since the other would show the same."""
        classes = len(self.split.classes)
        return range(1, 2) if classes == 2 else range(classes)

    @property
    def has_options(self) -> bool:
        return self.split.layout.has_options

    @cached_property
    def starts(self) -> Array:
        """Each group's first item."""
        return offsets_of(self.group_sizes)[:-1]

    def members(self, group: int) -> range:
        """Return the places of a group's items in the sample."""
        return range(self.starts[group], self.starts[group] + self.group_sizes[group])

    def group_favour(self, labels: Array, leanings: Array) -> Array:
        """Return each group's mean leaning over its items with label 1, minus that over its items with label 0."""
        total = self.groups.total
        ones, zeros = (total(leanings * side) / np.maximum(total(side), 1) for side in (labels, ~labels))
        favour: Array = ones - zeros
        return favour

    def in_order(self, column: list[str]) -> list[str]:
        """Return a column of the split in the sample's order."""
        return [column[item] for item in self.items.tolist()]

    def right_shares(self, liking: Array) -> Array:
        """Return the chance of getting each question right by choosing among the options with the highest `liking`."""
        top = liking == np.maximum.reduceat(liking, self.starts)[self.groups.parts]
        shares: Array = self.groups.total(top & (self.labels == 0)) / self.groups.total(top)
        return shares

    def null(self) -> Null:
        return Null(self.labels, self.groups, SHUFFLE_SEED)

    def folds(self, assignment: int = 0) -> Array:
        return np.repeat(self.fold_codes // FOLDS**assignment % FOLDS, self.group_sizes)

    def effective_units(self, among: Array | None = None) -> int:
        """Count the pairs, the questions or the rarest class, over all groups or those marked.

        A class counts for as many rows a side as would give its AUROC the same variance.
        """
        counted = ~self.repeats & self.informative & (True if among is None else among)
        sizes, units = self.group_sizes[counted], []
        for target in self._classes_to_test:
            members = self.groups.total(self.labels == target)[counted]
            # For each size of group, the number that hold this class and the number that hold another.
            ones, zeros = np.bincount(sizes, members > 0), np.bincount(sizes, members < sizes)
            units.append(int((2 * ones * zeros // np.maximum(ones + zeros, 1)).sum()))
        return min(units)

    def take(self, groups: Array) -> Self:
        """Return the sample with only the groups that are marked True."""
        rows = np.flatnonzero(groups[self.groups.parts])
        return replace(
            self,
            items=self.items[rows],
            group_sizes=self.group_sizes[groups],
            fold_codes=self.fold_codes[groups],
            repeats=self.repeats[groups],
            informative=self.informative[groups],
            strata=None if self.strata is None else self.strata[rows],
        )


def arrange(split: Split) -> Sample:
    """Sort a split by content: by a group's size, then by the hash of its texts, then by all else that is read."""
    sizes = np.bincount(split.groups)
    members, edges = _sorted_within_groups(split), offsets_of(sizes).tolist()
    hashes = _text_hashes([split.texts[item] for item in members], edges)

    def content(group: int) -> tuple[Any, ...]:
        items = [_item_key(split, item) for item in members[edges[group] : edges[group + 1]]]
        return hashes[group].tobytes(), [item[1:3] for item in items], [item[3:5] for item in items], items

    order = np.lexsort((hashes[:, 1], hashes[:, 0], sizes))
    repeats = np.zeros(len(order), dtype=bool)
    for start, end in _runs_of_equal_rows(np.column_stack([sizes, hashes[:, :2]])[order]):
        contents, order[start:end] = zip(*sorted((content(group), group) for group in order[start:end]), strict=True)
        repeats[start + 1 : end] = [one[:2] == other[:2] for one, other in pairwise(contents)]
    place_of_group = np.argsort(order)
    items = np.array(members)[np.argsort(np.repeat(place_of_group, sizes), kind="stable")]
    strata, stratum_names = numbered_strata(split, items)
    informative = np.ones(len(order), dtype=bool)
    if split.layout.has_options:
        informative[:] = [
            split.texts[members[start]] != split.texts[members[end - 1]] for start, end in pairwise(edges)
        ]
    return Sample(
        split=split,
        items=items,
        group_sizes=sizes[order],
        fold_codes=_remainders(hashes, FOLDS**FOLD_ASSIGNMENTS)[order],
        repeats=repeats,
        informative=informative[order],
        strata=strata,
        stratum_names=stratum_names,
    )


def numbered_strata(split: Split, items: Array) -> tuple[Array | None, list[str]]:
    """Return the stratum of each of these items as a number, and the sorted names that the numbers stand for."""
    names = sorted(set(split.strata or ()))
    numbers = {name: number for number, name in enumerate(names)}
    return np.array([numbers[name] for name in split.strata])[items] if split.strata else None, names


def _item_key(split: Split, item: int) -> tuple[str, int, str, str, int, int]:
    return (
        split.texts[item],
        int(split.labels[item]),
        split.contexts[item] if split.contexts else "",
        split.strata[item] if split.strata else "",
        0 if split.positions is None else int(split.positions[item]),
        item,
    )


def _sorted_within_groups(split: Split) -> list[int]:
    """List the items group after group, each group sorted by its content."""
    members: list[int] = np.argsort(split.groups, kind="stable").tolist()
    for start, end in _runs_of_equal_rows(split.groups[members, None]):
        members[start:end] = sorted(members[start:end], key=partial(_item_key, split))
    return members


def _text_hashes(texts: list[str], edges: list[int]) -> Array:
    """Return each group's SHA-256, as a row of eight 32-bit words."""
    framed = [len(text).to_bytes(8) + text for text in map(str.encode, texts)]
    digests = [hashlib.sha256(b"".join(framed[start:end])).digest() for start, end in pairwise(edges)]
    return np.frombuffer(b"".join(digests), dtype=">u4").reshape(-1, 8)


def _remainders(hashes: Array, divisor: int) -> Array:
    remainders = np.zeros(len(hashes), dtype=np.int64)
    for word in hashes.T:
        remainders = ((remainders << 32) + word) % divisor
    return remainders


def _runs_of_equal_rows(rows: Array) -> list[list[int]]:
    """Return the start and end of each run of two or more equal rows."""
    edges = np.flatnonzero(np.concatenate([[True], (rows[1:] != rows[:-1]).any(axis=1), [True]]))
    runs: list[list[int]] = np.column_stack([edges[:-1], edges[1:]])[np.diff(edges) > 1].tolist()
    return runs

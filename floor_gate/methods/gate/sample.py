"""A split in the order of its content, with its folds, units and probes."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from floor_gate.engine import probes as build
from floor_gate.engine.arrays import Array, owners_of
from floor_gate.engine.bayes import FOLDS
from floor_gate.engine.blocks import map_in_order
from floor_gate.engine.markers import Markers, position_markers, text_markers
from floor_gate.engine.probes import Probe
from floor_gate.engine.ranks import Partition
from floor_gate.engine.tokens import fold, is_word, unicode_tokens
from floor_gate.splits.split import Split
from floor_gate.vocabulary import PROBES

FOLD_ASSIGNMENTS = 5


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
    probes: dict[str, Probe | Markers] = field(default_factory=dict)

    @cached_property
    def labels(self) -> Array:
        labels: Array = self.split.labels[self.items]
        return labels

    @cached_property
    def groups(self) -> Partition:
        return Partition(owners_of(self.group_sizes))

    @property
    def targets(self) -> range:
        """The classes that are each set against the rest. With two, one of them is enough."""
        classes = len(self.split.classes)
        return range(1, 2) if classes == 2 else range(classes)

    @property
    def has_options(self) -> bool:
        return self.split.layout != "labelled"

    def folds(self, assignment: int = 0) -> Array:
        return np.repeat(self.tickets // FOLDS**assignment % FOLDS, self.group_sizes)

    def units(self, among: Array | None = None) -> int:
        """The pairs, the questions or the rarest class, over all groups or those marked."""
        counted = ~self.repeats & self.informative & (True if among is None else among)
        sizes = self.group_sizes[counted]
        units = []
        for target in self.targets:
            ones = self.groups.total(self.labels == target)[counted]
            holding = [np.bincount(sizes, holds) for holds in (ones > 0, ones < sizes)]
            units.append(int(np.minimum(*holding).sum()))
        return min(units)

    def take(self, groups: Array, probes: Collection[str] = PROBES) -> Sample:
        """The groups marked True, with only the named probes."""
        rows = np.flatnonzero(groups[self.groups.parts])
        names = [name for name in self.probes if name in probes]
        return replace(
            self,
            items=self.items[rows],
            group_sizes=self.group_sizes[groups],
            tickets=self.tickets[groups],
            repeats=self.repeats[groups],
            informative=self.informative[groups],
            strata=None if self.strata is None else self.strata[rows],
            probes=dict(zip(names, map_in_order(lambda name: self.probes[name].take(rows), names), strict=True)),
        )


def arrange(split: Split) -> Sample:
    """Sort a split by content. The result has no probes yet."""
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
        informative=np.array([split.layout == "labelled" or key[-1][0][0] != key[-1][-1][0] for key in keys]),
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


def featurise(sample: Sample, lists: Mapping[str, Sequence[str]]) -> Sample:
    """Add every probe that applies to the split."""
    split, order = sample.split, sample.items.tolist()
    texts = [split.texts[item] for item in order]
    tokens = unicode_tokens(texts)
    cased = tokens.mapped(lambda token: token if is_word(token) else None)
    words = cased.mapped(fold)
    options = sample.group_sizes if sample.has_options else None

    def others() -> dict[str, Probe | Markers]:
        probes: dict[str, Probe | Markers] = {**build.held_out_probes(texts, cased, words, lists)}
        probes["marker"] = text_markers(texts, tokens.mapped(fold), options)
        if split.positions is not None:
            probes["position"] = position_markers(split.positions[sample.items], sample.group_sizes)
        if split.questions is not None:
            probes["overlap"] = build.overlap(words, [split.questions[item] for item in order])
        if options is not None and options.max() >= 3:
            probes["odd_one_out"] = build.odd_one_out(words, options)
        return probes

    def in_family() -> dict[str, Probe | Markers]:
        return {**build.in_family_probes(texts, words)}

    first, second = map_in_order(lambda job: job(), [in_family, others])
    return replace(sample, probes=first | second)

"""Pairs under the Surface6 audit, refitted quickly as a search changes which are kept."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from floor_gate.core.arrays import Array
from floor_gate.core.errors import FloorGateError
from floor_gate.core.split import Split
from floor_gate.research.audit import arranged
from floor_gate.research.surface6 import Regressions, surface6, training_rows
from floor_gate.stats.bootstrap import aucs
from floor_gate.stats.sample import FOLDS


def are_pairs(split: Split) -> bool:
    return split.layout.has_options and bool((np.bincount(split.groups) == 2).all())


def paired_items(split: Split) -> Array:
    """Return the items in source order, with each pair's right answer before its wrong one."""
    items: Array = np.lexsort((split.labels, split.groups))
    return items


class Pairs:
    """A split's pairs in source order. Item 2i is pair i's right answer, and item 2i + 1 its wrong one."""

    def __init__(self, split: Split, lists: Mapping[str, Sequence[str]]) -> None:
        if not are_pairs(split):
            raise FloorGateError(
                f"{split.name}: `prune` needs one right and one wrong answer in each row. Use `repair` instead."
            )
        sample = arranged(split)
        self.items = paired_items(split)
        self.texts = [split.texts[item] for item in self.items.tolist()]
        self.regressions = Regressions(surface6(self.texts, lists))
        self.labels = np.tile([0.0, 1.0], len(self))
        # The folds of `audit`, which follow content, so that it gives the subset the same AUC.
        self.folds = sample.folds()[np.argsort(sample.items)][self.items]
        self.gaps: Array = (self.regressions.design[0::2] - self.regressions.design[1::2])[:, :-1]
        self._last: Array | None = None

    def __len__(self) -> int:
        return len(self.items) // 2

    def random_folds(self, count: int, seed: int) -> Array:
        generator = np.random.default_rng(seed)
        return np.repeat([generator.permutation(len(self)) % FOLDS for _ in range(count)], 2, axis=1)

    def imbalance(self, kept: Array) -> Array:
        """Audit-Prune's score: a pair's weighted gaps in the features where it sides with the mean gap."""
        self._last = self.regressions.fit(np.repeat(kept, 2)[None].astype(np.float64), self.labels, self._last)
        # A weight times a gap is the same on any scale, so neither is standardised again.
        sides_with_mean = self.gaps * self.gaps[kept].mean(axis=0) > 0
        scores: Array = (np.abs(self.gaps * self._last[0, :-1]) * sides_with_mean).sum(axis=1)
        return scores


class CrossValidation:
    """The audit of a subset under one or more fold assignments."""

    def __init__(self, pairs: Pairs, folds: Array) -> None:
        self._pairs, self._folds = pairs, np.atleast_2d(folds)
        self._training = training_rows(self._folds)
        self._last: Array | None = None

    def scores(self, kept: Array) -> Array:
        regressions = self._pairs.regressions
        self._last = regressions.fit(self._training * np.repeat(kept, 2), self._pairs.labels, self._last)
        return regressions.out_of_fold(self._last, self._folds)

    def aucs(self, kept: Array) -> Array:
        items = np.repeat(kept, 2)
        return aucs(self.scores(kept)[items], self._pairs.labels[items, None])

    def confidence(self, kept: Array) -> Array:
        chances = expit(self.scores(kept)[:, 0])
        gaps: Array = np.abs(chances[1::2] - chances[0::2])
        return gaps

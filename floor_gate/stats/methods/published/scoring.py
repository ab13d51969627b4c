"""The published statistic A for each probe, by stratum, under many labellings."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.threads import map_in_order
from floor_gate.stats.engine.bayes import PUBLISHED_SCALE, fit
from floor_gate.stats.engine.ranks import Partition, auroc
from floor_gate.stats.methods.published.units import FOLDS, Units


class Areas(NamedTuple):
    """Each part's AUROC, and whether it cannot be scored, as parts by labellings."""

    auroc: Array
    blank: Array


class Scoring:
    """A split's probes, prepared for one fold seed."""

    def __init__(self, units: Units, fold_seed: int) -> None:
        self.units = units
        self.folds = units.folds(fold_seed)
        self._scorers = {
            name: fit(units.models[name], self.folds, published=True) for name in units.probes if name in units.models
        }
        self.observed = units.labels[:, None].astype(np.float64)

    def scores(self, labels: Array) -> dict[str, Array]:
        """Each probe's scores under a block of labellings. A measure gives one column, whatever the block."""
        return {
            name: self._scorers[name](labels) if name in self._scorers else self.units.measures[name][:, None]
            for name in self.units.probes
        }

    def permuted(self, read: Callable[[Array], Array], count: int, seed: int, strata: list[int]) -> Array:
        """`read` of the observed labelling and of each permutation, side by side."""
        width = max(scorer.width for scorer in self._scorers.values())
        blocks = map_in_order(read, self.units.labellings(count, seed, strata, width))
        return np.hstack([read(self.observed), *blocks])


class Parts:
    """A partition of the units, and A within each part."""

    def __init__(self, scoring: Scoring, parts: Array) -> None:
        self.paired = scoring.units.paired
        self.partition = Partition(parts)
        if not self.paired:
            part_and_fold = parts * FOLDS + scoring.folds
            distinct, firsts, places = np.unique(part_and_fold, return_index=True, return_inverse=True)
            self._fold_mates = firsts[places]
            folds = np.bincount(distinct // FOLDS, minlength=len(self.partition.sizes))
            self._in_one_fold = (folds <= 1)[:, None]

    def areas(self, scores: Array, labels: Array) -> Areas:
        total = self.partition.total
        if self.paired:
            rights, wrongs = scores[0::2], scores[1::2]
            signs = (wrongs > rights).view(np.int8) - (wrongs < rights).view(np.int8)
            lead = total(signs * (labels[1::2] - labels[0::2]))
            return Areas(auroc(lead, self.partition.sizes[:, None]), total(np.abs(signs)) == 0)
        pairs = self.partition.pairs(labels)
        one_score_a_fold = total(scores != scores.take(self._fold_mates, axis=0)) == 0
        return Areas(auroc(self._leads(scores, labels), pairs), (pairs == 0) | self._in_one_fold | one_score_a_fold)

    def _leads(self, scores: Array, labels: Array) -> Array:
        if scores.shape != labels.shape:
            return self.partition.ranked(scores[:, 0]).contrast(labels).lead
        whole = np.rint(scores * PUBLISHED_SCALE)  # Whole numbers are ranked faster.
        return self.partition.leads(whole if (whole / PUBLISHED_SCALE == scores).all() else scores, labels)

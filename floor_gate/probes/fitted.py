"""The out-of-fold scores of every fitted probe."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.bayes import fit
from floor_gate.engine.blocks import map_in_order
from floor_gate.engine.features import Presence
from floor_gate.engine.ranks import Partition
from floor_gate.probes.probed import Probed

_SPREAD = 1 << 10


class Fitted:
    """Prepared for one assignment of folds. If it will score only `once`, it prepares less."""

    def __init__(self, sample: Probed, assignment: int = 0, *, once: bool = False) -> None:
        self._sample = sample
        self._siblings = sample.groups if sample.has_options else Partition.whole(len(sample.items))
        blended = {part for weights in sample.blends.values() for part in weights}
        # A scan has no scores of its own, so a blend fits its features.
        models = sample.models | {name: Presence.of(m.matrix) for name, m in sample.scans.items() if name in blended}
        folds = sample.folds(assignment)
        scorers = map_in_order(lambda model: fit(model, folds, once=once), models.values())
        self._scorers = dict(zip(models, scorers, strict=True))
        self.width = max((scorer.width for scorer in scorers), default=0)

    def scores(self, labels: Array) -> Iterator[tuple[str, Array]]:
        """Items by labellings, as `labels` is. One probe at a time, to hold less in memory."""
        blends = {name: np.zeros(labels.shape) for name in self._sample.blends}
        for name, scorer in self._scorers.items():
            scores = scorer(labels)
            for blend, total in blends.items():
                if weight := self._sample.blends[blend].get(name):
                    total += self._evened(scores, weight)
            if name in self._sample.models:
                yield name, scores
            del scores
        yield from blends.items()

    def observed(self, labels: Array) -> dict[str, Array]:
        return {name: scores[:, 0] for name, scores in self.scores(labels[:, None].astype(np.float64))}

    def _evened(self, scores: Array, weight: float) -> Array:
        """Centred among siblings and scaled by the mean distance from the centre, in whole numbers that sum exactly."""
        siblings = self._siblings
        centred = np.rint(siblings.total(scores) / siblings.sizes[:, None])[siblings.parts]
        np.subtract(scores, centred, out=centred)
        centred *= weight * _SPREAD * len(scores) / np.maximum(np.abs(centred).sum(axis=0), 1)
        evened: Array = np.rint(centred, out=centred)
        return evened


def observed_scores(sample: Probed, probe: str, labels: Array, assignment: int = 0) -> Array:
    """One fitted probe's scores under one labelling. A high one points to the class that `labels` marks."""
    return Fitted(sample.only([probe]), assignment, once=True).observed(labels)[probe]

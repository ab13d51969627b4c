"""The out-of-fold scores of every fitted probe."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from floor_gate.core.arrays import Array, slices_of_rows
from floor_gate.core.threads import map_values
from floor_gate.stats.engine.bayes import Folds, Presence, fit
from floor_gate.stats.engine.ranks import Partition
from floor_gate.stats.probes.probed import Probed

_SPREAD = 1 << 10


class Fitted:
    """The fitted probes, prepared for one assignment of folds. `once` skips what only pays off over many shuffles."""

    def __init__(self, sample: Probed, assignment: int = 0, *, once: bool = False) -> None:
        self._sample = sample
        self._siblings = sample.groups if sample.has_options else Partition.whole(len(sample.items))
        blended = {part for weights in sample.blends.values() for part in weights}
        # A scan has no scores of its own, so a blend fits its features.
        models = sample.models | {name: Presence.of(m.matrix) for name, m in sample.scans.items() if name in blended}
        folds = Folds(sample.folds(assignment))
        self._scorers = map_values(lambda model: fit(model, folds, once=once), models)
        self.width = max((scorer.width for scorer in self._scorers.values()), default=0)
        self._seen: tuple[Array, dict[str, Array]] | None = None

    def scores(self, labels: Array) -> Iterator[tuple[str, Array]]:
        """Yield each probe's scores, as items by labellings. They come one at a time, to hold less in memory."""
        blends = {name: np.zeros(labels.shape) for name in self._sample.blends}
        for name, scorer in self._scorers.items():
            scores = scorer(labels)
            for blend, total in blends.items():
                if weight := self._sample.blends[blend].get(name):
                    self._add_evened(scores, weight, total)
            if name in self._sample.models:
                yield name, scores
            del scores
        yield from blends.items()

    def scores_noting_first(self, labels: Array) -> Iterator[tuple[str, Array]]:
        """Yield what `scores` does, and keep the first labelling's scores so that `observed` need not fit again."""
        firsts = {}
        for name, scores in self.scores(labels):
            firsts[name] = scores[:, 0].copy()
            yield name, scores
            del scores
        self._seen = labels[:, 0] > 0, firsts

    def observed(self, labels: Array) -> dict[str, Array]:
        if self._seen and np.array_equal(self._seen[0], labels):
            return self._seen[1]
        return {name: scores[:, 0] for name, scores in self.scores(labels[:, None].astype(np.float64))}

    def _add_evened(self, scores: Array, weight: float, total: Array) -> None:
        """Add scores to a blend, centred among siblings and scaled to one spread, in whole numbers that sum exactly."""
        siblings, slices = self._siblings, slices_of_rows(scores)
        centres = np.rint(siblings.total(scores) / siblings.sizes[:, None])

        def centred(rows: slice) -> Array:
            return np.subtract(scores[rows], centres.take(siblings.parts[rows], axis=0))

        # Over short rows, einsum is faster than `sum`.
        distance = sum(np.einsum("ij->j", np.abs(centred(rows))) for rows in slices)
        factor = weight * _SPREAD * len(scores) / np.maximum(distance, 1)
        for rows in slices:
            total[rows] += np.rint(centred(rows) * factor)


def observed_scores(sample: Probed, probe: str, labels: Array, assignment: int = 0) -> Array:
    """Return one fitted probe's scores under one labelling. A high one points to the class that `labels` marks."""
    return Fitted(sample.only([probe]), assignment, once=True).observed(labels)[probe]

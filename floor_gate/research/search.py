"""Searches for a large subset of pairs whose audit AUC is at most theta."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from scipy.special import expit

from floor_gate.core.arrays import Array
from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import Progress
from floor_gate.core.split import Split
from floor_gate.research.audit import LEAST_GROUPS, arrange_for_fitting
from floor_gate.research.surface6 import Regressions, surface6, training_rows
from floor_gate.stats.bootstrap import aucs
from floor_gate.stats.sample import FOLDS

STRATEGIES = ("balance", "published", "confidence", "hybrid", "fixed-prefix", "aflite")
_TOLERANCE = 1e-9
_GUARD_ASSIGNMENTS, _GUARD_SEED = 16, 1
_FRESH_ASSIGNMENTS, _FRESH_SEED = 10, 2
_AFLITE_FITS, _AFLITE_STEP = 64, 10
_PAIRS_PER_STEP = 1000

Scores = Callable[[Array], Array]  # From the kept pairs to a score for every pair; the highest goes.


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
        sample = arrange_for_fitting(split)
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
        """Return Audit-Prune's score: a pair's weighted gaps in the features where it sides with the mean gap."""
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


class Search:
    """One strategy's order of removal, computed once and cut wherever a theta or a size asks."""

    def __init__(self, pairs: Pairs, strategy: str, progress: Progress, vectors: Array | None = None) -> None:
        self.pairs, self._strategy, self._progress = pairs, strategy, progress
        self.audit = CrossValidation(pairs, pairs.folds)
        self._guard = CrossValidation(pairs, pairs.random_folds(_GUARD_ASSIGNMENTS, _GUARD_SEED))
        self.fresh = CrossValidation(pairs, pairs.random_folds(_FRESH_ASSIGNMENTS, _FRESH_SEED))
        # One pair at a time, as published, until a split is too large for that to end.
        self._step = _AFLITE_STEP if strategy == "aflite" else max(1, len(pairs) // _PAIRS_PER_STEP)
        self._scores = _aflite(pairs, vectors) if vectors is not None else self._surface_scores()
        self.order: list[int] = []

    def to_size(self, size: int) -> Array:
        """Mark the `size` pairs that the strategy removes last."""
        kept = next(kept for kept in self._path() if kept.sum() <= size)
        kept[self.order[: len(self.pairs) - size]] = False
        kept[self.order[len(self.pairs) - size :]] = True
        return kept

    def to_theta(self, theta: float) -> Array | None:
        """Mark the pairs to keep for an AUC of at most theta, or return None if the strategy cannot get there."""
        kept = next((kept for kept in self._path() if self._within(kept, theta)), None)
        if kept is None or self._strategy in ("fixed-prefix", "aflite"):
            return kept
        while True:
            before = kept.sum()
            removed = np.flatnonzero(~kept)
            if self._strategy == "balance":
                removed = removed[np.argsort(self._scores(kept)[removed], kind="stable")]
            for start in range(0, len(removed), self._step):
                self._progress(f"adding back, {kept.sum():,} pairs kept")
                candidate = kept.copy()
                candidate[removed[start : start + self._step]] = True
                kept = candidate if self._within(candidate, theta) else kept
            if kept.sum() == before:
                return kept

    def _within(self, kept: Array, theta: float) -> bool:
        """Say whether the kept pairs have an AUC of at most theta."""
        if self.audit.aucs(kept)[0] > theta + _TOLERANCE:
            return False
        if self._strategy != "balance":
            return True
        # A search can fit its own folds by luck. So other folds must agree, with room for two
        # standard errors between their mean and that of the ten fresh ones, which it never sees.
        areas = self._guard.aucs(kept)
        error = areas.std(ddof=1) * math.sqrt(1 / _GUARD_ASSIGNMENTS + 1 / _FRESH_ASSIGNMENTS)
        return bool(areas.mean() + 2 * error <= theta)

    def _path(self) -> Iterator[Array]:
        """Yield the kept pairs before each step of removal and after the last, and extend `order` as that needs."""
        kept = np.ones(len(self.pairs), dtype=bool)
        for removed in range(0, len(kept), self._step):
            yield kept.copy()
            if len(kept) - removed <= LEAST_GROUPS:
                return
            self._progress(f"pruning, {len(kept) - removed:,} pairs left")
            if len(self.order) == removed:
                scores = np.where(kept, self._scores(kept), -np.inf)
                self.order += np.argsort(-scores, kind="stable")[: min(self._step, kept.sum() - LEAST_GROUPS)].tolist()
            kept[self.order[removed : removed + self._step]] = False
        yield kept

    def _surface_scores(self) -> Scores:
        pairs, audit = self.pairs, self.audit
        first = pairs.imbalance(np.ones(len(pairs), dtype=bool))
        strategies: dict[str, Scores] = {
            "balance": lambda kept: _pull(pairs.gaps, kept),
            "published": pairs.imbalance,
            "confidence": audit.confidence,
            "hybrid": lambda kept: (
                (_rescaled(pairs.imbalance(kept), kept) + _rescaled(audit.confidence(kept), kept)) / 2
            ),
            "fixed-prefix": lambda _: first,
        }
        return strategies[self._strategy]


def _pull(gaps: Array, kept: Array) -> Array:
    """Return how far each pair pulls the mean gap from zero, in the metric of the gaps' own spread.

    Unlike the published score it is signed, so a pair that offsets the cue in one feature gets credit.
    """
    spread = gaps[kept].T @ gaps[kept] + np.eye(gaps.shape[1])
    pull: Array = gaps @ np.linalg.solve(spread, gaps[kept].sum(axis=0))
    return pull


def _rescaled(scores: Array, kept: Array) -> Array:
    scaled: Array = (scores - scores[kept].min()) / (np.ptp(scores[kept]) or 1)
    return scaled


def _aflite(pairs: Pairs, vectors: Array) -> Scores:
    """Score a pair by how often classifiers trained on random halves get it right (Le Bras et al., 2020)."""
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    generator = np.random.default_rng(0)

    def predictability(kept: Array) -> Array:
        right, tried = np.zeros(len(pairs)), np.zeros(len(pairs))
        with threadpool_limits(1):  # On matrices this small, threads cost more than they gain.
            for _ in range(_AFLITE_FITS):
                training = np.zeros(len(pairs), dtype=bool)
                training[generator.permutation(np.flatnonzero(kept))[: kept.sum() // 2]] = True
                rows = np.repeat(training, 2)
                called = LogisticRegression(max_iter=1000).fit(vectors[rows], pairs.labels[rows]).predict(vectors)
                right += (called == pairs.labels).reshape(-1, 2).mean(axis=1) * ~training
                tried += ~training
        return right / np.maximum(tried, 1)

    return predictability

"""AUROCs, their bootstrap over groups, and their permutation test."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.progress import Progress
from floor_gate.core.threads import block_ranges
from floor_gate.stats.engine.ranks import Partition, auroc
from floor_gate.stats.sample import Sample

RESAMPLES, PERMUTATIONS = 1000, 199


def aucs(scores: Array, labels: Array) -> Array:
    """Return the AUROC of each column of `scores`. `labels` has as many columns, or one."""
    whole = Partition.whole(len(scores))
    return auroc((whole.ranks(scores) * labels).sum(axis=0), whole.pairs(labels)[0])


def auc(scores: Array, labels: Array) -> float:
    return float(aucs(scores[:, None], labels[:, None])[0])


def bootstrap(sample: Sample, arms: Sequence[tuple[Array, Array]]) -> Array:
    """Return the AUROC of each arm, a pair of scores and labels, on resampled groups, as resamples by arms."""
    levels = [2 * np.unique(scores, return_inverse=True)[1] + labels for scores, labels in arms]

    def areas(weights: Array) -> Iterator[float]:
        for level in levels:
            zeros, ones = np.bincount(level, weights, minlength=(level.max() | 1) + 1).reshape(-1, 2).T
            pairs = zeros.sum() * ones.sum()
            yield (ones * (np.cumsum(zeros) - zeros / 2)).sum() / pairs if pairs else 0.5

    return np.array([list(areas(counts[sample.groups.parts])) for counts in resampled_groups(len(sample.group_sizes))])


def resampled_groups(groups: int) -> Iterator[Array]:
    """Yield, for each bootstrap resample, the number of times that it holds each group."""
    generator = np.random.default_rng(0)
    for _ in range(RESAMPLES):
        yield np.bincount(generator.integers(groups, size=groups), minlength=groups)


def interval(values: Array) -> tuple[float, float]:
    low, high = np.quantile(values, [0.025, 0.975])
    return round(float(low), 4), round(float(high), 4)


def permutation_test(sample: Sample, scores: Callable[[Array], Array], progress: Progress) -> tuple[float, float]:
    """Return the AUROC and its p among shuffled labels. `scores` refits the model to a block of labellings."""
    null, areas = sample.null(), []
    for numbers in block_ranges(range(PERMUTATIONS + 1), 8 * len(sample.items)):
        progress(f"testing against shuffled labels, {numbers.start:,} of {PERMUTATIONS} done")
        classes = null.block(numbers)
        by_target = [aucs(scores(labels), labels) for labels in ((classes == t).astype(float) for t in sample.targets)]
        areas += np.mean(by_target, axis=0).tolist()
    return areas[0], sum(area >= areas[0] - 1e-12 for area in areas) / len(areas)

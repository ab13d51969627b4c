"""Features that trees find in the measures, so that a copy is hard to guess and does not merely pass."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np
from scipy import sparse

from floor_gate.engine.arrays import Array, Matrix
from floor_gate.splits.sample import Sample

_BANDS = 6
_TREES, _DEPTH, _LEAST_IN_A_LEAF = 24, 6, 8
# A tree that saw every option would fit luck, and balancing that away makes a guesser reliably wrong.
_SEEN_BY_A_TREE = 0.3


def beside_siblings(sample: Sample, measures: Iterable[Array]) -> Array:
    """Options by columns: each measure as it is, and less its mean over the other options of the choice."""
    values = np.column_stack(list(measures)).astype(np.float64).clip(-1e30, 1e30)
    groups = sample.groups
    others = (groups.total(values)[groups.parts] - values) / (groups.sizes - 1)[groups.parts, None]
    return np.hstack([values, values - others]).astype(np.float32)


def bands(values: Array, chosen: Array) -> tuple[Array, Matrix]:
    """For each column, which part of the `chosen` options' range an option lies in: as a number, and as a feature."""
    edges = np.quantile(values[chosen], np.arange(1, _BANDS) / _BANDS, axis=0, method="lower")
    levels = (values > edges[:, None]).sum(axis=0, dtype=np.int8)
    return levels.astype(np.float32), _one_in_each(levels, _BANDS)


def fitted_forest(values: Array, labels: Array, seed: int) -> Callable[[Array], Matrix]:
    """Fit a small forest to some options. What is returned takes any options to the leaves that they end in."""
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(
        _TREES,
        max_depth=_DEPTH,
        min_samples_leaf=_LEAST_IN_A_LEAF,
        max_features=_SEEN_BY_A_TREE,
        max_samples=max(1, round(_SEEN_BY_A_TREE * len(labels))),
        random_state=seed,
    ).fit(values, labels)
    return lambda options: _one_in_each(forest.apply(options), 2 << _DEPTH)


def _one_in_each(numbers: Array, width: int) -> Matrix:
    """A matrix with `width` columns for each column of these numbers, of which a row holds the one that it names."""
    rows, sets = numbers.shape
    columns = (numbers + width * np.arange(sets)).astype(np.int32).ravel()
    parts = np.ones(numbers.size, dtype=bool), columns, np.arange(rows + 1, dtype=np.int32) * sets
    return sparse.csr_array(parts, shape=(rows, width * sets))

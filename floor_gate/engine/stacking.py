"""Out-of-fold least squares on a few columns, with the same result on any processor."""

from __future__ import annotations

import numpy as np

from floor_gate.engine.arrays import Array

LARGEST = 1 << 10  # Columns hold whole numbers up to this, so their products sum exactly in any order.
_RIDGE_ROWS = 30


def stacked(columns: Array, outcome: Array, folds: Array) -> Array:
    """Each row's fitted outcome, from the other folds. `columns` is columns by rows; all are centred."""
    both = np.vstack([columns, outcome])
    rows = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    products = [(part := both[:, fold].astype(np.float64)) @ part.T for fold in rows]
    fitted = np.zeros(len(outcome))
    for fold, own in zip(rows, products, strict=True):
        training = sum(products) - own
        # As much shrinkage as a few rows in which nothing goes with anything.
        ridge = np.diag(np.diag(training)[:-1] * _RIDGE_ROWS / len(outcome) + 1)
        weights = _solve(training[:-1, :-1] + ridge, training[:-1, -1])
        for weight, column in zip(weights.tolist(), columns, strict=True):
            fitted[fold] += weight * column[fold].astype(np.float64)
    return fitted


def _solve(matrix: Array, right: Array) -> Array:
    """Gauss–Jordan elimination of a positive definite system. LAPACK's last bits depend on the processor."""
    system = np.column_stack([matrix, right])
    for pivot in range(len(right)):
        row = system[pivot] / system[pivot, pivot]
        system -= system[:, pivot, None] * row
        system[pivot] = row
    return system[:, -1]

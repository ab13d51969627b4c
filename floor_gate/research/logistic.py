"""scikit-learn's StandardScaler and liblinear logistic regression (C = 1), many fits at once.

A search refits thousands of times on a few features, where scikit-learn's time goes into
checking its input. This solves the same objective by Newton's method, from the last solution.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from floor_gate.core.arrays import Array
from floor_gate.stats.sample import FOLDS

_TOLERANCE = 1e-4
_MOST_STEPS = 60
_SAFE_STEP = 0.25


class Regressions:
    """Each fit has its own training rows and labels, and so its own scaling."""

    def __init__(self, features: Array) -> None:
        spread = features.std(axis=0)
        scaled = (features - features.mean(axis=0)) / np.where(spread > 0, spread, 1)
        self.design: Array = np.column_stack([scaled, np.ones(len(scaled))])
        self._products = (self.design[:, :, None] * self.design[:, None, :]).reshape(len(scaled), -1)

    def scalers(self, training: Array) -> Array:
        """For each fit, the matrix that turns coefficients on `design` into those that liblinear penalises."""
        size = self.design.shape[1]
        moments = (training @ self._products).reshape(-1, size, size)
        moments /= np.maximum(moments[:, -1:, -1:], 1)
        means = moments[:, -1].copy()
        variances = np.diagonal(moments, axis1=1, axis2=2) - means**2
        scalers: Array = np.eye(size) * np.sqrt(np.where(variances > 1e-12, variances, 1))[:, None, :]
        scalers[:, -1] = means  # liblinear penalises the intercept too.
        scalers[:, -1, -1] = 1
        return scalers

    def fit(self, training: Array, labels: Array, start: Array | None = None) -> Array:
        """Fits by coefficients. `training` is fits by rows, of 0 and 1; `labels` broadcasts to it."""
        size = self.design.shape[1]
        scalers = self.scalers(training)
        penalty = scalers.transpose(0, 2, 1) @ scalers
        coefficients = np.zeros((len(training), size)) if start is None else start.copy()

        def loss(trial: Array) -> Array:
            odds = trial @ self.design.T
            fitted = ((np.logaddexp(0, odds) - labels * odds) * training).sum(axis=1)
            losses: Array = fitted + np.square(scalers @ trial[:, :, None]).sum(axis=(1, 2)) / 2
            return losses

        for _ in range(_MOST_STEPS):
            chances = expit(coefficients @ self.design.T)
            gradient = ((chances - labels) * training) @ self.design + (penalty @ coefficients[:, :, None])[:, :, 0]
            curvature = ((chances * (1 - chances) * training) @ self._products).reshape(-1, size, size) + penalty
            step = np.linalg.solve(curvature, gradient[:, :, None])[:, :, 0]
            longest = np.abs(scalers @ step[:, :, None]).max()
            if longest > _SAFE_STEP:
                # Far from the solution a full step can overshoot and never settle.
                before = loss(coefficients) + 1e-6
                while (worse := loss(coefficients - step) > before).any():
                    step[worse] /= 2
            coefficients -= step
            if longest < _TOLERANCE:
                break
        return coefficients

    def out_of_fold(self, coefficients: Array, folds: Array) -> Array:
        """Rows by sets of five fits: each row's log-odds under the fit that did not see it."""
        sets = len(coefficients) // FOLDS
        by_fold = (coefficients @ self.design.T).reshape(sets, FOLDS, -1)
        chosen: Array = np.take_along_axis(by_fold, np.broadcast_to(folds, (sets, folds.shape[-1]))[:, None], axis=1)
        return chosen[:, 0].T


def training_rows(folds: Array) -> Array:
    """For each row of fold numbers, five rows of 0 and 1."""
    training: Array = (np.atleast_2d(folds)[:, None, :] != np.arange(FOLDS)[:, None]).reshape(-1, folds.shape[-1])
    return training.astype(np.float64)

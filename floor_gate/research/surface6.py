"""Surface6: six features that a person can read, and the logistic regression that is fitted to them.

Both are from "Judging by the Cover" (arXiv 2609.13003).
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from floor_gate.core.arrays import Array
from floor_gate.stats.engine.tokens import fold, is_word, unicode_pattern
from floor_gate.stats.sample import FOLDS

FEATURES = ("neg_lead", "neg_cnt", "hedge_rate", "word_count", "avg_token_len", "type_token")
FAMILIES = {"negation": FEATURES[:2], "hedging": FEATURES[2:3], "length": FEATURES[3:]}

_TOKEN = r"[a-z0-9]+(?:'[a-z0-9]+)?"
_LEADS = ["no", "not", "never", "none", "nothing", "nobody", "there is no", "there are no", "there's no"]
_NEGATIONS = "no not never none nothing nobody cannot can't don't doesn't didn't won't wasn't weren't".split()
_HEDGES = (
    "might, could, may, generally, typically, often, usually, sometimes, likely, probably, possibly, seems, suggests, "
    "roughly, approximately, appears to, are expected to"
).split(", ")

# Newton's method.
_TOLERANCE = 1e-4
_MOST_STEPS = 60
_SAFE_STEP = 0.25


def surface6(texts: Sequence[str], lists: Mapping[str, Sequence[str]]) -> Array:
    """Return the six features, as texts by features. Unicode tokens replace the published ASCII ones if needed."""
    lowered = [text.lower() for text in texts]
    letters = [char for text in lowered for char in text[:20] if char.isalpha()]
    published = not lists and 10 * sum(not char.isascii() for char in letters) <= len(letters)
    negations, hedges = lists.get("negation", _NEGATIONS), lists.get("hedge", _HEDGES)
    pattern = re.compile(_TOKEN if published else unicode_pattern([*lowered, *map(fold, [*negations, *hedges])]))

    def tokens_of(text: str) -> list[str]:
        found: list[str] = pattern.findall(text)
        return found if published else [fold(token) for token in found if is_word(token)]

    def phrases(words: Sequence[str]) -> str:
        return "(?:" + ("|".join(re.escape(" ".join(tokens_of(word.lower()))) for word in words) or "$^") + r")(?!\S)"

    lead = re.compile(phrases(lists.get("negation", _LEADS)))
    negation, hedge = (re.compile(rf"(?<!\S){phrases(words)}") for words in (negations, hedges))

    def features(text: str) -> tuple[float, ...]:
        tokens = tokens_of(text)
        joined, count = " ".join(tokens), max(len(tokens), 1)
        counted = (bool(lead.match(joined)), len(negation.findall(joined)), len(hedge.findall(joined)) / count)
        return (*counted, len(tokens), sum(map(len, tokens)) / count, len(set(tokens)) / count)

    return np.array(list(map(features, lowered)), dtype=np.float64)


class Regressions:
    """Many logistic regressions at once, each with its own training rows, labels and scaling.

    Each equals scikit-learn's StandardScaler and liblinear (C = 1). A search refits thousands of times on a few
    features, where scikit-learn's time goes into checking its input. So this solves the same objective by Newton's
    method, from the last solution.
    """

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
        """Return the coefficients of each fit. `training` marks its rows with 1, and `labels` broadcasts to it."""
        size = self.design.shape[1]
        scalers = self.scalers(training)
        penalty = scalers.transpose(0, 2, 1) @ scalers
        coefficients = np.zeros((len(training), size)) if start is None else start.copy()

        def loss(candidate: Array) -> Array:
            odds = candidate @ self.design.T
            fitted = ((np.logaddexp(0, odds) - labels * odds) * training).sum(axis=1)
            losses: Array = fitted + np.square(scalers @ candidate[:, :, None]).sum(axis=(1, 2)) / 2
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
        """Return each row's log-odds under the fit that did not see it, with a column for each set of five fits."""
        sets = len(coefficients) // FOLDS
        by_fold = (coefficients @ self.design.T).reshape(sets, FOLDS, -1)
        chosen: Array = np.take_along_axis(by_fold, np.broadcast_to(folds, (sets, folds.shape[-1]))[:, None], axis=1)
        return chosen[:, 0].T


def training_rows(folds: Array) -> Array:
    """Turn each row of fold numbers into five rows, which mark with 1 the items that each fold's fit trains on."""
    training: Array = (np.atleast_2d(folds)[:, None, :] != np.arange(FOLDS)[:, None]).reshape(-1, folds.shape[-1])
    return training.astype(np.float64)

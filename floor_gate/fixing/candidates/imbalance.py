"""How far the chosen options lean toward the right answers, in standard errors, as running sums.

A term holds a row for every choice of some questions. Adding or removing a question's row updates its sums, and
the loss of each other choice is then one pass over that choice's features.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np

from floor_gate.core.arrays import Array, Matrix, offsets_of

_LEAST_VARIANCE = 0.25  # So that a feature which a question or two hold is never sure.
_FOR_THE_SPREAD = 300  # The questions from which a model's spread under shuffling is worked out.


@dataclass
class Sums:
    """What the questions of earlier blocks have added to one term, by column."""

    totals: Array = field(default_factory=lambda: np.zeros(0, dtype=np.float32))
    variances: Array = field(default_factory=lambda: np.zeros(0, dtype=np.float32))
    questions: int = 0  # For a model: those whose vector is not 0.


class LossTerm(ABC):
    """A part of the loss. `matrix` is choices by features."""

    def __init__(self, matrix: Matrix, sums: Sums) -> None:
        self._matrix, self._sums = matrix, sums
        self._kept: dict[bytes, tuple[Array, Array]] = {}
        self._taken_out: dict[bytes, tuple[Array, Array]] = {}
        sums.totals = np.pad(sums.totals, (0, matrix.shape[1] - len(sums.totals)))

    @abstractmethod
    def add(self, choices: Array, sign: int) -> None:
        """Put these choices into the sums, or with -1 take them out."""

    @abstractmethod
    def losses(self, start: int, end: int) -> Array:
        """What the loss would be with each of these choices put in, but for a constant."""

    @abstractmethod
    def loss(self) -> float: ...

    def _entries(self, choices: Array, sign: int) -> tuple[Array, Array]:
        """The columns and values of some rows. Those in the sums are kept, and so are the last to be taken out."""
        key = choices.tobytes()
        found = self._kept.pop(key, None) or self._taken_out.pop(key, None)
        if found is None:
            starts = self._matrix.indptr[choices]
            sizes = self._matrix.indptr[choices + 1] - starts
            offsets = offsets_of(sizes)
            places = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes)
            found = self._matrix.indices[places].astype(np.intp), self._matrix.data[places]
        if sign > 0:
            self._kept[key] = found
        else:
            self._taken_out = {key: found}
        return found


class SingleFeatures(LossTerm):
    """Features and measures that are each to stay within their own allowance.

    In `excess`, the real part is what the right answers hold beyond their share, and the imaginary part is the
    variance that shuffling would give that.
    """

    def __init__(self, excess: Matrix, allowances: Array, weights: Array, sums: Sums) -> None:
        super().__init__(excess, sums)
        self._allowances, self._weights = allowances.astype(np.float32), weights.astype(np.float32)
        self._steps = np.zeros(excess.shape[1], dtype=np.float32)  # The most that one choice moves each.
        np.maximum.at(self._steps, excess.indices, np.abs(excess.data.real))
        sums.variances = np.pad(sums.variances, (0, excess.shape[1] - len(sums.variances)))

    def add(self, choices: Array, sign: int) -> None:
        columns, values = self._entries(choices, sign)
        np.add.at(self._sums.totals, columns, sign * values.real)
        np.add.at(self._sums.variances, columns, sign * values.imag)

    def losses(self, start: int, end: int) -> Array:
        edges, sums = self._matrix.indptr[start : end + 1], self._sums
        # Few features are within one step of their allowance, and the others cost nothing.
        near = _over(np.abs(sums.totals) + self._steps, sums.variances, self._allowances) > 0
        places = edges[0] + np.flatnonzero(near.take(self._matrix.indices[edges[0] : edges[-1]]))
        columns, values = self._matrix.indices[places].astype(np.intp), self._matrix.data[places]
        totals, variances, allowances = sums.totals[columns], sums.variances[columns], self._allowances[columns]
        rises = _over(totals + values.real, variances + values.imag, allowances) - _over(totals, variances, allowances)
        running = np.concatenate([[0], np.cumsum(rises * self._weights[columns], dtype=np.float64)])
        losses: Array = np.diff(running[np.searchsorted(places, edges)])
        return losses

    def loss(self) -> float:
        return float(_over(self._sums.totals, self._sums.variances, self._allowances) @ self._weights)


def _over(totals: Array, variances: Array, allowances: Array) -> Array:
    """The square of how far each z is over its allowance."""
    over: Array = np.square(np.maximum(np.abs(totals) / np.sqrt(variances + _LEAST_VARIANCE) - allowances, 0))
    return over


class ManyFeatures(LossTerm):
    """What a model could learn from its features together: how well the other questions predict each one.

    Each choice is a vector of length 1, and the statistic is the sum of their products in pairs, which has no folds
    to overfit. It is to stay within `allowance` of `centre`: a guesser that is reliably wrong is a cue too.
    """

    def __init__(self, vectors: Matrix, sums: Sums, allowance: float, centre: float, weight: float) -> None:
        super().__init__(vectors, sums)
        self._allowance, self._centre, self._weight = allowance, centre, weight
        self._counts = np.diff(vectors.indptr) > 0
        self._batches: dict[int, Matrix] = {}
        self._spread = 1.0
        self._square = float(np.square(sums.totals, dtype=np.float64).sum())

    def calibrate(self, choices: Array) -> None:
        """Work out the statistic's spread under shuffling, from some of the choices that are in the sums."""
        some = self._matrix[choices[self._counts[choices]][:_FOR_THE_SPREAD]]
        pairs = some.shape[0] * (some.shape[0] - 1)
        alike = (np.square((some @ some.T).data, dtype=np.float64).sum() - some.shape[0]) / max(pairs, 1)
        self._spread = max(self._sums.questions * math.sqrt(2 * max(alike, 0)), 1)

    def add(self, choices: Array, sign: int) -> None:
        (columns, values), totals = self._entries(choices, sign), self._sums.totals
        before = totals[columns]
        np.add.at(totals, columns, sign * values)
        self._square += sign * float(values @ (before + totals[columns]))
        self._sums.questions += sign * int(np.count_nonzero(self._counts[choices]))

    def losses(self, start: int, end: int) -> Array:
        if start not in self._batches:
            self._batches[start] = self._matrix[start:end]
        return self._loss(2 * (self._batches[start] @ self._sums.totals))

    def loss(self) -> float:
        return float(self._loss(np.zeros(1))[0])

    def _loss(self, gains: Array) -> Array:
        z = (gains + (self._square - self._sums.questions)) / self._spread
        # The statistic grows with the square of a cue. Its root keeps it on the scale of a single feature's z.
        over = np.maximum(np.abs(z - self._centre) - self._allowance, 0)
        loss: Array = 4 * self._weight * np.square(np.sqrt(1 + over) - 1)
        return loss

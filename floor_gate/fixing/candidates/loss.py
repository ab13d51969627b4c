"""The search's loss, which is how far the chosen options lean toward the right answers, and the descent on it.

A term holds a row for every choice of some questions. Adding or removing a question's row updates its sums, and
the loss of each other choice is then one pass over that choice's features.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy import sparse

from floor_gate.core.arrays import Array, Matrix, offsets_of

_LEAST_VARIANCE = 0.25  # This is added to each variance, so that a feature of one or two questions has a small z.
_FOR_THE_SPREAD = 300  # A model's spread under shuffling is worked out from so many questions.
_MOST_SWEEPS = 12
_MOST_UNFORESEEN = 0.5  # The loss of one feature that is 0.7 standard errors over its allowance.
_LEAST_FALL, _LEAST_SHARE = 0.1, 0.03  # At a low price, a sweep that lowers the loss by less is the last.


@dataclass(frozen=True)
class Excess:
    """How far the right answers lean toward each feature. The two matrices are choices by features, entry for entry."""

    amounts: Matrix  # What a choice's right answers hold beyond their share.
    variances: Matrix  # The variance of that amount if the key were drawn at random.

    @classmethod
    def of_arrays(cls, amounts: Array, variances: Array) -> Excess:
        entries = np.nonzero((amounts != 0) | (variances != 0))
        return cls(*(sparse.csr_array((part[entries], entries), shape=part.shape) for part in (amounts, variances)))

    @classmethod
    def side_by_side(cls, parts: Sequence[Excess]) -> Excess:
        amounts, variances = [part.amounts for part in parts], [part.variances for part in parts]
        return cls(sparse.hstack(amounts, format="csr"), sparse.hstack(variances, format="csr"))

    def rearranged(self, move: Callable[[Matrix], Matrix]) -> Excess:
        """Move the columns of both matrices in the same way."""
        return Excess(move(self.amounts), move(self.variances))


@dataclass
class Sums:
    """What the questions of earlier blocks have added to one term, by column."""

    totals: Array = field(default_factory=lambda: np.zeros(0, dtype=np.float32))
    variances: Array = field(default_factory=lambda: np.zeros(0, dtype=np.float32))
    questions: int = 0  # For a model, the number of questions whose vector is not 0.


class LossTerm(ABC):
    """A part of the loss. `matrix` is choices by features, and each of `values` has a number for each entry."""

    def __init__(self, matrix: Matrix, values: Sequence[Array], sums: Sums) -> None:
        self._matrix, self._values, self._sums = matrix, values, sums
        self._in_sums: dict[bytes, list[Array]] = {}
        self._taken_out: dict[bytes, list[Array]] = {}
        sums.totals = np.pad(sums.totals, (0, matrix.shape[1] - len(sums.totals)))

    @abstractmethod
    def add(self, choices: Array, sign: int) -> None:
        """Put these choices into the sums, or with -1 take them out."""

    @abstractmethod
    def losses(self, start: int, end: int) -> Array:
        """Return the loss with each of these choices put in, less a constant, which is the same for them all."""

    @abstractmethod
    def loss(self) -> float: ...

    def _entries(self, choices: Array, sign: int) -> list[Array]:
        """Return the columns and values of some rows, which `sign` puts into the sums or takes out.

        Each sweep takes a batch out and mostly puts the same rows back, so both kinds are cached.
        """
        key = choices.tobytes()
        found = self._in_sums.pop(key, None) or self._taken_out.pop(key, None)
        if found is None:
            starts = self._matrix.indptr[choices]
            sizes = self._matrix.indptr[choices + 1] - starts
            offsets = offsets_of(sizes)
            found = self._at(np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes))
        if sign > 0:
            self._in_sums[key] = found
        else:
            self._taken_out = {key: found}
        return found

    def _at(self, places: Array) -> list[Array]:
        return [self._matrix.indices[places].astype(np.intp), *(values[places] for values in self._values)]


class SingleFeatures(LossTerm):
    """Features and measures that are each to stay within their own allowance."""

    def __init__(self, excess: Excess, allowances: Array, weights: Array, sums: Sums) -> None:
        amounts = excess.amounts
        super().__init__(amounts, [amounts.data, excess.variances.data], sums)
        self._allowances, self._weights = allowances.astype(np.float32), weights.astype(np.float32)
        self._steps = np.zeros(amounts.shape[1], dtype=np.float32)  # The most that one choice moves each.
        np.maximum.at(self._steps, amounts.indices, np.abs(amounts.data))
        sums.variances = np.pad(sums.variances, (0, amounts.shape[1] - len(sums.variances)))

    def add(self, choices: Array, sign: int) -> None:
        columns, amounts, variances = self._entries(choices, sign)
        np.add.at(self._sums.totals, columns, sign * amounts)
        np.add.at(self._sums.variances, columns, sign * variances)

    def losses(self, start: int, end: int) -> Array:
        edges, sums = self._matrix.indptr[start : end + 1], self._sums
        # Few features are within one step of their allowance, and the others cost nothing.
        near = _over(np.abs(sums.totals) + self._steps, sums.variances, self._allowances) > 0
        places = edges[0] + np.flatnonzero(near.take(self._matrix.indices[edges[0] : edges[-1]]))
        columns, amounts, more_variance = self._at(places)
        totals, variances, allowances = sums.totals[columns], sums.variances[columns], self._allowances[columns]
        rises = _over(totals + amounts, variances + more_variance, allowances) - _over(totals, variances, allowances)
        running = np.concatenate([[0], np.cumsum(rises * self._weights[columns], dtype=np.float64)])
        losses: Array = np.diff(running[np.searchsorted(places, edges)])
        return losses

    def loss(self) -> float:
        return float(_over(self._sums.totals, self._sums.variances, self._allowances) @ self._weights)


def _over(totals: Array, variances: Array, allowances: Array) -> Array:
    """Return the square of how far each z is over its allowance."""
    over: Array = np.square(np.maximum(np.abs(totals) / np.sqrt(variances + _LEAST_VARIANCE) - allowances, 0))
    return over


class ManyFeatures(LossTerm):
    """What a model could learn from its features together: how well the other questions predict each one.

    Each choice is a vector of length 1, and the statistic is the sum of their products in pairs, which has no folds
    to overfit. It is to stay within `allowance` of `centre`: a guesser that is reliably wrong is a cue too.
    """

    def __init__(self, vectors: Matrix, sums: Sums, allowance: float, centre: float, weight: float) -> None:
        super().__init__(vectors, [vectors.data], sums)
        self._allowance, self._centre, self._weight = allowance, centre, weight
        self._has_vector = np.diff(vectors.indptr) > 0
        self._batches: dict[tuple[int, int], Matrix] = {}  # Slicing them anew makes a descent a third slower.
        self._spread = 1.0
        self._square = float(np.square(sums.totals, dtype=np.float64).sum())

    def calibrate(self, choices: Array) -> None:
        """Work out the statistic's spread under shuffling, from some of the choices that are in the sums."""
        some = self._matrix[choices[self._has_vector[choices]][:_FOR_THE_SPREAD]]
        pairs = some.shape[0] * (some.shape[0] - 1)
        alike = (np.square((some @ some.T).data, dtype=np.float64).sum() - some.shape[0]) / max(pairs, 1)
        self._spread = max(self._sums.questions * math.sqrt(2 * max(alike, 0)), 1)

    def add(self, choices: Array, sign: int) -> None:
        (columns, values), totals = self._entries(choices, sign), self._sums.totals
        before = totals[columns]
        np.add.at(totals, columns, sign * values)
        self._square += sign * float(values @ (before + totals[columns]))
        self._sums.questions += sign * int(np.count_nonzero(self._has_vector[choices]))

    def losses(self, start: int, end: int) -> Array:
        if (start, end) not in self._batches:
            self._batches[start, end] = self._matrix[start:end]
        return self._loss(2 * (self._batches[start, end] @ self._sums.totals))

    def loss(self) -> float:
        return float(self._loss(np.zeros(1))[0])

    def _loss(self, gains: Array) -> Array:
        z = (gains + (self._square - self._sums.questions)) / self._spread
        # The statistic grows with the square of a cue. Its root keeps it on the scale of a single feature's z.
        over = np.maximum(np.abs(z - self._centre) - self._allowance, 0)
        loss: Array = 4 * self._weight * np.square(np.sqrt(1 + over) - 1)
        return loss


class Descent:
    """Lowers the loss by giving a batch of questions at a time their best choices.

    `now` is each question's choice, and is changed in place. `offsets` says where each question's choices start.
    `costs` are those of the choices, and `questions` counts all that are in the terms' sums.
    """

    def __init__(self, offsets: Array, now: Array, costs: Array, questions: int) -> None:
        self._offsets, self._now, self._costs = offsets, now, costs
        self._left = 0.0  # The loss that an earlier run could not remove, and that should not set the price.
        self._terms: dict[Hashable, LossTerm] = {}
        # Questions that choose at once cannot see each other, so together they may move a sum only a little.
        free = np.flatnonzero(np.diff(offsets) > 1)
        step = max(1, round(0.6 * math.sqrt(min(questions, 10 * len(free)))))
        self._batches = list(pairwise([*free[::step].tolist(), len(now)]))
        self._fixed = self._batches[0][0] if self._batches else len(now)  # The questions before this have no choice.
        # What one replacement gains on a measure that is a tenth of a standard error over its allowance.
        self._least_price = 0.4 / math.sqrt(questions)

    def include(self, name: Hashable, term: LossTerm) -> None:
        """Balance this term too, in place of any earlier one of the same name."""
        term.add(self._now[: self._fixed], 1)
        for first, last in self._batches:
            term.add(self._now[first:last], 1)
        self._terms[name] = term

    def run(self) -> None:
        """Sweep with a falling price for each replacement, so that those which help most are made first."""
        for term in self._terms.values():
            if isinstance(term, ManyFeatures):
                term.calibrate(self._now)
        loss, least = self._loss(), self._least_price
        price = max(2 * (loss - self._left) / len(self._now), least)
        for _ in range(_MOST_SWEEPS):
            if loss <= least:
                break
            self._sweep(price)
            before, loss = loss, self._loss()
            if price <= 10 * least and before - loss < max(_LEAST_FALL, _LEAST_SHARE * loss):
                break
            price = max(price / 4, least)
        self._left = loss

    def _loss(self) -> float:
        return sum(term.loss() for term in self._terms.values())

    def _sweep(self, price: float) -> None:
        for first, last in self._batches:
            self._choose(first, last, price)

    def _choose(self, first: int, last: int, price: float) -> None:
        """Give each question of a batch its best choice.

        They cannot see each other, so all of them may take up one rare feature, and make it a giveaway. If their
        choices cost far more together than one by one, each half of the batch chooses again.
        """
        now, edges = self._now[first:last], self._offsets[first : last + 1]
        losses = price * self._costs[edges[0] : edges[-1]]
        losses[now - edges[0]] -= price / 2  # So that a question does not move for next to nothing.
        foreseen = {}
        for term in self._terms.values():
            term.add(now, -1)
            rises = term.losses(edges[0], edges[-1])
            losses += rises
            if isinstance(term, SingleFeatures):
                foreseen[term] = term.loss(), rises
        owners = np.repeat(np.arange(len(now)), np.diff(edges))
        best = np.lexsort((losses, owners))[edges[:-1] - edges[0]]
        now[:] = edges[0] + best
        for term in self._terms.values():
            term.add(now, 1)
        unforeseen = sum(term.loss() - before - rises[best].sum() for term, (before, rises) in foreseen.items())
        if len(now) > 1 and unforeseen > max(_MOST_UNFORESEEN, price * len(now)):
            middle = (first + last) // 2
            self._choose(first, middle, price)
            self._choose(middle, last, price)

"""Visiting the questions in turn, and giving each the choice that leaves the split best balanced."""

from __future__ import annotations

import math
from collections.abc import Hashable
from itertools import pairwise

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.fixing.candidates.imbalance import LossTerm, ManyFeatures, SingleFeatures

_MOST_SWEEPS = 12
_MOST_UNFORESEEN = 0.5  # The loss of one feature that is 0.7 standard errors over its allowance.
_LEAST_FALL, _LEAST_SHARE = 0.1, 0.03  # Of the loss. A sweep that gains less, at a low price, is the last.


class Descent:
    """Improves `now`, which is each question's choice. `offsets` says where each question's choices start.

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
        self._fixed = self._batches[0][0] if self._batches else len(now)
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

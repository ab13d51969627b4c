"""Choosing among candidates after a review: what it has settled stays, and few further questions change."""

from __future__ import annotations

import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from floor_gate.core.progress import Progress, prefixed
from floor_gate.fixing.candidates.features import TextFeatures
from floor_gate.fixing.candidates.pool import Choice, OptionPool
from floor_gate.fixing.candidates.search import ChoiceSearch

_PRICES = (64, 16, 4, 1, 1)  # Of a replacement in each round, as a multiple of the usual price.


@dataclass(frozen=True)
class ReviewedPool(OptionPool):
    """A pool in which every choice has the `settled` items."""

    settled: Collection[int] = ()

    def as_given(self, question: int) -> Choice:
        return self._with_settled(question, super().as_given(question))

    def choices(self, question: int, now: Choice, most: int, draw: random.Random) -> list[Choice]:
        return [self._with_settled(question, choice) for choice in super().choices(question, now, most, draw)]

    def _with_settled(self, question: int, choice: Choice) -> Choice:
        texts = range(*self.offsets[question : question + 2])
        return tuple(text for text in texts if text in choice or self.items[text] in self.settled)

    def _sides(self, question: int) -> list[tuple[list[int], int]]:
        sides = []
        for texts, count in super()._sides(question):
            free = [text for text in texts if self.items[text] not in self.settled]
            sides.append((free, max(count - len(texts) + len(free), 0)))
        return sides


def fewest_changes(
    of_texts: TextFeatures,
    questions: Sequence[int],
    rejected_rows: Collection[int],
    pressure: Counter[str],
    passes: Callable[[list[Choice]], bool],
    progress: Progress,
) -> list[Choice]:
    """Return choices that pass with few of these `questions` changed, or else the last that were tried.

    Each round makes a replacement cheaper, so those that help most come first. Of the first round that passes, only
    as many are kept as it needs. Rows with a rejected line have the usual price, since they need a second look anyway.
    """
    pool = of_texts.pool
    given = list(map(pool.as_given, range(len(pool))))
    chosen, changed, usual = list(given), dict[int, None](), pool.costs.copy()
    is_rejected = np.isin(pool.rows, list(rejected_rows))

    def first(count: int) -> list[Choice]:
        kept = set(list(changed)[:count])
        return [chosen[at] if at in kept else choice for at, choice in enumerate(given)]

    for number, price in enumerate(_PRICES):
        earlier = list(chosen)
        pool.costs[:] = usual * np.where(is_rejected[pool.questions], 1, price)
        ChoiceSearch(of_texts, chosen, pressure, number).run(questions, prefixed(progress, f"round {number + 1}, "))
        moved = [at for at in questions if chosen[at] != given[at]]
        changed |= dict.fromkeys(sorted(moved, key=lambda at: not is_rejected[at]))
        if (chosen != earlier or not number) and passes(chosen):
            return first(bisect_left(range(len(changed)), True, key=lambda count: passes(first(count))))
    return chosen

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
_AS_GOOD = 0.01  # Of a shortfall. A copy that fails either way is not changed further to gain less.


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
    shortfall: Callable[[list[Choice]], float],
    progress: Progress,
) -> list[Choice]:
    """Return choices that pass, or else that come as near as any, with few of these `questions` changed.

    `shortfall` is 0 for choices that pass. Each round makes a replacement cheaper, so those that help most come first,
    and only as many of the best round's are kept as it needs. A row with a rejected line always has the usual price.
    """
    pool = of_texts.pool
    given = list(map(pool.as_given, range(len(pool))))
    chosen, changed, usual = list(given), dict[int, None](), pool.costs.copy()
    is_rejected = np.isin(pool.rows, list(rejected_rows))
    best, least = given, shortfall(given)
    for number, price in enumerate(_PRICES):
        if not least:
            break
        earlier = list(chosen)
        pool.costs[:] = usual * np.where(is_rejected[pool.questions], 1, price)
        ChoiceSearch(of_texts, chosen, pressure, number).run(questions, prefixed(progress, f"round {number + 1}, "))
        moved = [at for at in questions if chosen[at] != given[at]]
        changed |= dict.fromkeys(sorted(moved, key=lambda at: not is_rejected[at]))
        if chosen != earlier and (found := shortfall(chosen)) < least - _AS_GOOD:
            best, least = list(chosen), found
    order = [at for at in changed if best[at] != given[at]]

    def first(count: int) -> list[Choice]:
        kept = set(order[:count])
        return [best[at] if at in kept else choice for at, choice in enumerate(given)]

    enough = least + _AS_GOOD if least else 0
    return first(bisect_left(range(len(order)), True, key=lambda count: shortfall(first(count)) <= enough))

"""Searching, testing the outcome with the real method, and searching again for whatever is left."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from floor_gate.core.progress import Progress, prefixed
from floor_gate.core.split import Split
from floor_gate.fixing.candidates.features import TextFeatures
from floor_gate.fixing.candidates.pool import Choice
from floor_gate.fixing.candidates.search import ChoiceSearch
from floor_gate.stats.methods.results import GIVEAWAY_VIEW, Result
from floor_gate.stats.probes.registry import Blend, Model, Patterns

_MOST_ROUNDS = 4
# A pass has room if no cell that could block has a lower p, and the blind score is not both this sure and this high.
_ROOMY_P, _ROOMY_GIVEAWAY_P = 0.1, 0.03
_SURE_Z, _LARGE_GAP = 3, 0.03


class RoundResult(NamedTuple):
    """What the gate says of one set of choices."""

    is_met: bool
    leaking: Collection[str]  # The probes that fail it, or nearly do.
    gap: float  # Of the blind score over chance.
    rows: Collection[int] | None = None  # The source rows that are to be balanced, if not all of them.

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """Lower is better."""
        return not self.is_met, bool(self.leaking), self.gap


def leaking_probes(result: Result) -> set[str]:
    """Those that fail, or that leave so little room that the next commit might tip them."""
    probes = {cell.probe for cell in result.failing_cells()}
    for test in result.source_tests():
        large = (cell for cell in test.cells if cell.astar >= (test.tolerance or 0.5))
        probes |= {c.probe for c in large if c.p < (_ROOMY_GIVEAWAY_P if c.view == GIVEAWAY_VIEW else _ROOMY_P)}
    if (blind := result.blind_score) and blind.z >= _SURE_Z and blind.score - blind.chance > _LARGE_GAP:
        probes.add(blind.probe)
    return probes


def choose(
    of_texts: TextFeatures, first: RoundResult, test: Callable[[Split], RoundResult], progress: Progress
) -> list[Choice]:
    """Each question's choice, from the best round. It stops at a pass with room, or when a round gains nothing."""
    pool, pressure, tested = of_texts.pool, Counter[str](), first
    chosen = list(map(pool.as_given, range(len(pool))))
    best: tuple[RoundResult, list[Choice]] | None = None
    for number in range(_MOST_ROUNDS):
        questions = [at for at, row in enumerate(pool.rows) if tested.rows is None or row in tested.rows]
        ChoiceSearch(of_texts, chosen, pressure, number).run(questions, prefixed(progress, f"round {number + 1}, "))
        earlier, tested = tested, test(pool.split_of(chosen))
        if best is None or tested.rank < best[0].rank:
            best = tested, list(chosen)
        is_stuck = number > 0 and set(tested.leaking) >= set(earlier.leaking)
        if is_stuck or (tested.is_met and not tested.leaking):
            break
        pressure.update(_terms_behind(tested.leaking, of_texts))
    assert best
    return best[1]


def _terms_behind(leaking: Collection[str], of_texts: TextFeatures) -> Sequence[str]:
    """A blend, or a probe that the search does not see, is brought down through the models."""
    seen = {probe.name for probe in of_texts.probes if not isinstance(probe, Blend)}
    models = {probe.name for probe in of_texts.probes if isinstance(probe, Model | Patterns)}
    return sorted(seen.intersection(leaking) | (set() if seen.issuperset(leaking) else models))

"""Choosing a copy's options in rounds: search, test the outcome with the real method, and search again."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from floor_gate.core.errors import RewriteError
from floor_gate.core.layouts import CHOICES
from floor_gate.core.progress import Progress, silent
from floor_gate.core.split import Split
from floor_gate.explain.analysis import method_options
from floor_gate.fixing.candidates.features import TextFeatures
from floor_gate.fixing.candidates.old_cue import OldCueTest
from floor_gate.fixing.candidates.pool import Choice, OptionPool
from floor_gate.fixing.candidates.reading import CandidateOptions
from floor_gate.fixing.candidates.screening import CandidateAnswer, screened
from floor_gate.fixing.candidates.search import ChoiceSearch
from floor_gate.fixing.copy import Copy, NewText
from floor_gate.fixing.review import Review
from floor_gate.fixing.target import BaseCommit, Target, target_of
from floor_gate.gate.difference import difference
from floor_gate.stats.methods.results import GIVEAWAY_VIEW
from floor_gate.stats.methods.shuffling.probing import probes_for
from floor_gate.stats.probes.registry import Blend, Model, Patterns, is_of_order

_UNWRITABLE = "its new options could not be written back in the file's own form"
_MOST_TRIES = 3
_MOST_ROUNDS = 4
# A pass has room if no cell that could block has a lower p, and the blind score is not both this sure and this high.
_ROOMY_P, _ROOMY_GIVEAWAY_P = 0.1, 0.03
_SURE_Z, _LARGE_GAP = 3, 0.03
_PRICES = (64, 16, 4, 1, 1)  # After a review, a replacement costs so many times the usual in each round.
_AS_GOOD = 0.01  # A copy that fails either way is not changed further to lower its shortfall by less.


class ChoiceScope(NamedTuple):
    """Which rows the choice among candidates could change. Rows count from 0, across the shards."""

    left: dict[int, str]  # By row: why it stayed whole, though there was something to choose.
    rows: set[int]  # Those that the choice is about.
    open_rows: set[int]  # Those that could take a new wrong answer.
    set_aside: dict[str, int]  # The candidates that were not fit to go in, counted by reason.


@dataclass(frozen=True)
class Chooser:
    """Chooses among candidates for the whole split, or with a `base` for the rows that it lacks."""

    offer: CandidateOptions
    review: Review
    cue_test: OldCueTest
    base: BaseCommit | None
    progress: Progress

    def put_in_choices(self, copy: Copy, target: Target) -> ChoiceScope:
        """Change a copy's options. `target` is the copy as it stands."""
        split, keep, review = copy.split, self.offer.keep, self.review
        candidates, set_aside = screened(split, self.offer.candidates)
        items = split.items_by_row()
        rows = set(items)
        if self.base:
            rows = set(split.rows[difference(self.base.before.split, split).added[split.groups]].tolist())
        locked = copy.locked_questions()  # These rows take no candidate.
        whole = copy.locked_questions(replacing=False) if keep else {}  # These lose no option either.
        surplus = {row for row in rows if keep and len(items[row]) > keep}
        settled = {at for at, item in enumerate(copy.source_items()) if item in review.settled}
        free = {row for row in rows if any(split.labels[at] and at not in settled for at in items[row])}
        is_done = not (surplus - whole.keys()) and _needs_no_candidates(target, self.base)
        if is_done and not self._old_gain(split, rows - locked.keys()):
            left = {row: whole[row] for row in surplus}
            return ChoiceScope(left, rows - locked.keys(), free - locked.keys(), set_aside)
        for tries in range(1, _MOST_TRIES + 1):
            offered = {}
            for row in (candidates.keys() & rows) - locked.keys():
                allowed = [one for one in candidates[row] if review.allows(row, one.text)]
                offered[row] = _spaced_like(allowed, [split.texts[at] for at in items[row]])
            pool = OptionPool(split, offered, keep, (items.keys() - rows) | whole.keys(), settled)
            swaps = list(_swaps(pool, self._choose(pool, target, rows - locked.keys())))
            texts = {old: NewText(pool.texts[new], pool.sources[new]) for old, new in swaps if new is not None}
            removed = {old for old, new in swaps if new is None}
            orders = {row: _gaps_filled(items[row], removed) for row in review.rejected if split.layout is CHOICES}
            try:
                copy.change(texts, removed, orders)
                break
            except RewriteError as error:
                if tries == _MOST_TRIES or not error.rows:
                    raise
                locked |= dict.fromkeys(error.rows, _UNWRITABLE)
                whole |= dict.fromkeys(error.rows, _UNWRITABLE)
        left = {row: why for row, why in locked.items() if row in rows and row in candidates}
        left |= {row: whole[row] for row in surplus & whole.keys()}
        return ChoiceScope(left, rows - locked.keys(), free - locked.keys(), set_aside)

    def _choose(self, pool: OptionPool, target: Target, rows: Collection[int]) -> list[Choice]:
        """Return each question's choice. `rows` are those that the choice is about."""
        with_a_choice = [question for question in range(len(pool)) if pool.count(question) > 1]
        if not with_a_choice:
            return list(map(pool.as_given, range(len(pool))))
        declaration = target.whole.declaration
        options = method_options(declaration)
        self.progress(f"reading the surface of {len(pool.texts):,} options and candidates")
        features = TextFeatures(pool, probes_for(declaration.procedure, options), options)
        features.add_source(self.cue_test.source)
        if self.offer.reader:
            features.add_reader(self.offer.reader.embed(pool.texts, self.progress))
        # Older rows are not the change's to balance.
        questions = with_a_choice if self.base and target.is_met else _questions_to_balance(target, pool)

        def test(chosen: list[Choice]) -> Target:
            return target_of(declaration, pool.split_of(chosen), self.base, self.progress)

        def shortfall(chosen: list[Choice]) -> float:
            tested = test(chosen)
            return self._old_gain(pool.split_of(chosen), rows) if _passes(tested) else 1 + max(tested.gap, 0)

        if not self.review.has_choices:
            return self._best_of_rounds(features, questions, test)
        pressure = Counter(_probes_to_press({cell.probe for cell in target.analysis.failing_cells}, features))
        return self._fewest_changes(features, questions, pressure, shortfall)

    def _best_of_rounds(
        self, features: TextFeatures, questions: Sequence[int], test: Callable[[list[Choice]], Target]
    ) -> list[Choice]:
        """Return the choices of the best round. Stop at a pass with room, or when a round gains nothing."""
        pool, pressure, leaking = features.pool, Counter[str](), set[str]()
        chosen = list(map(pool.as_given, range(len(pool))))
        rounds = []  # Each has its rank, of which lower is better, and its choices.
        for number in range(_MOST_ROUNDS):
            ChoiceSearch(features, chosen, pressure, number).run(questions, self.progress)
            tested = test(chosen)
            earlier, leaking, questions = leaking, _leaking_probes(tested), _questions_to_balance(tested, pool)
            rounds.append(((not _passes(tested), bool(leaking), tested.gap), list(chosen)))
            is_stuck = number > 0 and leaking >= earlier
            if is_stuck or (_passes(tested) and not leaking):
                break
            pressure.update(_probes_to_press(leaking, features))
        return min(rounds, key=itemgetter(0))[1]

    def _fewest_changes(
        self,
        features: TextFeatures,
        questions: Sequence[int],
        pressure: Counter[str],
        shortfall: Callable[[list[Choice]], float],
    ) -> list[Choice]:
        """After a review, return choices that pass, or else come as near as any, with few `questions` changed.

        `shortfall` is 0 for choices that pass. Each round makes a replacement cheaper, so those that help most come
        first, and only as many of the best round's are kept as it needs. A row with a rejected line always has the
        usual price.
        """
        pool = features.pool
        given = list(map(pool.as_given, range(len(pool))))
        chosen, changed, usual_costs = list(given), dict[int, None](), pool.costs
        is_rejected = np.isin(pool.rows, list(self.review.rejected))
        best, least = given, shortfall(given)
        for number, price in enumerate(_PRICES):
            if not least:
                break
            earlier = list(chosen)
            pool.costs = usual_costs * np.where(is_rejected[pool.questions], 1, price)
            ChoiceSearch(features, chosen, pressure, number).run(questions, self.progress)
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

    def _old_gain(self, split: Split, rows: Collection[int]) -> float:
        """Return what the old cue gains on the choices of a review, or 0 if that does not count against them."""
        if not self.review.has_choices:
            return 0
        old_cue = self.cue_test.old_cue(split, rows if self.base else None)
        return old_cue.score - old_cue.chance if old_cue.remains else 0


def _gaps_filled(items: range, removed: Collection[int]) -> list[int]:
    """Order a question's options so that the last take the places of the `removed`, and no other moves."""
    kept = [at for at, item in enumerate(items) if item not in removed]
    return [at if at in kept else kept.pop() for at in range(len(kept))]


def _needs_no_candidates(target: Target, base: BaseCommit | None) -> bool:
    """Say whether the texts have no cue, or only cues that the mends will remove without changing a meaning."""
    cells = [] if target.is_met else target.analysis.failing_cells
    if all(is_of_order(cell.probe) for cell in cells):
        return True
    plans, split = list(target.plans(keep_rights=True)), target.whole.split
    if not any(plan.changes for plan in plans):
        return False
    texts = {item: text for plan in plans for item, text in plan.texts.items()}
    mended = replace(split, texts=[texts.get(item, text) for item, text in enumerate(split.texts)], positions=None)
    return target_of(target.whole.declaration, mended, base, silent).is_met


def _spaced_like(candidates: Sequence[CandidateAnswer], options: Sequence[str]) -> list[CandidateAnswer]:
    """Give the candidates the white space that all of a question's options start with."""
    space = min((option[: len(option) - len(option.lstrip())] for option in options), key=len)
    return [one._replace(text=space + one.text) for one in candidates] if space else list(candidates)


def _passes(target: Target) -> bool:
    """Say whether a copy gets through, with no row that the change test blames."""
    return target.is_met and target.blamed is None


def _questions_to_balance(target: Target, pool: OptionPool) -> list[int]:
    """List the questions that the change test blames, or else all of them."""
    rows = None if target.blamed is None else set(target.whole.split.rows[target.blamed].tolist())
    return [question for question, row in enumerate(pool.rows) if rows is None or row in rows]


def _leaking_probes(target: Target) -> set[str]:
    """Name the probes that fail, or that leave so little room that the next commit might tip them."""
    if target.blamed is not None:
        return {cell.probe for cell in target.analysis.failing_cells}
    # What its `accept` lets through, or what the older rows leave near the line, is not for a change to mend.
    if target.decision and target.is_met:
        return set()
    result = target.whole.outcome.result
    probes = {cell.probe for cell in result.failing_cells()}
    for test in result.source_tests():
        large = (cell for cell in test.cells if cell.astar >= (test.tolerance or 0.5))
        probes |= {c.probe for c in large if c.p < (_ROOMY_GIVEAWAY_P if c.view == GIVEAWAY_VIEW else _ROOMY_P)}
    if (blind := result.blind_score) and blind.z >= _SURE_Z and blind.score - blind.chance > _LARGE_GAP:
        probes.add(blind.probe)
    return probes


def _probes_to_press(leaking: Collection[str], features: TextFeatures) -> Sequence[str]:
    """Name the probes to balance harder. All the models stand in for a blend, or a probe that the search lacks."""
    seen = {probe.name for probe in features.probes if not isinstance(probe, Blend)}
    models = {probe.name for probe in features.probes if isinstance(probe, Model | Patterns)}
    return sorted(seen.intersection(leaking) | (set() if seen.issuperset(leaking) else models))


def _swaps(pool: OptionPool, chosen: Sequence[Choice]) -> Iterator[tuple[int, int | None]]:
    """Yield each item that goes, with the text of the pool that takes its place, if any does."""
    for question, choice in enumerate(chosen):
        dropped = [at for at in pool.texts_of(question) if pool.items[at] >= 0 and at not in choice]
        for side in (0, 1):
            going = [int(pool.items[at]) for at in dropped if pool.labels[at] == side]
            coming = [at for at in choice if pool.items[at] < 0 and pool.labels[at] == side]
            yield from zip_longest(going, coming)

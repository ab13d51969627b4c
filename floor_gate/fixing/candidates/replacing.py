"""Choosing a copy's options in rounds: search, test the outcome with the real method, and search again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple

from floor_gate.core.errors import RewriteError
from floor_gate.core.layouts import CHOICES
from floor_gate.core.progress import Progress, prefixed, silent
from floor_gate.core.split import Split
from floor_gate.data.writing.rewriting import items_by_row
from floor_gate.explain.analysis import method_options
from floor_gate.fixing.candidates.features import TextFeatures
from floor_gate.fixing.candidates.judging import Judge
from floor_gate.fixing.candidates.pool import Choice, OptionPool
from floor_gate.fixing.candidates.reading import CandidateOptions
from floor_gate.fixing.candidates.screening import CandidateAnswer
from floor_gate.fixing.candidates.search import ChoiceSearch
from floor_gate.fixing.copy import Copy, NewText
from floor_gate.fixing.review import Review
from floor_gate.fixing.review_search import ReviewedPool, fewest_changes
from floor_gate.fixing.target import BaseCommit, Target, target_of
from floor_gate.gate.difference import difference
from floor_gate.stats.methods.results import GIVEAWAY_VIEW, Result
from floor_gate.stats.methods.shuffling.probing import probes_for
from floor_gate.stats.probes.registry import Blend, Model, Patterns, is_of_order

_UNWRITABLE = "its new options could not be written back in the file's own form"
_MOST_TRIES = 3
_MOST_ROUNDS = 4
# A pass has room if no cell that could block has a lower p, and the blind score is not both this sure and this high.
_ROOMY_P, _ROOMY_GIVEAWAY_P = 0.1, 0.03
_SURE_Z, _LARGE_GAP = 3, 0.03


class Replaced(NamedTuple):
    """Where the choice among candidates could work. Rows count from 0, across the shards."""

    left: dict[int, str]  # By row: why it stayed whole, though there was something to choose.
    rows: set[int]  # Those that the choice is about.
    open_rows: set[int]  # Those that could take a new wrong answer.


class _RoundResult(NamedTuple):
    """What the gate says of one set of choices."""

    is_met: bool
    leaking: Collection[str]  # The probes that fail it, or nearly do.
    gap: float  # Of the blind score over chance.
    rows: Collection[int] | None = None  # The source rows that are to be balanced, if not all of them.

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """Lower is better."""
        return not self.is_met, bool(self.leaking), self.gap

    def questions(self, pool: OptionPool) -> list[int]:
        """List the questions of a pool that are to be balanced."""
        return [at for at, row in enumerate(pool.rows) if self.rows is None or row in self.rows]


@dataclass(frozen=True)
class Chooser:
    """Chooses among candidates for the whole split, or with a `base` for the rows that it lacks."""

    offer: CandidateOptions
    review: Review
    judge: Judge
    base: BaseCommit | None
    progress: Progress

    def put_in_choices(self, copy: Copy, target: Target) -> Replaced:
        """Change a copy's options. `target` is the copy as it stands."""
        split, offer, review = copy.split, self.offer, self.review
        items = items_by_row(split)
        rows = set(items)
        if self.base:
            rows = set(split.rows[difference(self.base.before.split, split).added[split.groups]].tolist())
        locked = copy.locked_questions()
        whole = copy.locked_questions(replacing=False) if offer.keep else {}
        surplus = {row for row in rows if len(items[row]) > (offer.keep or len(items[row]))}
        settled = {at for at, item in enumerate(copy.source_items()) if item in review.settled}
        free = {row for row in rows if any(split.labels[at] and at not in settled for at in items[row])}
        is_done = not (surplus - whole.keys()) and _needs_no_candidates(target, self.base)
        if is_done and not self._old_gain(split, rows - locked.keys()):
            return Replaced({row: whole[row] for row in surplus}, rows - locked.keys(), free - locked.keys())
        for tries in range(1, _MOST_TRIES + 1):
            offered = {
                row: _spaced_like(
                    [one for one in own if review.allows(row, one.text)], [split.texts[at] for at in items[row]]
                )
                for row, own in offer.candidates.items()
                if row in rows and row not in locked
            }
            pool = OptionPool.of(split, offered, offer.keep, (items.keys() - rows) | whole.keys())
            if review.lines:
                pool = ReviewedPool(**vars(pool), settled=settled)
            swaps = list(_swaps(pool, self._chosen(pool, target, rows - locked.keys())))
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
        left = {row: why for row, why in locked.items() if row in rows and row in offer.candidates}
        left |= {row: whole[row] for row in surplus & whole.keys()}
        return Replaced(left, rows - locked.keys(), free - locked.keys())

    def _old_gain(self, split: Split, rows: Collection[int]) -> float:
        """Return what the old cue gains on the choices of a review, or 0 if that does not count against them."""
        if not self.review.has_choices:
            return 0
        old_cue = self.judge.old_cue(split, rows if self.base else None)
        return old_cue.score - old_cue.chance if old_cue.remains else 0

    def _chosen(self, pool: OptionPool, target: Target, rows: Collection[int]) -> list[Choice]:
        if all(pool.count(question) == 1 for question in range(len(pool))):
            return list(map(pool.as_given, range(len(pool))))
        declaration, progress = target.whole.declaration, self.progress
        options = method_options(declaration)
        progress(f"reading the surface of {len(pool.texts):,} options and candidates")
        features = TextFeatures(pool, probes_for(declaration.procedure, options), options)
        features.add_source(self.judge.source)
        if self.offer.reader:
            features.add_reader(self.offer.reader.embed(pool.texts, progress))
        first = _round_result(target)
        if self.base and target.is_met:  # Older rows are not the change's to balance.
            first = first._replace(rows={row for question, row in enumerate(pool.rows) if pool.count(question) > 1})

        def test(split: Split) -> _RoundResult:
            return _round_result(target_of(declaration, split, self.base, progress))

        def shortfall(chosen: list[Choice]) -> float:
            result = test(split := pool.split_of(chosen))
            return self._old_gain(split, rows) if result.is_met else 1 + max(result.gap, 0)

        if not self.review.has_choices:
            return _best_of_rounds(features, first, test, progress)
        pressure = Counter(_probes_to_press({cell.probe for cell in target.analysis.failing_cells}, features))
        return fewest_changes(features, first.questions(pool), self.review.rejected, pressure, shortfall, progress)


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


def _round_result(target: Target) -> _RoundResult:
    result, gap = target.whole.outcome.result, target.gap
    if target.blamed is not None:
        rows = set(target.whole.split.rows[target.blamed].tolist())
        return _RoundResult(False, {cell.probe for cell in target.analysis.failing_cells}, gap, rows)
    # What its `accept` lets through, or what the older rows leave near the line, is not for a change to mend.
    return _RoundResult(target.is_met, () if target.decision and target.is_met else _leaking_probes(result), gap)


def _leaking_probes(result: Result) -> set[str]:
    """Name the probes that fail, or that leave so little room that the next commit might tip them."""
    probes = {cell.probe for cell in result.failing_cells()}
    for test in result.source_tests():
        large = (cell for cell in test.cells if cell.astar >= (test.tolerance or 0.5))
        probes |= {c.probe for c in large if c.p < (_ROOMY_GIVEAWAY_P if c.view == GIVEAWAY_VIEW else _ROOMY_P)}
    if (blind := result.blind_score) and blind.z >= _SURE_Z and blind.score - blind.chance > _LARGE_GAP:
        probes.add(blind.probe)
    return probes


def _best_of_rounds(
    of_texts: TextFeatures, first: _RoundResult, test: Callable[[Split], _RoundResult], progress: Progress
) -> list[Choice]:
    """Return each question's choice in the best round. Stop at a pass with room, or when a round gains nothing."""
    pool, pressure, result = of_texts.pool, Counter[str](), first
    chosen = list(map(pool.as_given, range(len(pool))))
    best: tuple[_RoundResult, list[Choice]] | None = None
    for number in range(_MOST_ROUNDS):
        questions = result.questions(pool)
        ChoiceSearch(of_texts, chosen, pressure, number).run(questions, prefixed(progress, f"round {number + 1}, "))
        earlier, result = result, test(pool.split_of(chosen))
        if best is None or result.rank < best[0].rank:
            best = result, list(chosen)
        is_stuck = number > 0 and set(result.leaking) >= set(earlier.leaking)
        if is_stuck or (result.is_met and not result.leaking):
            break
        pressure.update(_probes_to_press(result.leaking, of_texts))
    assert best
    return best[1]


def _probes_to_press(leaking: Collection[str], of_texts: TextFeatures) -> Sequence[str]:
    """Name the probes to balance harder. For a blend, or a probe that the search lacks, those are the models."""
    seen = {probe.name for probe in of_texts.probes if not isinstance(probe, Blend)}
    models = {probe.name for probe in of_texts.probes if isinstance(probe, Model | Patterns)}
    return sorted(seen.intersection(leaking) | (set() if seen.issuperset(leaking) else models))


def _swaps(pool: OptionPool, chosen: Sequence[Choice]) -> Iterator[tuple[int, int | None]]:
    """Yield each item that goes, with the text of the pool that takes its place, if any does."""
    items, labels, offsets = pool.items.tolist(), pool.labels.tolist(), pool.offsets.tolist()
    for choice, start, end in zip(chosen, offsets, offsets[1:], strict=False):
        for side in (0, 1):
            going = [
                items[at] for at in range(start, end) if items[at] >= 0 and at not in choice and labels[at] == side
            ]
            coming = [at for at in choice if items[at] < 0 and labels[at] == side]
            yield from zip_longest(going, coming)

"""The texts that carry a cue, and which of them must change to balance it."""

from __future__ import annotations

import statistics
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.explain.cue import Cue
from floor_gate.stats.engine.ranks import Partition

_TENTHS = np.arange(1, 10) / 10
_MARGIN = 0.05
_ROUNDING = 1e-9


class TextToEdit(NamedTuple):
    at: int  # In the sample's order.
    needed: bool  # One of the worst, which between them balance the cue.
    change: float = 0  # For a measure: by how much its score should move.


class _Comparison(NamedTuple):
    """Texts of the side that is to be edited, and the sorted scores of those that they are set against."""

    texts: list[int]
    others: list[float]


def texts_to_edit(cue: Cue) -> list[TextToEdit]:
    """List the texts that carry a cue, worst first."""
    if cue.fitted:
        return _of_model(cue)
    if cue.inside_questions and (cue.definition.of_order or cue.definition.of_question):
        return _of_whole_questions(cue)
    if cue.feature and cue.feature.kind == "outlier":
        return _of_outliers(cue)
    if cue.feature and cue.of_length and (_is_single_choice(cue) or not cue.sample.has_options):
        return _of_standing_in_length(cue)
    if cue.feature:
        return _of_feature(cue)
    found = [edit for scope in cue.scopes for edit in _of_measure(cue, *scope)]
    return sorted(found, key=lambda edit: not edit.needed)


def pulls(cue: Cue) -> Array:
    """Return how far each text points to its own label. The values sum to 0 when the cue is balanced."""
    signed: Array = np.where(cue.labels, 1, -1) * (cue.leanings if cue.columns else cue.pointing) / _on_its_side(cue)
    return signed


def _on_its_side(cue: Cue) -> Array:
    """Count, for each text, the texts with its label in its question, or else in the split."""
    groups = cue.sample.groups if cue.inside_questions else Partition.whole(len(cue.labels))
    ones = groups.total(cue.labels)
    counts: Array = np.where(cue.labels, ones[groups.parts], (groups.sizes - ones)[groups.parts])
    return counts


def until_balanced(gains: Array, excess: float) -> Array:
    """Mark the first gains that between them cover the excess."""
    needed: Array = np.cumsum(gains) - gains < excess - _ROUNDING
    return needed


def _is_single_choice(cue: Cue) -> bool:
    groups = cue.sample.groups
    return cue.inside_questions and groups.sizes.max() > 2 and groups.total(~cue.labels).max() == 1


def is_about_numbers(cue: Cue) -> bool:
    """Whether the cue is in the options' numbers. Then only wrong options can change, since the right one is a fact."""
    scale = cue.measure.scale if cue.measure else None
    return cue.sample.has_options and scale is not None and scale.subject == "number"


def _of_feature(cue: Cue) -> list[TextToEdit]:
    """List the texts whose feature points to their own label or, for numbers, the wrong options beside those."""
    pull, parts = pulls(cue), cue.sample.groups.parts
    holders = np.flatnonzero(pull > 0)
    holders = holders[np.argsort(-cue.favour[parts[holders]], kind="stable")]
    gains = pull[holders]
    if cue.inside_questions and cue.measure:
        # A place that one option gives up goes to another, so each edit counts on both sides.
        gains = gains + 1 / (cue.sample.group_sizes[parts] - _on_its_side(cue))[holders]
    needed = until_balanced(gains, float(pull.sum()))
    if not is_about_numbers(cue):
        return list(map(TextToEdit, holders.tolist(), needed.tolist()))
    questions = dict(zip(parts[holders].tolist(), needed.tolist(), strict=True))
    return [TextToEdit(at, is_needed) for group, is_needed in questions.items() for at in side_of(cue, group, True)]


def _of_whole_questions(cue: Cue) -> list[TextToEdit]:
    """List the questions to change, each by its right answer. A changed question counts against the cue."""
    totals, sizes = cue.sample.groups.total(pulls(cue)), cue.sample.group_sizes
    adding = np.flatnonzero(totals > 0)
    needed = until_balanced((totals * sizes / np.maximum(sizes - 1, 1))[adding], float(totals.sum()))
    return list(map(TextToEdit, (side_of(cue, group, False)[0] for group in adding.tolist()), needed.tolist()))


def _of_model(cue: Cue) -> list[TextToEdit]:
    """List, for each group that adds to a model's cue, the text that the model is surest of."""
    groups = cue.sample.groups
    totals = groups.total(pulls(cue))
    sureness = np.where(cue.labels, 1, -1) * cue.leanings
    adding = np.flatnonzero(totals > 0)
    adding = adding[np.argsort(-cue.favour[adding], kind="stable")]
    surest = np.lexsort((-sureness, groups.parts))[cue.sample.starts]
    return list(map(TextToEdit, surest[adding].tolist(), until_balanced(totals[adding], float(totals.sum())).tolist()))


def _of_measure(cue: Cue, among: Array, direction: int) -> list[TextToEdit]:
    """List the texts to edit on the side that has more of a measure, since taking out is easier than making up."""
    side = is_about_numbers(cue) or direction > 0
    sign = 1 if side == (direction > 0) else -1
    scores = (sign * cue.scores).tolist()
    comparisons = list(_comparisons(cue, among, side, scores))
    if not cue.definition.of_length:
        # No two options may hold one number, so a wrong one goes past the right one.
        levelled = _levelled(comparisons, scores, past=int(is_about_numbers(cue)))
        return [edit._replace(change=sign * edit.change) for edit in levelled]
    if cue.inside_questions and (side or not _is_single_choice(cue)):
        return _on_either_side(_levelled(comparisons, scores), scores)
    comparisons = comparisons if cue.inside_questions else _by_tenths(comparisons)
    return _spread(comparisons, scores, [edit.at for edit in _levelled(comparisons, scores)], downwards=True)


def _of_standing_in_length(cue: Cue) -> list[TextToEdit]:
    """List the texts to lengthen or cut, so that no rank in length is likelier than another."""
    scores = _lengths(cue).tolist()
    if cue.inside_questions:
        adding = (cue.sample.groups.total(pulls(cue)) > 0)[cue.sample.groups.parts] & ~cue.labels
        comparisons = list(_comparisons(cue, cue.scope, False, scores))
    else:
        adding = pulls(cue) > 0
        comparisons = _by_tenths(list(_comparisons(cue, cue.scope, cue.direction > 0, scores)))
    return _spread(comparisons, scores, np.flatnonzero(adding).tolist(), downwards=False)


def _of_outliers(cue: Cue) -> list[TextToEdit]:
    """List the texts of outlying length, aiming each in turn at another rank among those it is compared with."""
    lengths, pull = _lengths(cue).tolist(), pulls(cue)
    usual = np.quantile(_lengths(cue)[cue.scores == 0], _TENTHS).tolist()
    middle = statistics.median(usual)
    holders = sorted(np.flatnonzero(pull > 0).tolist(), key=lambda at: -abs(lengths[at] - middle))
    needed = until_balanced(pull[holders], float(pull.sum())).tolist()
    edits = []
    for number, at in enumerate(holders):
        siblings = side_of(cue, cue.sample.groups.parts[at], not cue.labels[at]) if cue.inside_questions else []
        others = sorted(lengths[other] for other in siblings if not cue.scores[other]) or usual
        edits.append(TextToEdit(at, needed[number], _length_at(others, number % (len(others) + 1)) - lengths[at]))
    return edits


def _lengths(cue: Cue) -> Array:
    assert cue.measure
    return cue.sample.measures[cue.measure.name]


def _by_tenths(comparisons: list[_Comparison]) -> list[_Comparison]:
    return [_Comparison(texts, np.quantile(others, _TENTHS).tolist()) for texts, others in comparisons]


def side_of(cue: Cue, group: int, side: bool) -> list[int]:
    return [at for at in cue.sample.members(group) if cue.labels[at] == side]


def _comparisons(cue: Cue, among: Array, side: bool, scores: list[float]) -> Iterator[_Comparison]:
    if cue.inside_questions:
        asked = np.flatnonzero(among[cue.sample.starts]).tolist()
        sides = [(side_of(cue, group, side), side_of(cue, group, not side)) for group in asked]
    else:
        own = cue.labels == side
        sides = [(np.flatnonzero(among & own).tolist(), np.flatnonzero(among & ~own).tolist())]
    return (_Comparison(texts, sorted(scores[at] for at in others)) for texts, others in sides if texts and others)


def _lead(others: list[float], score: float) -> int:
    """Return how many of the sorted `others` a score is above, minus how many it is below."""
    return bisect_left(others, score) - (len(others) - bisect_right(others, score))


def _levelled(comparisons: list[_Comparison], scores: list[float], past: int = 0) -> list[TextToEdit]:
    """List the edits that bring each text above the median of the others down to it, or `past` it by that much."""
    excess, above = 0.0, []
    for texts, others in comparisons:
        middle, pairs = statistics.median(others), len(texts) * len(others)
        for at in texts:
            excess += (lead := _lead(others, scores[at])) / pairs
            if scores[at] > middle:
                above.append((middle - scores[at], at, (lead - _lead(others, middle - past)) / pairs))
    above.sort()
    needed = until_balanced(np.array([gain for *_, gain in above]), excess).tolist()
    return [TextToEdit(at, is_needed, change) for (change, at, _), is_needed in zip(above, needed, strict=True)]


def _on_either_side(cuts: list[TextToEdit], lengths: list[float]) -> list[TextToEdit]:
    """Make the cuts end in turn a little under and a little over their aim, since words would break an exact tie."""
    shifted = []
    for number, cut in enumerate(cuts):
        margin = max(1, _MARGIN * (lengths[cut.at] + cut.change))
        stays_over = number % 2 == 1 and cut.change + margin <= -1
        shifted.append(cut._replace(change=cut.change + margin if stays_over else cut.change - margin))
    return shifted


def _spread(
    comparisons: list[_Comparison], lengths: list[float], order: list[int], *, downwards: bool
) -> list[TextToEdit]:
    """List the edits that move texts from crowded ranks to empty ones. All in the middle would be a cue too."""
    others_of = {at: others for texts, others in comparisons for at in texts}
    ranks = {at: (_lead(others, lengths[at]) + len(others)) // 2 for at, others in others_of.items()}
    crowds: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for at, rank in ranks.items():
        crowds[len(others_of[at])][rank] += 1
    edits = []
    for at in order:
        others, rank = others_of[at], ranks[at]
        crowd = crowds[len(others)]
        open_ranks = range(rank) if downwards else [other for other in range(len(others) + 1) if other != rank]
        emptiest = min(open_ranks, key=crowd.__getitem__, default=rank)
        if needed := crowd[rank] > max(crowd[emptiest] + 1, crowd.total() / (len(others) + 1)):
            crowd.update({rank: -1, emptiest: 1})
        edits.append(TextToEdit(at, needed, _length_at(others, emptiest) - lengths[at]))
    return sorted(edits, key=lambda edit: not edit.needed)


def _length_at(others: list[float], rank: int) -> float:
    """Return a length that is above exactly `rank` of the sorted `others`."""
    if rank == 0:
        return max(1, min(others[0] - 1, 0.9 * others[0]))
    if rank == len(others):
        return max(others[-1] + 1, 1.1 * others[-1])
    return (others[rank - 1] + others[rank]) / 2

"""Telling causes from their shadows.

Padding a text with one word also makes it longer, so two probes fail for one cause. A cue is
a shadow if little of its tie to the labels is left once the cues before it are allowed for.
"""

from __future__ import annotations

import math

import numpy as np

from floor_gate.findings.cue import SURE_Z, Cue
from floor_gate.findings.possible_cues import possible_cues
from floor_gate.methods.results import Cell
from floor_gate.probes.probed import Probed

_FADED, _NEARLY_GONE = 0.8, 0.3  # Shares of a cue's own z.
_NEARLY_AS_STRONG = 0.7
_SAME_SIZE = 0.01
_LESS_USEFUL = 0.2
_GOING_TOGETHER = 0.3  # A correlation.


def find_cues(sample: Probed, failing: list[Cell]) -> list[Cue]:
    """The simplest of the strongest leads. The rest follow by size."""
    waiting = list(possible_cues(sample, failing))
    if not waiting:
        return []
    ties = _Ties(waiting)
    cues: list[Cue] = []
    while waiting:
        cues.append(_leader(waiting, cues, ties))
        waiting.remove(cues[-1])
        for shadow in [cue for cue in waiting if _is_shadow(cue, cues, ties)]:
            owner = max(cues, key=lambda cue: (_see_the_same(cue, shadow), ties.correlation(cue, shadow)))
            owner.shadows.append(shadow)
            if shadow.giveaway and not owner.giveaway and ties.correlation(owner, shadow) > 0.9:
                owner.giveaway, owner.giveaway_in = True, shadow
            waiting.remove(shadow)
    return [cues[0], *sorted(cues[1:], key=_place)]


def _place(cue: Cue) -> float:
    """What only a model sees, or only a stratum has, gives a maintainer less to act on."""
    return _LESS_USEFUL * (cue.fitted + bool(cue.strata)) - cue.astar


def _leader(waiting: list[Cue], chosen: list[Cue], ties: _Ties) -> Cue:
    """The strongest, unless a simpler cue goes with it and is not merely its shadow."""
    named = [cue for cue in waiting if not cue.fitted]
    parts = [cue for cue in waiting if cue.probe not in cue.sample.blends]
    pool = [cue for cue in named if not _is_shadow_of_markers(cue, named, chosen, ties)] or parts or waiting
    strongest = max(pool, key=lambda cue: ties.z(cue, chosen))

    def may_lead(cue: Cue) -> bool:
        if ties.z(cue, chosen) < _NEARLY_AS_STRONG * ties.z(strongest, chosen):
            return False
        if ties.correlation(cue, strongest) < _GOING_TOGETHER:
            return False
        # A shadow is smaller than its cause. A pattern's size is not on the same scale, having only two values.
        if strongest.probe not in cue.sample.patterns and cue.astar >= strongest.astar - _SAME_SIZE:
            return True
        return not _fades(cue, [*chosen, strongest], ties) or ties.z(strongest, [*chosen, cue]) < SURE_Z

    rivals = [strongest, *filter(may_lead, pool)]
    return min(rivals, key=lambda cue: (cue.intricacy, -ties.z(cue, chosen)))


def _is_shadow_of_markers(cue: Cue, named: list[Cue], chosen: list[Cue], ties: _Ties) -> bool:
    """Four padding words, each on a quarter of the rows, are each weaker than the length that they add."""
    markers = [other for other in named if other.probe in other.sample.scans]
    if cue in markers or len(markers) < 2 or max(ties.z(marker, chosen) for marker in markers) > ties.z(cue, chosen):
        return False
    if any(_fades(marker, [*chosen, cue], ties) for marker in markers):
        return False
    return _fades(cue, chosen + markers, ties)


def _is_shadow(cue: Cue, chosen: list[Cue], ties: _Ties) -> bool:
    is_blend = cue.probe in cue.sample.blends  # It only sums its parts, so it adds nothing to them.
    if is_blend or any(_see_the_same(cue, other) for other in chosen):
        return True
    # Two cues that each give nearly every label away overlap by force, and each must still be mended.
    is_plain = not cue.sample.is_fitted(cue.probe)
    if is_plain and cue.astar >= chosen[0].astar - _SAME_SIZE and ties.z(cue, chosen) >= SURE_Z:
        return False
    return _fades(cue, chosen, ties)


def _see_the_same(one: Cue, other: Cue) -> bool:
    return one.fitted and other.fitted and one.record.sees == other.record.sees


def _fades(cue: Cue, given: list[Cue], ties: _Ties) -> bool:
    alone, left = ties.z(cue, []), ties.z(cue, given)
    return left < _NEARLY_GONE * alone or left < min(SURE_Z, _FADED * alone)


class _Ties:
    """The correlations among some cues and their labels, inside questions and over the whole split."""

    def __init__(self, cues: list[Cue]) -> None:
        sample = cues[0].sample
        self._numbers = {cue: number for number, cue in enumerate(cues)}
        targets = sorted({cue.target for cue in cues})
        self._label_numbers = {target: len(cues) + number for number, target in enumerate(targets)}
        columns = [cue.pointing for cue in cues] + [sample.labels == target for target in targets]
        values = np.array(columns, dtype=np.float32).T
        self._products, self._freedom = {}, {}
        for inside in {cue.inside_questions for cue in cues}:
            groups = sample.groups
            means = (groups.total(values) / groups.sizes[:, None])[groups.parts] if inside else values.mean(axis=0)
            centred = (values - means).astype(np.float64)
            self._products[inside] = centred.T @ centred
            self._freedom[inside] = len(values) - (len(groups.sizes) if inside else 1)

    def correlation(self, one: Cue, other: Cue) -> float:
        products, (first, second) = self._products[other.inside_questions], (self._numbers[one], self._numbers[other])
        spread = math.sqrt(products[first, first] * products[second, second])
        return abs(products[first, second]) / spread if spread else 0

    def z(self, cue: Cue, given: list[Cue]) -> float:
        """Its partial correlation with its labels, allowing for the `given` cues, in standard errors."""
        products = self._products[cue.inside_questions]
        pair, known = [self._numbers[cue], self._label_numbers[cue.target]], [self._numbers[other] for other in given]
        left = whole = products[np.ix_(pair, pair)]
        if known:
            across = products[np.ix_(known, pair)]
            left = whole - across.T @ np.linalg.pinv(products[np.ix_(known, known)], hermitian=True) @ across
        if (np.diag(left) <= 1e-6 * np.diag(whole)).any():
            return 0
        return float(left[0, 1] / math.sqrt(left[0, 0] * left[1, 1]) * math.sqrt(self._freedom[cue.inside_questions]))

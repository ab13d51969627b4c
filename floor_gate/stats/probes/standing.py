"""The features of `standing`: where a text stands among its siblings, on every measure."""

from __future__ import annotations

from itertools import chain

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.stats.engine.markers import Feature, Markers, Occurrences
from floor_gate.stats.probes.marker import LEAST_HOLDERS
from floor_gate.stats.probes.texts import Texts

_PLACES = ("lowest", "joint lowest", "middle", "joint highest", "highest")
_OUTLYING = ("longer", "shorter")
_FIFTHS = ("lowest", "low", "in the middle", "high", "highest")


def places(texts: Texts, measure: str) -> Occurrences:
    """Return each option's place in its question, unless all tie; or for labelled rows, each row's fifth."""
    scores, known = texts.measured[measure], texts.placed[measure]
    if texts.option_counts is None:
        return _fifths(measure, scores, known)
    lower, higher = texts.siblings.places(scores)
    others = texts.siblings.sizes[texts.siblings.parts] - 1
    place = np.where(lower == 0, higher < others, np.where(higher == 0, 3 + (lower == others), 2))
    placed = np.flatnonzero(known & (lower + higher > 0))
    # Among four or more, the middle has places of its own, counted from the top.
    inner = placed[(place[placed] == 2) & (others[placed] > 2)]

    def name(number: int) -> Feature:
        where = _PLACES[number] if number < len(_PLACES) else str(number - len(_PLACES) + 1)
        return Feature("standing", (measure, where))

    numbers = np.concatenate([place[placed], len(_PLACES) + higher[inner]])
    return Occurrences(np.concatenate([placed, inner]), numbers, name)


def _fifths(measure: str, scores: Array, known: Array) -> Occurrences:
    items = np.flatnonzero(known)
    _, levels, counts = np.unique(scores[items], return_inverse=True, return_counts=True)
    fifths = (2 * np.cumsum(counts) - counts) * len(_FIFTHS) // (2 * len(items))
    if len(counts) < 2:
        items, levels = items[:0], levels[:0]

    def name(fifth: int) -> Feature:
        # Where most rows tie at the least value, they fill the middle fifth too, but they are the lowest.
        place = "lowest" if fifth == fifths[0] else "highest" if fifth == fifths[-1] else _FIFTHS[fifth]
        return Feature("fifth", (measure, place))

    return Occurrences(items, fifths[levels], name)


def _outliers(texts: Texts) -> Occurrences:
    """Find the texts that are far longer or shorter than most. They hardly move a rank, but anyone sees them."""
    lengths = texts.characters.sizes
    low, high = np.sort(lengths)[[len(lengths) // 4, 3 * len(lengths) // 4]]
    sides = (lengths > max(high + 3 * (high - low), 2 * high)).astype(np.int64) - (4 * lengths < low)
    outlying = sides != 0
    if texts.option_counts is not None:
        outlying &= np.add(*texts.siblings.places(sides)) > 0
    items = np.flatnonzero(outlying)
    is_short = (sides[items] < 0).astype(np.int64)
    return Occurrences(items, is_short, lambda side: Feature("outlier", ("length", _OUTLYING[side])))


def standings_of(texts: Texts) -> Markers:
    """Gather each text's place on every measure, and whether its length is an outlier."""
    outliers = [_outliers(texts)] if "length" in texts.placed else []
    sorts = chain((places(texts, measure) for measure in texts.placed), outliers)
    return Markers.gather(sorts, len(texts.strings), LEAST_HOLDERS)

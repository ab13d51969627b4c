"""The probe that reads where a text stands among its siblings, on every measure."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING

from floor_gate.stats.engine.occurrences import Feature, Occurrences
from floor_gate.stats.probes.floor import LENGTH
from floor_gate.stats.probes.marker import LEAST_HOLDERS
from floor_gate.stats.probes.own import own_scale
from floor_gate.stats.probes.registry import PROBES, Blend, Need, Patterns, Scale, register

if TYPE_CHECKING:
    from floor_gate.core.arrays import Array
    from floor_gate.stats.engine.markers import Markers
    from floor_gate.stats.probes.surface import Measuring, Surface

_PLACES = ("lowest", "joint lowest", "middle", "joint highest", "highest")
_OUTLYING = ("longer", "shorter")
_FIFTHS = ("lowest", "low", "in the middle", "high", "highest")
COMBINED = register(
    Blend(
        name="combined",
        reads="all of its form together",
        # The two models of the wording see much the same, so they share one vote.
        weights={"lexicality": 0.5, "words": 0.5, "standing": 1, "position": 1, "context": 1},
        sees="the wording, the order and the form of the texts together",
        advice="No one cue stands out. Write both sides in the same way, and shuffle the options.",
    )
)


def places(surface: Surface, measure: Measuring) -> Occurrences:
    """Return each option's place in its question, unless all tie; or for labelled rows, each row's fifth."""
    import numpy as np

    scores = surface.measure(measure)
    known = np.ones(len(scores), dtype=bool) if measure.applies is None else measure.applies(surface)
    if surface.option_counts is None:
        return _fifths(measure.name, scores, known)
    lower, higher = surface.siblings.places(scores)
    others = surface.siblings.sizes[surface.siblings.parts] - 1
    place = np.where(lower == 0, higher < others, np.where(higher == 0, 3 + (lower == others), 2))
    placed = np.flatnonzero(known & (lower + higher > 0))
    # Among four or more, the middle has places of its own, counted from the top.
    inner = placed[(place[placed] == 2) & (others[placed] > 2)]

    def name(number: int) -> Feature:
        return Feature(
            "standing", (measure.name, _PLACES[number] if number < len(_PLACES) else str(number - len(_PLACES) + 1))
        )

    return Occurrences(
        np.concatenate([placed, inner]), np.concatenate([place[placed], len(_PLACES) + higher[inner]]), name
    )


def _fifths(measure: str, scores: Array, known: Array) -> Occurrences:
    import numpy as np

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


def _outliers(surface: Surface) -> Occurrences:
    """Find the texts that are far longer or shorter than most. They hardly move a rank, but anyone sees them."""
    import numpy as np

    lengths = surface.characters.sizes
    low, high = np.sort(lengths)[[len(lengths) // 4, 3 * len(lengths) // 4]]
    sides = (lengths > max(high + 3 * (high - low), 2 * high)).astype(np.int64) - (4 * lengths < low)
    outlying = sides != 0
    if surface.option_counts is not None:
        outlying &= np.add(*surface.siblings.places(sides)) > 0
    items = np.flatnonzero(outlying)
    return Occurrences(
        items, (sides[items] < 0).astype(np.int64), lambda side: Feature("outlier", (LENGTH.name, _OUTLYING[side]))
    )


def _standings(surface: Surface) -> Markers:
    from floor_gate.stats.engine.markers import Markers

    measures = [measure for measure in surface.measures.values() if measure.placed]
    outliers = [_outliers(surface)] if LENGTH.name in surface.measures else []
    sorts = chain((places(surface, measure) for measure in measures), outliers)
    return Markers.gather(sorts, len(surface.texts), LEAST_HOLDERS)


def scale_of(measure: str) -> Scale:
    return (PROBES[measure].scale if measure in PROBES else None) or own_scale(measure)


def place_phrase(measure: str, place: str, *, plural: bool) -> str:
    """A place on a measure in words, such as "is the longest" or "have the joint fewest digits"."""
    scale = scale_of(measure)
    high, low = scale.extremes
    named = {
        "lowest": f"the {low}",
        "joint lowest": f"the joint {low}",
        "middle": f"neither the {low} nor the {high}",
        "joint highest": f"the joint {high}",
        "highest": f"the {high}",
    }
    rank = named.get(place) or f"the {_ordinal(int(place))} {high}"
    if scale.of:
        return f"{'have' if plural else 'has'} {rank} {scale.of}"
    return f"{'are' if plural else 'is'} {rank}"


def _ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


def _phrase(feature: Feature) -> str:
    measure, place = feature.parts
    if feature.kind == "outlier":
        return f"are far {place} than most texts"
    if feature.kind == "fifth":
        return f"rank {place} for {scale_of(measure).quantity}"
    return place_phrase(measure, place, plural=True)


STANDING = register(
    Patterns(
        name="standing",
        reads="its rank in length and the like",
        needs=Need(lambda surface: any(one.placed for one in surface.measures.values()), "every measure is left out"),
        build=_standings,
        quotes_texts=False,
        phrase=_phrase,
        sees="where each text stands among the others, in length and the like",
        advice="Write both sides in the same way, so that neither stands out.",
    )
)

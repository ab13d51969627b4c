"""The probe that looks at where the right option stands in the list."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from floor_gate.engine.occurrences import Feature, Occurrences
from floor_gate.probes.marker import LEAST_HOLDERS
from floor_gate.probes.registry import Need, Scan, register

if TYPE_CHECKING:
    from floor_gate.engine.markers import Markers
    from floor_gate.probes.surface import Surface


def _places(surface: Surface) -> Markers:
    """The features "option k of n", each compared among the questions that have n options."""
    import numpy as np

    from floor_gate.engine.markers import Markers

    assert surface.option_counts is not None and surface.positions is not None
    sizes = np.repeat(surface.option_counts, surface.option_counts).astype(np.int64)
    most = int(sizes.max())

    def name(number: int) -> Feature:
        size, place = divmod(number, most)
        return Feature("position", (str(place + 1), str(size)))

    places = Occurrences(np.arange(len(sizes)), sizes * most + surface.positions, name)
    markers = Markers.gather([places], len(sizes), LEAST_HOLDERS)
    return replace(markers, item_populations=sizes, feature_populations=markers.numbers // most)


POSITION = register(
    Scan(
        name="position",
        reads="its place in the list",
        needs=Need(lambda surface: surface.positions is not None, "the options' order is not part of the data"),
        build=_places,
        of_order=True,
        intricacy=0,
        phrase=lambda feature: f"are option {feature.parts[0]} of {feature.parts[1]}",
        advice="Shuffle the options, and any column that goes with them. "
        "If your harness shuffles them, set `shuffled = true` instead, "
        "and merge that before any change to the data.",
    )
)

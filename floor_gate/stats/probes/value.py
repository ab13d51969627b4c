"""The measures of an option that holds one number, where all the options of its question do."""

from __future__ import annotations

from typing import TYPE_CHECKING

from floor_gate.stats.probes.registry import Measure, MinorMeasure, Need, Scale, count_of, register

if TYPE_CHECKING:
    from floor_gate.core.arrays import Array
    from floor_gate.stats.probes.surface import Surface


def _known(surface: Surface) -> Array:
    import numpy as np

    return ~np.isnan(surface.numbers)


NUMBERS = Need(lambda surface: bool(_known(surface).any()), "the texts are not numbers")


def _value(surface: Surface) -> Array:
    """Each text's number as a rank, so that a text with none can stand in the middle."""
    import numpy as np

    from floor_gate.stats.engine.ranks import Partition

    known = _known(surface)
    ranks = np.zeros(len(known))
    ranks[known] = Partition(surface.siblings.parts[known]).ranks(surface.numbers[known, None])[:, 0]
    return ranks


def _isolation(surface: Surface) -> Array:
    import numpy as np

    numbers = np.nan_to_num(surface.numbers)
    order = np.lexsort((numbers, surface.siblings.parts))
    with np.errstate(over="ignore"):
        gaps = np.where(np.diff(surface.siblings.parts[order]) == 0, np.diff(numbers[order]), np.inf)
    nearest = np.empty(len(numbers))
    nearest[order] = np.minimum(np.append(gaps, np.inf), np.insert(gaps, 0, np.inf))
    # In single precision, 0.3 - 0.2 and 0.2 - 0.1 are the tie that they should be.
    return np.minimum(nearest, 1e38).astype(np.float32)


def _significant_digits(surface: Surface) -> Array:
    import numpy as np

    known, counts = _known(surface), np.zeros(len(surface.texts))
    mantissas = (f"{abs(number):.11e}".partition("e")[0] for number in surface.numbers[known].tolist())
    counts[known] = [len(mantissa.replace(".", "").rstrip("0")) for mantissa in mantissas]
    return counts


VALUE = register(
    Measure(
        name="value",
        reads="the size of its number",
        needs=NUMBERS,
        build=_value,
        applies=_known,
        scale=Scale(
            "the size of their number",
            ("hold larger numbers", "hold smaller numbers"),
            ("largest", "smallest"),
            subject="number",
        ),
        intricacy=0,
        advice="Choose the wrong numbers so that the right one is as often the smallest, the largest and each between.",
        marks=r"\d+",
    )
)
ISOLATION = register(
    MinorMeasure(
        name="isolation",
        goes_with=("value",),
        reads="how far its number is from the next",
        needs=Need(
            lambda surface: (
                surface.option_counts is not None and surface.option_counts.max() >= 3 and NUMBERS.met(surface)
            ),
            "no question has three numbers",
        ),
        build=_isolation,
        applies=_known,
        scale=Scale(
            "gap to the nearest other number",
            ("lie further from the other numbers", "lie closer to another number"),
            ("widest", "narrowest"),
            "gap to another option",
            "number",
        ),
        intricacy=3,
        advice="Space the wrong numbers from each other as they are spaced from the right one.",
    )
)
PRECISION = register(
    MinorMeasure(
        name="precision",
        goes_with=("value",),
        reads="how round its number is",
        needs=NUMBERS,
        build=_significant_digits,
        applies=_known,
        scale=count_of("significant digits")._replace(subject="number"),
        advice="Round the numbers on both sides alike.",
    )
)

"""What a split's size allows: the cue that a pass could have missed, or the rows still needed."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np

from floor_gate.base.text import plural, quote
from floor_gate.methods.registry import METHODS
from floor_gate.methods.results import FLOOR_UNITS, Result
from floor_gate.splits.split import Split

# The threshold and power from which FLOOR derives its floor: two-sided at 0.05 / 8, and 80%.
_DETECTABLE_Z = NormalDist().inv_cdf(1 - 0.05 / 16) + NormalDist().inv_cdf(0.8)


def outlook(split: Split, result: Result) -> str | None:
    if "source_below_floor" in result.reasons:
        return _rows_needed(split, result)
    if not result.passes or result.blind_score:  # A blind score states its own bound.
        return None
    limit = detectable_astar(split, result)
    return (
        f"At this size the test finds a {limit:.1%} cue (one that tells two texts of different labels apart "
        "that often, where chance is 50%) about four times in five. It could have missed a weaker one."
    )


def detectable_astar(split: Split, result: Result) -> float:
    """From the variance of the Mann–Whitney statistic under the null."""
    if not split.layout.has_options:
        ones = np.bincount(split.labels).min()
        zeros, groups = len(split.labels) - ones, 1
    else:
        ones = np.bincount(split.groups, split.labels)
        zeros, groups = np.bincount(split.groups) - ones, result.units
    variance = np.mean((ones + zeros + 1) / (12 * ones * zeros)) / groups
    return 0.5 + _DETECTABLE_Z * math.sqrt(variance)


def _rows_needed(split: Split, result: Result) -> str:
    missing = result.floor - result.units
    if split.layout.has_options:
        noun = split.layout.noun
        return (
            f"It has {plural(result.units, f'distinct {noun}')} and needs {result.floor:,}: add about {missing:,} more."
        )
    counts = np.bincount(split.labels)
    rarest = quote(split.classes[int(counts.argmin())], 30)
    if METHODS[result.method].certifies_subset:
        missing = max(missing, int(np.maximum(FLOOR_UNITS - counts, 0).sum()))
        return f"It needs {result.floor:,} rows, and {FLOOR_UNITS} of each label: add about {missing:,} more."
    rows = math.ceil(missing * len(split.labels) / max(result.units, 1))
    if METHODS[result.method].weighs_classes:
        return (
            f"Its rarest label, {rarest}, has {plural(int(counts.min()), 'row')}. "
            f"To reach the floor at today's mix of labels, add about {rows:,} more rows."
        )
    return (
        f"Its rarest label, {rarest}, counts for {result.units:,} rows and each needs {result.floor:,}: add about "
        f"{missing:,} more of that label, which at today's mix is about {rows:,} more rows."
    )

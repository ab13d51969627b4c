"""Westfall–Young min-p correction. Statistics are cells by labellings, the observed one first."""

from __future__ import annotations

import math

import numpy as np

from floor_gate.engine.arrays import Array


def count_at_least(pool: Array, values: Array) -> Array:
    counts: Array = len(pool) - np.searchsorted(np.sort(pool), values, side="left")
    return counts


def adjusted_p(p_values: Array) -> Array:
    """For each cell, the share of labellings whose smallest p is at most its observed p."""
    smallest = np.sort(p_values.min(axis=0))
    adjusted: Array = np.searchsorted(smallest, p_values[:, 0], side="right") / len(smallest)
    return adjusted


def standardised(values: Array) -> Array:
    # Exact sums, because the order of a vectorised sum depends on the processor.
    centred = values - math.fsum(values.tolist()) / len(values)
    deviation = math.sqrt(math.fsum((centred * centred).tolist()) / len(values))
    return centred / deviation if deviation else np.zeros(len(values))


def lead_over_shuffles(statistics: Array) -> float:
    """How many of the shuffles' standard deviations the observed value stands above their mean.

    It is left out of both, since among 40 values a z that counts it can never reach 6.3.
    """
    shuffled = statistics[1:]
    mean = math.fsum(shuffled.tolist()) / len(shuffled)
    deviation = math.sqrt(math.fsum(((shuffled - mean) * (shuffled - mean)).tolist()) / len(shuffled))
    lead = float(statistics[0]) - mean
    return lead / deviation if deviation else math.inf if lead > 0 else 0


def ordered_p(statistics: Array) -> Array:
    """Numbers that order labellings as their p-values do, and equal p-values by z."""
    beyond_any_z = 4 * math.isqrt(statistics.shape[1]) + 4
    return np.array([count_at_least(row, row) * beyond_any_z - standardised(row) for row in statistics])

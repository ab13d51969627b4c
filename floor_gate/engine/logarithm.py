"""Logarithms whose last bit does not depend on the processor or on NumPy's version."""

from __future__ import annotations

import numpy as np

from floor_gate.engine.arrays import Array

_LOG_2 = 0.6931471805599453


def fixed_log(values: Array, scale: int) -> Array:
    """`round(scale * log(values))`, as whole floats.

    `numpy.log` differs in its last bit between processors. This series uses only
    operations that IEEE 754 defines exactly.
    """
    mantissa, exponent = np.frexp(np.asarray(values, dtype=np.float64))
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    series = np.zeros_like(ratio)
    for power in range(35, 0, -2):
        series = series * square + 1 / power
    logs: Array = np.rint((2 * ratio * series + exponent * _LOG_2) * scale)
    return logs


def libm_log(values: Array) -> Array:
    """The C library's logarithm, as in `math.log`.

    The published `char_ngram` breaks ties on the last bit, and some builds of NumPy get that bit otherwise.
    """
    from scipy.special import xlogy

    logs: Array = xlogy(1.0, values)
    return logs

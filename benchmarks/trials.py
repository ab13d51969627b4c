"""What the measurements of error rates share."""

from __future__ import annotations

import os
from concurrent.futures import ProcessPoolExecutor

from scipy.stats import binomtest

from floor_gate.cli.process import reuse_freed_memory
from floor_gate.core.split import Split
from floor_gate.stats.methods.outcome import MethodOptions
from floor_gate.stats.methods.registry import DEFAULT_METHOD, METHODS


def blocked(split: Split, method: str = DEFAULT_METHOD, *, ignore_floor: bool = False) -> bool:
    result = METHODS[method].run(split, MethodOptions(with_filter=False)).result
    return not (all(test.passed for test in result.tests) if ignore_floor else result.passes)


def on_cores() -> ProcessPoolExecutor:
    os.environ["FLOOR_GATE_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return ProcessPoolExecutor(initializer=reuse_freed_memory)


def with_interval(hits: int, trials: int) -> str:
    low, high = binomtest(hits, trials).proportion_ci(method="wilson")
    return f"{hits / trials:.1%} ({low:.1%} to {high:.1%})"

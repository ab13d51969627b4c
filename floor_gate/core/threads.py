"""Running blocks of labellings on several cores, in order and in bounded memory."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

In = TypeVar("In")
Out = TypeVar("Out")

MANY_SPLITS = 8  # With fewer splits, other processes would not repay their start.
SMALL_SPLIT = 3_000_000  # Characters, or bytes. A larger split keeps every core busy by itself.
_MOST_THREADS = 4
_BLOCK_CELLS = 1 << 23
_WIDEST, _NARROWEST = 64, 10
_ALONE = ContextVar("alone", default=False)


@contextmanager
def on_one_thread() -> Iterator[None]:
    token = _ALONE.set(True)
    try:
        yield
    finally:
        _ALONE.reset(token)


def thread_count() -> int:
    if _ALONE.get():
        return 1
    chosen = os.environ.get("FLOOR_GATE_THREADS", "")
    if chosen.isdecimal() and int(chosen) > 0:
        return int(chosen)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def block_ranges(numbers: range, items: int, features: int = 0) -> list[range]:
    """Cut labellings into even blocks, as many for each thread, and narrow enough to fit in memory.

    Under one labelling, an item takes three times the memory of a feature.
    """
    widest = max(_NARROWEST, min(_WIDEST, _BLOCK_CELLS // max(3 * items, features)))
    rounds = -(-len(numbers) // (widest * thread_count()))
    width = -(-len(numbers) // (rounds * thread_count()))
    return [numbers[start : start + width] for start in range(0, len(numbers), width)]


def map_in_order(work: Callable[[In], Out], inputs: Iterable[In]) -> list[Out]:
    return list(each_in_order(work, inputs))


def map_values(work: Callable[[In], Out], inputs: Mapping[str, In]) -> dict[str, Out]:
    return dict(zip(inputs, each_in_order(work, inputs.values()), strict=True))


def each_in_order(work: Callable[[In], Out], inputs: Iterable[In]) -> Iterator[Out]:
    """Do as `map` does, on threads. Inputs that are still to be made are read only a little ahead."""
    threads = thread_count()
    if threads == 1:
        yield from map(work, inputs)
        return
    waiting: deque[Future[Out]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in inputs:
            waiting.append(pool.submit(work, item))
            if not isinstance(inputs, Sized) and len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)

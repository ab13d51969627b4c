"""Working through many splits on several cores.

The engine's threads pay off only inside a large split. Small ones are mostly Python, and need processes.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from floor_gate.base.errors import FloorGateError
from floor_gate.engine.blocks import thread_count

In = TypeVar("In")
Out = TypeVar("Out")

PATIENCE = 1.0  # Seconds of work here before others are started, which takes about as long.
_AHEAD = 4  # Jobs that may wait for each process.


def map_on_cores(
    work: Callable[[In], Out], jobs: Iterable[In], is_small: Callable[[In], bool], patience: float = PATIENCE
) -> Iterator[tuple[In, Out]]:
    """Each job with its result, in order, reading `jobs` only a little ahead.

    `work`, the jobs and the results must pickle, so `work` should return a user's error and not raise it.
    The processes import the main module again: a library call from someone's script should not use this.
    """
    cores, started = thread_count(), time.monotonic()
    waiting: deque[tuple[In, Future[Out]]] = deque()
    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _prepare_worker) if cores > 1 else None
    try:
        for job in jobs:
            if pool and is_small(job) and time.monotonic() - started >= patience:
                waiting.append((job, pool.submit(work, job)))
                yield from _finished(waiting, keep=_AHEAD * cores)
            else:
                yield from _finished(waiting, keep=0)
                yield job, work(job)
        yield from _finished(waiting, keep=0)
    except BrokenProcessPool:
        raise FloorGateError("A worker process was killed, perhaps for memory. Set FLOOR_GATE_THREADS=1.") from None
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def _finished(waiting: deque[tuple[In, Future[Out]]], keep: int) -> Iterator[tuple[In, Out]]:
    while len(waiting) > keep or (waiting and waiting[0][1].done()):
        job, future = waiting.popleft()
        yield job, future.result()


def _prepare_worker() -> None:
    os.environ["FLOOR_GATE_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports Ctrl-C, once.

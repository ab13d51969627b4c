"""Working through many splits on several cores.

The engine's threads pay off only inside a large split. Small ones are mostly Python, and need processes.
"""

from __future__ import annotations

import gc
import itertools
import multiprocessing
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import TypeVar

from floor_gate.core.errors import FloorGateError
from floor_gate.core.threads import on_one_thread, thread_count

Entry = TypeVar("Entry")
In = TypeVar("In")
Out = TypeVar("Out")

PATIENCE = 0.3  # Seconds of work here before others are started, which takes about as long.
_QUEUED = 2  # Unfinished jobs for each other process. With more, this one takes the next job itself.
_AHEAD = 16  # Results that may wait for an earlier one.


def map_on_cores(
    work: Callable[[In], Out], jobs: Iterable[In], is_small: Callable[[In], bool], patience: float = PATIENCE
) -> Iterator[tuple[In, Out]]:
    """Yield each job with its result, in order. Small jobs are shared with other processes.

    A plain executor would start more processes, start them for short runs too, and hold every split in memory.
    Here this process works as well, and reads `jobs` only a little ahead.

    `work`, the jobs and the results must pickle, so `work` should return a user's error and not raise it.
    The processes import the main module again: a library call from someone's script should not use this.
    """
    others, started = thread_count() - 1, time.monotonic()
    waiting: deque[tuple[In, Future[Out]]] = deque()
    spawning = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(others, spawning, _prepare_worker, (gc.get_threshold(),)) if others else None
    try:
        for job in jobs:
            if not (pool and is_small(job) and time.monotonic() - started >= patience):
                yield from _finished(waiting, keep=0)
                yield job, work(job)
                continue
            is_busy = sum(not future.done() for _, future in waiting) >= _QUEUED * others
            waiting.append((job, _done_here(work, job) if is_busy else pool.submit(work, job)))
            yield from _finished(waiting, keep=_AHEAD)
        yield from _finished(waiting, keep=0)
    except BrokenProcessPool:
        raise FloorGateError("A worker process was killed, perhaps for memory. Set FLOOR_GATE_THREADS=1.") from None
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def worked_ahead(
    work: Callable[[In], Out], entries: Iterable[Entry], job_for: Callable[[Entry], In | None]
) -> Iterator[tuple[Entry, Out | None]]:
    """Yield each entry with the result of its job, or with None if the caller must do the work itself.

    That is so where `job_for` gives no job, and where the job met a user's error, which is then raised in its turn.
    """
    entries, leading = itertools.tee(entries)
    results = map_on_cores(partial(_attempt, work), map(job_for, leading), lambda job: job is not None)
    for (_, result), entry in zip(results, entries, strict=True):
        yield entry, result


def _attempt(work: Callable[[In], Out], job: In | None) -> Out | None:
    try:
        return None if job is None else work(job)
    except FloorGateError:
        return None


def _done_here(work: Callable[[In], Out], job: In) -> Future[Out]:
    future: Future[Out] = Future()
    with on_one_thread():  # The other cores are taken.
        future.set_result(work(job))
    return future


def _finished(waiting: deque[tuple[In, Future[Out]]], keep: int) -> Iterator[tuple[In, Out]]:
    while len(waiting) > keep or (waiting and waiting[0][1].done()):
        job, future = waiting.popleft()
        yield job, future.result()


def _prepare_worker(collection_thresholds: tuple[int, int, int]) -> None:
    os.environ["FLOOR_GATE_THREADS"] = "1"
    gc.set_threshold(*collection_thresholds)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports Ctrl-C, once.

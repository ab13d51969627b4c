"""Testing the splits that were found, in a form that another process can take."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from floor_gate.config.declaration import Declaration
from floor_gate.engine.processes import map_on_cores
from floor_gate.splits.split import Split

Out = TypeVar("Out")

_MOST_TEXT = 3_000_000  # Characters. A larger split keeps every core busy by itself.


class Job(NamedTuple):
    declaration: Declaration
    split: Split


def run_jobs(work: Callable[[Job], Out], jobs: Iterable[Job], *, processes: bool) -> Iterator[tuple[Job, Out]]:
    if processes:
        return map_on_cores(work, jobs, lambda job: sum(map(len, job.split.texts)) <= _MOST_TEXT)
    return ((job, work(job)) for job in jobs)

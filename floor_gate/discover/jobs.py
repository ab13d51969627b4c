"""Testing the splits that were found, in a form that another process can take."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from floor_gate.config.declaration import Declaration
from floor_gate.core.processes import map_on_cores
from floor_gate.core.split import Split
from floor_gate.core.threads import SMALL_SPLIT
from floor_gate.data.sources.source import Source

Out = TypeVar("Out")


class Job(NamedTuple):
    declaration: Declaration
    split: Split
    source: Source | None = None  # Its files, if the work needs them.

    def is_small(self) -> bool:
        return sum(map(len, self.split.texts)) <= SMALL_SPLIT


def run_jobs(work: Callable[[Job], Out], jobs: Iterable[Job], *, processes: bool) -> Iterator[tuple[Job, Out]]:
    if processes:
        return map_on_cores(work, jobs, Job.is_small)
    return ((job, work(job)) for job in jobs)

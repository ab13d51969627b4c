"""Timing whole processes, and the lines of the table that benchmarks/speed.py prints."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

# A fresh parent, because a child's peak memory starts from that of the process that forked it.
_MEASURE = (
    "import resource, subprocess, sys, time; start = time.perf_counter(); done = subprocess.run(sys.argv[1:]); "
    "use = resource.getrusage(resource.RUSAGE_CHILDREN); "
    "print(time.perf_counter() - start, use.ru_utime + use.ru_stime, use.ru_maxrss, file=sys.stderr); "
    "sys.exit(done.returncode)"
)
HEADER = (
    "| work | time | CPU time | memory | baseline | its time | its CPU time | ratio of times | ratio of CPU times |\n"
    + "|---" * 9
    + "|"
)


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float  # Of the largest process.
    out: str

    @property
    def split(self) -> dict:
        return json.loads(self.out)["splits"][0]

    @property
    def shuffles(self) -> int:
        return self.split["tests"][0]["permutations"]


class Command(NamedTuple):
    """Python's arguments, and the folder whose `floor_gate` it imports."""

    arguments: list[str]
    code: Path

    def timed(self) -> Timing:
        done = subprocess.run(
            [sys.executable, "-c", _MEASURE, sys.executable, *self.arguments],
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": str(self.code)},
        )
        if done.returncode not in (0, 1) or "Traceback" in done.stderr:
            raise RuntimeError(f"{self.arguments} gave no verdict:\n{done.stdout[-2000:]}{done.stderr}")
        seconds, cpu_seconds, kibibytes = map(float, done.stderr.splitlines()[-1].split())
        return Timing(seconds, cpu_seconds, kibibytes / 1024, done.stdout)


def median(timings: list[Timing]) -> Timing:
    """The median run, with the median CPU time, since on a busy machine that may be another run's."""
    cpu_seconds = statistics.median_high(timing.cpu_seconds for timing in timings)
    return sorted(timings)[len(timings) // 2]._replace(cpu_seconds=cpu_seconds)


def in_turns(*commands: Command, repeats: int) -> list[Timing]:
    """Each command's median run. They take turns, so that a busy spell slows them all."""
    rounds = [[command.timed() for command in commands] for _ in range(repeats)]
    return [median(list(timings)) for timings in zip(*rounds, strict=True)]


def seconds_of(work: Callable[[], object], repeats: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def report(work: str, timing: Timing, baseline: str = "", its: Timing | None = None) -> None:
    cells = [work, f"{timing.seconds:.2f} s", f"{timing.cpu_seconds:.2f} s", f"{timing.mebibytes:,.0f} MiB", baseline]
    if its:
        cells += [f"{its.seconds:.2f} s", f"{its.cpu_seconds:.2f} s", f"{timing.seconds / its.seconds:.2f}"]
        cells.append(f"{timing.cpu_seconds / its.cpu_seconds:.2f}")
    else:
        cells += ["", "", "", ""]
    print(f"| {' | '.join(cells)} |", flush=True)

"""Breaks the code that decides a verdict, one operator at a time, and lists what no test notices.

The tests run once as they are, to see which could notice each mutant. Each mutant then meets only those, in a fork.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib
import math
import multiprocessing
import os
import pkgutil
import re
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from benchmarks.mutants import Switchboard

# Nothing of floor_gate may be imported before the switchboard is installed.
ROOT = Path(__file__).parents[1]


class Area(NamedTuple):
    files: str  # Globs in floor_gate/.
    tests: str  # Paths in tests/. Those marked slow are left out, so marking one can let a mutant survive.


_REPLAYS = "certificates/test_certificates.py::test_frozen_certificates_verify_and_replay"
AREAS = {
    "engine": Area(
        "stats/engine/bayes.py stats/engine/markers.py stats/engine/permutations.py stats/engine/ranks.py",
        f"stats/engine stats/probes stats/methods/test_gate_v2_statistics.py {_REPLAYS}",
    ),
    "methods": Area(
        "stats/methods/results.py stats/methods/published/filter.py stats/methods/shuffling/[a-z]*.py "
        "stats/methods/gate_v2/[a-z]*.py",
        f"stats/methods {_REPLAYS}",
    ),
    "changes": Area(
        "gate/baseline.py gate/difference.py gate/fingerprints.py gate/change_test/[a-z]*.py", "gate/change_test"
    ),
    "gate": Area("gate/plan.py gate/history.py gate/policy.py", "gate"),
    "mends": Area("fixing/mends/[a-z]*.py", "fixing/test_mends.py fixing/test_fix.py"),
    "certificates": Area("certificates/replay.py certificates/verify.py certificates/locate.py", "certificates"),
}
_SLOWER, _GRACE = 4, 3  # A test that takes this many times its CPU-seconds, and this many more, has hung.
_WALL_SECONDS = 600


class Traced(NamedTuple):
    test: int
    seconds: float
    reached: set[int]


class Hunt:
    """A pytest plugin that takes over once the tests are collected."""

    def __init__(self, board: Switchboard, wanted: set[str] | None, patience: float) -> None:
        self._board, self._wanted, self._patience = board, wanted, patience
        self._tries: Counter[tuple[str, int]] = Counter()
        self._catches: Counter[tuple[str, int]] = Counter()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            pytest.exit("Some tests cannot be collected.", 1)
        self._session = session
        traces: list[Traced] = list(_forked(self._trace))
        if len(traces) < len(session.items):
            pytest.exit(f"{session.items[len(traces)].nodeid} fails before any change.", 1)
        tried, caught = Counter[str](), Counter[str]()
        for number, mutant in enumerate(self._board.mutants):
            if self._wanted is None or _without_line(str(mutant)) in self._wanted:
                fate = self._fate(number, [trace for trace in traces if number in trace.reached])
                tried[mutant.file] += 1
                caught[mutant.file] += fate == "caught"
                if fate != "caught":
                    print(f"{fate}: {mutant}", flush=True)
        print(*(f"{file}: {caught[file]} of {count} caught" for file, count in tried.items()), sep="\n")
        print(f"In all, {caught.total()} of {tried.total()} caught")
        return True

    def _trace(self) -> Iterator[Traced]:
        items = self._session.items
        for test, (item, following) in enumerate(zip(items, [*items[1:], None], strict=True)):
            self._board.reached, start = set(), _cpu_seconds()
            if not self._passes(item, following):
                return
            yield Traced(test, _cpu_seconds() - start, self._board.reached)

    def _fate(self, number: int, traces: list[Traced]) -> str:
        """The tests that have caught most in this file, for their cost, go first."""
        file = self._board.mutants[number].file

        def cost_of_a_catch(trace: Traced) -> float:
            chance = (self._catches[file, trace.test] + 0.2) / (self._tries[file, trace.test] + 1)
            return (trace.seconds + 0.02) / chance

        chosen, spent = [], 0.0
        for trace in sorted(traces, key=cost_of_a_catch):
            if spent < self._patience:
                chosen.append(trace)
                spent += trace.seconds
        passed = len(list(_forked(lambda: self._until_one_fails(number, chosen)))) if chosen else 0
        self._tries.update((file, trace.test) for trace in chosen[: passed + 1])
        if passed < len(chosen):
            self._catches[file, chosen[passed].test] += 1
            return "caught"
        return "survived" if len(chosen) == len(traces) else "undecided"

    def _until_one_fails(self, number: int, traces: list[Traced]) -> Iterator[None]:
        self._board.active = number
        items = [self._session.items[trace.test] for trace in traces]
        for trace, item, following in zip(traces, items, [*items[1:], None], strict=True):
            signal.setitimer(signal.ITIMER_PROF, _SLOWER * trace.seconds + _GRACE)
            signal.alarm(_WALL_SECONDS)
            if not self._passes(item, following):
                return
            yield None

    def _passes(self, item: pytest.Item, following: pytest.Item | None) -> bool:
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        return not self._session.testsfailed

    def pytest_report_teststatus(self) -> tuple[str, str, str]:
        return "", "", ""


def _forked(work: Callable[[], Iterator[Any]]) -> Iterator[Any]:
    """What it yields in a copy of this process, until it ends or is killed."""

    def send(sender: Connection) -> None:
        for result in work():
            sender.send(result)

    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=send, args=(sender,))
    child.start()
    sender.close()
    with receiver, contextlib.suppress(EOFError):
        while True:
            yield receiver.recv()
    child.join()


def _cpu_seconds() -> float:
    return sum(os.times()[:4])


def _without_line(mutant: str) -> str:
    return re.sub(r":\d+", "", mutant, count=1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("area", choices=AREAS)
    parser.add_argument("tests", nargs="*", help="in place of the area's own")
    parser.add_argument("--again", type=Path, metavar="OUTPUT", help="only those that an earlier run did not catch")
    parser.add_argument("--patience", type=float, default=math.inf, help="CPU-seconds of tests for each mutant")
    options = parser.parse_args()
    area, package = AREAS[options.area], ROOT / "floor_gate"
    os.environ |= {"FLOOR_GATE_THREADS": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    paths = [path for pattern in area.files.split() for path in package.glob(pattern)]
    board = Switchboard([path.relative_to(package).as_posix() for path in paths])
    board.install()
    for module in pkgutil.walk_packages([str(package)], "floor_gate."):
        with contextlib.suppress(ModuleNotFoundError):  # The reader's libraries are optional.
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
    wanted = None
    if options.again:
        left = re.findall("^(?:survived|undecided): (.*)", options.again.read_text("utf-8"), re.MULTILINE)
        wanted = set(map(_without_line, left))
    tests = options.tests or [f"{ROOT}/tests/{path}" for path in area.tests.split()]
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-qq", "--tb=no", "--assert=plain", "-oaddopts=", "-mnot slow", "-pno:cacheprovider", "-Wignore"]
        return pytest.main([*flags, f"--basetemp={folder}/tests", *tests], [Hunt(board, wanted, options.patience)])


if __name__ == "__main__":
    sys.exit(main())

"""The rule of `gate-v2`: how many shuffles to run, and what fails."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from floor_gate.core.remarks import PlainRemark
from floor_gate.stats.methods.results import WHOLE_SPLIT_VIEWS, Cell, Test
from floor_gate.stats.methods.shuffling.family import Evidence, cell_of, obstacle_to, related_rows
from floor_gate.stats.methods.shuffling.permutation_tests import STANDS_OUT, PermutationTests, p_of

FIRST_ROUND, SECOND_ROUND, LAST_ROUND = 39, 199, 999  # The shuffles that each round goes up to.
# A cell with this z fails at the first round. It is one of 40 values, so it is over six deviations from the other 39.
BLATANT_Z = 4.5
RECHECK, RECHECK_LINE = 1999, 0.003


class Limits(NamedTuple):
    """One test's limits on p."""

    fails_at: float
    clear_over: float  # At the first round, a p over this passes at once.
    near: tuple[float, float] | None = None  # At the second round, a p in this range needs the last.


def limits_for(units: int) -> tuple[Limits, Limits]:
    """Return the limits of the family and of the giveaways. A small split needs loose ones to catch a 60/40 cue."""
    if units >= 800:
        return Limits(0.005, 0.05), Limits(0.005, 0.05)
    family = Limits(0.04, 0.2, (0.02, 0.07)) if units >= 400 else Limits(0.09, 0.3, (0.055, 0.135))
    return family, Limits(0.01, 0.075, (0.01, 0.02))


class Shuffled(NamedTuple):
    """One test's cells, worst first, and the line that they are held to after this many shuffles."""

    cells: list[Evidence]
    shuffles: int
    line: float


class Screening(NamedTuple):
    """What the tests conclude about one set of rows."""

    tests: list[Test]
    obstacle: str | None  # Why it could not be scored.
    remarks: list[PlainRemark]
    evidence: list[Evidence]  # The cells of the giveaways, then those of the family.

    @property
    def passed(self) -> bool:
        return all(test.passed for test in self.tests)


Run = Callable[[int], list[Evidence]]


def screen(permutation_tests: PermutationTests, floor: int) -> Screening:
    """Run both tests until each is decided. A sample with fewer units than `floor` gets only the first 39 shuffles."""
    sample = permutation_tests.sample
    units = sample.effective_units()
    too_small, (of_family, of_giveaways) = units < floor, limits_for(units)
    rounds = (FIRST_ROUND,) if too_small else (FIRST_ROUND, SECOND_ROUND, LAST_ROUND)
    family = _until_decided(permutation_tests.family_cells, rounds, of_family, permutation_tests)
    giveaways = _until_decided(permutation_tests.giveaways.run, rounds, of_giveaways, permutation_tests)
    obstacle = obstacle_to(sample, family.cells)
    if not (too_small or obstacle or _fails(family, permutation_tests) or _fails(giveaways, permutation_tests)):
        family = _rechecked(permutation_tests.family_cells, family, permutation_tests)
        giveaways = _rechecked(permutation_tests.giveaways.run, giveaways, permutation_tests)

    def test(name: str, shuffled: Shuffled, least_size: float) -> Test:
        cells = [_cell(permutation_tests, evidence, shuffled.line) for evidence in shuffled.cells]
        return Test(
            name=name,
            passed=obstacle is None and not _fails(shuffled, permutation_tests),
            p=p_of(shuffled.cells),
            threshold=shuffled.line,
            tolerance=least_size,
            permutations=shuffled.shuffles,
            cells=sorted(cells, key=lambda cell: (cell.p, cell.view not in WHOLE_SPLIT_VIEWS, -cell.astar)),
        )

    tests = [test("surface", family, permutation_tests.tolerance), test("giveaways", giveaways, 0.5)]
    of_wording = [cell for cell in family.cells if cell.key.probe not in {*sample.patterns, *sample.blends}]
    return Screening(tests, obstacle, related_rows(sample, of_wording), giveaways.cells + family.cells)


def _until_decided(run: Run, rounds: tuple[int, ...], limits: Limits, permutation_tests: PermutationTests) -> Shuffled:
    """Run a test to each number of shuffles in `rounds` in turn, and stop once its verdict is clear."""
    for shuffles in rounds:
        cells = run(shuffles)
        large = list(filter(permutation_tests.is_large, cells))  # Only these can fail.
        if shuffles == FIRST_ROUND:
            is_blatant = any(cell.p <= limits.fails_at and cell.z >= BLATANT_Z for cell in large)
            if is_blatant or p_of(cells) > limits.clear_over:
                break
        elif not (limits.near and limits.near[0] <= p_of(large) <= limits.near[1]):
            break
    return Shuffled(cells, shuffles, limits.fails_at)


def _rechecked(run: Run, passed: Shuffled, permutation_tests: PermutationTests) -> Shuffled:
    """Shuffle on if a cell of a passed test stands out, and return the longer run if that cell then fails.

    Among few shuffles, one freak value of another cell can outrank a real cue. A pass that survives is returned
    unchanged, so that stored certificates still replay.
    """

    def stands_out(cell: Evidence) -> bool:
        return permutation_tests.is_large(cell) and cell.z_over_shuffles >= STANDS_OUT

    if not any(map(stands_out, passed.cells)):
        return passed
    cells = passed.cells
    for shuffles in (count for count in (SECOND_ROUND, 499, LAST_ROUND, RECHECK) if count > passed.shuffles):
        if not any(permutation_tests.is_large(cell) and _least_p(cell) <= RECHECK_LINE for cell in cells):
            return passed
        cells = run(shuffles)
    fails = any(stands_out(cell) and cell.p <= RECHECK_LINE for cell in cells)
    return Shuffled(cells, RECHECK, RECHECK_LINE) if fails else passed


def _least_p(cell: Evidence) -> float:
    """Return the lowest p that a cell could have after a recheck, given the shuffles that have matched it so far."""
    return int((cell.statistics >= cell.statistics[0]).sum()) / (RECHECK + 1)


def _fails(shuffled: Shuffled, permutation_tests: PermutationTests) -> bool:
    return any(cell.p <= shuffled.line and permutation_tests.is_large(cell) for cell in shuffled.cells)


def _cell(permutation_tests: PermutationTests, evidence: Evidence, line: float) -> Cell:
    if evidence.p > line:
        return cell_of(permutation_tests.sample, evidence, None)
    return cell_of(permutation_tests.sample, evidence, "failing" if permutation_tests.is_large(evidence) else "slight")

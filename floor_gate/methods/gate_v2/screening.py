"""The rule of `gate-v2`: how many shuffles to run, and what fails."""

from __future__ import annotations

from typing import NamedTuple

from floor_gate.methods.gate_v2.trial import Look, Trial, is_large
from floor_gate.methods.results import GIVEAWAY_VIEW, Cell, Test
from floor_gate.methods.shuffling.cells import cell_of, obstacle_to, related_rows, worst_first
from floor_gate.methods.shuffling.family import Evidence
from floor_gate.methods.shuffling.status import Screening
from floor_gate.probes.probed import Probed

FIRST_LOOK, SECOND_LOOK, LAST_LOOK = 39, 199, 999


class Line(NamedTuple):
    """One test's limits on p."""

    fails_at: float
    clear_over: float  # At the first look.
    near: tuple[float, float] | None = None  # At the second look, a p in this range needs the last.

    def is_near(self, p: float) -> bool:
        return self.near is not None and self.near[0] <= p <= self.near[1]


class Lines(NamedTuple):
    family: Line
    giveaways: Line


def lines_for(units: int) -> Lines:
    """A small split needs a loose line to catch a 60/40 cue. A larger one can afford fewer false blocks."""
    if units >= 800:
        return Lines(Line(0.005, 0.05), Line(0.005, 0.05))
    giveaways = Line(0.01, 0.075, (0.01, 0.02))
    return Lines(Line(0.04, 0.2, (0.02, 0.07)) if units >= 400 else Line(0.09, 0.3, (0.055, 0.135)), giveaways)


def final_look(trial: Trial, lines: Lines, *, too_small: bool) -> Look:
    look = trial.look(FIRST_LOOK)
    if too_small or (look.family_p > lines.family.clear_over and look.giveaway_p > lines.giveaways.clear_over):
        return look
    look = trial.look(SECOND_LOOK)
    if lines.family.is_near(look.family_p) or lines.giveaways.is_near(look.giveaway_p):
        return trial.look(LAST_LOOK)
    return look


def conclude(sample: Probed, look: Look, lines: Lines, tolerance: float) -> Screening:
    obstacle = obstacle_to(sample, look.family)

    def test(name: str, evidence: list[Evidence], p: float, line: Line, least_size: float) -> Test:
        cells = worst_first(_cell(sample, cell, line, tolerance) for cell in evidence)
        return Test(
            name=name,
            passed=obstacle is None and not any(cell.cue == "failing" for cell in cells),
            p=p,
            threshold=line.fails_at,
            tolerance=least_size,
            permutations=look.shuffles,
            cells=cells,
        )

    tests = [
        test("surface", look.family, look.family_p, lines.family, tolerance),
        test("giveaways", look.giveaways, look.giveaway_p, lines.giveaways, 0.5),
    ]
    of_wording = [cell for cell in look.family if cell.key.probe not in {*sample.patterns, *sample.blends}]
    return Screening(tests, obstacle, related_rows(sample, of_wording))


def _cell(sample: Probed, evidence: Evidence, line: Line, tolerance: float) -> Cell:
    cell = cell_of(sample, evidence, by_g=evidence.key.view == GIVEAWAY_VIEW)
    if evidence.p > line.fails_at:
        return cell
    return cell.model_copy(update={"cue": "failing" if is_large(evidence, tolerance) else "slight"})

"""The rule of `gate-v2`: how many shuffles to run, and what fails."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from floor_gate.methods.gate_v2.trial import Look, Trial, p_of
from floor_gate.methods.results import GIVEAWAY_VIEW, Cell, Test
from floor_gate.methods.shuffling.cells import cell_of, obstacle_to, related_rows, worst_first
from floor_gate.methods.shuffling.family import Evidence
from floor_gate.methods.shuffling.status import Screening

FIRST_LOOK, SECOND_LOOK, LAST_LOOK = 39, 199, 999
# Among 40 values, with itself counted. Beside the 39 shuffles alone, that is over six standard errors.
BLATANT_Z = 4.5


class Limits(NamedTuple):
    """One test's limits on p."""

    fails_at: float
    clear_over: float  # At the first look.
    near: tuple[float, float] | None = None  # At the second look, a p in this range needs the last.

    def is_near(self, p: float) -> bool:
        return self.near is not None and self.near[0] <= p <= self.near[1]


class BothLimits(NamedTuple):
    family: Limits
    giveaways: Limits


def limits_for(units: int) -> BothLimits:
    """A small split needs a loose line to catch a 60/40 cue. A larger one can afford fewer false blocks."""
    if units >= 800:
        return BothLimits(Limits(0.005, 0.05), Limits(0.005, 0.05))
    giveaways = Limits(0.01, 0.075, (0.01, 0.02))
    return BothLimits(Limits(0.04, 0.2, (0.02, 0.07)) if units >= 400 else Limits(0.09, 0.3, (0.055, 0.135)), giveaways)


def screen(trial: Trial, *, too_small: bool) -> tuple[Look, Screening]:
    sample, both = trial.sample, limits_for(trial.sample.effective_units())
    looks = (FIRST_LOOK,) if too_small else (FIRST_LOOK, SECOND_LOOK, LAST_LOOK)
    family, shuffles = _until_decided(trial.family_cells, looks, both.family, trial)
    giveaways, giveaway_shuffles = _until_decided(trial.giveaways.run, looks, both.giveaways, trial)
    obstacle = obstacle_to(sample, family)

    def test(name: str, evidence: list[Evidence], permutations: int, limits: Limits, least_size: float) -> Test:
        cells = worst_first(_cell(trial, cell, limits) for cell in evidence)
        return Test(
            name=name,
            passed=obstacle is None and not any(cell.cue == "failing" for cell in cells),
            p=p_of(evidence),
            threshold=limits.fails_at,
            tolerance=least_size,
            permutations=permutations,
            cells=cells,
        )

    tests = [
        test("surface", family, shuffles, both.family, trial.tolerance),
        test("giveaways", giveaways, giveaway_shuffles, both.giveaways, 0.5),
    ]
    of_wording = [cell for cell in family if cell.key.probe not in {*sample.patterns, *sample.blends}]
    return Look(family, giveaways), Screening(tests, obstacle, related_rows(sample, of_wording))


def _until_decided(
    run: Callable[[int], list[Evidence]], looks: tuple[int, ...], limits: Limits, trial: Trial
) -> tuple[list[Evidence], int]:
    for shuffles in looks:
        cells = run(shuffles)
        large = list(filter(trial.is_large, cells))  # Only these can fail.
        if shuffles == FIRST_LOOK:
            is_blatant = any(cell.p <= limits.fails_at and cell.z >= BLATANT_Z for cell in large)
            if is_blatant or p_of(cells) > limits.clear_over:
                break
        elif not limits.is_near(p_of(large)):
            break
    return cells, shuffles


def _cell(trial: Trial, evidence: Evidence, limits: Limits) -> Cell:
    cell = cell_of(trial.sample, evidence, by_g=evidence.key.view == GIVEAWAY_VIEW)
    if evidence.p > limits.fails_at:
        return cell
    return cell.model_copy(update={"cue": "failing" if trial.is_large(evidence) else "slight"})

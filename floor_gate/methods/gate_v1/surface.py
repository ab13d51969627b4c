"""The one test of `gate-v1`, and what it concludes."""

from __future__ import annotations

from floor_gate.base.progress import Progress, silent
from floor_gate.methods.results import Test
from floor_gate.methods.shuffling.cells import cell_of, obstacle_to, related_rows, worst_first
from floor_gate.methods.shuffling.family import Family
from floor_gate.methods.shuffling.status import Screening
from floor_gate.probes.probed import Probed

FIRST_LOOK, SECOND_LOOK = 199, 1999
CLEARLY_CLEAN = 0.25
THRESHOLD, SMALL_THRESHOLD, SMALL_UNITS = 0.05, 0.10, 400


def surface_test(sample: Probed, progress: Progress = silent) -> Screening:
    family = Family(sample, progress)
    evidence = family.run(FIRST_LOOK)
    if evidence and 1 / (FIRST_LOOK + 1) < evidence[0].p <= CLEARLY_CLEAN:
        evidence = family.run(SECOND_LOOK)
    threshold = SMALL_THRESHOLD if sample.units() < SMALL_UNITS else THRESHOLD
    obstacle = obstacle_to(sample, evidence)
    p = evidence[0].p if evidence else 1.0
    test = Test(
        name="surface",
        passed=obstacle is None and p >= threshold,
        p=p,
        threshold=threshold,
        permutations=family.permutations,
        cells=worst_first(cell_of(sample, cell) for cell in evidence),
    )
    return Screening([test], obstacle, related_rows(sample, evidence))

"""`gate-v1`: test the whole split, and filter if it fails."""

from __future__ import annotations

from floor_gate.base.progress import Progress, silent
from floor_gate.methods.outcome import Outcome, Settings
from floor_gate.methods.registry import Method
from floor_gate.methods.results import Round, Test
from floor_gate.methods.shuffling.family import Evidence, Family, cell_of, obstacle_to, related_rows, worst_first
from floor_gate.methods.shuffling.filtering import Filtered, Step, balance_features, favouring_groups
from floor_gate.methods.shuffling.status import Screening, after_filter, before_filter
from floor_gate.methods.shuffling.trial import p_of
from floor_gate.probes.floor import HELD_OUT
from floor_gate.probes.probed import Probed, build_probes
from floor_gate.splits.sample import FOLD_ASSIGNMENTS, arrange
from floor_gate.splits.split import Split

FIRST_LOOK, SECOND_LOOK = 199, 1999
CLEARLY_CLEAN = 0.25
THRESHOLD, SMALL_THRESHOLD, SMALL_UNITS = 0.05, 0.10, 400
QUICK_SCREEN, FULL_SCREEN = 19, 199
STOP_AT = 0.20


def run_gate(method: Method, split: Split, settings: Settings) -> Outcome:
    settings.progress(f"reading the surface of {len(split.texts):,} texts")
    sample = build_probes(arrange(split), method.probes, settings.words)
    screening = surface_test(sample, settings.progress)
    outcome = before_filter(method.name, sample, settings, screening, sample.units())
    if outcome.result.status != "NOT_CERTIFIED" or not settings.with_filter:
        return outcome
    filtered = run_filter(sample, outcome.result.floor, settings)
    of_kept = screening if filtered.kept.all() else surface_test(sample.take(filtered.kept), settings.progress)
    return after_filter(outcome, filtered, of_kept, sample.units(filtered.kept))


def surface_test(sample: Probed, progress: Progress = silent) -> Screening:
    family = Family(sample, progress)
    evidence = family.run(FIRST_LOOK)
    if evidence and 1 / (FIRST_LOOK + 1) < evidence[0].p <= CLEARLY_CLEAN:
        evidence = family.run(SECOND_LOOK)
    threshold = SMALL_THRESHOLD if sample.units() < SMALL_UNITS else THRESHOLD
    obstacle = obstacle_to(sample, evidence)
    p = p_of(evidence)
    test = Test(
        name="surface",
        passed=obstacle is None and p >= threshold,
        p=p,
        threshold=threshold,
        permutations=family.permutations,
        cells=worst_first(cell_of(sample, cell) for cell in evidence),
    )
    return Screening([test], obstacle, related_rows(sample, evidence))


def run_filter(whole: Probed, floor: int, settings: Settings) -> Filtered:
    state = Filtered.without_repeats(whole)
    sample = whole.only(whole.probes.keys() - {probe.name for probe in HELD_OUT}).take(state.kept)
    while True:
        settings.progress(f"looking for a clean subset, {len(sample.items):,} texts left", state.share_done)
        family = Family(sample)
        evidence = family.run(QUICK_SCREEN)
        if evidence and evidence[0].p > 1 / (QUICK_SCREEN + 1):
            evidence = family.run(FULL_SCREEN)
        state.rounds.append(Round(units=sample.units(), p=[p_of(evidence)]))
        if p_of(evidence) >= STOP_AT:
            return state
        staying = state.drop(sample, _steps(family, evidence), sample.units, floor)
        if state.stopped_at_floor:
            return state
        del family
        sample = sample.take(staying)


def _steps(family: Family, evidence: list[Evidence]) -> list[Step]:
    for cell in evidence:
        if cell.p < STOP_AT and (scan := family.scans.get(cell.key.probe)):
            return balance_features(family.sample, cell.key, scan, cell.statistics[1:].max())
    sample, worst = family.sample, evidence[0]
    reason = f"its label shows in {sample.probes[worst.key.probe].reads}"
    return [(favouring_groups(sample, worst, FOLD_ASSIGNMENTS), reason)]

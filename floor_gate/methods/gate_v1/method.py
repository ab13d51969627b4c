"""`gate-v1`: test the whole split, filter if it fails, and give the status."""

from __future__ import annotations

from dataclasses import replace

from floor_gate.methods.gate_v1.filter import run_filter
from floor_gate.methods.gate_v1.surface import surface_test
from floor_gate.methods.outcome import Outcome, Settings
from floor_gate.methods.registry import Method
from floor_gate.methods.results import FLOOR_UNITS, Result
from floor_gate.probes.probed import Probed, build_probes
from floor_gate.splits.sample import arrange
from floor_gate.splits.split import Split


def run_gate(method: Method, split: Split, settings: Settings) -> Outcome:
    settings.progress(f"reading the surface of {len(split.texts):,} items")
    sample = build_probes(arrange(split), method.probes, settings.words)
    surface = surface_test(sample, "surface", settings.progress)
    units, floor = sample.units(), max(FLOOR_UNITS, settings.min_units)
    result = Result(
        name=split.name,
        method=method.name,
        layout=split.layout.name,
        status="CERTIFIED",
        reasons=[],
        items=len(split.texts),
        items_sha256=split.digest,
        groups=len(sample.group_sizes),
        repeats=int(sample.repeats.sum()),
        units=units,
        floor=floor,
        kept=units,
        kept_passes=True,
        stopped_at_floor=False,
        warnings=[remark.plain() for remark in split.remarks] + surface.warnings,
        rounds=[],
        tests=[surface.test],
        supporting_tests=[],
        not_tested=_not_tested(sample),
        word_lists="custom" if settings.words else "english",
    )
    if obstacles := _holding(source_below_floor=units < floor, not_scorable=not surface.scorable):
        update = {"status": "NOT_CERTIFIABLE", "reasons": obstacles, "kept_passes": False}
        return Outcome(result.model_copy(update=update), [], sample, surface.warnings)
    if faults := _holding(surface=not surface.test.passed, repeats=result.too_repetitive):
        result = result.model_copy(update={"status": "NOT_CERTIFIED", "reasons": faults, "kept_passes": False})
        if settings.with_filter:
            return replace(_filtered(result, sample, settings), remarks=surface.warnings)
    return Outcome(result, [], sample, surface.warnings)


def _filtered(result: Result, sample: Probed, settings: Settings) -> Outcome:
    filtered = run_filter(sample, result.floor, settings)
    if filtered.kept.all():
        test = result.tests[0].model_copy(update={"name": "kept_surface"})
    else:
        test = surface_test(sample.take(filtered.kept), "kept_surface", settings.progress).test
    update: dict[str, object] = {
        "kept": sample.units(filtered.kept),
        "kept_passes": test.passed,
        "stopped_at_floor": filtered.stopped_at_floor,
        "rounds": filtered.rounds,
        "supporting_tests": [test],
    }
    if filtered.stopped_at_floor and not test.passed:
        update |= {"status": "NOT_CERTIFIABLE", "reasons": ["filter_reached_floor_with_cues"]}
    return Outcome(result.model_copy(update=update), filtered.drops, sample)


def _holding(**reasons: bool) -> list[str]:
    return [reason for reason, holds in reasons.items() if holds]


def _not_tested(sample: Probed) -> list[str]:
    skipped = [f"{probe}: {why}" for probe, why in sample.not_run.items()]
    if sample.strata is None:
        skipped.append("strata: no `stratum` column was named")
    return skipped

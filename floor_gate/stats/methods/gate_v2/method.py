"""`gate-v2`: test the whole split, score a blind guesser, and filter if it fails."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from floor_gate.core.remarks import PlainRemark
from floor_gate.core.split import Split
from floor_gate.stats.methods.gate_v2.blind_score import blind_score
from floor_gate.stats.methods.gate_v2.screening import Screening, screen
from floor_gate.stats.methods.outcome import MethodOptions, Outcome
from floor_gate.stats.methods.registry import Method
from floor_gate.stats.methods.results import Result
from floor_gate.stats.methods.shuffling.permutation_tests import PermutationTests
from floor_gate.stats.methods.shuffling.probing import probe_sample
from floor_gate.stats.sample import arrange


def run_gate(method: Method, split: Split, options: MethodOptions) -> Outcome:
    """Test the whole split. If it fails, look for a clean subset and test that too."""
    options.progress(f"reading the surface of {len(split.texts):,} texts")
    sample = probe_sample(method, arrange(split), options)
    permutation_tests = PermutationTests(sample, options.tolerance, options.progress)
    screening = screen(permutation_tests, options.floor)
    outcome = _before_filter(method.name, permutation_tests, options, screening)
    if outcome.result.status != "NOT_CERTIFIED" or not options.with_filter:
        return outcome
    from floor_gate.stats.methods.gate_v2.filter import remaining, run_filter

    first = remaining(permutation_tests, screening.evidence)
    del permutation_tests
    filtered = run_filter(sample, first, options)
    if not filtered.kept.all():
        # Some features depend on the whole split, so they are built afresh, as for the file that `repair` writes.
        subset = split.subset(np.sort(sample.items[filtered.kept[sample.groups.parts]]))
        kept = probe_sample(method, arrange(subset), options)
        screening = screen(PermutationTests(kept, options.tolerance, options.progress), options.floor)
    update: dict[str, object] = {
        "kept": sample.effective_units(filtered.kept),
        "kept_passes": screening.passed,
        "stopped_at_floor": filtered.stopped_at_floor,
        "rounds": filtered.rounds,
        "supporting_tests": [test.model_copy(update={"name": f"kept_{test.name}"}) for test in screening.tests],
    }
    if filtered.stopped_at_floor and not screening.passed:
        update |= {"status": "NOT_CERTIFIABLE", "reasons": ["filter_reached_floor_with_cues"]}
    return replace(outcome, result=outcome.result.model_copy(update=update), drops=filtered.drops)


def _before_filter(
    method: str, permutation_tests: PermutationTests, options: MethodOptions, screening: Screening
) -> Outcome:
    """Return the outcome of the whole split's tests. The filter may still change a status of NOT_CERTIFIED."""
    sample, floor = permutation_tests.sample, options.floor
    split, units = sample.split, sample.effective_units()
    remarks = [PlainRemark(code="not_scorable", message=screening.obstacle)] if screening.obstacle else []
    remarks += screening.remarks
    not_tested = [f"{probe}: {why}" for probe, why in sample.not_run.items()]
    if sample.strata is None:
        not_tested.append("strata: no `stratum` column was named")
    if split.media:
        not_tested.append("media: only the text was tested")
    result = Result(
        name=split.name,
        method=method,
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
        warnings=[remark.plain() for remark in split.remarks] + remarks,
        rounds=[],
        tests=screening.tests,
        supporting_tests=[],
        not_tested=not_tested,
        word_lists="custom" if options.words else "english",
        blind_score=None if screening.obstacle else blind_score(sample, permutation_tests.family.fitted),
        intended=options.intended if options.intended.words or options.intended.probes else None,
    )
    if obstacles := _that_apply(source_below_floor=units < floor, not_scorable=screening.obstacle is not None):
        result = result.model_copy(update={"status": "NOT_CERTIFIABLE", "reasons": obstacles, "kept_passes": False})
    elif faults := _that_apply(surface=not screening.passed, repeats=result.too_repetitive):
        result = result.model_copy(update={"status": "NOT_CERTIFIED", "reasons": faults, "kept_passes": False})
    return Outcome(result, [], sample, remarks)


def _that_apply(**reasons: bool) -> list[str]:
    return [reason for reason, holds in reasons.items() if holds]

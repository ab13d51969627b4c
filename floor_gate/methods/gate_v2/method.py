"""`gate-v2`: test the whole split, score a blind guesser, and filter if it fails."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from floor_gate.methods.gate_v2.blind_score import blind_score
from floor_gate.methods.gate_v2.filter import remaining, run_filter
from floor_gate.methods.gate_v2.screening import screen
from floor_gate.methods.outcome import Outcome, Settings
from floor_gate.methods.registry import Method
from floor_gate.methods.shuffling.probing import probe_sample
from floor_gate.methods.shuffling.status import Screening, after_filter, before_filter, floor_of
from floor_gate.methods.shuffling.trial import Look, Trial
from floor_gate.probes.probed import Probed
from floor_gate.splits.sample import arrange
from floor_gate.splits.split import Split


def run_gate(method: Method, split: Split, settings: Settings) -> Outcome:
    settings.progress(f"reading the surface of {len(split.texts):,} texts")
    sample = probe_sample(method, arrange(split), settings)
    trial, look, screening = _screen(sample, settings)
    outcome = before_filter(method.name, sample, settings, screening, sample.effective_units())
    additions = {
        "blind_score": None if screening.obstacle else blind_score(sample, trial.family.fitted),
        "intended": settings.intended if settings.intended.words or settings.intended.probes else None,
    }
    outcome = replace(outcome, result=outcome.result.model_copy(update=additions))
    if outcome.result.status != "NOT_CERTIFIED" or not settings.with_filter:
        return outcome
    first = remaining(trial, look)
    del trial
    filtered = run_filter(sample, first, outcome.result.floor, settings)
    if not filtered.kept.all():
        # Some features depend on the whole split, so they are built afresh, as for the file that `repair` writes.
        subset = split.subset(np.sort(sample.items[filtered.kept[sample.groups.parts]]))
        screening = _screen(probe_sample(method, arrange(subset), settings), settings)[2]
    return after_filter(outcome, filtered, screening, sample.effective_units(filtered.kept))


def _screen(sample: Probed, settings: Settings) -> tuple[Trial, Look, Screening]:
    trial = Trial(sample, settings.tolerance, settings.progress)
    return trial, *screen(trial, too_small=sample.effective_units() < floor_of(settings))

"""`gate-v2`: test the whole split, score a blind guesser, and filter if it fails."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from floor_gate.methods.gate_v2.blind_score import blind_score
from floor_gate.methods.gate_v2.filter import remaining, run_filter
from floor_gate.methods.gate_v2.screening import screen
from floor_gate.methods.gate_v2.trial import Look, Trial
from floor_gate.methods.outcome import Outcome, Settings
from floor_gate.methods.registry import Method
from floor_gate.methods.shuffling.status import Screening, after_filter, before_filter, floor_of
from floor_gate.probes.own import own_probe
from floor_gate.probes.probed import Probed, build_probes
from floor_gate.probes.registry import MinorMeasure
from floor_gate.splits.sample import Sample, arrange
from floor_gate.splits.split import Split

_MOST_CLASSES_WHEN_SMALL = 20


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


def probe_sample(method: Method, sample: Sample, settings: Settings) -> Probed:
    """With the user's own probes, and without what is intended. `not_run` has all that went untested."""
    intended = settings.intended
    minors = [probe for probe in method.probes if isinstance(probe, MinorMeasure)]
    left_out = {*intended.probes, *(probe.name for probe in minors if set(probe.goes_with) & set(intended.probes))}
    probes = [probe for probe in method.probes if probe.name not in left_out]
    probes += [own_probe(name, pattern) for name, pattern in sorted(settings.own_probes.items())]
    probed = build_probes(sample, probes, settings.words, intended.words)
    minor = {probe.name for probe in minors}
    not_run = {name: why for name, why in probed.not_run.items() if name not in minor}
    for name in probed.probes:
        if name in probed.measures and probed.measures[name].min() == probed.measures[name].max():
            not_run[name] = "it is the same for every text"
    not_run |= dict.fromkeys(intended.probes, "it is intended")
    if len(sample.targets) > _MOST_CLASSES_WHEN_SMALL and sample.effective_units() < floor_of(settings):
        largest = np.argsort(-np.bincount(sample.labels), kind="stable")[:_MOST_CLASSES_WHEN_SMALL]
        not_run["classes"] = f"the split is too small, so only its {_MOST_CLASSES_WHEN_SMALL} largest were tested"
        probed = replace(probed, only_classes=tuple(sorted(largest.tolist())))
    return replace(probed, not_run=not_run)


def _screen(sample: Probed, settings: Settings) -> tuple[Trial, Look, Screening]:
    trial = Trial(sample, settings.tolerance, settings.progress)
    return trial, *screen(trial, too_small=sample.effective_units() < floor_of(settings))

"""Building the probes that a method and a split's keys call for."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from floor_gate.stats.methods.outcome import MethodOptions
from floor_gate.stats.methods.registry import Method
from floor_gate.stats.probes.own import own_probe
from floor_gate.stats.probes.probed import Probed, build_probes
from floor_gate.stats.probes.registry import MinorMeasure, Probe
from floor_gate.stats.sample import Sample

_MOST_CLASSES_WHEN_SMALL = 20


def probes_for(method: Method, options: MethodOptions) -> list[Probe]:
    """List the method's probes and the user's own, without those that are intended."""
    intended = set(options.intended.probes)
    minors = [probe for probe in method.probes if isinstance(probe, MinorMeasure)]
    left_out = intended | {probe.name for probe in minors if intended.intersection(probe.goes_with)}
    own = [own_probe(name, pattern) for name, pattern in sorted(options.own_probes.items())]
    return [probe for probe in method.probes if probe.name not in left_out] + own


def probe_sample(method: Method, sample: Sample, options: MethodOptions) -> Probed:
    """Build the method's probes on a sample. The result's `not_run` lists all that goes untested, and why."""
    intended, probes = options.intended, probes_for(method, options)
    probed = build_probes(sample, probes, options.words, intended.words)
    minor = {probe.name for probe in probes if isinstance(probe, MinorMeasure)}
    not_run = {name: why for name, why in probed.not_run.items() if name not in minor}
    for name, scores in probed.measures.items():
        if scores.min() == scores.max():
            not_run[name] = "it is the same for every text"
    not_run |= dict.fromkeys(intended.probes, "it is intended")
    if len(sample.targets) > _MOST_CLASSES_WHEN_SMALL and sample.effective_units() < options.floor:
        largest = np.argsort(-np.bincount(sample.labels), kind="stable")[:_MOST_CLASSES_WHEN_SMALL]
        not_run["classes"] = f"the split is too small, so only its {_MOST_CLASSES_WHEN_SMALL} largest were tested"
        probed = replace(probed, only_classes=tuple(sorted(largest.tolist())))
    return replace(probed, not_run=not_run)

"""`gate-v1`: test the whole split, and filter if it fails."""

from __future__ import annotations

from floor_gate.methods.gate_v1.filter import run_filter
from floor_gate.methods.gate_v1.surface import surface_test
from floor_gate.methods.outcome import Outcome, Settings
from floor_gate.methods.registry import Method
from floor_gate.methods.shuffling.status import after_filter, before_filter
from floor_gate.probes.probed import build_probes
from floor_gate.splits.sample import arrange
from floor_gate.splits.split import Split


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

"""Running a method by its name."""

from __future__ import annotations

from floor_gate.methods.gate.method import run_gate
from floor_gate.methods.outcome import Outcome, Settings
from floor_gate.methods.published.method import run_published
from floor_gate.results import Method
from floor_gate.splits.split import Split


def run_method(split: Split, method: Method, settings: Settings) -> Outcome:
    if method == "gate-v1":
        return run_gate(split, settings)
    return run_published(split, method, settings)

"""Batches for the parts of the change test."""

from dataclasses import replace

import numpy as np

from benchmarks.edits import PLAIN, Gate, group_count, joined
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.change_test.batch import Batch
from floor_gate.gate.fingerprints import Fingerprints
from floor_gate.stats.methods.gate_v2 import GATE_V2
from floor_gate.stats.methods.outcome import MethodOptions


def batch_of(base, rows, removed=0):
    """`rows` come, and the first `removed` groups of `base` go."""
    added, old = np.ones(group_count(rows), dtype=bool), np.arange(group_count(base))
    return Batch(GATE_V2, MethodOptions(), joined(rows), added, joined(base), old >= 0, old < removed)


def with_baseline(split):
    return Gate(baseline=Baseline({PLAIN.name: Fingerprints(split).lines()}))


def flipped(split):
    return replace(split, labels=1 - split.labels)

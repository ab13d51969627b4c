"""What each of the gate's probes says of each text, as a score."""

from __future__ import annotations

import numpy as np

from floor_gate.config.declaration import Declaration
from floor_gate.engine.arrays import Array
from floor_gate.engine.markers import Markers, MarkerScan
from floor_gate.findings.analysis import settings_of
from floor_gate.methods.registry import DEFAULT_METHOD, METHODS, Method
from floor_gate.methods.shuffling.probing import probe_sample
from floor_gate.probes.fitted import Fitted
from floor_gate.splits.sample import Sample


def gate_method(declaration: Declaration) -> Method:
    """The split's own method. A published one judges a subset of its own choosing, so `gate-v1` stands in for it."""
    return METHODS[DEFAULT_METHOD] if declaration.procedure.certifies_subset else declaration.procedure


def probe_scores(sample: Sample, declaration: Declaration) -> dict[str, list[Array]]:
    """For each probe, the ways in which its scores may point to label 1.

    A measure or a marker is given as it is, and then turned round. A fitted probe is not turned: below chance, it
    has learnt nothing.
    """
    probed, labels = probe_sample(gate_method(declaration), sample, settings_of(declaration)), sample.labels == 1
    fitted, measures = Fitted(probed, once=True).observed(labels), probed.measures
    ways = {}
    for name in probed.probes:
        if name in fitted:
            ways[name] = [fitted[name].astype(np.float64)]
        elif name in measures:
            ways[name] = _either_way(measures[name])
        elif name in probed.scans and probed.scans[name].width:
            ways[name] = _either_way(_top_feature(probed.scans[name], labels))
    return ways


def _either_way(scores: Array) -> list[Array]:
    return [scores.astype(np.float64), -scores.astype(np.float64)]


def _top_feature(markers: Markers, labels: Array) -> Array:
    """Whether each text has the feature that goes most strongly with a label."""
    scan = MarkerScan(markers)
    return markers.holders(int(scan.g(scan.tables(labels)).argmax()))

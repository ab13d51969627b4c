"""The blind score: what the best probe scores on rows that it did not learn from."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.stats.ceiling import stated_ceiling
from floor_gate.stats.engine.markers import Markers, MarkerScan
from floor_gate.stats.methods.results import ONE_SIDED_95, BlindScore, wilson_interval
from floor_gate.stats.probes.fitted import Fitted
from floor_gate.stats.probes.probed import Probed
from floor_gate.stats.sample import FOLDS, Sample


def blind_score(sample: Probed, fitted: Fitted) -> BlindScore | None:
    """Return the best probe's score, or None if no probe sees any difference between the texts."""
    scores = _among_options(sample, fitted) if sample.has_options else _among_classes(sample, fitted)
    best = max(scores, key=lambda entry: entry[1], default=None)
    if best is None:
        return None
    probe, score = best
    if sample.has_options:
        chance, trials = _mean(sample.right_shares(np.zeros(len(sample.items)))), float((~sample.repeats).sum())
    else:
        counts = np.bincount(sample.labels)[_classes(sample)]
        chance, trials = 1 / len(counts), len(counts) ** 2 / math.fsum((1 / counts).tolist())
    _, upper = wilson_interval(max(score, chance), trials, ONE_SIDED_95)
    return BlindScore(
        score=round(score, 4),
        chance=round(chance, 4),
        upper=round(upper, 4),
        probe=probe,
        ceiling=stated_ceiling(sample.split),
    )


def _among_options(sample: Probed, fitted: Fitted) -> Iterator[tuple[str, float]]:
    wrong, folds = sample.labels == 1, sample.folds()[sample.starts]
    for name, scores in _varying(sample).items():
        highest, lowest = sample.right_shares(scores), sample.right_shares(-scores)
        gain = np.array([math.fsum((highest - lowest)[folds != fold].tolist()) for fold in range(FOLDS)])
        yield name, _mean(np.where(gain[folds] >= 0, highest, lowest))
    for name, markers in _scanned(sample).items():
        yield name, _mean(sample.right_shares(-_by_top_feature(sample, markers, wrong)))
    for name, scores in fitted.observed(wrong).items():
        yield name, _mean(sample.right_shares(-scores))


def _among_classes(sample: Probed, fitted: Fitted) -> Iterator[tuple[str, float]]:
    """Yield each probe's balanced accuracy. It gives a row the class whose cut-off the row is furthest past."""
    classes, folds = _classes(sample), sample.folds()
    least = 0 if len(classes) == 2 else -np.inf  # With two, a row that is short of the one cut-off is of class 0.
    leads: dict[str, tuple[Array, Array]] = {}  # Each row's largest margin so far, and the class that gave it.
    for target in sample.targets:
        labels = sample.labels == target
        scanned = {name: _by_top_feature(sample, markers, labels) for name, markers in _scanned(sample).items()}
        for name, scores in (_varying(sample) | scanned | fitted.observed(labels)).items():
            margins = _margins(scores, labels, folds, either_way=name in sample.measures)
            lead, called = leads.get(name, (least, 0))
            leads[name] = np.maximum(lead, margins), np.where(margins > lead, target, called)
    for name in sample.probes:
        if name in leads:
            recalls = [float(np.mean(leads[name][1][sample.labels == label] == label)) for label in classes]
            yield name, math.fsum(recalls) / len(recalls)


def _margins(scores: Array, labels: Array, folds: Array, *, either_way: bool) -> Array:
    """Return how far, in ranks, each row is past the cut-off that best divides the labels in the other folds."""
    _, levels, counts = np.unique(scores, return_inverse=True, return_counts=True)
    below = np.cumsum(counts)
    middles = below - counts / 2
    places = (folds * 2 + labels) * len(counts) + levels
    up_to_level = np.bincount(places, minlength=FOLDS * 2 * len(counts)).reshape(FOLDS, 2, -1).cumsum(axis=2)
    zeros, ones = (up_to_level.sum(axis=0) - up_to_level).transpose(1, 0, 2)  # Training rows, folds by levels.
    gains = zeros * ones[:, -1:] - ones * zeros[:, -1:]  # Of calling label 1 above each level.
    lines = (np.abs(gains) if either_way else gains).argmax(axis=1)
    signs = np.where(gains[np.arange(FOLDS), lines] < 0, -1, 1)
    margins: Array = (middles[levels] - below[lines][folds]) * signs[folds]
    return margins


def _by_top_feature(sample: Sample, markers: Markers, labels: Array) -> Array:
    """Score items by the top feature of the other folds: 1 if it goes with the label, -1 if against, 0 if absent."""
    scan, folds = MarkerScan(markers), sample.folds()
    scores = np.zeros(len(labels))
    holders: dict[int, Array] = {}
    for fold in range(FOLDS):
        column, _, table = scan.top(labels, folds != fold)
        if column not in holders:
            holders[column] = markers.holders(column)
        scores[(folds == fold) & holders[column]] = np.sign(table.excess())
    return scores


def _varying(sample: Probed) -> dict[str, Array]:
    return {name: scores for name, scores in sample.measures.items() if scores.min() < scores.max()}


def _scanned(sample: Probed) -> dict[str, Markers]:
    return {name: markers for name, markers in sample.scans.items() if markers.width}


def _classes(sample: Sample) -> list[int]:
    return [0, 1] if len(sample.split.classes) == 2 else list(sample.targets)


def _mean(values: Array) -> float:
    return math.fsum(values.tolist()) / len(values)

"""Did a model lean on the cue? Its accuracy where the surface points to the right answer, and where it points away."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from floor_gate.base.errors import FloorGateError
from floor_gate.base.records import Record
from floor_gate.base.text import listing, plural, quote
from floor_gate.engine.arrays import Array
from floor_gate.engine.ranks import Partition
from floor_gate.probes.registry import PROBES
from floor_gate.research.measures import interval, resampled_groups
from floor_gate.splits.sample import Sample

LEAST_ROWS = 10  # On each side.
TOWARD, UNDECIDED, AWAY = 1, 0, -1


class ModelGap(Record):
    toward: float
    away: float
    gap: float  # `toward` minus `away`, between rows of one kind.
    interval: tuple[float, float]


class Leaning(Record):
    probe: str
    picks: str | None  # For a measure of options, the end that it favours: the "longest option".
    toward_rows: int
    away_rows: int
    undecided_rows: int
    kinds: int  # Labels, or shapes of question. With more than one, a gap is not the plain difference.
    models: dict[str, ModelGap]


class _Rows(NamedTuple):
    """The source rows, in the sample's order."""

    numbers: Array
    groups: Array
    kinds: Array  # Rows of one kind are equally easy to guess.


def measure_leaning(
    sample: Sample, scores: Mapping[str, list[Array]], models: Mapping[str, Array], cue: str | None = None
) -> Leaning:
    """Set each model against the probe named `cue`, or else the one whose `scores` guess best."""
    name = sample.split.name
    if cue is not None and cue not in scores:
        raise FloorGateError(
            f"{name}: no probe named {quote(cue)} reads this split. Give --cue one of: {listing(scores, len(scores))}."
        )
    guess = _pick_options if sample.has_options else _call_labels
    guesses = {
        (probe, turned): guess(sample, way)
        for probe, ways in scores.items()
        if cue in (None, probe)
        for turned, way in enumerate(ways)
    }
    probe, turned = max(guesses, key=lambda key: guesses[key].accuracy)
    sides = guesses[probe, turned].sides
    scale = PROBES[probe].scale if sample.has_options and probe in PROBES else None
    rows, toward, away = _rows_of(sample), sides == TOWARD, sides == AWAY
    comparable = np.isin(rows.kinds, np.intersect1d(rows.kinds[toward], rows.kinds[away]))
    if min((toward & comparable).sum(), (away & comparable).sum()) < LEAST_ROWS:
        raise FloorGateError(
            f"{name}: the probe `{probe}` points to the right answer in {plural(int(toward.sum()), 'row')} and away "
            f"from it in {away.sum():,}. A comparison needs {LEAST_ROWS} of each, alike in their label or number of "
            "options. Add rows, or name another probe with --cue."
        )
    right = np.array(list(models.values()), dtype=np.float64).T[rows.numbers]
    gaps, resampled = _gaps(rows, sides, right)
    return Leaning(
        probe=probe,
        picks=scale.picked(0 if turned else 1) if scale else None,
        toward_rows=int(toward.sum()),
        away_rows=int(away.sum()),
        undecided_rows=int((sides == UNDECIDED).sum()),
        kinds=len(np.unique(rows.kinds[toward | away])),
        models={
            model: ModelGap(
                toward=round(float(right[toward, at].mean()), 4),
                away=round(float(right[away, at].mean()), 4),
                gap=round(float(gaps[at]), 4),
                interval=interval(resampled[:, at]),
            )
            for at, model in enumerate(models)
        },
    )


class _Pointing(NamedTuple):
    accuracy: float  # With ties shared; for labelled rows, balanced.
    sides: Array  # For each row: TOWARD, AWAY or UNDECIDED.


def _pick_options(sample: Sample, scores: Array) -> _Pointing:
    """The surface picks the options that look least wrong. It is undecided if a right one ties with a wrong one."""
    picked = scores == np.repeat(np.minimum.reduceat(scores, sample.starts), sample.group_sizes)
    shares = sample.groups.total(picked & (sample.labels == 0)) / sample.groups.total(picked)
    return _Pointing(float(shares.mean()), np.select([shares == 1, shares == 0], [TOWARD, AWAY], UNDECIDED))


def _call_labels(sample: Sample, scores: Array) -> _Pointing:
    """The surface calls label 1 above the cut that gives the best balanced accuracy."""
    ones, levels = sample.labels == 1, np.unique(scores, return_inverse=True)[1]
    zeros_below, ones_below = (np.cumsum(np.bincount(levels, side)) / side.sum() for side in (~ones, ones))
    accuracies = (zeros_below + 1 - ones_below) / 2
    called = levels > accuracies.argmax()
    return _Pointing(float(accuracies.max()), np.where(called == ones, TOWARD, AWAY))


def _rows_of(sample: Sample) -> _Rows:
    numbers = sample.split.rows[sample.items]
    if not sample.has_options:
        return _Rows(numbers, sample.groups.parts, sample.labels)
    shapes = np.column_stack([sample.group_sizes, sample.groups.total(sample.labels == 0)])
    kinds = np.unique(shapes, axis=0, return_inverse=True)[1].ravel()
    return _Rows(numbers[sample.starts], np.arange(len(kinds)), kinds)


def _gaps(rows: _Rows, sides: Array, right: Array) -> tuple[Array, Array]:
    """Each model's Mantel-Haenszel risk difference over the kinds of row; then the same for resampled groups.

    Pooled, a model that always gives one label would show a gap, and so would any model on a mix of short and long
    lists of options.
    """
    # A few rows that are all right would never vary in a resample. So, as in Agresti and Caffo's interval, the
    # resamples also draw on four made-up rows: a right one and a wrong one on each side.
    groups, usual_kind = int(rows.groups.max()) + 1, np.bincount(rows.kinds[sides == AWAY]).argmax()
    owners = np.concatenate([rows.groups, groups + np.arange(4)])
    kinds = Partition(np.concatenate([rows.kinds, np.full(4, usual_kind)]))
    sides = np.concatenate([sides, [TOWARD, TOWARD, AWAY, AWAY]])
    right = np.vstack([right, np.tile([[1], [0], [1], [0]], right.shape[1])])
    counts_and_right = np.column_stack([np.ones(len(right)), right])
    by_side = [counts_and_right * (sides == side)[:, None] for side in (TOWARD, AWAY)]

    def gaps(group_weights: Array) -> Array:
        toward, away = (kinds.total(side * group_weights[owners, None]) for side in by_side)
        sizes = np.maximum(toward[:, :1] + away[:, :1], 1)
        leads = ((toward[:, 1:] * away[:, :1] - away[:, 1:] * toward[:, :1]) / sizes).sum(axis=0)
        weight = (toward[:, :1] * away[:, :1] / sizes).sum()
        differences: Array = leads / weight if weight else np.zeros_like(leads)
        return differences

    real = np.arange(groups + 4) < groups
    return gaps(real), np.array(list(map(gaps, resampled_groups(groups + 4))))

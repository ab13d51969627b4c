"""Measuring whether a model leans on a cue, and what it would score without the cue."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.errors import FloorGateError
from floor_gate.core.records import Record
from floor_gate.core.text import listing, plural, quote
from floor_gate.stats.bootstrap import interval, resampled_groups
from floor_gate.stats.engine.ranks import Partition
from floor_gate.stats.probes.registry import PROBES
from floor_gate.stats.sample import Sample

LEAST_ROWS = 10  # On each side.


class ModelGap(Record):
    """A model's accuracy where the cue points toward the right answer and away from it, and over all rows."""

    toward: float
    away: float
    gap: float  # `toward` minus `away`, between rows of one kind.
    interval: tuple[float, float]
    accuracy: float
    adjusted: float  # With the rows weighted so that the cue scores chance.
    adjusted_interval: tuple[float, float]


class Swap(Record):
    """A model that is behind another in plain accuracy, and ahead of it once both are adjusted."""

    model: str
    passes: str
    lead: float
    interval: tuple[float, float]


class Leaning(Record):
    probe: str
    picks: str | None  # For a measure of options, the end that it favours: the "longest option".
    toward_rows: int
    away_rows: int
    undecided_rows: int
    kinds: int  # Labels, or shapes of question. With more than one, a gap is not the plain difference.
    models: dict[str, ModelGap]
    chance: float  # What the cue scores on the weighted rows.
    unweighted_rows: int  # Left out of `adjusted`, since no weights bring the cue to chance in their kind.
    swaps: list[Swap]  # The surest first.


class _Rows(NamedTuple):
    """The source rows, in the sample's order."""

    groups: Array
    kinds: Array  # Rows of one kind are equally easy to guess.
    chances: Array
    shares: Array  # The cue's chance of being right.
    right: Array  # Whether each model is right, as rows by models.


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
    rows = _rows_of(sample, guesses[probe, turned].shares, models)
    scale = PROBES[probe].scale if sample.has_options and probe in PROBES else None
    right, toward, away = rows.right, rows.shares == 1, rows.shares == 0
    comparable = np.isin(rows.kinds, np.intersect1d(rows.kinds[toward], rows.kinds[away]))
    if min((toward & comparable).sum(), (away & comparable).sum()) < LEAST_ROWS:
        raise FloorGateError(
            f"{name}: the probe `{probe}` points to the right answer in {plural(int(toward.sum()), 'row')} and away "
            f"from it in {away.sum():,}. A comparison needs {LEAST_ROWS} of each, alike in their label or number of "
            "options. Add rows, or name another probe with --cue."
        )
    once = np.ones(len(right))
    gaps, weights = _gaps(rows, Partition(rows.kinds), once), _balancing_weights(rows, once)
    accuracy, adjusted = right.mean(axis=0), weights @ right / weights.sum()
    resampled, readjusted = _resampled(rows)
    swaps = [
        Swap(
            model=name,
            passes=other,
            lead=round(float(lead), 4),
            interval=interval(readjusted[:, at] - readjusted[:, to]),
        )
        for (at, name), (to, other) in itertools.permutations(enumerate(models), 2)
        if accuracy[at] < accuracy[to] and (lead := adjusted[at] - adjusted[to]) > 1e-9
    ]
    return Leaning(
        probe=probe,
        picks=scale.picked(0 if turned else 1) if scale else None,
        toward_rows=int(toward.sum()),
        away_rows=int(away.sum()),
        undecided_rows=int((~toward & ~away).sum()),
        kinds=len(np.unique(rows.kinds[toward | away])),
        models={
            model: ModelGap(
                toward=round(float(right[toward, at].mean()), 4),
                away=round(float(right[away, at].mean()), 4),
                gap=round(float(gaps[at]), 4),
                interval=interval(resampled[:, at]),
                accuracy=round(float(accuracy[at]), 4),
                adjusted=round(float(adjusted[at]), 4),
                adjusted_interval=interval(readjusted[:, at]),
            )
            for at, model in enumerate(models)
        },
        chance=round(float(weights @ rows.chances / weights.sum()), 4),
        unweighted_rows=int((weights == 0).sum()),
        swaps=sorted(swaps, key=lambda swap: -swap.interval[0]),
    )


class _Guess(NamedTuple):
    accuracy: float  # With ties shared; for labelled rows, balanced.
    shares: Array  # For each row, its chance of being right.


def _pick_options(sample: Sample, scores: Array) -> _Guess:
    """Guess by picking the options that look least wrong. A tie of a right and a wrong one leaves a row undecided."""
    shares = sample.right_shares(-scores)
    return _Guess(float(shares.mean()), shares)


def _call_labels(sample: Sample, scores: Array) -> _Guess:
    """Guess label 1 for the scores above the cut-off that gives the best balanced accuracy."""
    ones, levels = sample.labels == 1, np.unique(scores, return_inverse=True)[1]
    zeros_below, ones_below = (np.cumsum(np.bincount(levels, side)) / side.sum() for side in (~ones, ones))
    accuracies = (zeros_below + 1 - ones_below) / 2
    called = levels > accuracies.argmax()
    return _Guess(float(accuracies.max()), (called == ones).astype(np.float64))


def _rows_of(sample: Sample, shares: Array, models: Mapping[str, Array]) -> _Rows:
    right = np.array(list(models.values()), dtype=np.float64).T[sample.split.rows[sample.items]]
    if not sample.has_options:
        return _Rows(sample.groups.parts, sample.labels, np.full(len(right), 0.5), shares, right)
    shapes = np.column_stack([sample.group_sizes, sample.groups.total(sample.labels == 0)])
    kinds = np.unique(shapes, axis=0, return_inverse=True)[1].ravel()
    return _Rows(np.arange(len(kinds)), kinds, shapes[:, 1] / shapes[:, 0], shares, right[sample.starts])


def _gaps(rows: _Rows, kinds: Partition, counts: Array) -> Array:
    """Return each model's Mantel-Haenszel risk difference over the kinds of row, with each row taken `counts` times.

    Pooled, a model that always gives one label would show a gap, and so would any model on a mix of short and long
    lists of options.
    """
    ones_and_right = np.column_stack([np.ones(len(counts)), rows.right])
    toward, away = (kinds.total(ones_and_right * (counts * (rows.shares == share))[:, None]) for share in (1, 0))
    sizes = np.maximum(toward[:, :1] + away[:, :1], 1)
    leads: Array = ((toward[:, 1:] * away[:, :1] - away[:, 1:] * toward[:, :1]) / sizes).sum(axis=0)
    weight = (toward[:, :1] * away[:, :1] / sizes).sum()
    return leads / weight if weight else np.zeros_like(leads)


def _balancing_weights(rows: _Rows, counts: Array) -> Array:
    """Return weights under which the cue scores chance in each kind of row, and each kind keeps its total count.

    Rows where it beats chance share one factor, and rows where it falls short share another. In a kind that lacks
    either, both get no weight.
    """
    kinds, excess = rows.kinds, rows.shares - rows.chances
    above, below = excess > 1e-12, excess < -1e-12
    over, under, ups, downs = (
        np.bincount(kinds, counts * part)[kinds] for part in (excess * above, -excess * below, above, below)
    )
    scale = np.divide(ups + downs, ups * under + downs * over, out=np.zeros(len(kinds)), where=over * under > 0)
    weights: Array = counts * np.select([above, below], [scale * under, scale * over], 1)
    return weights


def _resampled(rows: _Rows) -> tuple[Array, Array]:
    """Return the gaps and the adjusted accuracies of resampled groups, each as resamples by models.

    The resamples also draw on four made-up rows: a right one and a wrong one on each side of the cue. A few rows
    that are all right would otherwise never vary. Agresti and Caffo's interval does the same.
    """
    usual = np.flatnonzero(rows.kinds == np.bincount(rows.kinds[rows.shares == 0]).argmax())[0]
    rows = _Rows(*(np.concatenate([column, column[[usual] * 4]]) for column in rows))
    rows.groups[-4:] = rows.groups.max() + 1 + np.arange(4)
    rows.shares[-4:], rows.right[-4:] = [1, 1, 0, 0], [[1], [0], [1], [0]]
    kinds, gaps, adjusted = Partition(rows.kinds), [], []
    for counts in resampled_groups(int(rows.groups.max()) + 1):
        gaps.append(_gaps(rows, kinds, counts[rows.groups]))
        if (weights := _balancing_weights(rows, counts[rows.groups])).any():
            adjusted.append(weights @ rows.right / weights.sum())
    return np.array(gaps), np.array(adjusted)

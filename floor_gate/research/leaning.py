"""Did a model lean on the cue, and what would it score without it?"""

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

    numbers: Array
    groups: Array
    kinds: Array  # Rows of one kind are equally easy to guess.
    chances: Array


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
    shares = guesses[probe, turned].shares
    scale = PROBES[probe].scale if sample.has_options and probe in PROBES else None
    rows, toward, away = _rows_of(sample), shares == 1, shares == 0
    comparable = np.isin(rows.kinds, np.intersect1d(rows.kinds[toward], rows.kinds[away]))
    if min((toward & comparable).sum(), (away & comparable).sum()) < LEAST_ROWS:
        raise FloorGateError(
            f"{name}: the probe `{probe}` points to the right answer in {plural(int(toward.sum()), 'row')} and away "
            f"from it in {away.sum():,}. A comparison needs {LEAST_ROWS} of each, alike in their label or number of "
            "options. Add rows, or name another probe with --cue."
        )
    right = np.array(list(models.values()), dtype=np.float64).T[rows.numbers]
    gaps, resampled = _gaps(rows, shares, right)
    weights = _balancing_weights(rows.kinds, shares - rows.chances, np.ones(len(shares)))
    accuracy, adjusted = right.mean(axis=0), weights @ right / weights.sum()
    readjusted = _resampled_adjusted(rows, shares, right)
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


def _rows_of(sample: Sample) -> _Rows:
    numbers = sample.split.rows[sample.items]
    if not sample.has_options:
        return _Rows(numbers, sample.groups.parts, sample.labels, np.full(len(numbers), 0.5))
    shapes = np.column_stack([sample.group_sizes, sample.groups.total(sample.labels == 0)])
    kinds = np.unique(shapes, axis=0, return_inverse=True)[1].ravel()
    return _Rows(numbers[sample.starts], np.arange(len(kinds)), kinds, shapes[:, 1] / shapes[:, 0])


def _balancing_weights(kinds: Array, excess: Array, counts: Array) -> Array:
    """Weights under which the cue's `excess` over chance sums to 0 in each kind of row, which keeps its total weight.

    Rows where it beats chance share one factor, and rows where it falls short share another. In a kind that lacks
    either, both get no weight.
    """
    above, below = excess > 1e-12, excess < -1e-12
    over, under, ups, downs = (
        np.bincount(kinds, counts * part)[kinds] for part in (excess * above, -excess * below, above, below)
    )
    scale = np.divide(ups + downs, ups * under + downs * over, out=np.zeros(len(kinds)), where=over * under > 0)
    weights: Array = counts * np.select([above, below], [scale * under, scale * over], 1)
    return weights


def _resampled_adjusted(rows: _Rows, shares: Array, right: Array) -> Array:
    """Return the adjusted accuracy as resamples by models, with the weights worked out afresh for each resample."""
    padded, shares, right = _with_made_up_rows(rows, shares, right)
    excess = shares - padded.chances
    resamples = resampled_groups(int(padded.groups.max()) + 1)
    weights = (_balancing_weights(padded.kinds, excess, counts[padded.groups]) for counts in resamples)
    return np.array([drawn @ right / drawn.sum() for drawn in weights if drawn.any()])


def _with_made_up_rows(rows: _Rows, shares: Array, right: Array) -> tuple[_Rows, Array, Array]:
    """Add four groups for the resamples to draw on: a right row and a wrong one on each side of the cue.

    A few rows that are all right would otherwise never vary. Agresti and Caffo's interval does the same.
    """
    usual = np.flatnonzero(rows.kinds == np.bincount(rows.kinds[shares == 0]).argmax())[0]
    padded = _Rows(*(np.append(column, np.full(4, column[usual])) for column in rows))
    padded.groups[-4:] = rows.groups.max() + 1 + np.arange(4)
    return padded, np.append(shares, [1, 1, 0, 0]), np.vstack([right, np.tile([[1], [0], [1], [0]], right.shape[1])])


def _gaps(rows: _Rows, shares: Array, right: Array) -> tuple[Array, Array]:
    """Each model's Mantel-Haenszel risk difference over the kinds of row; then the same for resampled groups.

    Pooled, a model that always gives one label would show a gap, and so would any model on a mix of short and long
    lists of options.
    """
    groups = int(rows.groups.max()) + 1
    rows, shares, right = _with_made_up_rows(rows, shares, right)
    kinds = Partition(rows.kinds)
    counts_and_right = np.column_stack([np.ones(len(right)), right])
    by_side = [counts_and_right * (shares == share)[:, None] for share in (1, 0)]

    def gaps(group_weights: Array) -> Array:
        toward, away = (kinds.total(side * group_weights[rows.groups, None]) for side in by_side)
        sizes = np.maximum(toward[:, :1] + away[:, :1], 1)
        leads = ((toward[:, 1:] * away[:, :1] - away[:, 1:] * toward[:, :1]) / sizes).sum(axis=0)
        weight = (toward[:, :1] * away[:, :1] / sizes).sum()
        differences: Array = leads / weight if weight else np.zeros_like(leads)
        return differences

    real = np.arange(groups + 4) < groups
    return gaps(real), np.array(list(map(gaps, resampled_groups(groups + 4))))

"""Looking for a column, of any name, that marks a slice of the rows in which the labels leak."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.errors import FloorGateError
from floor_gate.core.remarks import Remark
from floor_gate.core.split import Split
from floor_gate.core.text import plural, quote
from floor_gate.data.items.cells import as_name
from floor_gate.data.items.rows import Rows
from floor_gate.data.load import build_split
from floor_gate.discover.columns.fit import Fit
from floor_gate.discover.untested import gives_away
from floor_gate.explain.analysis import analyse
from floor_gate.stats.probes.probed import Probed, build_probes
from floor_gate.stats.probes.registry import Measure, Scan
from floor_gate.stats.sample import arrange

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_FEWEST_TEXTS = 20  # So many of a slice's texts must have a feature, or its sum is too far from normal.
_FEWEST_GROUPS, _MOST_GROUPS = 100, 5000
_FALSE_ALARMS = 0.01  # For a split, over all its columns, slices and features.


def with_leaky_slice(fit: Fit) -> Fit:
    """Return the fit with an unused column as its stratum, if that shows a leak which the fit as it is does not."""
    columns = dict(_few_valued(fit)) if fit.split.groups.max() >= _FEWEST_GROUPS else {}
    strongest = _strongest_slice(fit, columns) if columns else None
    if strongest is None or ("stratum" in fit.keys and _leaks(fit)):
        return fit
    path, value = strongest
    sliced = fit.redeclared({"stratum": path})
    split = build_split(sliced.declaration, fit.tables, fit.sides)
    message = (
        f"It leaks where {quote(path)} is {quote(value or '(blank)')}, so that column was taken as the stratum. "
        f"The search tried {plural(len(columns), 'column')}, and allowed for that."
    )
    remarks = [*(r for r in fit.split.remarks if r.code != "empty_stratum" and r not in split.remarks), *split.remarks]
    split = replace(split, remarks=[*remarks, Remark(code="leaky_slice", message=message)])
    sliced = replace(sliced, keys=fit.keys | {"stratum": path}, split=split)
    return sliced if _leaks(sliced) else fit


def _leaks(fit: Fit) -> bool:
    return bool(analyse(fit.declaration, fit.split, with_filter=False).failing_cells)


def _few_valued(fit: Fit) -> Iterator[tuple[str, list[str]]]:
    """Yield each unused column that has a few values, with its value in each source row.

    A column that gives the answer away is left out, since slicing by it would itself make a leak.
    """
    for path in fit.few_valued:
        try:
            cells = Rows(fit.tables).cells(path)
        except FloorGateError:
            continue  # Another shard lacks it, so it can be no stratum.
        if not (any(isinstance(cell, list | dict) for cell in cells) or gives_away(fit, path)):
            yield path, list(map(as_name, cells))


def _strongest_slice(fit: Fit, columns: dict[str, list[str]]) -> tuple[str, str] | None:
    """Return the column and value in which a feature goes with the labels most, if luck cannot explain that.

    The probes are built once for all the columns. Bonferroni's bound allows for every sum that is looked at.
    """
    probes = [probe for probe in fit.declaration.procedure.probes if isinstance(probe, Measure | Scan)]
    sample = arrange(_sampled(fit.split))
    probed = build_probes(sample.take(~sample.repeats), probes, {})
    features, rows = _features(probed), probed.split.rows[probed.items].tolist()
    best, looked_at = (0.0, "", ""), 0
    for path, values in columns.items():
        names, slices = np.unique([values[row] for row in rows], return_inverse=True)
        for target in probed.targets:
            z = _z_scores(
                features, probed.labels == target, probed.groups.parts if probed.has_options else slices, slices
            )
            looked_at += z.size
            best = max(best, (float(z.max()), path, str(names[z.max(axis=1).argmax()])))
    line = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / max(looked_at, 1))
    return best[1:] if best[0] > line else None


def _sampled(split: Split) -> Split:
    chosen = np.random.default_rng(0).permutation(split.group_count) < _MOST_GROUPS
    return split if chosen.all() else split.subset(np.flatnonzero(chosen[split.groups]))


def _features(probed: Probed) -> csr_array:
    """Return a row for each text: its rank in each measure, and whether it has each common marker."""
    from scipy import sparse

    ranks = [np.searchsorted(np.sort(scores), scores) + 1.0 for scores in probed.measures.values()]
    markers = [sparse.csc_array(found.matrix) for found in probed.scans.values()]
    common = [matrix[:, np.flatnonzero(np.diff(matrix.indptr) >= _FEWEST_TEXTS)] for matrix in markers]
    return sparse.csr_array(sparse.hstack([sparse.csr_array(np.column_stack(ranks)), *common], dtype=float))


def _z_scores(features: csr_array, marked: Array, blocks: Array, slices: Array) -> Array:
    """Return the z-score of each feature's sum over each slice's marked texts, under shuffles inside the blocks.

    It is 0 where the other slices lean the same way a third as much, since that cue is the whole split's.
    """
    from scipy import sparse

    def summing(parts: Array, weights: Array) -> csr_array:
        return sparse.csr_array((weights, (parts, np.arange(len(parts)))))

    sizes = np.bincount(blocks)
    centred = marked - (np.bincount(blocks, marked) / sizes)[blocks]
    weights = np.bincount(blocks, centred**2) / np.maximum(sizes - 1, 1)
    slice_of_block = slices[np.unique(blocks, return_index=True)[1]]
    totals, ones = summing(blocks, np.ones(len(blocks))) @ features, summing(slices, np.ones(len(slices)))
    squares = (summing(slices, weights[blocks]) @ features.power(2)).toarray()
    variance = squares - (summing(slice_of_block, weights / sizes) @ totals.power(2)).toarray()
    usable = ((ones @ features.sign()).toarray() >= _FEWEST_TEXTS) & (variance > 1e-9 * squares)
    lead = (summing(slices, centred) @ features).toarray()
    rest, rest_variance = lead.sum(axis=0) - lead, variance.sum(axis=0) - variance
    is_own = 3 * np.sign(lead) * rest * variance < np.abs(lead) * rest_variance
    z: Array = is_own * np.abs(lead) / np.sqrt(np.where(usable, variance, np.inf))
    return z

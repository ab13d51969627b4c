"""The published tests: of the in-family probes, of the held-out probes, and of negation."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.stats.engine.permutations import adjusted_p, count_at_least, sign_test
from floor_gate.stats.engine.ranks import astar
from floor_gate.stats.methods.published.units import ALL, Parts, PublishedSurface, Scoring, Units
from floor_gate.stats.methods.results import Cell, Test
from floor_gate.stats.probes.catalogue import PUBLISHED_TEST_PROBES

FOLD_SEED = 20260724
ALPHA, GATE, BORDERLINE_FROM = 0.05, 0.10, 0.025
HELD_OUT_FOLD_SEED, DRAW_SEED, PERMUTATIONS = 20261026, 20261027, 2000
_TOKEN = r"[A-Za-z]+(?:'[A-Za-z]+)?|\d+"
_TOLERANCE = 1e-12


def in_family_test(name: str, units: Units, permutations: int, seed: int) -> Test:
    """Test the in-family probes in every stratum, as one family."""
    scoring = Scoring(units, FOLD_SEED)
    strata = np.unique(units.unit_strata).tolist()
    by_stratum = Parts(scoring, units.unit_strata)
    partitions = [by_stratum]
    names = [ALL] if units.strata is None else units.stratum_names
    parts = [(names[at], int(size)) for at, size in enumerate(by_stratum.partition.sizes)]
    if units.paired and len(strata) > 1:
        partitions.append(Parts(scoring, np.zeros(len(units), dtype=np.int64)))
        parts.append((ALL, len(units)))

    def read(labels: Array) -> Array:
        """Return the A* of each probe in each part, or NaN where the cell is blank."""
        cells = [p.areas(scores, labels) for scores in scoring.scores(labels).values() for p in partitions]
        return np.vstack([np.where(cell.blank, np.nan, astar(cell.auroc)) for cell in cells])

    scorable = np.flatnonzero(~np.isnan(read(scoring.observed)[:, 0]))
    if not len(scorable):
        return Test(name=name, passed=False, p=0, threshold=GATE, permutations=0, cells=[], verdict="NOT_SCORABLE")
    permutations = max(permutations, math.ceil(2 * (len(scorable) + 1) / ALPHA / 100) * 100)
    sizes = scoring.permuted(lambda labels: read(labels)[scorable], permutations, seed, strata)
    adjusted = adjusted_p(np.array([_in_family_p_values(row) for row in sizes]))
    probes = list(units.built)
    ranked = []
    for cell, p, row in zip(scorable.tolist(), adjusted.tolist(), sizes, strict=True):
        probe, (stratum, count) = probes[cell // len(parts)], parts[cell % len(parts)]
        size = float(row[0])
        order = (p, -(size - 0.5) * math.sqrt(count), probe if units.paired else probes.index(probe), stratum)
        chance = round(float(np.nanquantile(row, 0.95, method="higher")), 3)
        shown = Cell(probe=probe, view=stratum, astar=round(size, 3), p=round(p, 4), units=count, chance=chance)
        ranked.append((order, shown))
    cells = [cell for _, cell in sorted(ranked, key=lambda entry: entry[0])]
    p = cells[0].p
    return Test(
        name=name,
        passed=p >= GATE,
        p=p,
        threshold=GATE,
        permutations=permutations,
        cells=cells,
        verdict="DISQUALIFIED" if adjusted.min() < ALPHA else "PASS",
        borderline=BORDERLINE_FROM <= p < GATE,
    )


def _in_family_p_values(sizes: Array) -> Array:
    scored = ~np.isnan(sizes)
    return np.where(scored, count_at_least(sizes[scored], sizes) / scored.sum(), 1)


def held_out_tests(units: Units, all_texts: Sequence[str], *, within_strata: bool) -> list[Test]:
    """Run the pooled test of the held-out probes, their test `within_strata` if asked, and the negation test."""
    # Built afresh for each set of rows, because grams are summed in order of first appearance.
    texts = [all_texts[item] for item in units.items.tolist()]
    scoring = Scoring(units.probed(PUBLISHED_TEST_PROBES, PublishedSurface(texts, _TOKEN)), HELD_OUT_FOLD_SEED)
    whole = Parts(scoring, np.zeros(len(units), dtype=np.int64))
    strata = Parts(scoring, units.unit_strata)
    negations = scoring.scores(scoring.observed)["negation"]

    def read(labels: Array) -> Array:
        scores = scoring.scores(labels).values()
        rows = [astar(whole.areas(column, labels).auroc)[0] for column in scores]
        if within_strata:
            rows += [_mean_over_strata(strata, column, labels) for column in scores]
        return np.array([*rows, np.abs(np.subtract(*_class_means(negations, labels)))])

    statistics = scoring.permuted(read, PERMUTATIONS, DRAW_SEED, list(dict.fromkeys(units.unit_strata.tolist())))
    probe_count = len(PUBLISHED_TEST_PROBES)
    tests = [_family("held_out_probes", ALL, statistics[:probe_count])]
    if within_strata:
        tests.append(_family("held_out_within_stratum", "within_stratum", statistics[probe_count:-1]))
    return [*tests, _negation_test(units, negations, statistics[-1], float(statistics[0, 0]))]


def to_significant_digits(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _class_means(values: Array, labels: Array) -> tuple[Array, Array]:
    ones, total = labels.sum(axis=0), (values * labels).sum(axis=0)
    return (values.sum() - total) / (len(labels) - ones), total / ones


def _mean_over_strata(strata: Parts, scores: Array, labels: Array) -> Array:
    sizes = strata.partition.sizes[:, None] * (strata.partition.pairs(labels) > 0)
    weighted = (astar(strata.areas(scores, labels).auroc) * sizes).sum(axis=0)
    return np.where(sizes.any(axis=0), weighted / np.maximum(sizes.sum(axis=0), 1), 0.5)


def _held_out_p_values(statistics: Array) -> Array:
    p_values: Array = (1 + count_at_least(statistics[1:], statistics - _TOLERANCE)) / len(statistics)
    return p_values


def _family(name: str, view: str, sizes: Array) -> Test:
    adjusted = adjusted_p(np.array([_held_out_p_values(row) for row in sizes]))
    order = np.lexsort((-sizes[:, 0], adjusted))
    cells = [
        Cell(
            probe=PUBLISHED_TEST_PROBES[at].name,
            view=view,
            astar=round(float(sizes[at, 0]), 3),
            p=to_significant_digits(adjusted[at], 3),
            chance=round(float(np.quantile(sizes[at], 0.95, method="higher")), 3),
        )
        for at in order
    ]
    p = float(adjusted.min())
    return Test(
        name=name,
        passed=p >= GATE,
        p=to_significant_digits(p, 4),
        threshold=GATE,
        permutations=PERMUTATIONS,
        cells=cells,
        verdict="DISQUALIFIED" if p < ALPHA else "PASS",
        borderline=ALPHA <= p < GATE,
    )


def _negation_test(units: Units, counts: Array, gaps: Array, size: float) -> Test:
    figures: dict[str, float]
    if units.paired:
        right, wrong = int((counts[0::2] > counts[1::2]).sum()), int((counts[0::2] < counts[1::2]).sum())
        p, figures = sign_test(right, wrong), {"right_more_negated": right, "wrong_more_negated": wrong}
    else:
        means = _class_means(counts, units.labels[:, None])
        p = float(_held_out_p_values(gaps)[0])
        figures = {f"mean_label{label}": round(float(mean[0]), 4) for label, mean in enumerate(means)}
    return Test(
        name="negation_cue_absent",
        passed=p >= ALPHA,
        p=to_significant_digits(p, 3),
        threshold=ALPHA,
        permutations=0 if units.paired else PERMUTATIONS,
        cells=[Cell(probe="negation", view=ALL, astar=round(size, 3), p=to_significant_digits(p, 3))],
        figures=figures,
    )

"""The published held-out test and negation test, which share their draws."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.stats.engine.permutations import adjusted_p, count_at_least
from floor_gate.stats.engine.ranks import astar
from floor_gate.stats.methods.published.in_family import ALPHA, GATE
from floor_gate.stats.methods.published.scoring import Parts, Scoring
from floor_gate.stats.methods.published.units import ALL, PublishedSurface, Units
from floor_gate.stats.methods.results import Cell, Test
from floor_gate.stats.probes.floor import HELD_OUT

FOLD_SEED, DRAW_SEED, PERMUTATIONS = 20261026, 20261027, 2000
_TOKEN = r"[A-Za-z]+(?:'[A-Za-z]+)?|\d+"
_TOLERANCE = 1e-12


def held_out_tests(units: Units, all_texts: Sequence[str], *, within_strata: bool) -> list[Test]:
    """The pooled test of the held-out probes; the same `within_strata`, if asked for; and the negation test."""
    # Built afresh for each set of rows, because grams are summed in order of first appearance.
    texts = [all_texts[item] for item in units.items.tolist()]
    scoring = Scoring(units.probed(HELD_OUT, PublishedSurface(texts, _TOKEN)), FOLD_SEED)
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
    probe_count = len(HELD_OUT)
    tests = [_family("held_out_probes", ALL, statistics[:probe_count])]
    if within_strata:
        tests.append(_family("held_out_within_stratum", "within_stratum", statistics[probe_count:-1]))
    return [*tests, _negation_test(units, negations, statistics[-1], float(statistics[0, 0]))]


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p of a sign test."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5))) if wins + losses else 1.0


def _class_means(values: Array, labels: Array) -> tuple[Array, Array]:
    ones, total = labels.sum(axis=0), (values * labels).sum(axis=0)
    return (values.sum() - total) / (len(labels) - ones), total / ones


def _mean_over_strata(strata: Parts, scores: Array, labels: Array) -> Array:
    sizes = strata.partition.sizes[:, None] * (strata.partition.pairs(labels) > 0)
    weighted = (astar(strata.areas(scores, labels).auroc) * sizes).sum(axis=0)
    return np.where(sizes.any(axis=0), weighted / np.maximum(sizes.sum(axis=0), 1), 0.5)


def _p_values(statistics: Array) -> Array:
    p_values: Array = (1 + count_at_least(statistics[1:], statistics - _TOLERANCE)) / len(statistics)
    return p_values


def _family(name: str, view: str, sizes: Array) -> Test:
    adjusted = adjusted_p(np.array([_p_values(row) for row in sizes]))
    order = np.lexsort((-sizes[:, 0], adjusted))
    cells = [
        Cell(
            probe=HELD_OUT[at].name,
            view=view,
            astar=round(float(sizes[at, 0]), 3),
            p=significant(adjusted[at], 3),
            chance=round(float(np.quantile(sizes[at], 0.95, method="higher")), 3),
        )
        for at in order
    ]
    p = float(adjusted.min())
    return Test(
        name=name,
        passed=p >= GATE,
        p=significant(p, 4),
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
        p = float(_p_values(gaps)[0])
        figures = {f"mean_label{label}": round(float(mean[0]), 4) for label, mean in enumerate(means)}
    return Test(
        name="negation_cue_absent",
        passed=p >= ALPHA,
        p=significant(p, 3),
        threshold=ALPHA,
        permutations=0 if units.paired else PERMUTATIONS,
        cells=[Cell(probe="negation", view=ALL, astar=round(size, 3), p=significant(p, 3))],
        figures=figures,
    )

"""Everything that could be the cue behind a failing cell."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.markers import Feature, MarkerScan, Tables
from floor_gate.engine.tokens import is_word
from floor_gate.findings.cue import SURE_Z, Cue
from floor_gate.methods.results import GIVEAWAY_VIEW, WHOLE_SPLIT_VIEWS, Cell
from floor_gate.methods.shuffling.giveaways import FeatureSearch, is_lopsided, least_holders
from floor_gate.probes.fitted import observed_scores
from floor_gate.probes.probed import Probed

_MOST_MARKERS, _MOST_PATTERNS, _MOST_CASES, _MOST_STRATA = 6, 8, 40, 200
_SURE_G = 15  # p = 0.0001 for a feature taken alone.
_VISIBLE_Z = 2
_MUCH_SURER = 1.3


def possible_cues(sample: Probed, cells: list[Cell]) -> Iterator[Cue]:
    by_probe: defaultdict[str, list[Cell]] = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: (cell.view not in WHOLE_SPLIT_VIEWS, cell.p, -cell.astar)):
        by_probe[cell.probe].append(cell)
    for probe, own in by_probe.items():
        target = _target(sample, own[0])
        of_family = [cell for cell in own if cell.view != GIVEAWAY_VIEW and _target(sample, cell) == target]
        if probe in sample.scans and of_family:
            yield from _marker_cues(sample, probe, target, of_family[0].critical_g or 0)
        elif of_family:
            yield scored_cue(sample, probe, target, of_family)
        if probe in sample.patterns and of_family:
            search = FeatureSearch(sample, sample.patterns[probe])
            yield from _pattern_cues(search, sample, probe, target, _sure_among(search))
        for cell in own:
            if cell.view == GIVEAWAY_VIEW:
                yield from _giveaway_cues(sample, cell, alone=len(by_probe) == 1)


def scored_cue(sample: Probed, probe: str, target: int, cells: list[Cell]) -> Cue:
    """Of a measure or a fitted probe: over the whole split, unless it shows far better inside strata."""
    fitted = sample.is_fitted(probe)
    scores = observed_scores(sample, probe, sample.labels == target) if fitted else sample.measures[probe]
    cue = Cue(sample, probe, target, scores.astype(np.float64))
    of_whole = [cell for cell in cells if cell.view in WHOLE_SPLIT_VIEWS]
    edge = cue.edge(cue.scope)
    if len(of_whole) < len(cells) and sample.strata is not None:
        by_strata, z = _inside_strata(cue, sample.strata, cells)
        if not of_whole or z > _MUCH_SURER * abs(edge.z):
            return by_strata
    if of_whole and sample.has_options and (edge.z if fitted else abs(edge.z)) < _VISIBLE_Z:
        cue = replace(cue, pooled=True)
        edge = cue.edge(cue.scope)
    size = max((cell.astar for cell in of_whole), default=round(0.5 + abs(edge.size), 4))
    return replace(cue, direction=1 if fitted else _sign(edge.size), astar=size)


def _sure_among(search: FeatureSearch) -> float:
    """A G that luck gives to any of this many features less than once in a hundred."""
    return max(_SURE_G, 2 * math.log(100 * max(search.markers.width, 1)))


def _target(sample: Probed, cell: Cell) -> int:
    return 1 if cell.label is None else sample.split.classes.index(cell.label)


def _sign(value: float) -> int:
    return 1 if value >= 0 else -1


def _inside_strata(cue: Cue, strata: Array, cells: list[Cell]) -> tuple[Cue, float]:
    """In the strata where it is sure, or failing that in the surest; and its z over those."""
    names = cue.sample.stratum_names
    named = {cell.stratum or cell.view for cell in cells}  # The published methods name the stratum as the view.
    largest = np.argsort(-np.bincount(strata), kind="stable")[:_MOST_STRATA].tolist()
    edges = {at: cue.edge(strata == at) for at in {*largest, *(at for at, name in enumerate(names) if name in named)}}
    sureness = {at: edge.z if cue.fitted else abs(edge.z) for at, edge in edges.items()}
    order = sorted(edges, key=lambda at: (-sureness[at], at))
    chosen = [at for at in order if sureness[at] >= SURE_Z] or order[:1]
    directions = {at: 1 if cue.fitted else _sign(edges[at].size) for at in chosen}
    size = np.average([abs(edges[at].size) for at in chosen], weights=np.bincount(strata)[chosen])
    found = replace(cue, strata=directions, direction=directions[chosen[0]], astar=round(0.5 + float(size), 4))
    return found, math.hypot(*(edges[at].z for at in chosen))


def _feature_cue(sample: Probed, probe: str, target: int, columns: list[int], tables: Tables) -> Cue:
    """Several features make one cue if they are cases of one rule, as when each first word has its own key."""
    markers, excess = sample.named_features[probe], tables.excess()
    direction = _sign(excess[columns[0]])
    scores = np.sign(markers.matrix[:, columns] @ (np.sign(excess[columns]) * direction)).astype(np.float64)
    cue = Cue(sample, probe, target, scores, direction, columns=tuple(columns))
    size = abs(tables.auroc()[columns[0]] - 0.5) if len(columns) == 1 else abs(cue.edge(cue.scope).size)
    return replace(cue, astar=round(0.5 + float(size), 4))


def _marker_cues(sample: Probed, probe: str, target: int, critical: float, *, lopsided: bool = False) -> Iterator[Cue]:
    """The top feature, then the top one among the groups that lack it, and so on."""
    markers, labels = sample.scans[probe], sample.labels == target
    scan = MarkerScan(markers)
    whole, among = scan.tables(labels), np.ones(len(labels), dtype=bool)
    # What fails only once other rows are set aside would look innocent in its own sentence.
    eligible = scan.g(whole) >= min(critical, _SURE_G, scan.g(whole).max())
    if lopsided:
        eligible &= is_lopsided(whole) & (whole.holders >= least_holders(sample))
    for number in range(1 if sample.probes[probe].of_order else _MOST_MARKERS):
        tables = scan.tables(labels, among)
        statistics = scan.g(tables) * eligible
        if statistics.max() <= (critical if number or lopsided else 0):
            return
        top, excess = np.argsort(-statistics, kind="stable")[:30].tolist(), tables.excess()
        close = [at for at in top if statistics[at] >= 0.8 * statistics[top[0]]]
        column = min(close, key=lambda at: _awkwardness(markers.feature(at), float(statistics[at]), int(excess[at])))
        yield _feature_cue(sample, probe, target, [column], whole)
        among = among & (sample.groups.total(markers.holders(column)) == 0)[sample.groups.parts]


def _awkwardness(feature: Feature, statistic: float, excess: int) -> tuple[bool, bool, float, bool]:
    """Of features that say much the same, the one that is easiest to act on sorts first."""
    word = feature.kind == "token" and is_word(feature.parts[0])
    holds_wrong_answers = feature.kind == "position" and excess > 0
    return not word, holds_wrong_answers, -statistic, feature.kind not in ("first_token", "last_token")


def _pattern_cues(
    search: FeatureSearch, sample: Probed, probe: str, target: int, critical: float, *, lopsided: bool = False
) -> Iterator[Cue]:
    """The surest features of each sort. One standing is a cue alone; the cases of one context make a cue together."""
    tables = search.observed(target)
    statistics = search.g(tables)
    if lopsided:
        statistics = search.giveaway_g(tables) * (tables.holders >= least_holders(sample))
    # Of a place that holds right answers and one that lacks them, the first is what a guesser would choose.
    liked = np.where(sample.has_options & (tables.excess() < 0), 1.2, 1)
    by_sort: defaultdict[int, list[int]] = defaultdict(list)
    for column in np.argsort(-statistics * liked, kind="stable").tolist():
        if statistics[column] > critical:
            by_sort[int(search.markers.sorts[column])].append(column)
    if sample.probes[probe].of_question:
        telling = {sort: _depending_on_form(search, tables, own, critical) for sort, own in by_sort.items()}
        by_sort = defaultdict(list, {sort: columns for sort, columns in telling.items() if columns})
    for columns in sorted(by_sort.values(), key=lambda columns: -statistics[columns].sum())[:_MOST_PATTERNS]:
        yield _feature_cue(
            sample, probe, target, columns[: _MOST_CASES if sample.probes[probe].of_question else 1], tables
        )


def _depending_on_form(search: FeatureSearch, tables: Tables, columns: list[int], critical: float) -> list[int]:
    """Of one sort. "Longest, when the question is not negated" is only length, if it holds of the others too."""
    markers = search.markers
    sort = np.flatnonzero(markers.sorts == markers.sorts[columns[0]])
    traits = {column: markers.feature(column).parts[1:] for column in sort.tolist()}
    totals: defaultdict[tuple[str, ...], Array] = defaultdict(lambda: np.zeros(2))
    for column, trait in traits.items():
        totals[trait] += tables.holders[column], tables.holders_1[column]

    def depends(column: int) -> bool:
        count, ones = tables.holders[column], tables.holders_1[column]
        all_count, all_ones = totals[traits[column]]
        if not traits[column] or count == all_count:
            return not traits[column]
        rate, usual = all_ones / all_count, tables.items_1[column] / tables.items[column]
        elsewhere = (all_ones - ones) / (all_count - count)
        error = math.sqrt(rate * (1 - rate) * (1 / count + 1 / (all_count - count)))
        lead = ones / count - usual
        return bool(
            # G takes the rate elsewhere as known. This allows for its error, which matters where few texts give it.
            abs(ones / count - elsewhere) > SURE_Z * error
            and (elsewhere - usual) / lead < 0.5
            and count < 0.8 * all_count
            # Beside a lopsided key, one of thousands of words will be a few standard errors further out by luck.
            and _g_against(elsewhere, ones, count) > critical
        )

    return list(filter(depends, columns))


def _g_against(rate: float, hits: float, count: float) -> float:
    """How surprising this many hits are at that rate."""
    sides = ((hits, rate), (count - hits, 1 - rate))
    return 2 * sum(seen * math.log(seen / (count * max(share, 1e-9))) for seen, share in sides if seen)


def _giveaway_cues(sample: Probed, cell: Cell, *, alone: bool) -> list[Cue]:
    """If its probe fails `alone`, no other can explain it, so its top feature is named whatever that is."""
    search = FeatureSearch(sample, sample.named_features[cell.probe])
    target = _target(sample, cell)
    critical = min(
        max(cell.critical_g or 0, _SURE_G if cell.probe in sample.scans else _sure_among(search)), 0.99 * (cell.g or 0)
    )
    cues = list(_marker_cues(sample, cell.probe, target, critical, lopsided=True)) if cell.probe in sample.scans else []
    cues = cues or list(_pattern_cues(search, sample, cell.probe, target, critical, lopsided=True))
    if not cues and alone:
        tables = search.observed(target)
        cues = [_feature_cue(sample, cell.probe, target, [int(search.giveaway_g(tables).argmax())], tables)]
    return [replace(cue, giveaway=True) for cue in cues]

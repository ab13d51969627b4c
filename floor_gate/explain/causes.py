"""Finding the cues behind the failing cells, and telling causes from their shadows.

Padding a text with one word also makes it longer, so two probes fail for one cause. A cue is
a shadow if little of its correlation with the labels is left once the cues before it are allowed for.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.explain.cue import SURE_Z, Cue
from floor_gate.explain.model import severity
from floor_gate.explain.texts_to_edit import texts_to_edit
from floor_gate.stats.engine.markers import Feature, MarkerScan, Tables
from floor_gate.stats.engine.tokens import is_word
from floor_gate.stats.methods.results import GIVEAWAY_VIEW, WHOLE_SPLIT_VIEWS, Cell
from floor_gate.stats.methods.shuffling.giveaways import FeatureSearch, is_lopsided, least_holders
from floor_gate.stats.probes.fitted import observed_scores
from floor_gate.stats.probes.probed import Probed

_FADED, _NEARLY_GONE = 0.8, 0.3  # Shares of a cue's own z.
_NEARLY_AS_STRONG = 0.7
_SAME_SIZE = 0.01
_NEARLY_CERTAIN = 0.97
_GOING_TOGETHER = 0.3  # A correlation.
_MOST_MARKERS, _MOST_PATTERNS, _MOST_CASES, _MOST_STRATA = 6, 8, 40, 200
_SURE_G = 15  # p = 0.0001 for a feature taken alone.
_VISIBLE_Z = 2
_MUCH_SURER = 1.3


def find_cues(sample: Probed, failing: list[Cell], matters: Callable[[Cue], bool]) -> list[Cue]:
    """Return the cues behind the failing cells, in order of worth. If any `matters`, the others are left out."""
    cues = _causes(list(_possible_cues(sample, failing)))
    cues = list(filter(matters, cues)) or cues
    if len(cues) > 1:  # One is always kept, to say why the split fails.
        cues = [cue for cue in cues if any(edit.needed for edit in texts_to_edit(cue))] or cues[:1]
    return _by_worth(cues)


def _by_worth(cues: list[Cue]) -> list[Cue]:
    """Sort cues by points, but put the best giveaway next after the serious ones, since it decides its rows."""
    ordered = sorted(cues, key=lambda cue: -cue.worth.points)
    if (at := next((at for at, cue in enumerate(ordered) if cue.giveaway), None)) is not None:
        serious = sum(severity(cue.worth.points) == "serious" for cue in ordered[:at])
        ordered.insert(serious, ordered.pop(at))
    return ordered


def _causes(waiting: list[Cue]) -> list[Cue]:
    """Pick the causes, and give each its shadows. The simplest of the strongest comes first."""
    if not waiting:
        return []
    correlations = _Correlations(waiting)
    cues: list[Cue] = []
    while waiting:
        cues.append(_leader(waiting, cues, correlations))
        waiting.remove(cues[-1])
        for shadow in [cue for cue in waiting if _is_shadow(cue, cues, correlations)]:
            owner = max(cues, key=lambda cue: (_see_the_same(cue, shadow), correlations.between(cue, shadow)))
            owner.shadows.append(shadow)
            if shadow.giveaway and not owner.giveaway and correlations.between(owner, shadow) > 0.9:
                owner.giveaway, owner.giveaway_in = True, shadow
            waiting.remove(shadow)
    return cues


def _leader(waiting: list[Cue], chosen: list[Cue], correlations: _Correlations) -> Cue:
    """Choose the next cue to name: the strongest, unless a simpler one goes with it and is not merely its shadow."""
    named = [cue for cue in waiting if not cue.fitted]
    parts = [cue for cue in waiting if cue.probe not in cue.sample.blends]
    pool = [cue for cue in named if not _is_shadow_of_markers(cue, named, chosen, correlations)] or parts or waiting
    strongest = max(pool, key=lambda cue: correlations.z(cue, chosen))

    def may_lead(cue: Cue) -> bool:
        if correlations.z(cue, chosen) < _NEARLY_AS_STRONG * correlations.z(strongest, chosen):
            return False
        if correlations.between(cue, strongest) < _GOING_TOGETHER:
            return False
        # A shadow is smaller than its cause. A pattern's size is not on the same scale, having only two values.
        if strongest.probe not in cue.sample.patterns and cue.astar >= strongest.astar - _SAME_SIZE:
            return True
        return not _fades(cue, [*chosen, strongest], correlations) or correlations.z(strongest, [*chosen, cue]) < SURE_Z

    rivals = [strongest, *filter(may_lead, pool)]
    return min(rivals, key=lambda cue: (cue.intricacy, -correlations.z(cue, chosen)))


def _is_shadow_of_markers(cue: Cue, named: list[Cue], chosen: list[Cue], correlations: _Correlations) -> bool:
    """Whether several weaker markers explain a cue between them, as four padding words explain a greater length."""
    markers = [other for other in named if other.probe in other.sample.scans]
    if (
        cue in markers
        or len(markers) < 2
        or max(correlations.z(marker, chosen) for marker in markers) > correlations.z(cue, chosen)
    ):
        return False
    if any(_fades(marker, [*chosen, cue], correlations) for marker in markers):
        return False
    return _fades(cue, chosen + markers, correlations)


def _is_shadow(cue: Cue, chosen: list[Cue], correlations: _Correlations) -> bool:
    is_blend = cue.probe in cue.sample.blends  # It only sums its parts, so it adds nothing to them.
    if is_blend or any(_see_the_same(cue, other) for other in chosen):
        return True
    # Two cues that each give nearly every label away overlap by force, and each must still be mended.
    is_plain = not cue.sample.is_fitted(cue.probe)
    if is_plain and cue.astar >= chosen[0].astar - _SAME_SIZE and correlations.z(cue, chosen) >= SURE_Z:
        return False
    if is_plain and correlations.z(cue, []) >= SURE_Z and _is_independent(cue, chosen):
        return False
    return _fades(cue, chosen, correlations)


def _is_independent(cue: Cue, chosen: list[Cue]) -> bool:
    """Whether the `chosen` cues cannot have caused this one.

    Fading does not settle that, since any cue fades beside one that gives every label away.
    """
    if all(other.of_keys != cue.of_keys for other in chosen):
        return True  # No edit of a text moves the key, and no new order changes a text.
    texts = [other for other in chosen if not other.of_keys]
    if cue.of_keys or not (cue.definition.of_words and cue.feature) or chosen[0].astar < _NEARLY_CERTAIN:
        return False
    # Length makes every word somewhat commoner, but puts none on one side alone.
    return cue.is_one_sided and all(
        other.of_length or (other.definition.of_words and not _share_texts(cue, other)) for other in texts
    )


def _share_texts(one: Cue, other: Cue) -> bool:
    return bool(((one.scores != 0) & (other.scores != 0)).any())


def _see_the_same(one: Cue, other: Cue) -> bool:
    return one.fitted and other.fitted and one.definition.sees == other.definition.sees


def _fades(cue: Cue, given: list[Cue], correlations: _Correlations) -> bool:
    """Whether little of a cue's correlation with the labels is left once the `given` cues are allowed for."""
    alone, left = correlations.z(cue, []), correlations.z(cue, given)
    return left < _NEARLY_GONE * alone or left < min(SURE_Z, _FADED * alone)


class _Correlations:
    """The correlations among some cues and their labels, inside questions and over the whole split."""

    def __init__(self, cues: list[Cue]) -> None:
        sample = cues[0].sample
        self._numbers = {cue: number for number, cue in enumerate(cues)}
        targets = sorted({cue.target for cue in cues})
        self._label_numbers = {target: len(cues) + number for number, target in enumerate(targets)}
        columns = [cue.pointing for cue in cues] + [sample.labels == target for target in targets]
        values = np.array(columns, dtype=np.float32).T
        self._products, self._freedom = {}, {}
        for inside in {cue.inside_questions for cue in cues}:
            groups = sample.groups
            means = (groups.total(values) / groups.sizes[:, None])[groups.parts] if inside else values.mean(axis=0)
            centred = (values - means).astype(np.float64)
            self._products[inside] = centred.T @ centred
            self._freedom[inside] = len(values) - (len(groups.sizes) if inside else 1)

    def between(self, one: Cue, other: Cue) -> float:
        products, (first, second) = self._products[other.inside_questions], (self._numbers[one], self._numbers[other])
        spread = math.sqrt(products[first, first] * products[second, second])
        return abs(products[first, second]) / spread if spread else 0

    def z(self, cue: Cue, given: list[Cue]) -> float:
        """Return a cue's partial correlation with its labels, allowing for the `given` cues, in standard errors."""
        products = self._products[cue.inside_questions]
        pair, known = [self._numbers[cue], self._label_numbers[cue.target]], [self._numbers[other] for other in given]
        left = whole = products[np.ix_(pair, pair)]
        if known:
            across = products[np.ix_(known, pair)]
            left = whole - across.T @ np.linalg.pinv(products[np.ix_(known, known)], hermitian=True) @ across
        if (np.diag(left) <= 1e-6 * np.diag(whole)).any():
            return 0
        return float(left[0, 1] / math.sqrt(left[0, 0] * left[1, 1]) * math.sqrt(self._freedom[cue.inside_questions]))


def _possible_cues(sample: Probed, cells: list[Cell]) -> Iterator[Cue]:
    """Yield every cue that the failing cells point to, causes and shadows alike."""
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
    """Return the cue of a measure or a fitted probe: over the whole split, unless it shows far better in strata."""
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
    """Return the G that luck gives to any of the search's features less than once in a hundred times."""
    return max(_SURE_G, 2 * math.log(100 * max(search.markers.width, 1)))


def _target(sample: Probed, cell: Cell) -> int:
    """Return the class that a cell sets against the rest."""
    return 1 if cell.label is None else sample.split.classes.index(cell.label)


def _sign(value: float) -> int:
    return 1 if value >= 0 else -1


def _inside_strata(cue: Cue, strata: Array, cells: list[Cell]) -> tuple[Cue, float]:
    """Limit a cue to the strata where it is sure, or else to the surest one, and return it with its z over those."""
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
    """Make one cue of these features. Several are cases of one rule, as when each first word has its own key."""
    markers, excess = sample.named_features[probe], tables.excess()
    direction = _sign(excess[columns[0]])
    scores = np.sign(markers.matrix[:, columns] @ (np.sign(excess[columns]) * direction)).astype(np.float64)
    cue = Cue(sample, probe, target, scores, direction, columns=tuple(columns))
    size = abs(tables.auroc()[columns[0]] - 0.5) if len(columns) == 1 else abs(cue.edge(cue.scope).size)
    return replace(cue, astar=round(0.5 + float(size), 4))


def _marker_cues(sample: Probed, probe: str, target: int, critical: float, *, lopsided: bool = False) -> Iterator[Cue]:
    """Yield a cue for the top feature, then for the top one among the groups that lack it, and so on."""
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
        holders, total = markers.holders(column), sample.groups.total
        settled = total(holders) > 0
        if lopsided and sample.has_options:  # Ruling out a few of many options leaves room for another giveaway.
            settled &= (total(holders & ~labels) > 0) | (total(~holders & labels) == 0)
        among = among & ~holders & ~settled[sample.groups.parts]


def _awkwardness(feature: Feature, statistic: float, excess: int) -> tuple[bool, bool, float, bool]:
    """Return a sort key that puts the feature that is easiest to act on before others that say much the same."""
    word = feature.kind == "token" and is_word(feature.parts[0])
    holds_wrong_answers = feature.kind == "position" and excess > 0
    return not word, holds_wrong_answers, -statistic, feature.kind not in ("first_token", "last_token")


def _pattern_cues(
    search: FeatureSearch, sample: Probed, probe: str, target: int, critical: float, *, lopsided: bool = False
) -> Iterator[Cue]:
    """Yield a cue for each sort of feature: its surest standing, or all the sure cases of a context together."""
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
    """Keep the columns, all of one sort, whose cue really depends on the form of the question.

    "Longest, when the question is not negated" is only a cue of length if it holds for negated questions too.
    """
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
    """Return the G statistic of this many hits in `count` tries, against the given rate."""
    sides = ((hits, rate), (count - hits, 1 - rate))
    return 2 * sum(seen * math.log(seen / (count * max(share, 1e-9))) for seen, share in sides if seen)


def _giveaway_cues(sample: Probed, cell: Cell, *, alone: bool) -> list[Cue]:
    """Return the cues of a giveaway cell. If its probe fails `alone`, its top feature is always named."""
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

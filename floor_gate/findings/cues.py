"""The cues behind a failed test, with probes that see the same one merged."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.bayes import fit
from floor_gate.engine.markers import Feature, Markers, MarkerScan
from floor_gate.engine.ranks import Partition
from floor_gate.engine.tokens import is_word
from floor_gate.methods.results import WHOLE_SPLIT_VIEWS, Cell, Result
from floor_gate.methods.shuffling.balance import group_favour
from floor_gate.probes.probed import Probed
from floor_gate.probes.registry import Probe
from floor_gate.probes.wording import WORDING

_MOST_MARKERS = 6
_SAME_CORRELATION, _SAME_SIZE = 0.6, 0.04
_LEAST_TO_JUDGE = 60


@dataclass
class Cue:
    """A score for each item of a sample. A high `direction * score` points to the target class."""

    sample: Probed
    probe: str
    target: int
    scores: Array
    scope: Array  # The items in which the cue was found.
    astar: float  # Over the whole split.
    stratum: str | None = None
    by_stratum: bool = False  # Its direction may differ from one stratum to the next.
    column: int | None = None
    also: list[str] = field(default_factory=list)

    @cached_property
    def labels(self) -> Array:
        labels: Array = self.sample.labels == self.target
        return labels

    @cached_property
    def markers(self) -> Markers | None:
        return self.sample.scans.get(self.probe)

    @property
    def record(self) -> Probe:
        return self.sample.probes[self.probe]

    @property
    def of_wording(self) -> bool:
        return self.record.sees == WORDING

    @property
    def feature(self) -> Feature | None:
        return self.markers.feature(self.column) if self.markers and self.column is not None else None

    @property
    def fitted(self) -> bool:
        return self.probe in self.sample.models

    @cached_property
    def direction(self) -> int:
        return 1 if self.fitted or self.edge(self.scope)[0] >= 0 else -1

    def edge(self, among: Array) -> tuple[float, float]:
        """AUROC minus one half, and its z: inside each question, or over labelled rows."""
        if not among.any():
            return 0, 0
        parts = Partition(self.sample.groups.parts[among]) if self.sample.has_options else Partition.whole(among.sum())
        labels = self.labels[among, None].astype(np.float64)
        contrast, pairs = parts.contrast(self.scores[among, None], labels), parts.pairs(labels)
        mixed = pairs[:, 0] > 0
        sizes = parts.sizes[mixed, None]
        variance = float((contrast.spread[mixed] / (pairs[mixed] * sizes * (sizes - 1))).sum())
        lead = float((contrast.lead[mixed] / pairs[mixed]).sum())
        return (lead / (2 * mixed.sum()), lead / math.sqrt(variance)) if variance else (0, 0)

    @cached_property
    def leanings(self) -> Array:
        """From -1 to 1: how far each item's score points to the target class."""
        if self.markers:
            leanings: Array = self.direction * self.scores
            return leanings
        strata = self.sample.strata
        parts = Partition(strata) if self.by_stratum and strata is not None else Partition.whole(len(self.scores))
        ranks = parts.ranks(self.scores[:, None])[:, 0] / parts.sizes[parts.parts]
        signs = np.sign(parts.total(ranks * self.labels))[parts.parts] if self.by_stratum else self.direction
        leanings = ranks * signs * self.scope
        return leanings

    @cached_property
    def favour(self) -> Array:
        """For each group, how much it adds to the cue."""
        favour = group_favour(self.sample, self.labels, self.leanings)
        if self.probe in self.sample.measures and not self.sample.has_options:
            # A row that lacks a rare thing is not what a maintainer should edit.
            favour = favour * (self.sample.groups.total(self.scores != 0) > 0)
        return favour

    @cached_property
    def silent(self) -> Array:
        """The items about which this cue says nothing."""
        if self.sample.has_options:
            groups = self.sample.groups
            tied: Array = (groups.total(groups.ranks(self.scores[:, None])[:, 0] != 0) == 0)[groups.parts]
            return tied
        values, counts = np.unique(self.scores, return_counts=True)
        usual: Array = self.scores == (0 if self.markers else values[counts.argmax()])
        return usual

    def explains(self, other: Cue) -> bool:
        """Whether the other cue goes with this one, or fades where this one is silent."""
        if self.of_wording and other.of_wording:
            return True
        mine, theirs = self._contrasts()[other.scope], other._contrasts()[other.scope]
        correlation = abs(np.corrcoef(mine, theirs)[0, 1]) if mine.std() * theirs.std() > 0 else 0
        if correlation >= _SAME_CORRELATION and other.astar <= self.astar + _SAME_SIZE:
            return True
        rest = self.silent & other.scope
        whole = other.edge(other.scope)[0]
        if other.by_stratum or other.probe == "position" or rest.sum() < _LEAST_TO_JUDGE or not whole:
            return False
        edge, z = other.edge(rest)
        share = rest.sum() / other.scope.sum()
        would_pass = share > 0.25 and not other.markers and abs(z) / math.sqrt(share) < 3
        return edge / whole < (0.9 if would_pass else 0.4)

    def _contrasts(self) -> Array:
        if not self.sample.has_options:
            return self.leanings
        groups = self.sample.groups
        centred: Array = self.leanings - (groups.total(self.leanings) / groups.sizes)[groups.parts]
        return centred


def find_cues(sample: Probed, result: Result) -> list[Cue]:
    """Largest first."""
    worst: dict[str, Cell] = {}
    for cell in sorted(result.failing_cells(), key=lambda c: (c.view not in WHOLE_SPLIT_VIEWS, c.p, -c.astar)):
        worst.setdefault(cell.probe, cell)
    sizes = result.sizes()
    candidates = [cue for cell in worst.values() for cue in _cues_of(sample, cell, sizes.get(cell.probe, cell.astar))]
    # A cue that a person can name gets the first claim on what a fitted probe sees.
    candidates.sort(key=lambda cue: (cue.fitted, -abs(cue.edge(cue.scope)[1])))
    cues: list[Cue] = []
    for candidate in candidates:
        if owner := next((cue for cue in cues if cue.explains(candidate)), None):
            owner.also.append(candidate.probe)
        else:
            cues.append(candidate)
    return sorted(cues, key=lambda cue: (cue.stratum is not None, -cue.astar))


def probe_cue(sample: Probed, probe: str, target: int, astar: float = 0.5) -> Cue:
    """Over the whole split. For `marker` and `position`, of the top feature."""
    labels = sample.labels == target
    everything = np.ones(len(labels), dtype=bool)
    if probe in sample.scans:
        return next(_marker_cues(sample, probe, sample.scans[probe], target, math.inf))
    scores = (
        sample.measures[probe]
        if probe in sample.measures
        else fit(sample.models[probe], sample.folds(), once=True)(labels[:, None])[:, 0]
    )
    return Cue(sample, probe, target, scores.astype(np.float64), everything, astar)


def _cues_of(sample: Probed, cell: Cell, astar: float) -> Iterator[Cue]:
    target = 1 if cell.label is None else sample.split.classes.index(cell.label)
    if cell.probe in sample.scans:
        yield from _marker_cues(sample, cell.probe, sample.scans[cell.probe], target, cell.critical_g or 0)
        return
    cue = probe_cue(sample, cell.probe, target, astar)
    stratum = cell.stratum or cell.view  # The published methods name the stratum as the view.
    if cell.view not in WHOLE_SPLIT_VIEWS and sample.strata is not None:
        if stratum in sample.stratum_names:
            cue.stratum, cue.scope = stratum, sample.strata == sample.stratum_names.index(stratum)
        else:
            cue.by_stratum, cue.astar = True, cell.astar
    yield cue


def _marker_cues(sample: Probed, probe: str, markers: Markers, target: int, critical: float) -> Iterator[Cue]:
    """The top feature, then the top one among the groups that lack it, and so on."""
    scan, labels = MarkerScan(markers), sample.labels == target
    among = np.ones(len(labels), dtype=bool)
    areas = scan.tables(labels).auroc()
    for number in range(1 if probe == "position" else _MOST_MARKERS):
        tables = scan.tables(labels, among)
        statistics = scan.g(tables)
        if number and statistics.max() <= critical:
            return
        top, excess = np.argsort(-statistics, kind="stable")[:30].tolist(), tables.excess()
        close = [at for at in top if statistics[at] >= 0.8 * statistics[top[0]]]
        column = min(close, key=lambda at: _preference(markers.feature(at), float(statistics[at]), int(excess[at])))
        holders = markers.holders(column)
        size = round(float(max(areas[column], 1 - areas[column])), 4)
        yield Cue(sample, probe, target, holders.astype(np.float64), np.ones_like(among), size, column=int(column))
        among = among & (sample.groups.total(holders) == 0)[sample.groups.parts]


def _preference(feature: Feature, statistic: float, excess: int) -> tuple[bool, bool, float, bool]:
    """Of features that say much the same, the one that is easiest to act on sorts first."""
    word = feature.kind == "token" and is_word(feature.parts[0])
    holds_wrong_answers = feature.kind == "position" and excess > 0
    return not word, holds_wrong_answers, -statistic, feature.kind not in ("first_token", "last_token")

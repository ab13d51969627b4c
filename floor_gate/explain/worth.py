"""What a cue is worth: the score of a guesser that goes by it alone, over the whole split."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.explain.cue import Cue
from floor_gate.explain.model import severity
from floor_gate.stats.sample import FOLDS


class Worth(NamedTuple):
    """A guesser's score and that of chance, as shares. For labelled rows, they are averaged over the labels."""

    score: float
    chance: float

    @property
    def points(self) -> float:
        return max(round(100 * (self.score - self.chance), 1), 0.0)


def worth_of(cue: Cue) -> Worth:
    """Score guessing by a cue. The guess is at random among tied options, and in strata that lack the cue."""
    sample = cue.sample
    if sample.has_options:
        likings = (-cue.signs * cue.scores, np.zeros(len(cue.scores)))
        return Worth(*(float(sample.right_shares(liking).mean()) for liking in likings))
    counts = np.bincount(sample.labels)
    classes = int(np.count_nonzero(counts))
    weights = 1 / (classes * counts[sample.labels])
    # A row that is not given the cue's label is given any one of the others.
    if_given, if_not = weights * cue.labels, weights * ~cue.labels / (classes - 1)
    given = _given_the_label(cue, if_given - if_not)
    earned = np.where(cue.scope, np.where(given, if_given, if_not), weights / classes)
    return Worth(float(earned.sum()), 1 / classes)


def by_worth(cues: list[Cue]) -> list[Cue]:
    """Sort cues by points, but put the best giveaway next after the serious ones, since it decides its rows."""
    points = {cue: worth_of(cue).points for cue in cues}
    ordered = sorted(cues, key=lambda cue: -points[cue])
    if (at := next((at for at, cue in enumerate(ordered) if cue.giveaway), None)) is not None:
        serious = sum(severity(points[cue]) == "serious" for cue in ordered[:at])
        ordered.insert(serious, ordered.pop(at))
    return ordered


def _given_the_label(cue: Cue, gains: Array) -> Array:
    """Mark the rows that get the cue's label: by their feature, or by the cut-off that gains most in other folds."""
    if cue.columns:
        return np.equal(cue.scores > 0, cue.direction > 0)
    given, folds = np.zeros(len(gains), dtype=bool), cue.sample.folds()
    for among, direction in cue.scopes:
        rows = np.flatnonzero(among)
        levels = np.unique(direction * cue.scores[rows], return_inverse=True)[1]
        for fold in range(FOLDS):
            held = folds[rows] == fold
            lost = np.bincount(levels, gains[rows] * ~held).cumsum()  # By leaving out the rows up to each level.
            given[rows[held]] = levels[held] > lost.round(12).argmin()
    return given

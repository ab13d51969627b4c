"""One cue: a score for each text, the label that a high score points to, and what guessing by it is worth."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.stats.engine.markers import Feature, Markers
from floor_gate.stats.engine.ranks import Partition
from floor_gate.stats.probes.catalogue import WORDING
from floor_gate.stats.probes.probed import Probed
from floor_gate.stats.probes.registry import Probe
from floor_gate.stats.sample import FOLDS

_ONE_SIDED = 9
SURE_Z = 3  # From this many standard errors, a finding takes an effect to be more than luck.


class Edge(NamedTuple):
    """How far a score's AUROC for the target class is above one half, and that in standard errors."""

    size: float
    z: float


class Term(NamedTuple):
    """A word behind a cue, with the side that it points to and its G statistic."""

    text: str
    for_target: bool
    g: float
    whole: bool = True  # A whole word, not a part of one.


class Worth(NamedTuple):
    """A guesser's score and that of chance, as shares. For labelled rows, they are averaged over the labels."""

    score: float
    chance: float

    @property
    def points(self) -> float:
        return max(round(100 * (self.score - self.chance), 1), 0.0)


@dataclass(eq=False)
class Cue:
    """Something in the texts that goes with their labels. Its arrays are in the order of the sample."""

    sample: Probed
    probe: str
    target: int  # The class that is set against the rest. Among options it is the wrong ones.
    scores: Array
    direction: int = 1  # 1 if a high score points to the target class, and -1 if a low one does.
    astar: float = 0.5  # Its size, over the split or the strata in which it was found.
    # If it shows only inside strata: each one's direction, by its number, the surest first.
    strata: dict[int, int] = field(default_factory=dict)
    pooled: bool = False  # It tells right answers from wrong ones over the split, but hardly inside a question.
    columns: tuple[int, ...] = ()  # Its features, the surest first.
    giveaway: bool = False
    giveaway_in: Cue | None = None  # The shadow whose counts make it a giveaway, if its own do not.
    shadows: list[Cue] = field(default_factory=list)  # Other cues that it explains.
    terms: list[Term] = field(default_factory=list)  # Strongest first. Only an `Analysis` fills them in.

    @cached_property
    def labels(self) -> Array:
        """Marks the items of the target class."""
        labels: Array = self.sample.labels == self.target
        return labels

    @property
    def markers(self) -> Markers | None:
        return self.sample.named_features[self.probe] if self.columns else None

    @property
    def feature(self) -> Feature | None:
        return self.markers.feature(self.columns[0]) if self.markers else None

    @property
    def fitted(self) -> bool:
        """Whether the scores are a model's, so that no one feature or measure can be named."""
        return not self.columns and self.sample.is_fitted(self.probe)

    @property
    def definition(self) -> Probe:
        """The probe that found the cue. `probe` is only its name."""
        return self.sample.probes[self.probe]

    @property
    def measure(self) -> Probe | None:
        """The measure that the cue is about: its own probe, or the one in which a text's standing is the cue."""
        if self.feature and self.feature.kind in ("standing", "fifth", "outlier"):
            return self.sample.probes[self.feature.parts[0]]
        return self.definition if self.probe in self.sample.measures else None

    @property
    def of_length(self) -> bool:
        return self.measure is not None and self.measure.of_length

    @property
    def of_keys(self) -> bool:
        """Whether it is about the right answer's place in the list, alone or beside the question."""
        feature = self.feature
        return self.definition.of_order or (
            self.definition.of_question and bool(feature and feature.parts[1:2] == ("key",))
        )

    @property
    def is_one_sided(self) -> bool:
        """Whether what it counts is many times commoner on the side that it points to."""
        favoured = self.labels == (self.direction > 0)
        return bool(np.mean(self.scores[favoured]) > _ONE_SIDED * np.mean(self.scores[~favoured]))

    @property
    def seen_by(self) -> list[str]:
        """The names of its own probe and of its shadows'."""
        return list(dict.fromkeys(cue.probe for cue in (self, *self.shadows)))

    @property
    def of_wording(self) -> bool:
        return self.definition.sees == WORDING

    @property
    def intricacy(self) -> float:
        """How hard the cue is to understand. A text's standing in a measure is harder than the measure."""
        return self.measure.intricacy + 0.5 if self.measure and self.feature else self.definition.intricacy

    @property
    def inside_questions(self) -> bool:
        """Whether an option is compared only with the others of its question."""
        return self.sample.has_options and not self.pooled

    @cached_property
    def signs(self) -> Array:
        """Each item's direction, or 0 where the cue was not found."""
        if not self.strata or self.sample.strata is None:
            return np.full(len(self.scores), self.direction)
        by_stratum = np.array([self.strata.get(number, 0) for number in range(len(self.sample.stratum_names))])
        signs: Array = by_stratum[self.sample.strata]
        return signs

    @property
    def scope(self) -> Array:
        """Marks the items among which the cue was found."""
        found: Array = self.signs != 0
        return found

    @property
    def scopes(self) -> list[tuple[Array, int]]:
        """The items and the direction of each stratum that the cue shows in, or else of the whole split."""
        strata = self.sample.strata
        if strata is None or not self.strata:
            return [(self.scope, self.direction)]
        return [(np.equal(strata, stratum), direction) for stratum, direction in self.strata.items()]

    def edge(self, among: Array) -> Edge:
        """Return the scores' edge over chance among the marked items."""
        if not among.any():
            return Edge(0, 0)
        parts = Partition(self.sample.groups.parts[among]) if self.inside_questions else Partition.whole(among.sum())
        labels = self.labels[among, None].astype(np.float64)
        contrast, pairs = parts.contrast(self.scores[among, None], labels), parts.pairs(labels)
        mixed = pairs[:, 0] > 0
        sizes = parts.sizes[mixed, None]
        variance = float((contrast.spread[mixed] / (pairs[mixed] * sizes * (sizes - 1))).sum())
        lead = float((contrast.lead[mixed] / pairs[mixed]).sum())
        return Edge(lead / (2 * int(mixed.sum())), lead / math.sqrt(variance)) if variance else Edge(0, 0)

    @cached_property
    def leanings(self) -> Array:
        """How far each item's score points to the target class, from -1 to 1, compared with all the other items."""
        strata = self.sample.strata
        return self._ranked(
            Partition(strata) if self.strata and strata is not None else Partition.whole(len(self.scores))
        )

    @property
    def pointing(self) -> Array:
        """Like `leanings`, but an option is compared only with the others of its question, as a guesser would do."""
        return self._ranked(self.sample.groups) if self.inside_questions else self.leanings

    @cached_property
    def favour(self) -> Array:
        """For each group, how much it adds to the cue."""
        favour = self.sample.group_favour(self.labels, self.leanings)
        if self.inside_questions:
            favour = np.where(
                self.sample.group_favour(self.labels, self.pointing) > 0, np.abs(favour), np.minimum(favour, 0)
            )
        elif self.probe in self.sample.measures and not self.sample.has_options:
            # A row that lacks a rare thing is not what a maintainer should edit.
            favour = favour * (self.sample.groups.total(self.scores != 0) > 0)
        return favour

    @cached_property
    def showing(self) -> Array:
        """Mark the items that bear out the cue's sentence: they have its feature, and the label that it points to."""
        toward_target = self.pointing if self.fitted else self.signs
        showing: Array = (toward_target != 0) & (self.labels == (toward_target > 0))
        return showing & self.markers.holders(self.columns[0]) if self.markers else showing

    def clearest_in(self, group: int) -> int:
        """Return the item of a group in which the cue shows most."""
        strength = abs if self.fitted else float
        return max(self.sample.members(group), key=lambda at: (self.showing[at], strength(self.scores[at])))

    @cached_property
    def worth(self) -> Worth:
        """What guessing by the cue alone scores. The guess is at random among tied options, and outside its strata."""
        sample = self.sample
        if sample.has_options:
            likings = (-self.signs * self.scores, np.zeros(len(self.scores)))
            return Worth(*(float(sample.right_shares(liking).mean()) for liking in likings))
        counts = np.bincount(sample.labels)
        classes = int(np.count_nonzero(counts))
        weights = 1 / (classes * counts[sample.labels])
        # A row that is not given the cue's label is given any one of the others.
        if_given, if_not = weights * self.labels, weights * ~self.labels / (classes - 1)
        given = self._given_the_label(if_given - if_not)
        earned = np.where(self.scope, np.where(given, if_given, if_not), weights / classes)
        return Worth(float(earned.sum()), 1 / classes)

    def _given_the_label(self, gains: Array) -> Array:
        """Mark the rows that get the cue's label, by its feature or by the cut-off that gains most in other folds."""
        if self.columns:
            return np.equal(self.scores > 0, self.direction > 0)
        given, folds = np.zeros(len(gains), dtype=bool), self.sample.folds()
        for among, direction in self.scopes:
            rows = np.flatnonzero(among)
            levels = np.unique(direction * self.scores[rows], return_inverse=True)[1]
            for fold in range(FOLDS):
                held = folds[rows] == fold
                lost = np.bincount(levels, gains[rows] * ~held).cumsum()  # By leaving out the rows up to each level.
                given[rows[held]] = levels[held] > lost.round(12).argmin()
        return given

    def _ranked(self, parts: Partition) -> Array:
        ranks = self.scores if self.columns else parts.ranks(self.scores[:, None])[:, 0] / parts.sizes[parts.parts]
        signed: Array = ranks * self.signs
        return signed

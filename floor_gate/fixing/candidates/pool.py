"""Every text that a question could have, and the choices that can be made among them."""

from __future__ import annotations

import math
import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np

from floor_gate.core.arrays import Array, offsets_of, owners_of
from floor_gate.core.split import Split
from floor_gate.data.quality import members_of
from floor_gate.fixing.candidates.screening import CandidateAnswer, harmful_options
from floor_gate.stats.sample import Sample

Choice = tuple[int, ...]  # The texts that one question has, by their numbers in the pool, in rising order.


@dataclass(frozen=True)
class OptionPool:
    """All the options and candidates of a split. Each question has its own options first, then its candidates."""

    split: Split
    texts: list[str]
    labels: Array
    items: Array  # For each text, its item in the split, or -1 for a candidate.
    sources: Mapping[int, str]  # Of each candidate.
    offsets: Array  # Where each question starts, followed by the total.
    wrong_counts: Array  # How many wrong answers each question is to have.
    barred: Collection[int] = ()  # The surplus items that are harmful, and so are in no choice.

    @classmethod
    def of(
        cls, split: Split, candidates: Mapping[int, Sequence[CandidateAnswer]], keep: int | None, whole: Collection[int]
    ) -> OptionPool:
        """Pool a split's options with the `candidates`, which are by source row and have been screened.

        A question keeps at most `keep` options, unless its row must stay `whole`.
        """
        texts: list[str] = []
        sources: dict[int, str] = {}
        barred: set[int] = set()
        labels, items, sizes, wrong_counts, all_labels = [], [], [], [], split.labels.tolist()
        for members in members_of(split):
            row = int(split.rows[members[0]])
            options, own = [split.texts[at] for at in members], [all_labels[at] for at in members]
            further = [] if row in whole else candidates.get(row, ())
            surplus = 0 if row in whole or keep is None else max(len(members) - keep, 0)
            sources |= {len(texts) + len(members) + at: candidate.source for at, candidate in enumerate(further)}
            texts += [*options, *(candidate.text for candidate in further)]
            labels += [*own, *(int(not candidate.is_right) for candidate in further)]
            items += [*members, *[-1] * len(further)]
            sizes.append(len(members) + len(further))
            wrong_counts.append(max(sum(own) - surplus, 1))
            barred.update(harmful_options(split, members)[: sum(own) - wrong_counts[-1]] if surplus else ())
        return cls(
            split,
            texts,
            np.array(labels),
            np.array(items),
            sources,
            offsets_of(np.array(sizes)),
            np.array(wrong_counts),
            barred,
        )

    def __len__(self) -> int:
        return len(self.wrong_counts)

    @cached_property
    def questions(self) -> Array:
        """The question of each text."""
        return owners_of(np.diff(self.offsets))

    @cached_property
    def rows(self) -> list[int]:
        """The source row of each question."""
        rows: list[int] = self.split.rows[self.items[self.offsets[:-1]]].tolist()
        return rows

    @cached_property
    def costs(self) -> Array:
        """What it costs to take each text. A new right answer needs more checking than a new wrong one."""
        costs: Array = (self.items < 0) * np.where(self.labels == 0, 1.5, 1.0)
        return costs

    def as_given(self, question: int) -> Choice:
        """Return the choice of a question's own options, without the last ones if it has too many."""
        (rights, right_count), (wrongs, wrong_count) = self._sides(question)
        return tuple(sorted(rights[:right_count] + wrongs[:wrong_count]))

    def count(self, question: int) -> int:
        return math.prod(math.comb(len(texts), count) for texts, count in self._sides(question))

    def choices(self, question: int, now: Choice, most: int, draw: random.Random) -> list[Choice]:
        """List a question's choices. If it has over `most`, draw a sample that includes `now` and `as_given`."""
        sides = self._sides(question)
        if self.count(question) <= most:
            every = product(*(combinations(texts, count) for texts, count in sides))
            return [tuple(sorted(rights + wrongs)) for rights, wrongs in every]
        spares = [[text for text in texts if text not in now] for texts, _ in sides]
        movable = {
            text: spare
            for (texts, _), spare in zip(sides, spares, strict=True)
            for text in now
            if spare and text in texts
        }
        found = dict.fromkeys([now, self.as_given(question)])
        for attempt in range(6 * most):
            if len(found) == most:
                break
            # The most swaps come first, since a leaky split needs those.
            going = draw.sample(list(movable), len(movable) - attempt % len(movable))
            swapped = {draw.choice(movable[text]) for text in going}
            if len(swapped) == len(going):
                found[tuple(sorted(swapped.union(now).difference(going)))] = None
        return list(found)

    def sample(self, choices: Sequence[Choice]) -> Sample:
        """Make a sample for the probes to read, in which these choices are the questions."""
        split = self.split_of(choices)
        sizes, count = np.bincount(split.groups), len(choices)
        flags = np.zeros(count, dtype=bool)
        return Sample(split, np.arange(len(split.texts)), sizes, np.arange(count), flags, ~flags, None, [])

    def split_of(self, choices: Sequence[Choice]) -> Split:
        """Make a split of these choices. It has no order of options, since the keys are dealt afterwards."""
        chosen = np.array([text for choice in choices for text in choice])
        split, firsts = self.split, self.items[self.offsets[self.questions[chosen]]]

        def of_question(column: list[str] | None) -> list[str] | None:
            return column and [column[item] for item in firsts.tolist()]

        return replace(
            split,
            texts=[self.texts[text] for text in chosen.tolist()],
            labels=self.labels[chosen].astype(np.int16),
            groups=owners_of(np.array(list(map(len, choices)))),
            rows=split.rows[firsts],
            strata=of_question(split.strata),
            questions=of_question(split.questions),
            positions=None,
            remarks=[],
        )

    def _sides(self, question: int) -> list[tuple[list[int], int]]:
        """Return a question's right texts and how many of them it is to have, then the same for its wrong ones."""
        start, end = self.offsets[question : question + 2].tolist()
        labels = self.labels[start:end].tolist()
        rights, wrongs = ([at for at, label in enumerate(labels, start) if label == side] for side in (0, 1))
        wrongs = [at for at in wrongs if self.items[at] not in self.barred] if self.barred else wrongs
        return [(rights, int((self.items[rights] >= 0).sum())), (wrongs, int(self.wrong_counts[question]))]

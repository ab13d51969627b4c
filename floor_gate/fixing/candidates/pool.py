"""Every text that a question could have, and the choices that can be made among them."""

from __future__ import annotations

import math
import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations, product

import numpy as np

from floor_gate.core.arrays import Array, owners_of
from floor_gate.core.split import Split
from floor_gate.fixing.candidates.screening import CandidateAnswer, harmful_options, is_one_word, lengths_far_apart
from floor_gate.stats.sample import Sample

Choice = tuple[int, ...]  # The texts that one question has, by their numbers in the pool, in rising order.


class OptionPool:
    """All the options and candidates of a split. Each question has its own options first, then its candidates.

    The `candidates` are by source row, and have been screened. A question keeps at most `keep` options, unless its row
    must stay `whole`. The `settled` items, which a review has decided on, are in every choice.
    """

    def __init__(
        self,
        split: Split,
        candidates: Mapping[int, Sequence[CandidateAnswer]],
        keep: int | None,
        whole: Collection[int],
        settled: Collection[int] = (),
    ) -> None:
        self.split, self._settled = split, settled
        self.texts: list[str] = []
        self.sources: dict[int, str] = {}  # Where each candidate came from, by its number.
        self.rows: list[int] = []  # The source row of each question.
        self._wrong_counts: list[int] = []  # How many wrong answers each question is to have.
        self._barred: set[int] = set()  # The surplus items that are harmful, and so are in no choice.
        labels, items, offsets = [], [], [0]
        for members in split.items_by_group():
            row, own_labels = int(split.rows[members[0]]), split.labels[members].tolist()
            further = () if row in whole else candidates.get(row, ())
            self.rows.append(row)
            self.texts += [split.texts[at] for at in members]
            self.sources |= {at: candidate.source for at, candidate in enumerate(further, len(self.texts))}
            self.texts += [candidate.text for candidate in further]
            labels += [*own_labels, *(int(not candidate.is_right) for candidate in further)]
            items += [*members, *[-1] * len(further)]
            offsets.append(len(self.texts))
            surplus = 0 if row in whole or keep is None else max(len(members) - keep, 0)
            self._wrong_counts.append(max(sum(own_labels) - surplus, 1))
            if surplus:
                self._barred.update(harmful_options(split, members)[: sum(own_labels) - self._wrong_counts[-1]])
        self.labels = np.array(labels)
        self.items = np.array(items)  # For each text, its item in the split, or -1 for a candidate.
        self.offsets = np.array(offsets)  # Where each question starts, followed by the total.
        self.questions = owners_of(np.diff(self.offsets))  # The question of each text.
        # What it costs to take each text. A new right answer needs more checking than a new wrong one.
        self.costs = (self.items < 0) * np.where(self.labels == 0, 1.5, 1.0)
        self._groups = list(map(self._groups_of, range(len(self))))

    def __len__(self) -> int:
        return len(self.rows)

    def texts_of(self, question: int) -> range:
        return range(*self.offsets[question : question + 2])

    def as_given(self, question: int) -> Choice:
        """Return the choice of a question's own options, without the last ones if it has too many."""
        return tuple(sorted(text for texts, count in self._groups[question] for text in texts[:count]))

    def count(self, question: int) -> int:
        """Count a question's choices."""
        return math.prod(math.comb(len(texts), count) for texts, count in self._groups[question])

    def choices(self, question: int, now: Choice, most: int, draw: random.Random) -> list[Choice]:
        """List a question's choices. If it has over `most`, draw a sample that includes `now` and `as_given`."""
        groups = self._groups[question]
        if self.count(question) <= most:
            every = product(*(combinations(texts, count) for texts, count in groups))
            return [tuple(sorted(chain(*parts))) for parts in every]
        spares = [[text for text in texts if text not in now] for texts, _ in groups]
        movable = {
            text: spare
            for (texts, _), spare in zip(groups, spares, strict=True)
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

    def new_flaws(self, choices: Mapping[int, Sequence[Choice]]) -> Array:
        """Count each choice's one-word answers and lengths far apart, unless its question had such a flaw before."""
        counts = []
        for question, own in choices.items():
            texts = self.texts_of(question)
            given = [self.texts[text] for text in texts if self.items[text] >= 0]
            was_far_apart = lengths_far_apart(given)
            one_word = set() if any(map(is_one_word, given)) else {at for at in texts if is_one_word(self.texts[at])}
            for choice in own:
                is_far_apart = not was_far_apart and lengths_far_apart([self.texts[text] for text in choice])
                counts.append(is_far_apart + len(one_word.intersection(choice)))
        return np.array(counts)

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

    def _groups_of(self, question: int) -> list[tuple[list[int], int]]:
        """Return a question's right, wrong and settled texts, each with how many of them a choice has."""
        texts = self.texts_of(question)
        rights = [at for at in texts if self.labels[at] == 0]
        wrongs = [at for at in texts if self.labels[at] == 1 and self.items[at] not in self._barred]
        settled = [at for at in texts if self.items[at] in self._settled]
        groups = []
        for side, count in ((rights, int((self.items[rights] >= 0).sum())), (wrongs, self._wrong_counts[question])):
            free = [at for at in side if at not in settled]
            groups.append((free, max(count - len(side) + len(free), 0)))
        return [*groups, (settled, len(settled))]

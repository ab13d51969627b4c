"""The old cue: what a guesser learns from a split before it is mended.

Evening out the copy's own sums is not enough, since a model that has seen the source still knows that cue. So the
search balances `learnt_scores`, and an `OldCueTest` then tries an independent guesser on the copy. The search never
sees that one, and the requests for new answers take only their number from it.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from floor_gate.config.declaration import Declaration
from floor_gate.core.arrays import Array, Matrix, column_counts
from floor_gate.core.records import Record
from floor_gate.core.split import Split
from floor_gate.core.text import plural, quote
from floor_gate.fixing.candidates.screening import question_at
from floor_gate.fixing.candidates.wanted import Wanted, wanted_line
from floor_gate.stats.engine.characters import Characters
from floor_gate.stats.engine.tokens import fold, folded_word, unicode_tokens
from floor_gate.stats.guesser import Guesser, guesser_score
from floor_gate.stats.probes.texts import masked, without_emptied_questions

MOST_GAIN = 0.05
_MOST_WORDS = 3
_LUCK = 0.05  # A score that blind picks reach more often than this may be luck.
_FOLDS = 10
_CLEAR_Z = 2
_GRAM_SIZES = (2, 3, 4, 5)
_MOST_TO_LEARN_FROM = 10_000  # A split with more texts is sampled by its rows.


class OldCue(NamedTuple):
    """How a guesser that was fitted to the source does on some questions of the copy."""

    score: float
    chance: float
    questions: int
    remains: bool  # Whether the copy is therefore not fixed.


class GuesserScores(Record):
    """The scores of the independent guesser, which the search never sees."""

    before: float
    after: float
    chance: float  # What blind picks score in the copy.
    from_source: float  # Fitted to the source, and scored on the copy, or with a base on the rows of the change.
    old_cue_remains: bool


@dataclass
class OldCueTest:
    """Tests whether the old cue remains in copies of `source`, which is the split before anything was mended."""

    source: Split
    declaration: Declaration

    def old_cue(self, copy: Split, rows: Collection[int] | None = None, *, was_chosen: bool = True) -> OldCue:
        """Test these `rows` of a copy, or if there are none, all of it.

        The outcome counts only if some options `was_chosen`, since otherwise a pass is the gate's own. Nor does it
        count if a probe is intended, since the guesser cannot be kept from learning that cue.
        """
        if rows:
            copy = copy.subset(np.flatnonzero(np.isin(copy.rows, list(rows))))
        found, questions = self._guesser.score_of_copy(self._as_seen(copy)), len(np.unique(copy.groups))
        scored = round(questions * found.texts / len(copy.texts))  # The guesser samples a large split.
        counts = was_chosen and not self.declaration.intended.probes
        remains = counts and is_clear_gain(found.score, found.chance, scored)
        return OldCue(score=found.score, chance=found.chance, questions=questions, remains=remains)

    def scores(self, copy: Split, old_cue: OldCue) -> GuesserScores:
        """Report the `old_cue` beside the guesser's usual scores on the source and on the copy."""
        before = self._guesser.score()
        after = before if copy is self.source else guesser_score(self._as_seen(copy))
        return GuesserScores(
            before=before.score,
            after=after.score,
            chance=after.chance,
            from_source=old_cue.score,
            old_cue_remains=old_cue.remains,
        )

    def wanted(
        self, copy: Split, old_cue: OldCue, open_rows: Collection[int], offered: Collection[int]
    ) -> list[Wanted]:
        """List the `open_rows` in which a new wrong answer would do most against the old cue.

        Those that were not `offered` any candidate come first. An answer that is as likely to be picked as the right
        one undoes half a pick, so two are asked for each pick that the guesser gains.
        """
        count = math.ceil(2 * (old_cue.score - old_cue.chance) * old_cue.questions)
        hidden = self.declaration.intended.words
        leads = _leads_of_right_answers(self.source, copy, hidden)
        rows = [row for row in open_rows if leads[row] > 0]
        rows.sort(key=lambda row: (row in offered, -leads[row], row))
        items, telling = copy.items_by_row(), _words_of_right_answers(self._as_seen(self.source))
        return [_wanted(copy, row, items[row], telling) for row in sorted(rows[:count])]

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser(self._as_seen(self.source))

    def _as_seen(self, split: Split) -> Split:
        """Take the intended words out of the options, as for the probes."""
        if not (words := self.declaration.intended.words):
            return split
        texts = without_emptied_questions(masked(split.texts, words), np.bincount(split.groups).tolist())
        return replace(split, texts=texts)


def is_clear_gain(score: float, chance: float, questions: int) -> bool:
    """Say whether a score is over chance by more than is allowed, and by more than luck explains."""
    from scipy.special import bdtrc

    right = math.floor(round(score * questions, 1))
    return round(score - chance, 4) > MOST_GAIN and bool(bdtrc(right - 1, questions, chance) < _LUCK)


def learnt_scores(source: Split, pool: Split, hidden: Sequence[str]) -> Array:
    """Score how right each text of `pool` looks to three guessers, none of which has seen the text's question.

    One learns from the source's words and word pairs, one from its character n-grams, and one from both in the whole
    pool. None sees the `hidden` words.
    """
    texts = [*source.texts, *pool.texts]
    texts = masked(texts, hidden) if hidden else texts
    rows = np.concatenate([source.rows, pool.rows])
    is_right = np.concatenate([source.labels, pool.labels]) == 0
    in_pool = np.arange(len(texts)) >= len(source.texts)
    # Rows are shuffled, since a file may repeat a pattern every few rows.
    turns = np.random.default_rng(0).permutation(rows.max() + 1)[rows]

    def scores(kinds: Sequence[Matrix], learnt: Array) -> Array:
        learnt = learnt & (turns <= np.sort(turns[learnt])[:_MOST_TO_LEARN_FROM][-1])
        features = sparse.hstack([_weighted(held, learnt) for held in kinds], format="csr")
        return _out_of_fold(features, is_right, learnt, turns % _FOLDS)[in_pool]

    words = unicode_tokens(texts).mapped(fold).singles_and_pairs()
    grams = Characters([f" {text.lower()} " for text in texts]).grams(_GRAM_SIZES)
    return np.column_stack([scores([words], ~in_pool), scores([grams], ~in_pool), scores([words, grams], in_pool)])


def _leads_of_right_answers(source: Split, copy: Split, hidden: Sequence[str]) -> Array:
    """Return, by row, how far the guessers put the copy's right answer ahead of its best wrong one."""
    scores = learnt_scores(source, copy, hidden).mean(axis=1)
    best = np.full((2, copy.rows.max() + 1), scores.min())
    np.maximum.at(best, (copy.labels, copy.rows), scores)
    leads: Array = best[0] - best[1]
    return leads


def _words_of_right_answers(source: Split) -> list[str]:
    """List the words that right answers have clearly more often than wrong ones, the clearest first."""
    words = unicode_tokens(source.texts).mapped(folded_word)
    held, is_right = words.counts().astype(bool), source.labels == 0
    holders, share = column_counts(held), is_right.mean()
    z = (column_counts(held[is_right]) - share * holders) / np.sqrt(holders * share * (1 - share))
    return [words.vocabulary[at] for at in np.argsort(-z, kind="stable") if z[at] >= _CLEAR_Z]


def _wanted(copy: Split, row: int, items: range, telling: Sequence[str]) -> Wanted:
    """Ask for a wrong answer with those of the `telling` words that the right answer has."""
    rights = question_at(copy, items).rights
    own = set(unicode_tokens(rights).mapped(folded_word).vocabulary)
    words = [quote(word, 30) for word in telling if word in own][:_MOST_WORDS]
    ask = f"Write a wrong answer of about {plural(len(rights[0]), 'character')}, worded like the right one."
    if words:
        ask += f" It should use words such as {', '.join(words)}."
    return wanted_line(copy, row, items, ask)


def _weighted(held: Matrix, learnt: Array) -> Matrix:
    """Keep the features that two of the `learnt` texts hold, weigh rare ones more, and give each text length 1."""
    from sklearn.feature_extraction.text import TfidfTransformer

    shared = held[:, np.flatnonzero(column_counts(held[learnt]) > 1)].astype(np.float32)
    return TfidfTransformer().fit(shared[learnt]).transform(shared) if shared.shape[1] else shared


def _out_of_fold(features: Matrix, is_right: Array, learnt: Array, folds: Array) -> Array:
    """Score each text by a logistic regression that is fitted to the `learnt` texts of the other folds."""
    from sklearn.linear_model import LogisticRegression

    scores = np.zeros(len(folds))
    for held_out in (folds == number for number in np.unique(folds)):
        others = learnt & ~held_out
        if others.any() and features.shape[1]:
            model = LogisticRegression(solver="liblinear", dual=True, class_weight="balanced", tol=0.1, random_state=0)
            scores[held_out] = model.fit(features[others], is_right[others]).decision_function(features[held_out])
    return scores

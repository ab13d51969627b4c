"""What guessers learn from a split before it is mended. The search balances that, so that it stops paying.

Evening out the copy's own sums is not enough: a model that has seen the source still knows the old cue.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from floor_gate.core.arrays import Array, Matrix, column_counts
from floor_gate.core.split import Split
from floor_gate.stats.engine.characters import Characters
from floor_gate.stats.engine.tokens import fold, folded_word, unicode_tokens
from floor_gate.stats.probes.texts import masked

_FOLDS = 10
_CLEAR_Z = 2
_GRAM_SIZES = (2, 3, 4, 5)
_MOST_TO_LEARN_FROM = 10_000  # Texts. A larger split is sampled by its rows.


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


def leads_of_right_answers(source: Split, copy: Split, hidden: Sequence[str]) -> Array:
    """Return, by row, how far the guessers put the copy's right answer ahead of its best wrong one."""
    scores = learnt_scores(source, copy, hidden).mean(axis=1)
    best = np.full((2, copy.rows.max() + 1), scores.min())
    np.maximum.at(best, (copy.labels, copy.rows), scores)
    leads: Array = best[0] - best[1]
    return leads


def words_of_right_answers(source: Split) -> list[str]:
    """List the words that right answers have clearly more often than wrong ones, the clearest first."""
    words = unicode_tokens(source.texts).mapped(folded_word)
    held, is_right = words.counts().astype(bool), source.labels == 0
    holders, share = column_counts(held), is_right.mean()
    z = (column_counts(held[is_right]) - share * holders) / np.sqrt(holders * share * (1 - share))
    return [words.vocabulary[at] for at in np.argsort(-z, kind="stable") if z[at] >= _CLEAR_Z]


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

"""How much texts have in common: with their question, and with the other options."""

from __future__ import annotations

import numpy as np

from floor_gate.core.arrays import Array, Matrix, offsets_of, owners_of
from floor_gate.stats.engine.tokens import Tokens

# Similarities are whole multiples of 1/_SCALE, so that their sums are exact.
_SCALE = 720720


def share_in_question(words: Tokens, asked: Tokens, question_of: Array) -> Array:
    """The share of each text's words that are in its question, whose words `asked` holds."""
    numbers = {word: number for number, word in enumerate(words.vocabulary)}
    width = len(numbers) + 1
    as_text_word = np.array([numbers.get(word, width - 1) for word in asked.vocabulary], dtype=np.int64)
    in_questions = owners_of(asked.sizes).astype(np.int64) * width + as_text_word[asked.ids]
    in_questions = np.append(np.sort(in_questions), -1)
    owners = owners_of(words.sizes)
    sought = question_of[owners].astype(np.int64) * width + words.ids
    shared = in_questions[np.searchsorted(in_questions[:-1], sought)] == sought
    shares: Array = np.bincount(owners[shared], minlength=len(question_of)) / np.maximum(words.sizes, 1)
    return shares


def sibling_similarities(held: Matrix, group_sizes: Array) -> tuple[Array, Array]:
    """Each option's mean and largest Jaccard similarity to the others of its question; 0 if there is only one."""
    sizes, groups = np.diff(held.indptr), owners_of(group_sizes)
    others = group_sizes[groups] - 1
    following = offsets_of(group_sizes)[1:][groups] - 1 - np.arange(len(groups))
    totals, largest = np.zeros(len(groups)), np.zeros(len(groups))
    for gap in range(1, int(group_sizes.max())):
        first = np.flatnonzero((following >= gap) & (others >= 2))
        second = first + gap
        shared = np.diff(held[first].multiply(held[second]).tocsr().indptr)
        similarity = np.rint(_SCALE * (shared / np.maximum(sizes[first] + sizes[second] - shared, 1)))
        for side in (first, second):
            totals[side] += similarity
            largest[side] = np.maximum(largest[side], similarity)
    return totals / (_SCALE * np.maximum(others, 1)), largest / _SCALE


def share_held_by(held: Matrix, holders: Matrix, holder_of: Array) -> Array:
    """For each row of `held`, the share of its features that row `holder_of[row]` of `holders` has too."""
    sizes = np.diff(held.indptr)
    if not held.nnz:
        return np.zeros(len(sizes))
    owners = owners_of(sizes)
    shared = np.asarray(holders[holder_of[owners], held.indices]).ravel()
    shares: Array = np.bincount(owners[shared], minlength=len(sizes)) / np.maximum(sizes, 1)
    return shares

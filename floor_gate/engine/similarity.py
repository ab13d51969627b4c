"""How much texts have in common: with their question, and with the other options."""

from __future__ import annotations

import numpy as np

from floor_gate.engine.arrays import Array, densify, owners_of, presence_matrix
from floor_gate.engine.tokens import Tokens

# Similarities are whole multiples of 1/_SCALE, so that their sums are exact.
_SCALE = 720720


def share_in_question(words: Tokens, asked: Tokens, question_of: Array) -> Array:
    """The share of each text's words that are in its question, whose words `asked` holds."""
    numbers = {word: number for number, word in enumerate(words.vocabulary)}
    width = len(numbers) + 1
    as_text_word = np.array([numbers.get(word, width - 1) for word in asked.vocabulary], dtype=np.int64)
    in_questions = owners_of(asked.sizes).astype(np.int64) * width + as_text_word[asked.ids]
    owners = owners_of(words.sizes)
    shared = np.isin(question_of[owners].astype(np.int64) * width + words.ids, in_questions)
    shares: Array = np.bincount(owners[shared], minlength=len(question_of)) / np.maximum(words.sizes, 1)
    return shares


def mean_similarity(owners: Array, features: Array, group_sizes: Array) -> Array:
    """Each option's mean Jaccard similarity to the others of its question, or 0 if there is only one other."""
    groups = owners_of(group_sizes)
    # Giving each group its own columns makes the product below block-diagonal.
    distinct, columns = densify(groups[owners].astype(np.int64) * (int(features.max(initial=0)) + 1) + features)
    held = presence_matrix(owners, columns, (len(groups), len(distinct))).astype(np.int32)
    shared = (held @ held.T).tocoo()
    sizes = np.diff(held.indptr)
    similarity = np.rint(_SCALE * (shared.data / (sizes[shared.row] + sizes[shared.col] - shared.data)))
    totals = np.bincount(shared.row, similarity * (shared.row != shared.col), minlength=len(groups))
    others = group_sizes[groups] - 1
    return np.where(others >= 2, totals / (_SCALE * np.maximum(others, 1)), 0)

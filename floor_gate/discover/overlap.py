"""How much of each split a model would have seen in the training splits beside it."""

from __future__ import annotations

import posixpath
from collections import Counter
from typing import NamedTuple

from floor_gate.core.split import Split
from floor_gate.discover.files import SPLIT_OF_WORD, split_words_in

_SHORTEST_SENTENCE = 12  # Characters. Shorter texts, such as names and numbers, meet by chance.
_STOCK_SHARE, _FEWEST_STOCK = 0.02, 5  # A sentence that is in more rows of a split is a stock question.


class Seen(NamedTuple):
    """The shares of a split's rows that a training split holds."""

    whole: float
    partly: float  # Of other rows, it holds only one sentence, or the same two in other places.


class _Row(NamedTuple):
    """A row as hashes."""

    texts: int
    context: int | None
    sentences: tuple[int, ...]


class TrainingOverlap:
    """Compares the splits that are added with those of them that are named for training."""

    def __init__(self) -> None:
        self._training: list[_Row] = []
        self._others: dict[str, list[_Row]] = {}
        self._last: tuple[Split, str] | None = None  # It is hashed only when needed, since most splits are alone.

    def add(self, split: Split, path: str) -> None:
        self._hash_last()
        self._last = split, path

    def _hash_last(self) -> None:
        if self._last:
            (split, path), self._last = self._last, None
            rows = [_row(split, members) for members in split.items_by_group()]
            if _is_for_training(split.name, path):
                self._training += rows
            else:
                self._others[split.name] = rows

    def shares(self) -> dict[str, Seen]:
        """Return what was seen of each other split. Rows are compared by their texts alone if one has no question."""
        if self._training or self._others:
            self._hash_last()
        if not self._training:
            return {}
        held = {(row.texts, row.context) for row in self._training}
        texts = {row.texts for row in self._training}
        sentences = _own_sentences(self._training)
        found = {}
        for name, rows in self._others.items():
            new = [row for row in rows if (row.texts, row.context) not in held and (row.texts, None) not in held]
            new = [row for row in new if row.context is not None or row.texts not in texts]
            shared = sentences & _own_sentences(rows)
            partly = sum(not shared.isdisjoint(row.sentences) for row in new)
            found[name] = Seen((len(rows) - len(new)) / len(rows), partly / len(rows))
        return found


def _is_for_training(name: str, path: str) -> bool:
    """Say whether a split is for training, going by its own name, else by its file's, else by its folder's."""
    words = [*path.lower().split("/"), *split_words_in(posixpath.basename(path)), *split_words_in(name)]
    return [SPLIT_OF_WORD[word] for word in words if word in SPLIT_OF_WORD][-1:] == ["train"]


def _row(split: Split, members: list[int]) -> _Row:
    texts = sorted(split.texts[at] for at in members)
    # Options such as "None of the above" recur in unrelated rows, and so do questions about different pictures.
    own = [*(texts if len(texts) <= 2 else ()), *([split.questions[members[0]]] if split.questions else ())]
    sentences = () if split.media else tuple(hash(text) for text in own if len(text) >= _SHORTEST_SENTENCE)
    return _Row(hash(tuple(texts)), hash(split.contexts[members[0]]) if split.contexts else None, sentences)


def _own_sentences(rows: list[_Row]) -> set[int]:
    """Return the sentences of these rows, without the stock questions that many of them share."""
    counts = Counter(sentence for row in rows for sentence in row.sentences)
    return {sentence for sentence, count in counts.items() if count <= max(_FEWEST_STOCK, _STOCK_SHARE * len(rows))}

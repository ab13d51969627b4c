"""Sets of rows that have the same options, and the most that any guesser can score without the question.

A guesser that sees only the options gives one answer to all the rows of a set, whatever it is and whatever it
remembers. So it can do no better than the set's commonest right answer.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from floor_gate.core.arrays import offsets_of
from floor_gate.core.split import Split


def sets_of(split: Split) -> list[list[range]]:
    """Gather the rows that look the same without their question. Each row is given as the range of its items.

    The order of the options counts only where a model would see it. For labelled rows, a set is one text.
    """
    sizes = np.unique(split.rows, return_counts=True)[1]
    sets: defaultdict[tuple[str, ...], list[range]] = defaultdict(list)
    for start, end in pairwise(offsets_of(sizes).tolist()):
        texts = split.texts[start:end]
        sets[tuple(sorted(texts) if split.positions is None else texts)].append(range(start, end))
    return list(sets.values())


def twin_sets(split: Split) -> list[list[range]]:
    """List the sets in which each row has its own question and its own right answer. A yes-or-no quiz has none."""
    labels, questions = split.labels.tolist(), split.questions
    if questions is None:
        return []

    def answer(row: range) -> frozenset[tuple[str, int]]:
        return frozenset((split.texts[item], labels[item]) for item in row)

    sets = (rows for rows in sets_of(split) if 1 < len(rows) == len(set(map(answer, rows))))
    return [rows for rows in sets if len({questions[row.start] for row in rows}) == len(rows)]


def ceiling_of(split: Split) -> float:
    """Work out the best score of any guesser that does not see the question. It is 1 if no two rows are alike."""
    return _ceiling(split, sets_of(split))


def stated_ceiling(split: Split) -> float | None:
    """Give the ceiling as a result states it, or None if under half the rows are in sets, when it says little."""
    sets = sets_of(split)
    alone = sum(len(rows) == 1 for rows in sets)
    return round(_ceiling(split, sets), 4) if 2 * alone <= sum(map(len, sets)) else None


def _ceiling(split: Split, sets: list[list[range]]) -> float:
    labels = split.labels.tolist()
    if split.layout.has_options:
        return math.fsum(_most_right(split, labels, rows) for rows in sets) / sum(map(len, sets))
    # As in the blind score, each label counts the same, however many rows it has.
    sizes = Counter(labels)
    counts = (Counter(labels[row.start] for row in rows) for rows in sets)
    return math.fsum(max(count / sizes[label] for label, count in own.items()) for own in counts) / len(sizes)


def _most_right(split: Split, labels: list[int], rows: list[range]) -> float:
    """Count the rows of a set that its best option gets right. Shuffled options with one text share the credit."""
    scores: defaultdict[int | str, float] = defaultdict(float)
    for row in rows:
        names: Sequence[int | str] = split.texts[row.start : row.stop] if split.positions is None else range(len(row))
        for name, item in zip(names, row, strict=True):
            if labels[item] == 0:
                scores[name] += 1 / names.count(name)
    return max(scores.values())

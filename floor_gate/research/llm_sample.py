"""The rows that a language model is asked about, and the score and interval that its guesses earn."""

from __future__ import annotations

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from floor_gate.core.arrays import Array
from floor_gate.core.split import Split
from floor_gate.stats.methods.results import wilson_interval

_LARGEST_SET = 30  # In rows. A larger set, such as all of a yes/no benchmark, would crowd the rest out of a sample.


@dataclass(frozen=True)
class SampledRow:
    items: list[int]  # Its options in the order shown, or a labelled row's one text.
    unit: int  # The same for rows that were sampled together.


def sample_rows(split: Split, size: int) -> list[SampledRow]:
    """Draw about `size` rows, and at least one of each label, and return them in source order.

    Rows with the same options, or of one group, are drawn together. The draw goes by hashes of their texts, so row
    order changes nothing, and after a small edit few rows are asked about anew.
    """
    rows = _rows_as_shown(split)
    firsts = [items[0] for items in rows]
    hashes = [_hash([split.texts[item] for item in items]) for items in rows]
    sets: defaultdict[int, list[int]] = defaultdict(list)
    for row, number in enumerate(linked(hashes, split.groups[firsts].tolist()).tolist()):
        sets[number].append(row)
    units: dict[bytes, list[int]] = {}
    copies: Counter[bytes] = Counter()
    for members in sets.values():
        if len(members) <= _LARGEST_SET:
            # Hashed again, or a set with many texts would tend to come first.
            units[_hash(min(hashes[row] for row in members).hex())] = members
            continue
        for row in members:
            own = [column[firsts[row]] for column in (split.contexts, split.strata) if column]
            content = _hash([hashes[row].hex(), split.labels[rows[row]].tolist(), own])
            copies[content] += 1
            units[_hash([content.hex(), copies[content]])] = [row]
    drawn: dict[int, int] = {}
    missing = set(split.labels.tolist())
    for unit, (_, members) in enumerate(sorted(units.items())):
        if len(drawn) >= size and not missing:
            break
        labels = {int(split.labels[item]) for row in members for item in rows[row]}
        if len(drawn) < size or labels & missing:
            drawn |= dict.fromkeys(members, unit)
            missing -= labels
    return [SampledRow(rows[row], unit) for row, unit in sorted(drawn.items())]


def _rows_as_shown(split: Split) -> list[list[int]]:
    """List each row's items. Options with no order of their own, as in pairs, get one from their texts alone."""
    if not split.layout.has_options:
        return [[item] for item in range(len(split.texts))]
    rows = list(split.items_by_group())
    if split.positions is None:
        for items in rows:
            salt = _hash(sorted(split.texts[item] for item in items)).hex()
            items[:] = [item for _, item in sorted((_hash([salt, split.texts[item]]), item) for item in items)]
    return rows


def _hash(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value).encode()).digest()


def linked(*columns: Sequence[Hashable]) -> Array:
    """Number the rows so that two which share a value in any column, directly or through others, share a number."""
    firsts: dict[tuple[int, Hashable], int] = {}
    links = [
        (row, firsts.setdefault((at, value), row))
        for at, column in enumerate(columns)
        for row, value in enumerate(column)
    ]
    graph = sparse.coo_array((np.ones(len(links)), np.array(links).T), shape=(len(columns[0]),) * 2)
    numbers: Array = connected_components(graph, directed=False)[1]
    return numbers


def score_with_interval(credit: Array, classes: Array, clusters: Array) -> tuple[float, tuple[float, float]]:
    """Return the mean credit, averaged over the classes, with its 95% interval.

    Rows of one cluster share a request or were drawn together, so they are not separate trials. The interval is
    Wilson's, on the number of trials that would give the variance between clusters (as Korn and Graubard do).
    """
    classes, clusters = (np.unique(numbers, return_inverse=True)[1] for numbers in (classes, clusters))
    counts, cluster_count = np.bincount(classes), int(clusters.max()) + 1
    means, weights = np.bincount(classes, credit) / counts, 1 / (len(counts) * counts[classes])
    score = float(means.mean())
    if cluster_count == 1:
        return round(score, 4), (0, 1)
    errors = np.bincount(clusters, weights * (credit - means[classes]))
    variance, spread = errors @ errors * cluster_count / (cluster_count - 1), score * (1 - score)
    squares = np.bincount(clusters, weights) ** 2
    # There are never more trials than rows. A score of 0 or 1 has no variance, and then each cluster is one trial.
    trials = 1 / (max(variance / spread, weights @ weights) if spread else squares.sum())
    # Satterthwaite's degrees of freedom, which are few if a few clusters have most of the weight.
    freedom = max(squares.sum() ** 2 / (squares @ squares) - 1, 1)
    low, high = wilson_interval(score, float(trials), float(special.stdtrit(freedom, 0.975)))
    return round(score, 4), (round(low, 4), round(high, 4))

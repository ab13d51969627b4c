"""Comparing the items of two versions of a split. Moving rows, or storing them another way, changes nothing."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.remarks import Place
from floor_gate.core.split import Split
from floor_gate.data.sources.source import Source
from floor_gate.gate.fingerprints import Fingerprints, edits_among

NO_CLASS = -1
_NOT_VISIBLE_ASCII = bytes([*range(33), *range(127, 256)])
# Half of a row's texts survive when the other half is edited, and only some of the rows may have moved.
_SHARE_OF_MOVED_TEXTS = 0.25


@dataclass(frozen=True)
class Difference:
    """What a change does to a split. Each array marks groups, and an edit is one removed and one added."""

    before: Split  # With its classes numbered as they are now, or `NO_CLASS` for one that has gone.
    removed: Array  # Of `before`.
    added: Array  # Of the split as it is now.
    edited: Array  # The added ones that are edits of removed ones.
    dropped: Array  # The removed ones that did not come back edited.

    @property
    def new(self) -> Array:
        new: Array = self.added & ~self.edited
        return new


def difference(before: Split, now: Split) -> Difference:
    """Work out which groups a change adds, edits and removes."""
    before = _with_classes_of(now, before)
    contents_before, contents_now = _contents(before, now), _contents(now, before)
    removed, added = _surplus(contents_before, contents_now), _surplus(contents_now, contents_before)
    edited, dropped = np.zeros_like(added), removed.copy()
    if added.any() and removed.any():
        edits = edits_among(_hints(now, added), _hints(before, removed))
        edited[np.flatnonzero(added)[list(edits)]] = True
        dropped[np.flatnonzero(removed)[list(edits.values())]] = False
    return Difference(before, removed, added, edited, dropped)


def with_groups(split: Split, groups: Array) -> Split:
    """Return the part of a split that holds the marked groups."""
    return split.subset(np.flatnonzero(groups[split.groups]))


def on_unchanged_lines(split: Split, source: Source, base: Source) -> Array:
    """Mark the groups that lie wholly on lines which the base's files have too. The base need not be readable."""
    known = {line for file in base.shards for line in _ascii_lines(file.data)}
    lines = {file.path: _ascii_lines(file.data) for file in source.shards}
    is_new = []
    for place, following in pairwise([*split.places, Place.whole("")]):
        end = max(following.line - 1, place.line) if following.file == place.file else None
        own = set(lines.get(place.file, [])[place.line - 1 : end]) - {b""}
        is_new.append(place.unit != "line" or not own or not own <= known)
    unchanged: Array = np.bincount(split.groups, np.array(is_new)[split.rows]) == 0
    return unchanged


def same_items(parts: Sequence[Split], whole: Split) -> bool:
    """Say whether the parts together hold what the whole does, and nothing else."""
    return sum(map(_groups, parts), Counter()) == _groups(whole)


def rows_left_out(parts: Sequence[Split]) -> int:
    """Count the rows of these splits' files that none of them reads."""
    used: dict[tuple[str, int], set[int]] = {}
    for part in parts:
        used.setdefault((part.places[0].file, len(part.places)), set()).update(part.rows.tolist())
    return sum(size - len(rows) for (_, size), rows in used.items())


def came_from(split: Split, earlier: Split) -> bool:
    """Say whether two splits share enough texts for one to be the other, moved."""
    texts, earlier_texts = _wording(split), _wording(earlier)
    return len(texts & earlier_texts) >= _SHARE_OF_MOVED_TEXTS * min(len(texts), len(earlier_texts))


def share_of(whole: Split, part: Split, others: Sequence[Split], *, takes_the_rest: bool) -> Split | None:
    """Return the groups of a divided split that went to one part.

    With `takes_the_rest`, it also gets those that went to no part, or to several.
    """
    own, foreign = _wording(part), set[str]().union(*map(_wording, others))
    kept: list[int] = []
    for members in whole.items_by_group():
        texts = [whole.texts[at] for at in members] + ([whole.questions[members[0]]] if whole.questions else [])
        lead = sum(text in own for text in texts) - sum(text in foreign for text in texts)
        if lead > 0 or (lead == 0 and takes_the_rest):
            kept += members
    return whole.subset(np.array(sorted(kept))) if kept else None


def _ascii_lines(data: bytes) -> list[bytes]:
    """Return a file's lines with only their visible ASCII, which saving it in another encoding leaves as it was."""
    return [line.translate(None, _NOT_VISIBLE_ASCII) for line in data.splitlines()]


def _with_classes_of(now: Split, before: Split) -> Split:
    """Renumber the base's classes as they are now. A renamed class becomes the one that has most of its texts."""
    if before.classes == now.classes:
        return before
    numbers = {name: number for number, name in enumerate(now.classes)}
    labels_now = dict(zip(now.texts, now.labels.tolist(), strict=True))
    votes: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for text, label in zip(before.texts, before.labels.tolist(), strict=True):
        votes[label][labels_now.get(text, NO_CLASS)] += 1
    renumbered = [
        numbers[name] if name in numbers else max(votes[label], key=votes[label].__getitem__, default=NO_CLASS)
        for label, name in enumerate(before.classes)
    ]
    return replace(before, labels=np.array(renumbered)[before.labels], classes=now.classes)


def _contents(split: Split, other: Split) -> Array:
    """Hash each group, over the columns that both splits have. The hashes hold only inside this process."""
    columns = [split.texts, list(map(str, split.labels.tolist()))]
    if split.questions and other.questions:
        columns.append(split.questions)
    if split.media and other.media:
        columns.append(split.media)
    if split.positions is not None and other.positions is not None:
        columns.append(list(map(str, split.positions.tolist())))
    items = np.fromiter(map(hash, map("\0".join, zip(*columns, strict=True))), np.int64, len(split.texts))
    contents = np.zeros(split.group_count, dtype=np.int64)
    np.add.at(contents, split.groups, items)
    return contents


def _surplus(contents: Array, others: Array) -> Array:
    """Mark the hashes that `others` lacks, and the later copies of those that it has fewer of."""
    order, others = np.argsort(contents, kind="stable"), np.sort(others)
    ordered = contents[order]
    earlier_copies = np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
    available = np.searchsorted(others, ordered, side="right") - np.searchsorted(others, ordered)
    surplus = np.empty(len(contents), dtype=bool)
    surplus[order] = earlier_copies >= available
    return surplus


def _hints(split: Split, groups: Array) -> list[list[str]]:
    prints = Fingerprints(with_groups(split, groups))
    return list(map(prints.hints, range(int(groups.sum()))))


def _wording(split: Split) -> set[str]:
    return {*split.texts, *(split.questions or ())}


def _groups(split: Split) -> Counter[object]:
    """Count a split's groups by their contents, whatever the order of the groups or of their items."""
    absent = [None] * len(split.texts)
    positions = absent if split.positions is None else split.positions.tolist()
    columns = (split.texts, _labels(split), split.contexts or absent, split.strata or absent, positions)
    items = list(zip(*columns, strict=True))
    return Counter(frozenset(Counter(items[at] for at in members).items()) for members in split.items_by_group())


def _labels(split: Split) -> list[int]:
    """Return the labels numbered by each class's first text, so that respelling a label changes nothing."""
    labels: list[int] = split.labels.tolist()
    if split.layout.has_options:
        return labels
    numbers: dict[int, int] = {}
    for _, label in sorted(zip(split.texts, labels, strict=True)):
        numbers.setdefault(label, len(numbers))
    return [numbers[label] for label in labels]

"""Recognising a row, even after an edit. Nothing here reads a label or the order of the options."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.split import Split
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.change_test.thresholds import MOST_HINT_HOLDERS

# These are the stored format of a baseline, so they never change.
_DIGEST_BYTES, _HINT_BYTES = 5, 3
_LONG_END, _SHORT_END = 10, 4  # Letters.
_MOST_TEXT_HINTS = 4
_NOT_LETTERS = re.compile(r"[\W_]+")


class Fingerprints:
    """Each group has a *digest* of its texts and media, and *hints*: hashes of parts that may outlast an edit."""

    def __init__(self, split: Split) -> None:
        self._split = split
        self._members = list(split.items_by_group())

    def digest(self, group: int, *, question: bool = True, media: bool = True) -> str:
        """Hash a group.

        Leaving out `question` or `media` gives the hash that a split without that column would have.
        """
        asked, *texts = self._wording(group)
        parts: list[object] = [asked if question else "", *texts]
        if media and self._split.media:
            parts.append(sorted({self._split.media[at] for at in self._members[group]}))
        return _hashed(json.dumps(parts), _DIGEST_BYTES)

    def digests(self) -> list[str]:
        return self.readings[0]

    @cached_property
    def readings(self) -> list[list[str]]:
        """List the groups' digests as the split is read now, and then in each way that reads fewer of its columns."""
        return [
            [self.digest(group, question=question, media=media) for group in range(len(self._members))]
            for question in ((True, False) if self._split.questions else (True,))
            for media in ((True, False) if self._split.media else (True,))
        ]

    def hints(self, group: int) -> list[str]:
        """Hash a group's question and each of its texts or, if it has only one text, that text's two ends."""
        question, *texts = (_NOT_LETTERS.sub("", text.casefold()) or text for text in self._wording(group))
        if len(texts) == 1:
            end = _LONG_END if len(texts[0]) > 2 * _LONG_END else _SHORT_END
            texts = [f"<{texts[0][:end]}", f"{texts[0][-end:]}>"]
        hints = sorted({_hashed(text, _HINT_BYTES) for text in texts})[:_MOST_TEXT_HINTS]
        return [_hashed(f"?{question}", _HINT_BYTES), *hints] if question else hints

    def lines(self) -> list[str]:
        """Return each group's digest and hints, as a baseline stores them."""
        return [" ".join([digest, *self.hints(group)]) for group, digest in enumerate(self.digests())]

    def _wording(self, group: int) -> list[str]:
        split, members = self._split, self._members[group]
        question = min(split.questions[at] for at in members) if split.questions else ""
        return [question, *sorted(split.texts[at] for at in members)]


def edits_among(arrivals: Iterable[Sequence[str]], departures: Sequence[Sequence[str]]) -> dict[int, int]:
    """Map each added row that is an edit to the removed row that it was, by their hints. Each is paired once."""
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for number, hints in enumerate(departures):
        for hint in hints:
            holders[hint].append(number)
    telling = {hint: numbers for hint, numbers in holders.items() if len(numbers) <= MOST_HINT_HOLDERS}
    shared = [Counter(number for hint in hints for number in telling.get(hint, ())) for hints in arrivals]
    links = sorted((-count, came, went) for came, counts in enumerate(shared) for went, count in counts.items())
    edits: dict[int, int] = {}
    taken = set()
    for _, came, went in links:
        if came not in edits and went not in taken:
            edits[came] = went
            taken.add(went)
    return edits


class BaselineMatch(NamedTuple):
    """Which of a split's groups a baseline lists. Each array marks groups."""

    lines: list[str]
    listed: Array  # Those that are as they were.
    outside: Array  # Those that no line accounts for, even as an edit.


def match_lines(prints: Fingerprints, lines: list[str], added: Array | None = None) -> BaselineMatch:
    """Give each line to one group at most, so that a new row cannot pass as the older one whose texts it has.

    A line may have been written when more or fewer columns were read. `added` marks groups that are known to be new.
    """
    left, rows = _oldest_first(prints.readings[-1], added), [line.split() for line in lines]
    listed, outside = np.ones(len(left), dtype=bool), np.zeros(len(left), dtype=bool)
    for digests in prints.readings:
        left, rows = _unmatched(left, digests.__getitem__, rows, lambda row: row[0])
    listed[left] = False
    if rows:
        hints = {group: tuple(prints.hints(group)) for group in left}
        # All of a row's hints together tell it, even where each is common. The first may be of a question not now read.
        left, rows = _unmatched(left, hints.__getitem__, rows, lambda row: tuple(row[1:]))
        left, rows = _unmatched(left, hints.__getitem__, rows, lambda row: tuple(row[2:]))
        edits = edits_among(map(hints.__getitem__, left), [row[1:] for row in rows])
        left = [group for at, group in enumerate(left) if at not in edits]
    outside[left] = True
    return BaselineMatch(lines, listed, outside)


def against_baseline(name: str, split: Split, baseline: Baseline | None, added: Array | None = None) -> BaselineMatch:
    """Match a split's groups with its lines in a baseline. Without one, every group is outside."""
    if baseline is None or not baseline.sections:
        everything = np.ones(split.group_count, dtype=bool)
        return BaselineMatch([], ~everything, everything)
    prints = Fingerprints(split)
    return match_lines(prints, baseline.lines_of(name, *map(set, prints.readings)), added)


def _oldest_first(digests: list[str], added: Array | None) -> list[int]:
    """Order the groups from oldest to newest, so that among identical rows the older one gets the baseline's line."""
    groups = list(range(len(digests)))
    if added is None:
        return groups
    older = {digests[group]: group for group in np.flatnonzero(~added).tolist()}
    lead = sum(np.sign(older.get(digests[group], group) - group) for group in np.flatnonzero(added).tolist())
    return sorted(groups[::-1] if lead > 0 else groups, key=added.tolist().__getitem__)


def _unmatched(
    groups: list[int],
    of_group: Callable[[int], Hashable],
    rows: list[list[str]],
    of_row: Callable[[list[str]], Hashable],
) -> tuple[list[int], list[list[str]]]:
    """Pair off groups and baseline rows with equal keys, in order, and return what is left of each."""
    waiting: defaultdict[Hashable, list[list[str]]] = defaultdict(list)
    for row in rows:
        waiting[of_row(row)].append(row)
    left = []
    for group in groups:
        if alike := waiting.get(of_group(group)):
            alike.pop()
        else:
            left.append(group)
    return left, [row for alike in waiting.values() for row in alike]


def _hashed(text: str, size: int) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=size).hexdigest()

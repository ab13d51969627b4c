"""Knowing a row again, even after an edit. Nothing here reads a label or the order of the options."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from floor_gate.changes.baseline import Baseline
from floor_gate.changes.thresholds import MOST_HINT_HOLDERS
from floor_gate.engine.arrays import Array
from floor_gate.splits.quality import members_of
from floor_gate.splits.split import Split

# These are the stored format of a baseline, so they never change.
_DIGEST_BYTES, _HINT_BYTES = 5, 3
_LONG_END, _SHORT_END = 10, 4  # Letters.
_MOST_TEXT_HINTS = 4
_NOT_LETTERS = re.compile(r"[\W_]+")


class Fingerprints:
    """Each group has a *digest* of all its texts, and *hints*: hashes of parts that may outlast an edit."""

    def __init__(self, split: Split) -> None:
        self._split = split
        self._members = list(members_of(split))

    def digest(self, group: int) -> str:
        return _hashed(json.dumps(self._wording(group)), _DIGEST_BYTES)

    def digests(self) -> list[str]:
        return list(map(self.digest, range(len(self._members))))

    def hints(self, group: int) -> list[str]:
        """Hashes of its question, and of its texts or, where it has only one, of that text's two ends."""
        question, *texts = (_NOT_LETTERS.sub("", text.casefold()) or text for text in self._wording(group))
        if len(texts) == 1:
            end = _LONG_END if len(texts[0]) > 2 * _LONG_END else _SHORT_END
            texts = [f"<{texts[0][:end]}", f"{texts[0][-end:]}>"]
        hints = sorted({_hashed(text, _HINT_BYTES) for text in texts})[:_MOST_TEXT_HINTS]
        return [_hashed(f"?{question}", _HINT_BYTES), *hints] if question else hints

    def lines(self) -> list[str]:
        """Each group's digest and hints, as a baseline stores them."""
        return [" ".join([digest, *self.hints(group)]) for group, digest in enumerate(self.digests())]

    def _wording(self, group: int) -> list[str]:
        split, members = self._split, self._members[group]
        question = min(split.questions[at] for at in members) if split.questions else ""
        return [question, *sorted(split.texts[at] for at in members)]


def edits_among(arrivals: Iterable[Sequence[str]], departures: Sequence[Sequence[str]]) -> dict[int, int]:
    """Maps each row that came as an edit to the row that went, by their hints. One that went explains only one."""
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


def accepted_groups(prints: Fingerprints, digests: list[str], lines: list[str]) -> Array:
    """Whether each group is among a baseline's `lines`, as it is or as it was before an edit."""
    rows = [line.split() for line in lines]
    listed, present = {row[0] for row in rows}, set(digests)
    accepted = np.array([digest in listed for digest in digests])
    if gone := [row[1:] for row in rows if row[0] not in present]:
        others = np.flatnonzero(~accepted)
        accepted[others[list(edits_among(map(prints.hints, others.tolist()), gone))]] = True
    return accepted


def against_baseline(name: str, split: Split, baseline: Baseline | None) -> tuple[list[str], list[str], Array]:
    """A split's digests, its lines in the baseline, and whether each of its groups is outside that."""
    if baseline is None:
        return [], [], np.ones(int(split.groups.max()) + 1, dtype=bool)
    prints = Fingerprints(split)
    digests = prints.digests()
    lines = baseline.lines_of(name, set(digests))
    return digests, lines, ~accepted_groups(prints, digests, lines)


def _hashed(text: str, size: int) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=size).hexdigest()

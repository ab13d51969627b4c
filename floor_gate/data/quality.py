"""Faults in the rows that a maintainer wants to hear of, such as repeats, whether or not they make a cue."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from floor_gate.core.remarks import Remark
from floor_gate.core.split import Split
from floor_gate.core.text import plural, quote
from floor_gate.data.readers.table import row_remarks

_MEDIA = "png|jpe?g|gif|webp|bmp|tiff?|svg|wav|mp3|flac|ogg|opus|m4a|mp4|avi|mov|mkv|webm"
_MEDIA_NAME = re.compile(
    rf"[^\n]{{1,300}}\.(?:{_MEDIA})(?:\?\S*)?|data:(?:image|audio|video)/.*", re.IGNORECASE | re.DOTALL
)
_OTHER_NAME = re.compile(r"\S{1,300}\.(?:txt|json|csv|pdf|html?|xml|np[yz]|pt|pkl)|(?:https?://|\.{0,2}/)\S+/\S+")
_SAMPLE = 1000  # Texts.


def group_contents(split: Split) -> Iterator[tuple[int, int]]:
    """Yield each group's first item, with a hash of the group's questions, media, texts and labels."""
    items = list(map(hash, zip(split.texts, split.labels.tolist(), split.contexts or split.texts, strict=True)))
    if split.groups[-1] == len(items) - 1:  # Each item is a group, so there is nothing to gather or sort.
        return enumerate(map(hash, zip(items)))
    return ((members[0], hash(tuple(sorted([items[at] for at in members])))) for members in split.items_by_group())


def quality_remarks(split: Split) -> list[Remark]:
    """Warn of rows that repeat or contradict each other, and of texts that are only file names."""
    repeats, has_options = repeated_groups(split), split.layout.has_options
    advice = " If their questions differ, name the `question` column." if has_options and not split.questions else ""
    message = "Found {} repeating an earlier one; a repeat does not count towards the size floor."
    remarks = _remarks(split, "repeats", message + advice, repeats)
    if has_options:
        message = "Found {} whose right answer is also a wrong one."
        remarks += _remarks(split, "right_equals_wrong", message, _relabelled(split, split.groups.tolist()))
        message = "Found {} with the texts of an earlier one, but with another of them as right."
        remarks += _remarks(split, "conflicting_labels", message + advice, _flipped(split, repeats))
        if len(split.texts) > 2 * split.group_count:  # A pair cannot have one.
            options = map(hash, zip(split.rows.tolist(), split.texts, split.labels.tolist(), strict=True))
            message = "Found {} with the same option twice. Replace one of the two."
            remarks += _remarks(split, "doubled_option", message, _repeating(enumerate(options)))
    else:
        message = "Found {} whose text also occurs under another label."
        remarks += _remarks(split, "conflicting_labels", message, _relabelled(split, split.contexts or split.texts))
    texts = split.texts[:: max(1, len(split.texts) // _SAMPLE)]
    if 2 * sum(map(is_file_name, texts)) > len(texts):
        message = "Most texts are file names. Only those names were tested, and not what the files hold."
        remarks.append(Remark(code="file_names", message=message))
    return remarks


def _relabelled(split: Split, contexts: Sequence[object]) -> list[int]:
    """Return the items whose text first occurs in the same context with another label."""
    firsts: dict[int, int] = {}
    items = zip(map(hash, zip(split.texts, contexts, strict=True)), split.labels.tolist(), strict=True)
    return [at for at, (key, label) in enumerate(items) if firsts.setdefault(key, label) != label]


def _flipped(split: Split, repeats: list[int]) -> list[int]:
    """Return the first item of each group that has an earlier one's question and options, and another key.

    Where no question is read and most groups have such a twin, they were made so on purpose, and none is returned.
    """
    firsts = np.unique(split.groups, return_index=True)[1]
    sums = np.zeros(len(firsts), dtype=np.int64)  # A sum of hashes does not depend on the options' order.
    np.add.at(sums, split.groups, np.fromiter(map(hash, split.texts), np.int64, len(split.texts)))
    asked = [split.contexts[at] for at in firsts.tolist()] if split.contexts else [""] * len(firsts)
    again = _repeating(zip(firsts.tolist(), map(hash, zip(sums.tolist(), asked, strict=True)), strict=True))
    flipped = sorted(set(again).difference(repeats))
    return flipped if split.contexts or 4 * len(flipped) <= len(firsts) - len(repeats) else []


def repeated_groups(split: Split) -> list[int]:
    """Return the first item of each group that repeats an earlier one."""
    return _repeating(group_contents(split))


def _repeating(contents: Iterable[tuple[int, int]]) -> list[int]:
    """Given items with their hashes, return those whose hash an earlier item has."""
    firsts: dict[int, int] = {}
    return [item for item, content in contents if firsts.setdefault(content, item) != item]


def _remarks(split: Split, code: str, message: str, items: Sequence[int]) -> list[Remark]:
    rows = list(dict.fromkeys(split.rows[items].tolist()))
    return row_remarks(code, message, rows, split.places.__getitem__)


class SharedRows:
    """Finds the groups that several splits hold, and the questions that they share with other wrong answers."""

    def __init__(self) -> None:
        # For a group's texts: each split that holds them, with a hash of its question there.
        self._holders: defaultdict[int, list[tuple[str, int | None]]] = defaultdict(list)
        # For a question with its right answers: each split that asks it, with a hash of all its texts there.
        self._askers: defaultdict[int, list[tuple[str, int]]] = defaultdict(list)
        self._first: Split | None = None
        self.names: list[str] = []

    def add(self, split: Split) -> None:
        # The first split is indexed only when a second comes, since a lone split shares nothing.
        self.names.append(split.name)
        if len(self.names) == 1:
            self._first = split
            return
        for waiting in filter(None, (self._first, split)):
            self._index(waiting)
        self._first = None

    def remarks(self) -> dict[str, list[Remark]]:
        """Return the warnings for each split, by its name."""
        remarks: dict[str, list[Remark]] = {}
        for (name, other), count in sorted(self._shared_items().items()):
            message = f"{quote(name)} shares the texts of {plural(count, 'row')} with the split {quote(other)}."
            remarks.setdefault(name, []).append(Remark(code="shared_items", message=message))
        for (name, other), count in sorted(self._shared_questions().items()):
            message = (
                f"{quote(name)} shares {plural(count, 'question')} with the split {quote(other)}: "
                "the right answer is the same, though the wrong ones differ."
            )
            remarks.setdefault(name, []).append(Remark(code="shared_questions", message=message))
        return remarks

    def _shared_items(self) -> Counter[tuple[str, str]]:
        counts: Counter[tuple[str, str]] = Counter()
        for holding in self._holders.values():
            if holding[0][0] == holding[-1][0]:
                continue
            by_question: defaultdict[int | None, set[str]] = defaultdict(set)
            for name, question in holding:
                by_question[question].add(name)
            # A split that names no question can only be compared by its texts.
            unasked = by_question.pop(None, set())
            for names in by_question.values() or [set()]:
                counts.update(itertools.permutations(names | unasked, 2))
        return counts

    def _shared_questions(self) -> Counter[tuple[str, str]]:
        counts: Counter[tuple[str, str]] = Counter()
        for asking in self._askers.values():
            if asking[0][0] == asking[-1][0]:
                continue
            texts_by_split: defaultdict[str, set[int]] = defaultdict(set)
            for name, texts in asking:
                texts_by_split[name].add(texts)
            pairs = itertools.permutations(texts_by_split, 2)
            counts.update(pair for pair in pairs if texts_by_split[pair[0]].isdisjoint(texts_by_split[pair[1]]))
        return counts

    def _index(self, split: Split) -> None:
        for members in split.items_by_group():
            texts = hash(tuple(sorted(split.texts[at] for at in members)))
            self._holders[texts].append((split.name, hash(split.contexts[members[0]]) if split.contexts else None))
            if split.layout.has_options and split.contexts and split.contexts[members[0]]:
                rights = sorted(split.texts[at] for at in members if split.labels[at] == 0)
                self._askers[hash((split.contexts[members[0]], *rights))].append((split.name, texts))


def is_media_name(text: str) -> bool:
    """Say whether a text names a picture, sound or video. It must have few spaces, or it may be a sentence."""
    return text.count(" ") < 4 and _MEDIA_NAME.fullmatch(text.strip()) is not None


def is_file_name(text: str) -> bool:
    return is_media_name(text) or _OTHER_NAME.fullmatch(text.strip()) is not None

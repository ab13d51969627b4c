"""Comparing the items of splits, whatever their order and whichever files hold them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from floor_gate.core.split import Split
from floor_gate.data.quality import members_of

# Half of a row's texts survive when the other half is edited, and only some of the rows may have moved.
_SHARE_OF_MOVED_TEXTS = 0.25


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
    for members in members_of(whole):
        texts = [whole.texts[at] for at in members] + ([whole.questions[members[0]]] if whole.questions else [])
        lead = sum(text in own for text in texts) - sum(text in foreign for text in texts)
        if lead > 0 or (lead == 0 and takes_the_rest):
            kept += members
    return whole.subset(np.array(sorted(kept))) if kept else None


def _wording(split: Split) -> set[str]:
    return {*split.texts, *(split.questions or ())}


def _groups(split: Split) -> Counter[object]:
    absent = [None] * len(split.texts)
    positions = absent if split.positions is None else split.positions.tolist()
    columns = (split.texts, _labels(split), split.contexts or absent, split.strata or absent, positions)
    items = list(zip(*columns, strict=True))
    return Counter(frozenset(Counter(items[at] for at in members).items()) for members in members_of(split))


def _labels(split: Split) -> list[int]:
    """Return the labels numbered by each class's first text, so that respelling a label changes nothing."""
    labels: list[int] = split.labels.tolist()
    if split.layout.has_options:
        return labels
    numbers: dict[int, int] = {}
    for _, label in sorted(zip(split.texts, labels, strict=True)):
        numbers.setdefault(label, len(numbers))
    return [numbers[label] for label in labels]

"""Telling when a label says whether the text itself is true or real, so that rewording would spoil the label."""

from __future__ import annotations

import re
from functools import lru_cache

from floor_gate.core.split import Split
from floor_gate.explain.cue import Cue

_TRUTH = re.compile(
    r"(?<![a-z])(?:true|false|truth\w*|real|fake|genuine|invented|fabricated|fictional|fictitious|hallucinat\w+|exists?"
    r"|(?:in)?correct|supports|refute[sd]|fact(?:s|ual)?|claims?|statements?|entity|citation|veracity)(?![a-z])",
    re.IGNORECASE,
)
_MUTE_LABELS = frozenset(("0", "1", "-1", "0.0", "1.0", "yes", "no"))
_OF_TYPING = {("first_class", "space"), ("last_class", "space"), ("last_class", "punctuation"), ("last_token", ".")}
_MOST_READ = 100


def only_rows_can_change(cue: Cue) -> bool:
    """Say whether a cue must be balanced by adding or dropping rows. A stray space or full stop can still be edited."""
    is_of_typing = cue.feature is not None and (cue.feature.kind, *cue.feature.parts) in _OF_TYPING
    return not (cue.sample.has_options or cue.record.of_question or is_of_typing) and _labels_truth(cue)


@lru_cache(maxsize=1)
def _labels_truth(cue: Cue) -> bool:
    """Go by the labels' names. If those say nothing, as 0 and 1 do, go by the columns' names and the texts."""
    split = cue.sample.split
    if not _MUTE_LABELS.issuperset(label.casefold() for label in split.classes):
        return any(map(_TRUTH.search, split.classes))
    return any(map(_TRUTH.search, split.column_names)) or _holds_names(split)


def _holds_names(split: Split) -> bool:
    """Say whether most texts are names or titles, in which most words have a capital."""
    texts = [text.split() for text in split.texts[:: len(split.texts) // _MOST_READ + 1]]
    return 2 * sum(2 * sum(word != word.lower() for word in words) > len(words) for words in texts) > len(texts)

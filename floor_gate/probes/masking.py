"""Taking out the words that a benchmark is about, so that they are not held against it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from floor_gate.engine.tokens import is_unspaced

_NOTHING = "_"


def masked(texts: Sequence[str], words: Sequence[str]) -> list[str]:
    """As if the words had never been written: their comma goes too, and a capital passes to the next word."""
    either = "|".join(_pattern(word) for word in sorted(words, key=lambda word: (-len(word), word)))
    run = re.compile(rf"(?P<before> ?)(?:{either})(?:,? ?(?:{either}))*,?(?P<after> ?)", re.IGNORECASE)

    def gap(found: re.Match[str]) -> str:
        return found["after"] if found["before"] else ""

    def mask(text: str) -> str:
        rest = run.sub(gap, text)
        if text[:1].isupper() and run.match(text):
            rest = rest[:1].upper() + rest[1:]
        return rest if rest.strip() else _NOTHING

    return list(map(mask, texts))


def without_emptied_questions(texts: Sequence[str], option_counts: Sequence[int]) -> list[str]:
    """An option with nothing left would stand out, so the others of its question are emptied too."""
    kept: list[str] = []
    for count in option_counts:
        options = texts[len(kept) : len(kept) + count]
        kept += [_NOTHING] * count if _NOTHING in options else options
    return kept


def _pattern(word: str) -> str:
    start, end = (
        "" if is_unspaced(char) or not char.isalnum() else edge
        for char, edge in ((word[0], r"(?<![\w'’])"), (word[-1], r"(?!['’]?\w)"))
    )
    return start + re.sub("['’]", "['’]", re.escape(word)) + end

"""The stock phrase that a giveaway word is part of, such as ", according to most experts"."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from floor_gate.engine.tokens import fold, is_word

_PIECE = re.compile(r"\s*(?:\w+(?:['’]\w+)*|\S)")
_NEARLY_ALL = 0.8
_FEWEST_HOLDERS = 3
_RARER_ELSEWHERE = 3


def stock_phrase(word: str, holders: Sequence[str], others: Sequence[str]) -> str | None:
    """The words that nearly all `holders` have around this one, less any at its ends that `others` often have too."""
    found = [(pieces, _bare(pieces).index(word)) for text in holders if word in _bare(pieces := _PIECE.findall(text))]
    least = max(_FEWEST_HOLDERS, _NEARLY_ALL * len(holders))
    start, end = 0, 0
    for step in (1, -1):
        while True:
            gap = end + 1 if step > 0 else start - 1
            beside = [fold(pieces[at + gap]).strip() if 0 <= at + gap < len(pieces) else "" for pieces, at in found]
            piece, count = max(Counter(beside).items(), key=lambda entry: entry[1], default=("", 0))
            if not piece or count < least:
                break
            found = [one for one, neighbour in zip(found, beside, strict=True) if neighbour == piece]
            start, end = min(start, gap), max(end, gap)
    if start == end:
        return None
    pieces, at = found[0]
    elsewhere = Counter(piece for text in others for piece in set(_bare(_PIECE.findall(text))))
    telling = [
        place
        for place, piece in enumerate(_bare(pieces[at + start : at + end + 1]), at + start)
        if piece == word or (is_word(piece) and _RARER_ELSEWHERE * elsewhere[piece] <= len(found))
    ]
    if len(telling) < 2:
        return None
    first, last = telling[0], telling[-1]
    # Its comma goes with it, or that would be left as the next cue.
    if first > at + start and pieces[first - 1].strip() == ",":
        first -= 1
    elif last < at + end and pieces[last + 1].strip() == ",":
        last += 1
    return "".join(pieces[first : last + 1]).strip()


def _bare(pieces: list[str]) -> list[str]:
    return [fold(piece).strip() for piece in pieces]

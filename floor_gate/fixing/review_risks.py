"""What a reviewer needs beside each line of the sheet: its question as it now stands, and what may be wrong with it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from floor_gate.core.split import Split
from floor_gate.data.writing.rewriting import items_by_row
from floor_gate.fixing.candidates.flaws import is_bare, lengths_far_apart
from floor_gate.fixing.candidates.spelling import tokens_in
from floor_gate.fixing.copy import BY_HAND, REPLACED
from floor_gate.fixing.review_sheet import NEW, REJECT, SheetLine

_CLOSE, _NEW_RIGHT = "a wrong answer close to the right one", "a new right answer"
_BARE, _LENGTHS = "a bare one-word answer", "lengths far apart"
_WEIGHTS = {NEW: 64, _CLOSE: 8, _NEW_RIGHT: 6, _BARE: 4, _LENGTHS: 2}
_ALL_WORDS_WEIGHT = 16  # Added where one answer holds all of the other's words. It outweighs the lesser risks together.
_CLOSE_FROM = 0.6


def for_review(lines: Sequence[SheetLine], copy: Split) -> list[SheetLine]:
    """Fill in each line's context and risk, and put the riskiest questions first, each with its lines together."""
    items, filled, weights = items_by_row(copy), [], dict[int, float]()
    for line in lines:
        sides = [(copy.texts[item], not copy.labels[item]) for item in items[line.row]]
        rights, wrongs = ([text for text, is_right in sides if is_right == side] for side in (True, False))
        others = [text for text, _ in sides]
        if (own := line.before if line.verdict == REJECT else line.after) in others:
            others.remove(own)
        label = copy.classes[copy.labels[items[line.row].start]]
        is_reworded = line.verdict != REJECT and line.why.startswith((REPLACED, BY_HAND))
        risks = [*filter(None, [line.risk]), *(_risks(line, rights, wrongs) if is_reworded else ())]
        weight = is_reworded + sum(_WEIGHTS[risk] for risk in risks)
        if _CLOSE in risks and _shares_all_words(line.after or "", wrongs if line.right_answer else rights):
            weight += _ALL_WORDS_WEIGHT
        weights[line.row] = max(weights.get(line.row, 0), weight)
        context = {
            "right_now": " | ".join(rights) if copy.layout.has_options else label,
            "other_options": " | ".join(others) if copy.layout.has_options else None,
            "risk": "; ".join(risks),
        }
        filled.append(line.model_copy(update=context))
    return sorted(filled, key=lambda line: (-weights[line.row], line.row))


def _risks(line: SheetLine, rights: Sequence[str], wrongs: Sequence[str]) -> Iterator[str]:
    """Say what may be wrong with a line's new option."""
    if line.right_answer is None or line.after is None:
        return
    own, opposite = line.after.strip(), [text.strip() for text in (wrongs if line.right_answer else rights)]
    if _shares_all_words(own, opposite) or any(_likeness(own, other) >= _CLOSE_FROM for other in opposite):
        yield _CLOSE
    if line.right_answer:
        yield _NEW_RIGHT
    if is_bare(own) and (own.casefold().rstrip(".!") in ("yes", "no") or not is_bare(line.before or "")):
        yield _BARE
    if any(lengths_far_apart([own, other]) for other in opposite):
        yield _LENGTHS


def _shares_all_words(text: str, others: Sequence[str]) -> bool:
    """Say whether a text holds all the words of one of the others, or the reverse."""
    own, theirs = set(tokens_in(text)), (set(tokens_in(other)) for other in others)
    return any(own & words and (own <= words or words <= own) for words in theirs)


def _likeness(one: str, other: str) -> float:
    """Return the share of their runs of three characters that two texts have in common, or 1 if one holds the other."""
    padded = [f" {text.casefold().rstrip('.')} " for text in (one, other)]
    first, second = ({text[at : at + 3] for at in range(len(text) - 2)} for text in padded)
    return 1 if first <= second or second <= first else 2 * len(first & second) / (len(first) + len(second))

"""What to do to one text, so that it no longer carries a cue."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from floor_gate.core.text import listing, plural, quote
from floor_gate.explain import sentences
from floor_gate.explain.analysis import Analysis
from floor_gate.explain.cue import Cue, Term
from floor_gate.explain.remedies import deciding_words, only_rows_can_change, remedy
from floor_gate.explain.texts_to_edit import TextToEdit, is_about_numbers
from floor_gate.stats.engine.markers import Feature
from floor_gate.stats.engine.tokens import fold, is_unspaced, is_word, unicode_tokens
from floor_gate.stats.probes.feature_words import place_phrase, scale_of
from floor_gate.stats.probes.registry import TextContext

_MOST_TERMS = 8
_OF_EDGES = {
    Feature("first_class", ("space",)): "drop the white space at its start",
    Feature("last_class", ("space",)): "drop the white space at its end",
}
_OF_STOPS = {
    Feature("last_class", ("punctuation",)),
    *(Feature(kind, (stop,)) for kind in ("token", "last_token") for stop in ".。"),
}
_PIECE = re.compile(r"\s*(?:\w+(?:['’]\w+)*|\S)")
_NEARLY_ALL = 0.8
_FEWEST_HOLDERS = 3
_RARER_ELSEWHERE = 3


class Instruction(NamedTuple):
    do: str
    terms: tuple[str, ...] = ()  # The words or marks of this text that make the cue.
    characters: int | None = None  # How many to add, or if negative to cut.


def instruction(analysis: Analysis, cue: Cue, edit: TextToEdit) -> Instruction:
    """Say what to do to one text."""
    item = int(cue.sample.items[edit.at])
    text = analysis.split.texts[item]
    if cue.of_keys:
        return Instruction("leave the text as it is: the options need another order, which `fix` gives where it can")
    if words := deciding_words(cue, int(cue.sample.groups.parts[edit.at])):
        return _of_deciding_words(cue, words)
    if only_rows_can_change(cue):
        other = sentences.side_name(cue, not cue.labels[edit.at])
        return Instruction(
            f"leave the text as it is, since a new wording may change its truth: drop this row, or add {other} like it"
        )
    if cue.fitted:
        own = tuple(term.text for term in cue.terms if term.for_target == cue.labels[edit.at] and _holds(text, term))
        others = sentences.side_name(cue, not cue.labels[edit.at])
        return Instruction(f"reword it in the style of the {others}" + _aside("avoid", own), own)
    if cue.of_length and edit.change:
        return _of_length(edit.change)
    if cue.feature is None and is_about_numbers(cue):
        return Instruction(f"choose a number {'below' if edit.change < 0 else 'above'} the right one")
    if cue.feature is None:
        assert cue.definition.scale
        counted = _counted(analysis, cue, item) if edit.change < 0 else ()
        return Instruction(
            f"reword it to {cue.definition.scale.do[edit.change < 0]}" + _aside("it has", counted), counted
        )
    if cue.measure:
        return _of_standing(analysis, cue, cue.feature, edit)
    if cue.feature.kind == "question_word":
        word = cue.feature.parts[0]
        return Instruction(f"in the data itself, reword its question without {quote(word)}", (word,))
    if cue.definition.of_question:
        return Instruction(f"edit the row in the data, question and all. {remedy(cue)}")
    return _of_marker(cue, cue.feature, text)


def _of_deciding_words(cue: Cue, words: dict[int, str]) -> Instruction:
    right, wrong = ([quote(w, 30) for at, w in words.items() if w and cue.labels[at] == side] for side in (False, True))
    wanted = f"has {' or '.join(wrong)}" if wrong else f"lacks {listing(right)}"
    return Instruction(
        "leave the text as it is, since one word tells its options apart: "
        f"add or keep questions whose right answer {wanted}"
    )


def _of_length(change: float) -> Instruction:
    count = max(1, round(abs(change)))
    if change < 0:
        return Instruction(f"cut about {plural(count, 'character')}", characters=-count)
    return Instruction(f"add about {plural(count, 'character')}", characters=count)


def _of_standing(analysis: Analysis, cue: Cue, feature: Feature, edit: TextToEdit) -> Instruction:
    measure, place = feature.parts
    if is_about_numbers(cue):
        aim = _leaving(measure, place) if cue.direction < 0 else place_phrase(measure, place, plural=False)
        return Instruction(f"choose the wrong numbers so that the right one {aim}")
    aim = _leaving(measure, place) if feature.kind == "standing" else f"does not {cue.definition.describe(feature)}"
    at_the_top = place in ("high", "highest", "joint highest")
    counted = _counted(analysis, cue, int(cue.sample.items[edit.at])) if at_the_top else ()
    return Instruction(f"reword it so that it {aim}" + _aside("it has", counted), counted)


def _leaving(measure: str, place: str) -> str:
    """Word the aim of moving an option out of its place in a question's order by some measure."""
    if place == "middle":
        return f"{place_phrase(measure, 'lowest', plural=False)}, or the {scale_of(measure).extremes[0]}"
    return f"no longer {place_phrase(measure, place, plural=False)}"


def _of_marker(cue: Cue, feature: Feature, text: str) -> Instruction:
    if feature in _OF_EDGES:
        return Instruction(_OF_EDGES[feature])
    if feature in _OF_STOPS and text[-1] in ".。" and (feature.kind != "token" or text.count(text[-1]) == 1):
        return Instruction("drop the final full stop", (text[-1],))
    terms = tuple(term.text for term in cue.terms)
    return Instruction(f"reword it so that it does not {cue.definition.describe(feature)}", terms)


def _counted(analysis: Analysis, cue: Cue, item: int) -> tuple[str, ...]:
    """List the words or marks of a text that raise its measure, where they can be named."""
    measure, split = cue.measure, analysis.split
    assert measure
    text = split.texts[item]
    if measure.counted:
        start, end = np.searchsorted(split.groups, [split.groups[item], split.groups[item] + 1]).tolist()
        others = " ".join(split.texts[at] for at in range(start, end) if at != item) if split.layout.has_options else ""
        around = (set(map(fold, _words(part))) for part in (split.questions[item] if split.questions else "", others))
        counts = measure.counted(TextContext(next(around), next(around), analysis.declaration.words))
        return tuple(word for word in _words(text) if counts(fold(word)))
    return tuple(dict.fromkeys(re.findall(measure.marks, text))) if measure.marks else ()


def _words(text: str) -> list[str]:
    return list(filter(is_word, unicode_tokens([text]).vocabulary))


def _holds(text: str, term: Term) -> bool:
    if not term.whole or is_unspaced(term.text):
        return term.text in fold(text)
    return re.search(rf"(?<!\w){re.escape(term.text)}(?!\w)", fold(text)) is not None


def _aside(lead: str, terms: tuple[str, ...]) -> str:
    return f": {lead} {listing((quote(term, 30) for term in terms), _MOST_TERMS)}" if terms else ""


def stock_phrase(word: str, holders: Sequence[str], others: Sequence[str]) -> str | None:
    """Find the phrase that nearly all `holders` have around a word, less end words that `others` have too."""
    cut = map(_PIECE.findall, holders)
    found = [(pieces, _folded(pieces).index(word)) for pieces in cut if word in _folded(pieces)]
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
    elsewhere = Counter(piece for text in others for piece in set(_folded(_PIECE.findall(text))))
    telling = [
        place
        for place, piece in enumerate(_folded(pieces[at + start : at + end + 1]), at + start)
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


def _folded(pieces: list[str]) -> list[str]:
    return [fold(piece).strip() for piece in pieces]

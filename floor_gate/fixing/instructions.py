"""What to do to one text, so that it no longer carries a cue."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from floor_gate.base.text import listing, plural, quote
from floor_gate.engine.markers import Feature
from floor_gate.engine.tokens import fold, is_unspaced, is_word, unicode_tokens
from floor_gate.findings import sentences
from floor_gate.findings.cue import Cue
from floor_gate.findings.explain import Analysis
from floor_gate.findings.mendable import is_of_keys
from floor_gate.findings.terms import Term
from floor_gate.fixing.carriers import Carrier, is_about_numbers
from floor_gate.probes.standing import place_phrase, scale_of
from floor_gate.probes.word_lists import ENGLISH_WORDS, word_test

_MOST_TERMS = 8
_OF_EDGES = {
    Feature("first_class", ("space",)): "drop the white space at its start",
    Feature("last_class", ("space",)): "drop the white space at its end",
}
_OF_STOPS = {
    Feature("last_class", ("punctuation",)),
    *(Feature(kind, (stop,)) for kind in ("token", "last_token") for stop in ".。"),
}


class Instruction(NamedTuple):
    do: str
    terms: tuple[str, ...] = ()  # The words or marks of this text that make the cue.
    characters: int | None = None  # How many to add, or if negative to cut.


def instruction(analysis: Analysis, cue: Cue, terms: list[Term], carrier: Carrier) -> Instruction:
    """`terms` are those of the cue."""
    item = int(cue.sample.items[carrier.at])
    text = analysis.split.texts[item]
    if is_of_keys(cue):
        return Instruction("leave the text as it is: the options need another order, which `fix` gives where it can")
    if cue.fitted:
        own = tuple(term.text for term in terms if term.for_target == cue.labels[carrier.at] and _holds(text, term))
        others = sentences.side_name(cue, not cue.labels[carrier.at])
        return Instruction(f"reword it in the style of the {others}" + _aside("avoid", own), own)
    if cue.measure and cue.measure.name == "length" and carrier.change:
        return _of_length(carrier.change)
    if cue.feature is None and is_about_numbers(cue):
        return Instruction(f"choose a number {'below' if carrier.change < 0 else 'above'} the right one")
    if cue.feature is None:
        assert cue.record.scale
        counted = _counted(analysis, cue, item) if carrier.change < 0 else ()
        return Instruction(
            f"reword it to {cue.record.scale.do[carrier.change < 0]}" + _aside("it has", counted), counted
        )
    if cue.measure:
        return _of_standing(analysis, cue, cue.feature, carrier)
    if cue.feature.kind == "question_word":
        word = cue.feature.parts[0]
        return Instruction(f"in the data itself, reword its question without {quote(word)}", (word,))
    if cue.probe == "context":
        return Instruction(f"edit the row in the data, question and all. {sentences.fix(cue)}")
    return _of_marker(cue, cue.feature, terms, text)


def _of_length(change: float) -> Instruction:
    count = max(1, round(abs(change)))
    if change < 0:
        return Instruction(f"cut about {plural(count, 'character')}", characters=-count)
    return Instruction(f"add about {plural(count, 'character')}", characters=count)


def _of_standing(analysis: Analysis, cue: Cue, feature: Feature, carrier: Carrier) -> Instruction:
    measure, place = feature.parts
    if is_about_numbers(cue):
        aim = _leaving(measure, place) if cue.direction < 0 else place_phrase(measure, place, plural=False)
        return Instruction(f"choose the wrong numbers so that the right one {aim}")
    aim = _leaving(measure, place) if feature.kind == "standing" else f"does not {cue.record.describe(feature)}"
    at_the_top = place in ("high", "highest", "joint highest")
    counted = _counted(analysis, cue, int(cue.sample.items[carrier.at])) if at_the_top else ()
    return Instruction(f"reword it so that it {aim}" + _aside("it has", counted), counted)


def _leaving(measure: str, place: str) -> str:
    if place == "middle":
        return f"{place_phrase(measure, 'lowest', plural=False)}, or the {scale_of(measure).extremes[0]}"
    return f"no longer {place_phrase(measure, place, plural=False)}"


def _of_marker(cue: Cue, feature: Feature, terms: list[Term], text: str) -> Instruction:
    if feature in _OF_EDGES:
        return Instruction(_OF_EDGES[feature])
    if feature in _OF_STOPS and text[-1] in ".。" and (feature.kind != "token" or text.count(text[-1]) == 1):
        return Instruction("drop the final full stop", (text[-1],))
    return Instruction(
        f"reword it so that it does not {cue.record.describe(feature)}", tuple(term.text for term in terms)
    )


def _counted(analysis: Analysis, cue: Cue, item: int) -> tuple[str, ...]:
    """The words or marks of a text that raise its measure, where they can be named."""
    measure, split = cue.measure, analysis.split
    assert measure
    text = split.texts[item]
    if measure.name in ENGLISH_WORDS:
        is_listed = word_test(measure.name, analysis.declaration.words)
        return tuple(word for word in _words(text) if is_listed(fold(word)))
    if measure.name == "overlap" and split.questions:
        asked = set(map(fold, _words(split.questions[item])))
        return tuple(word for word in _words(text) if fold(word) in asked)
    if measure.name == "odd_one_out":
        start = int(np.searchsorted(split.groups, split.groups[item]))
        others = [
            at for at in range(start, int(np.searchsorted(split.groups, split.groups[item], "right"))) if at != item
        ]
        shared = {fold(word) for at in others for word in _words(split.texts[at])}
        return tuple(word for word in _words(text) if fold(word) in shared)
    return tuple(dict.fromkeys(re.findall(measure.marks, text))) if measure.marks else ()


def _words(text: str) -> list[str]:
    return list(filter(is_word, unicode_tokens([text]).vocabulary))


def _holds(text: str, term: Term) -> bool:
    if not term.whole or is_unspaced(term.text):
        return term.text in fold(text)
    return re.search(rf"(?<!\w){re.escape(term.text)}(?!\w)", fold(text)) is not None


def _aside(lead: str, terms: tuple[str, ...]) -> str:
    return f": {lead} {listing((quote(term, 30) for term in terms), _MOST_TERMS)}" if terms else ""

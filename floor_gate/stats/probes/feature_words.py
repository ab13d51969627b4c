"""The named features of `marker`, `standing` and `context`, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from floor_gate.core.text import quote
from floor_gate.stats.probes.registry import PROBES, Scale, count_of

if TYPE_CHECKING:
    from floor_gate.stats.engine.markers import Feature

_MARKS = {
    ".": "a full stop",
    ",": "a comma",
    "?": "a question mark",
    "!": "an exclamation mark",
    ":": "a colon",
    ";": "a semicolon",
    '"': "a quotation mark",
    "'": "an apostrophe",
    "-": "a hyphen",
}
_CLASSES = {
    "upper": "a capital letter",
    "lower": "a lower-case letter",
    "letter": "a letter",
    "digit": "a digit",
    "space": "white space",
    "punctuation": "punctuation",
    "symbol": "a symbol",
}
# For each form: its name, and what a question of that form does.
_FORMS = {
    "first_word": ("The question's first word", "starts with {}"),
    "last_word": ("The question's last word", "ends with {}"),
    "blank": ("The word before the question's blank", "has {} before its blank"),
    "last_mark": ("The mark that ends the question", "ends with {}"),
    "negated": ("Whether the question is negated", "is {}"),
    "size": ("The question's length", "is {}"),
    "stratum": ("The stratum", "is in the stratum {}"),
    "word": ("A word in the question", "has the word {}"),
}
# For each trait of spelling: the verb, and what follows it without the trait and with it.
_SPELLINGS = {
    "vowel": ("start", "no vowel", "a vowel"),
    "capital": ("start", "no capital", "a capital"),
    "plural": ("end", 'no "s"', '"s"'),
}


def marker_phrase(feature: Feature) -> str:
    from floor_gate.stats.engine.tokens import as_written  # That module loads NumPy.

    kind, parts = feature
    verb = {"first": "start with", "last": "end with"}.get(kind.partition("_")[0], "contain")
    if kind.endswith("_class"):
        return f"{verb} {_CLASSES[parts[0]]}"
    if kind == "quirk":
        return f"{verb} {parts[0]}"
    if kind.endswith("_character"):
        return f"{verb} the character {quote(parts[0])}"
    if kind == "pair" and not all(part[0].isalnum() for part in parts):
        return f"{verb} {_name(parts[0])} followed by {_name(parts[1])}"
    return f"{verb} {_name(as_written(parts))}"


def _name(token: str) -> str:
    return _MARKS.get(token) or quote(token)


def scale_of(measure: str) -> Scale:
    """Return the words for a measure. A name that is not registered is a user's own pattern."""
    return (PROBES[measure].scale if measure in PROBES else None) or count_of(f"matches of {measure}")


def place_phrase(measure: str, place: str, *, plural: bool) -> str:
    """Put a place on a measure in words, such as "is the longest" or "have the joint fewest digits"."""
    scale = scale_of(measure)
    high, low = scale.extremes
    named = {
        "lowest": f"the {low}",
        "joint lowest": f"the joint {low}",
        "middle": f"neither the {low} nor the {high}",
        "joint highest": f"the joint {high}",
        "highest": f"the {high}",
    }
    rank = named.get(place) or f"the {_ordinal(int(place))} {high}"
    if scale.of:
        return f"{'have' if plural else 'has'} {rank} {scale.of}"
    return f"{'are' if plural else 'is'} {rank}"


def _ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


def standing_phrase(feature: Feature) -> str:
    measure, place = feature.parts
    if feature.kind == "outlier":
        return f"are far {place} than most texts"
    return _fifth_phrase(measure, place) if feature.kind == "fifth" else place_phrase(measure, place, plural=True)


def _fifth_phrase(measure: str, place: str) -> str:
    return f"rank {place} for {scale_of(measure).quantity}"


def _form_of(feature: Feature) -> str:
    return feature.kind.removeprefix("context_").removeprefix("question_")


def condition_of(feature: Feature) -> str:
    """Say what the question does, such as 'ends with "an"'."""
    form, value = _form_of(feature), feature.parts[0]
    return _FORMS[form][1].format(value if form in ("negated", "size") else quote(value, 30))


def trait_of(feature: Feature, *, plural: bool) -> str:
    """Say what the text does, such as "starts with a vowel", or return "" if the question alone is the cue."""
    if len(feature.parts) == 1:
        return ""
    _, kind, *parts = feature.parts
    if kind == "key":
        return f"{'are' if plural else 'is'} option {parts[0]}"
    if kind == "standing":
        return place_phrase(*parts, plural=plural)
    if kind == "fifth":
        return _fifth_phrase(*parts)
    verb, *objects = _SPELLINGS.get(kind, ("end",))
    what = objects[int(parts[0])] if objects else f"the letter {quote(parts[0])}"
    return f"{verb if plural else verb + 's'} with {what}"


def headline_of(feature: Feature) -> str:
    """Say what kind of cue a feature is, such as "The question's first word gives away the key"."""
    form = _form_of(feature)
    if len(feature.parts) == 1:
        return "The question alone gives the label away"
    _, kind, *parts = feature.parts
    if kind == "fifth":
        return f"{_FORMS[form][0]} and the text's {scale_of(parts[0]).quantity} together give the label away"
    told = {kind: f"how the right answer {verb}s" for kind, (verb, *_) in _SPELLINGS.items()}
    told |= {"key": "the key", "last_letter": "how the right answer ends"}
    what = told.get(kind) or f"where the right answer stands in {scale_of(parts[0]).quantity}"
    return f"{_FORMS[form][0]} gives away {what}"


def context_phrase(feature: Feature) -> str:
    question = f"a question that {condition_of(feature)}"
    trait = trait_of(feature, plural=True)
    return f"{trait} under {question}" if trait else f"have {question}"

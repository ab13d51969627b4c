"""The features of `context`, in words."""

from __future__ import annotations

from floor_gate.core.text import quote
from floor_gate.stats.engine.occurrences import Feature
from floor_gate.stats.probes.standing import STANDING, place_phrase, scale_of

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


def condition_of(feature: Feature) -> str:
    """What the question does, such as 'ends with "an"'."""
    form, value = feature.kind.removeprefix("context_"), feature.parts[0]
    if feature.kind == "question_word":
        form = "word"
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
        return STANDING.describe(Feature(kind, tuple(parts)))
    verb, *objects = _SPELLINGS.get(kind, ("end",))
    what = objects[int(parts[0])] if objects else f"the letter {quote(parts[0])}"
    return f"{verb if plural else verb + 's'} with {what}"


def headline_of(feature: Feature) -> str:
    """Say what kind of cue a feature is, such as "The question's first word gives away the key"."""
    form = "word" if feature.kind == "question_word" else feature.kind.removeprefix("context_")
    if len(feature.parts) == 1:
        return "The question alone gives the label away"
    _, kind, *parts = feature.parts
    if kind == "fifth":
        return f"{_FORMS[form][0]} and the text's {scale_of(parts[0]).quantity} together give the label away"
    told = {kind: f"how the right answer {verb}s" for kind, (verb, *_) in _SPELLINGS.items()}
    told |= {"key": "the key", "last_letter": "how the right answer ends"}
    what = told.get(kind) or f"where the right answer stands in {scale_of(parts[0]).quantity}"
    return f"{_FORMS[form][0]} gives away {what}"


def phrase_of(feature: Feature) -> str:
    question = f"a question that {condition_of(feature)}"
    trait = trait_of(feature, plural=True)
    return f"{trait} under {question}" if trait else f"have {question}"

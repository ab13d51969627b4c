"""The probe that crosses a question's form with an option's, as in "an" before a vowel.

It never crosses the question's words with the option's words: that is the task itself.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from floor_gate.base.text import quote
from floor_gate.probes.marker import LEAST_HOLDERS
from floor_gate.probes.registry import (
    Need,
    Patterns,
    register,
)
from floor_gate.probes.standing import STANDING, place_phrase, places, scale_of
from floor_gate.probes.word_lists import word_test

if TYPE_CHECKING:
    from floor_gate.engine.arrays import Array
    from floor_gate.engine.markers import Feature, Markers, Occurrences
    from floor_gate.engine.tokens import Tokens
    from floor_gate.probes.surface import Surface


_CROSSED_MEASURES = ("length", "overlap", "negation", "value", "digits", "caps")
# The words that an answer must agree with, in gender or number, and so in its last letter.
_GOVERNING_FORMS = ("last_word", "blank")
_ONLY_SEARCHED = frozenset({"digits", "caps", "capital", "last_letter"})
_BLANK = re.compile(r"_{2,}|\[MASK\]|<blank>|\.{4,}")
_LAST_WORDS = 50
_THIRDS = ("short", "of middling length", "long")
# For each form: its name, and what a question of that form does.
FORMS = {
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


def _forms(surface: Surface) -> Iterator[tuple[str, Tokens]]:
    """For each form, its one value for each text."""
    import numpy as np

    from floor_gate.engine.tokens import Tokens

    if surface.strata is not None and surface.option_counts is not None:
        yield "stratum", Tokens.one_each(surface.strata)
    if surface.questions is None:
        return
    questions, words = surface.distinct_questions, surface.question_words
    negated = words.total(word_test("negation", surface.word_lists)) > 0
    lengths = np.array(list(map(len, questions.vocabulary)))
    thirds = np.searchsorted(np.sort(lengths), lengths) * len(_THIRDS) // len(lengths)
    values = {
        "first_word": words.first_varying(),
        "last_word": words.first_varying(from_end=True),
        "blank": list(map(_before_blank, questions.vocabulary)),
        "last_mark": [mark if not (mark := text.rstrip()[-1:]).isalnum() else "" for text in questions.vocabulary],
        "negated": ["negated" if flag else "not negated" for flag in negated] if "negation" in surface.probes else [],
        "size": [_THIRDS[third] for third in thirds.tolist()],
    }
    for form, of_questions in values.items():
        distinct = Tokens.one_each(of_questions)
        if len(distinct.vocabulary) > 1:
            yield form, replace(questions, ids=distinct.ids[questions.ids], vocabulary=distinct.vocabulary)


def _before_blank(question: str) -> str:
    blank = _BLANK.search(question)
    return "".join(question[: blank.start()].lower().split()[-1:]) if blank else ""


def _traits(surface: Surface) -> Iterator[Occurrences]:
    import numpy as np

    from floor_gate.engine.markers import Feature, Occurrences

    if surface.positions is not None and "position" in surface.probes:
        yield Occurrences(np.arange(len(surface.texts)), surface.positions, lambda at: Feature("key", (str(at + 1),)))
    yield from (places(surface, surface.measures[name]) for name in _CROSSED_MEASURES if name in surface.measures)
    if surface.option_counts is None:
        return
    spellings = {
        "capital": surface.cased_words.at_edge(lambda word: word[0].isupper()),
        "vowel": surface.words.at_edge(lambda word: word[0] in "aeiouàáâäèéêëìíîïòóôöùúûüаеёиоуэюя"),
        "plural": surface.words.at_edge(lambda word: word[-1] == "s", last=True),
    }
    for kind, flags in spellings.items():
        differing = np.flatnonzero(np.add(*surface.siblings.places(flags)))
        yield Occurrences(differing, flags[differing], partial(_spelling, kind))


def _last_letters(surface: Surface) -> Occurrences:
    import numpy as np

    from floor_gate.engine.markers import Feature, Occurrences

    # In a script without spaces a character is a word, and words are never crossed with words.
    points = surface.words.at_edge(lambda word: ord(word[-1]) if word[-1].isalpha() and len(word) > 1 else 0, last=True)
    differing = np.flatnonzero(np.add(*surface.siblings.places(points)) * points)
    return Occurrences(differing, points[differing], lambda point: Feature("last_letter", (chr(point),)))


def _spelling(kind: str, flag: int) -> Feature:
    from floor_gate.engine.markers import Feature

    return Feature(kind, (str(flag),))


def _crossed(form: str, values: list[str], items: Array, held: Array, trait: Occurrences, traits: Array) -> Occurrences:
    """Item `items[i]` has the value numbered `held[i]` and the trait numbered `traits[i]`."""
    import numpy as np

    from floor_gate.engine.markers import Feature, Occurrences

    width = int(traits.max(initial=0)) + 1

    def name(number: int) -> Feature:
        value, trait_number = divmod(number, width)
        kind, parts = trait.name(trait_number)
        return Feature(f"context_{form}", (values[value], kind, *parts))

    return Occurrences(items, held.astype(np.int64) * width + traits, name)


def _question_words(surface: Surface, traits: list[Occurrences]) -> Iterator[Occurrences]:
    """Alone for labelled rows, and otherwise with the key."""
    from floor_gate.engine.markers import Feature, Occurrences

    words = surface.question_words
    if surface.option_counts is None:
        held = words.counts()[surface.distinct_questions.ids].tocoo()
        yield Occurrences(held.row, held.col, lambda word: Feature("question_word", (words.vocabulary[word],)))
    elif surface.positions is not None and "position" in surface.probes:
        held = words.last(_LAST_WORDS).counts()[surface.distinct_questions.ids].tocoo()
        yield _crossed("word", words.vocabulary, held.row, held.col, traits[0], surface.positions[held.row])


def _contexts(surface: Surface) -> Markers:
    import numpy as np

    from floor_gate.engine.markers import Feature, Markers, Occurrences

    def alone(form: str, values: Tokens) -> Occurrences:
        return Occurrences(
            np.arange(len(values.ids)), values.ids, lambda at: Feature(f"context_{form}", (values.vocabulary[at],))
        )

    traits, sorts = list(_traits(surface)), []
    for form, values in _forms(surface):
        # A blank value means that the question lacks this form.
        usable = (np.bincount(values.ids) >= LEAST_HOLDERS) & np.array(list(map(bool, values.vocabulary)))
        if surface.option_counts is None:
            whole = alone(form, values)
            sorts.append(whole._replace(items=whole.items[usable[values.ids]], numbers=values.ids[usable[values.ids]]))
        agrees = form in _GOVERNING_FORMS and surface.option_counts is not None
        for trait in [*traits, _last_letters(surface)] if agrees else traits:
            held = values.ids[trait.items]
            kept = usable[held]
            sorts.append(_crossed(form, values.vocabulary, trait.items[kept], held[kept], trait, trait.numbers[kept]))
    if surface.questions is not None:
        sorts += _question_words(surface, traits)
    return Markers.gather(sorts, len(surface.texts), LEAST_HOLDERS)


def condition_of(feature: Feature) -> str:
    """What the question does, such as 'ends with "an"'."""
    form, value = feature.kind.removeprefix("context_"), feature.parts[0]
    if feature.kind == "question_word":
        form = "word"
    return FORMS[form][1].format(value if form in ("negated", "size") else quote(value, 30))


def trait_of(feature: Feature, *, plural: bool) -> str:
    """What the text does, such as "starts with a vowel". Nothing, where the question alone is the cue."""
    from floor_gate.engine.markers import Feature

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
    """The kind of cue that a feature is one case of."""
    form = "word" if feature.kind == "question_word" else feature.kind.removeprefix("context_")
    if len(feature.parts) == 1:
        return "The question alone gives the label away"
    _, kind, *parts = feature.parts
    if kind == "fifth":
        return f"{FORMS[form][0]} and the text's {scale_of(parts[0]).quantity} together give the label away"
    told = {kind: f"how the right answer {verb}s" for kind, (verb, *_) in _SPELLINGS.items()}
    told |= {"key": "the key", "last_letter": "how the right answer ends"}
    what = told.get(kind) or f"where the right answer stands in {scale_of(parts[0]).quantity}"
    return f"{FORMS[form][0]} gives away {what}"


def _is_fitted(feature: Feature) -> bool:
    return feature.kind != "context_word" and _ONLY_SEARCHED.isdisjoint(feature.parts[1:3])


def _phrase(feature: Feature) -> str:
    question = f"a question that {condition_of(feature)}"
    trait = trait_of(feature, plural=True)
    return f"{trait} under {question}" if trait else f"have {question}"


CONTEXT = register(
    Patterns(
        name="context",
        reads="its form beside the question's",
        needs=Need(
            lambda surface: (
                surface.questions is not None or (surface.strata is not None and surface.option_counts is not None)
            ),
            "no `question` column was named",
        ),
        build=_contexts,
        phrase=_phrase,
        is_fitted=_is_fitted,
        sees="the form of the question beside the form of each text",
        intricacy=4,
        advice="Make the questions of each form as likely to have one sort of answer as another.",
    )
)

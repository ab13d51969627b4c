"""The probe that crosses a question's form with an option's, as in "an" before a vowel.

It never crosses the question's words with the option's words: that is the task itself.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from floor_gate.stats.engine.occurrences import Feature, Occurrences
from floor_gate.stats.probes.context_words import phrase_of
from floor_gate.stats.probes.floor import CAPS, DIGITS, LENGTH
from floor_gate.stats.probes.likeness import OVERLAP
from floor_gate.stats.probes.marker import LEAST_HOLDERS, POSITION
from floor_gate.stats.probes.registry import Need, Patterns, register
from floor_gate.stats.probes.standing import places
from floor_gate.stats.probes.value import VALUE
from floor_gate.stats.probes.word_lists import NEGATION, word_test

if TYPE_CHECKING:
    from floor_gate.core.arrays import Array
    from floor_gate.stats.engine.markers import Markers
    from floor_gate.stats.engine.tokens import Tokens
    from floor_gate.stats.probes.surface import Surface


_CROSSED_MEASURES = (LENGTH, OVERLAP, NEGATION, VALUE, DIGITS, CAPS)
# The words that an answer must agree with, in gender or number, and so in its last letter.
_GOVERNING_FORMS = ("last_word", "blank")
_ONLY_SEARCHED = frozenset({DIGITS.name, CAPS.name, "capital", "last_letter"})
_BLANK = re.compile(r"_{2,}|\[MASK\]|<blank>|\.{4,}")
_LAST_WORDS = 50
_THIRDS = ("short", "of middling length", "long")


def _forms(surface: Surface) -> Iterator[tuple[str, Tokens]]:
    """Yield each form of the question, such as its first word, with that form's value for each text."""
    import numpy as np

    from floor_gate.stats.engine.tokens import Tokens

    if surface.strata is not None and surface.option_counts is not None:
        yield "stratum", Tokens.one_each(surface.strata)
    if surface.questions is None:
        return
    questions, words = surface.distinct_questions, surface.question_words
    negated = words.total(word_test(NEGATION.name, surface.word_lists)) > 0
    lengths = np.array(list(map(len, questions.vocabulary)))
    thirds = np.searchsorted(np.sort(lengths), lengths) * len(_THIRDS) // len(lengths)
    values = {
        "first_word": words.first_varying(),
        "last_word": words.first_varying(from_end=True),
        "blank": list(map(_before_blank, questions.vocabulary)),
        "last_mark": [mark if not (mark := text.rstrip()[-1:]).isalnum() else "" for text in questions.vocabulary],
        "negated": ["negated" if flag else "not negated" for flag in negated]
        if NEGATION.name in surface.running
        else [],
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

    if surface.positions is not None and POSITION.name in surface.running:
        yield Occurrences(np.arange(len(surface.texts)), surface.positions, lambda at: Feature("key", (str(at + 1),)))
    yield from (places(surface, measure) for measure in _CROSSED_MEASURES if measure.name in surface.measures)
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

    # In a script without spaces a character is a word, and words are never crossed with words.
    points = surface.words.at_edge(lambda word: ord(word[-1]) if word[-1].isalpha() and len(word) > 1 else 0, last=True)
    differing = np.flatnonzero(np.add(*surface.siblings.places(points)) * points)
    return Occurrences(differing, points[differing], lambda point: Feature("last_letter", (chr(point),)))


def _spelling(kind: str, flag: int) -> Feature:
    return Feature(kind, (str(flag),))


def _crossed(form: str, values: list[str], items: Array, held: Array, trait: Occurrences, traits: Array) -> Occurrences:
    """Cross a form with a trait. Item `items[i]` has the form's value `held[i]` and the trait `traits[i]`."""
    import numpy as np

    width, name_trait = int(traits.max(initial=0)) + 1, trait.name

    def name(number: int) -> Feature:
        value, trait_number = divmod(number, width)
        kind, parts = name_trait(trait_number)
        return Feature(f"context_{form}", (values[value], kind, *parts))

    return Occurrences(items, held.astype(np.int64) * width + traits, name)


def _question_words(surface: Surface, traits: list[Occurrences]) -> Iterator[Occurrences]:
    """The question's words as features: alone for labelled rows, and otherwise crossed with the key."""
    words = surface.question_words
    if surface.option_counts is None:
        held = words.counts()[surface.distinct_questions.ids].tocoo()
        yield Occurrences(held.row, held.col, lambda word: Feature("question_word", (words.vocabulary[word],)))
    elif surface.positions is not None and POSITION.name in surface.running:
        held = words.last(_LAST_WORDS).counts()[surface.distinct_questions.ids].tocoo()
        yield _crossed("word", words.vocabulary, held.row, held.col, traits[0], surface.positions[held.row])


def _sorts(surface: Surface) -> Iterator[Occurrences]:
    import numpy as np

    def alone(form: str, values: Tokens, items: Array) -> Occurrences:
        return Occurrences(items, values.ids[items], lambda at: Feature(f"context_{form}", (values.vocabulary[at],)))

    traits = list(_traits(surface))
    for form, values in _forms(surface):
        # A blank value means that the question lacks this form.
        usable = (np.bincount(values.ids) >= LEAST_HOLDERS) & np.array(list(map(bool, values.vocabulary)))
        if surface.option_counts is None:
            yield alone(form, values, np.flatnonzero(usable[values.ids]))
        agrees = form in _GOVERNING_FORMS and surface.option_counts is not None
        for trait in [*traits, _last_letters(surface)] if agrees else traits:
            held = values.ids[trait.items]
            kept = usable[held]
            yield _crossed(form, values.vocabulary, trait.items[kept], held[kept], trait, trait.numbers[kept])
    if surface.questions is not None:
        yield from _question_words(surface, traits)


def _contexts(surface: Surface) -> Markers:
    from floor_gate.stats.engine.markers import Markers

    return Markers.gather(_sorts(surface), len(surface.texts), LEAST_HOLDERS)


def _is_fitted(feature: Feature) -> bool:
    return feature.kind != "context_word" and _ONLY_SEARCHED.isdisjoint(feature.parts[1:3])


CONTEXT = register(
    Patterns(
        name="context",
        reads="its fit with how the question is put",
        needs=Need(
            lambda surface: (
                surface.questions is not None or (surface.strata is not None and surface.option_counts is not None)
            ),
            "no `question` column was named",
        ),
        build=_contexts,
        of_question=True,
        phrase=phrase_of,
        is_fitted=_is_fitted,
        sees="the form of the question beside the form of each text",
        intricacy=4,
        advice="Make the questions of each form as likely to have one sort of answer as another.",
    )
)

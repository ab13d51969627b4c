"""The features of `context`, which cross a question's form with an option's, as in "an" before a vowel.

They never cross the question's words with the option's words: that is the task itself.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.stats.engine.markers import Feature, Markers, Occurrences
from floor_gate.stats.engine.tokens import Tokens
from floor_gate.stats.probes.marker import LEAST_HOLDERS
from floor_gate.stats.probes.standing import places
from floor_gate.stats.probes.texts import Texts
from floor_gate.stats.probes.word_lists import word_test

_CROSSED_MEASURES = ("length", "overlap", "negation", "value", "digits", "caps")
# The words that an answer must agree with, in gender or number, and so in its last letter.
_GOVERNING_FORMS = ("last_word", "blank")
_BLANK = re.compile(r"_{2,}|\[MASK\]|<blank>|\.{4,}")
_LAST_WORDS = 50
_THIRDS = ("short", "of middling length", "long")


def contexts_of(texts: Texts) -> Markers:
    return Markers.gather(_sorts(texts), len(texts.strings), LEAST_HOLDERS)


def _forms(texts: Texts) -> Iterator[tuple[str, Tokens]]:
    """Yield each form of the question, such as its first word, with that form's value for each text."""
    if texts.strata is not None and texts.option_counts is not None:
        yield "stratum", Tokens.one_each(texts.strata)
    if texts.questions is None:
        return
    questions, words = texts.distinct_questions, texts.question_words
    negated = words.total(word_test("negation", texts.word_lists)) > 0
    lengths = np.array(list(map(len, questions.vocabulary)))
    thirds = np.searchsorted(np.sort(lengths), lengths) * len(_THIRDS) // len(lengths)
    values = {
        "first_word": words.first_varying(),
        "last_word": words.first_varying(from_end=True),
        "blank": list(map(_before_blank, questions.vocabulary)),
        "last_mark": [mark if not (mark := text.rstrip()[-1:]).isalnum() else "" for text in questions.vocabulary],
        "negated": ["negated" if flag else "not negated" for flag in negated],
        "size": [_THIRDS[third] for third in thirds.tolist()],
    }
    if "negation" not in texts.running:
        del values["negated"]
    for form, of_questions in values.items():
        distinct = Tokens.one_each(of_questions)
        if len(distinct.vocabulary) > 1:
            yield form, Tokens(distinct.ids[questions.ids], questions.offsets, distinct.vocabulary)


def _before_blank(question: str) -> str:
    blank = _BLANK.search(question)
    return "".join(question[: blank.start()].lower().split()[-1:]) if blank else ""


def _traits(texts: Texts) -> Iterator[Occurrences]:
    """Yield each trait of a text that is crossed with the forms: its key, its place on a measure, its spelling."""
    if texts.positions is not None and "position" in texts.running:
        yield Occurrences(np.arange(len(texts.strings)), texts.positions, lambda at: Feature("key", (str(at + 1),)))
    yield from (places(texts, measure) for measure in _CROSSED_MEASURES if measure in texts.placed)
    if texts.option_counts is None:
        return
    spellings = {
        "capital": texts.cased_words.at_edge(lambda word: word[0].isupper()),
        "vowel": texts.words.at_edge(lambda word: word[0] in "aeiouàáâäèéêëìíîïòóôöùúûüаеёиоуэюя"),
        "plural": texts.words.at_edge(lambda word: word[-1] == "s", last=True),
    }
    for kind, flags in spellings.items():
        differing = np.flatnonzero(np.add(*texts.siblings.places(flags)))
        yield Occurrences(differing, flags[differing], partial(_spelling, kind))


def _last_letters(texts: Texts) -> Occurrences:
    # In a script without spaces a character is a word, and words are never crossed with words.
    points = texts.words.at_edge(lambda word: ord(word[-1]) if word[-1].isalpha() and len(word) > 1 else 0, last=True)
    differing = np.flatnonzero(np.add(*texts.siblings.places(points)) * points)
    return Occurrences(differing, points[differing], lambda point: Feature("last_letter", (chr(point),)))


def _spelling(kind: str, flag: int) -> Feature:
    return Feature(kind, (str(flag),))


def _crossed(form: str, values: list[str], items: Array, held: Array, trait: Occurrences, traits: Array) -> Occurrences:
    """Cross a form with a trait. Item `items[i]` has the form's value `held[i]` and the trait `traits[i]`."""
    width, name_trait = int(traits.max(initial=0)) + 1, trait.name

    def name(number: int) -> Feature:
        value, trait_number = divmod(number, width)
        kind, parts = name_trait(trait_number)
        return Feature(f"context_{form}", (values[value], kind, *parts))

    return Occurrences(items, held.astype(np.int64) * width + traits, name)


def _question_words(texts: Texts, traits: list[Occurrences]) -> Iterator[Occurrences]:
    """Yield the question's words as features: alone for labelled rows, and otherwise crossed with the key."""
    words = texts.question_words
    if texts.option_counts is None:
        held = words.counts()[texts.distinct_questions.ids].tocoo()
        yield Occurrences(held.row, held.col, lambda word: Feature("question_word", (words.vocabulary[word],)))
    elif texts.positions is not None and "position" in texts.running:
        held = words.last(_LAST_WORDS).counts()[texts.distinct_questions.ids].tocoo()
        yield _crossed("word", words.vocabulary, held.row, held.col, traits[0], texts.positions[held.row])


def _sorts(texts: Texts) -> Iterator[Occurrences]:
    """Yield every sort of feature: each form crossed with each trait, and then the question's words."""

    def alone(form: str, values: Tokens, items: Array) -> Occurrences:
        return Occurrences(items, values.ids[items], lambda at: Feature(f"context_{form}", (values.vocabulary[at],)))

    traits = list(_traits(texts))
    for form, values in _forms(texts):
        # A blank value means that the question lacks this form.
        usable = (np.bincount(values.ids) >= LEAST_HOLDERS) & np.array(list(map(bool, values.vocabulary)))
        if texts.option_counts is None:
            yield alone(form, values, np.flatnonzero(usable[values.ids]))
        agrees = form in _GOVERNING_FORMS and texts.option_counts is not None
        for trait in [*traits, _last_letters(texts)] if agrees else traits:
            held = values.ids[trait.items]
            kept = usable[held]
            yield _crossed(form, values.vocabulary, trait.items[kept], held[kept], trait, trait.numbers[kept])
    if texts.questions is not None:
        yield from _question_words(texts, traits)

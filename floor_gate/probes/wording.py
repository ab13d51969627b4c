"""The probes that learn which words, or parts of words, go with a label."""

from __future__ import annotations

from typing import TYPE_CHECKING

from floor_gate.probes.registry import Model, register

if TYPE_CHECKING:
    from floor_gate.engine.features import GramCounts, Presence
    from floor_gate.probes.surface import Surface


GRAM_SIZES = (3, 4, 5)
WORDING = "the wording"
_ADVICE = "Reword so that both sides draw on the same phrases."


def _character_grams(surface: Surface) -> Presence:
    from floor_gate.engine.characters import Characters
    from floor_gate.engine.features import Presence

    return Presence.of(Characters([f" {text.lower()} " for text in surface.texts]).grams(GRAM_SIZES))


def _words_and_pairs(surface: Surface) -> Presence:
    from floor_gate.engine.features import Presence

    return Presence.of(surface.words.singles_and_pairs())


def _word_grams(surface: Surface) -> GramCounts:
    from floor_gate.engine.features import GramCounts

    return GramCounts.of(surface.words, GRAM_SIZES)


LEXICALITY = register(
    Model(name="lexicality", reads="its spelling", sees=WORDING, advice=_ADVICE, build=_character_grams)
)
WORDS = register(Model(name="words", reads="its words", sees=WORDING, advice=_ADVICE, build=_words_and_pairs))
CHAR_NGRAM = register(
    Model(
        name="char_ngram",
        reads="the parts of its words",
        sees=WORDING,
        advice=_ADVICE,
        build=_word_grams,
        held_out=True,
    )
)

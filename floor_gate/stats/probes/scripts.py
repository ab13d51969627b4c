"""Which probes can see anything in a split's script and language."""

from __future__ import annotations

from typing import TYPE_CHECKING

from floor_gate.stats.probes.registry import Need

if TYPE_CHECKING:
    from floor_gate.stats.probes.surface import Surface

_LEAST_LETTER_SHARE = 0.1
# Words that English prose is full of, and that its neighbours lack.
_ENGLISH = frozenset("the and that with what which not you this from are it they have".split())
_LEAST_ENGLISH_SHARE = 0.005
_PROSE_WORDS, _PROSE_WORDS_A_TEXT = 2000, 4


def english_or_own_list(name: str) -> Need:
    why = f"the texts are not English, and `words.{name}` gives no list for their language"
    return Need(lambda surface: name in surface.word_lists or _may_be_english(surface), why)


def _is_latin(surface: Surface) -> bool:
    return surface.letter_share(str.isascii) >= _LEAST_LETTER_SHARE


def _has_case(surface: Surface) -> bool:
    return surface.letter_share(lambda letter: letter.lower() != letter.upper()) >= _LEAST_LETTER_SHARE


def _is_spaced(surface: Surface) -> bool:
    from floor_gate.stats.engine.tokens import is_unspaced

    return surface.letter_share(lambda letter: not is_unspaced(letter)) >= _LEAST_LETTER_SHARE


def _may_be_english(surface: Surface) -> bool:
    """Whether the texts may be English. Names and numbers are in no language, so only prose can show otherwise."""
    every = [surface.words, surface.question_words]
    count = sum(len(words.ids) for words in every)
    is_prose = count >= _PROSE_WORDS and any(len(w.ids) >= _PROSE_WORDS_A_TEXT * max(len(w.sizes), 1) for w in every)
    english = sum(int(words.total(_ENGLISH.__contains__).sum()) for words in every)
    return _is_latin(surface) and not (is_prose and english < _LEAST_ENGLISH_SHARE * count)


LATIN = Need(_is_latin, "the texts are not in the Latin alphabet")
CASED = Need(_has_case, "the texts' script has no capitals")
SPACED = Need(_is_spaced, "the texts' script puts no spaces between words")

"""FLOOR's own fourteen probes, which read how a text is written and which words it has."""

from __future__ import annotations

from typing import TYPE_CHECKING

from floor_gate.stats.probes.registry import Measure, MinorMeasure, Model, Scale, count_of, register
from floor_gate.stats.probes.scripts import CASED, LATIN, SPACED
from floor_gate.stats.probes.word_lists import FUNCTION, HEDGE, NEGATION

if TYPE_CHECKING:
    from floor_gate.core.arrays import Array
    from floor_gate.stats.engine.features import GramCounts, Presence
    from floor_gate.stats.probes.surface import Surface


_RUNS = r"[A-Z]{2,}|\d+|[^\w\s]"
_LENGTH_BUCKETS = 13


def _length(surface: Surface) -> Array:
    lengths: Array = surface.characters.sizes + 0.001 * surface.chunks.sizes  # Words break ties.
    return lengths


def _shapes(surface: Surface) -> Presence:
    import numpy as np
    from scipy import sparse

    from floor_gate.core.arrays import presence_matrix
    from floor_gate.stats.engine.features import Presence

    def kind(run: str) -> str:
        return f"{'d' if run.isdigit() else 'u' if run.isupper() else 'p'}{min(len(run), 4)}"

    texts = surface.texts
    kinds = surface.chunks.cut(_RUNS).mapped(kind).counts().astype(bool)
    buckets = np.minimum(surface.characters.sizes // 4, _LENGTH_BUCKETS - 1)
    lengths = presence_matrix(np.arange(len(texts)), buckets, (len(texts), _LENGTH_BUCKETS))
    return Presence.of(sparse.csr_array(sparse.hstack([kinds, lengths], format="csr")))


def _later_capitals(surface: Surface) -> Array:
    def capitalised(word: str) -> bool:
        return word[0].isupper()

    counts: Array = surface.cased_words.total(capitalised) - surface.cased_words.at_edge(capitalised)
    return counts


def _alphabet(name: str, reads: str, what: str, *, last: bool) -> Measure:
    def place(word: str) -> int:
        return ord(word[0]) - ord("a") + 1 if "a" <= word[0] <= "z" else 0

    return Measure(
        name=name,
        reads=reads,
        build=lambda surface: surface.words.at_edge(place, last=last),
        needs=LATIN,
        placed=False,  # `sort_order` reads the same, in any script.
        scale=Scale(
            "place in the alphabet",
            (f"have a {what} later in the alphabet", f"have a {what} earlier in the alphabet"),
            ("latest", "earliest"),
            f"{what} in the alphabet",
        ),
        advice="Draw both sides from the same range of names and openings.",
    )


LENGTH = register(
    Measure(
        name="length",
        reads="its length",
        build=_length,
        of_length=True,
        scale=Scale("length", ("are longer", "are shorter"), ("longest", "shortest")),
        intricacy=0,
        advice="Match their lengths.",
    )
)
SHAPE = register(
    Model(
        name="shape",
        reads="its pattern of capitals, digits and punctuation",
        build=_shapes,
        sees="length, capitals, digits and punctuation",
        advice="Format both sides in the same way.",
        marks=_RUNS,
    )
)
ALPHA_FIRST = register(_alphabet("alpha_first", "its first letter", "first letter", last=False))
ALPHA_LAST = register(_alphabet("alpha_last", "the initial of its last word", "last word", last=True))
PUNCT = register(
    Measure(
        name="punct",
        reads="its punctuation",
        build=lambda surface: surface.characters.count(lambda char: not (char.isalnum() or char.isspace())),
        scale=count_of("punctuation marks"),
        advice="Punctuate both sides in the same way.",
        marks=r"[^\w\s]+",
    )
)
DIGITS = register(
    Measure(
        name="digits",
        reads="its digits",
        build=lambda surface: surface.characters.count(str.isdigit),
        scale=count_of("digits"),
        advice="Use numbers on both sides equally often.",
        marks=r"\d+",
    )
)
CAPS = register(
    Measure(
        name="caps",
        reads="its capitalised words",
        build=_later_capitals,
        needs=CASED,
        scale=count_of("capitalised words"),
        advice="Use names and capitals on both sides equally often.",
        marks=r"(?<=\s)[A-Z]\w*",
    )
)
WORD_LEN = register(
    Measure(
        name="word_len",
        reads="the length of its words",
        build=lambda surface: surface.per_word(surface.cased_words.total(len)),
        needs=SPACED,
        scale=Scale("word length", ("use longer words", "use shorter words"), ("longest", "shortest"), "words"),
        advice="Use words that are as plain, or as long, on one side as on the other.",
    )
)


def _sorted_place(surface: Surface) -> Array:
    import numpy as np

    lowered = list(map(str.lower, surface.texts))
    order = sorted(range(len(lowered)), key=lowered.__getitem__)
    ordered = list(map(lowered.__getitem__, order))
    places = np.zeros(len(order), dtype=np.int64)
    places[order[1:]] = np.cumsum(np.fromiter(map(str.__ne__, ordered[1:], ordered), dtype=bool))
    return places


SORT_ORDER = register(
    MinorMeasure(
        name="sort_order",
        goes_with=("alpha_first",),
        reads="where it comes when the texts are sorted",
        build=_sorted_place,
        scale=Scale(
            "alphabetical order", ("sort later", "sort earlier"), ("last", "first"), "place in alphabetical order"
        ),
        intricacy=3,
        advice="Draw both sides from the same range of names and openings.",
    )
)


GRAM_SIZES = (3, 4, 5)
WORDING = "the wording"
_ADVICE = "Reword so that both sides draw on the same phrases."


def _character_grams(surface: Surface) -> Presence:
    from floor_gate.stats.engine.characters import Characters
    from floor_gate.stats.engine.features import Presence

    return Presence.of(Characters([f" {text.lower()} " for text in surface.texts]).grams(GRAM_SIZES))


def _words_and_pairs(surface: Surface) -> Presence:
    from floor_gate.stats.engine.features import Presence

    return Presence.of(surface.words.singles_and_pairs())


def _word_grams(surface: Surface) -> GramCounts:
    from floor_gate.stats.engine.features import GramCounts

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

IN_FAMILY = (LEXICALITY, WORDS, LENGTH, SHAPE, ALPHA_FIRST, ALPHA_LAST)  # These may choose rows.
HELD_OUT = (NEGATION, HEDGE, FUNCTION, PUNCT, DIGITS, CAPS, WORD_LEN, CHAR_NGRAM)

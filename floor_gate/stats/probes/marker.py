"""The features of `marker` and `position`: one word, mark or place that may go with a label."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from floor_gate.core.arrays import Array, owners_of
from floor_gate.stats.engine.markers import Feature, Markers, Occurrences
from floor_gate.stats.engine.tokens import Tokens, fold
from floor_gate.stats.probes.texts import Texts

LEAST_HOLDERS = 5
_CLASSES = ("upper", "lower", "letter", "digit", "space", "punctuation", "symbol")
_IN_CHARACTERS: dict[str, Callable[[str], bool]] = {
    "a line break": lambda char: char == "\n",
    "a tab or an unusual space": lambda char: char.isspace() and char not in " \n",
    "a curly apostrophe": lambda char: char == "’",
    "a letter from outside a to z": lambda char: char.isalpha() and not char.isascii(),
    "a letter from a to z": lambda char: char.isalpha() and char.isascii(),
    "a digit": str.isdigit,
}
_IN_SEQUENCE: dict[str, tuple[Callable[[str], bool], Callable[[str], bool]]] = {
    "two spaces in a row": (" ".__eq__, " ".__eq__),
    "a space before a mark": (" ".__eq__, ".,;:!?".__contains__),
    "two capitals in a row": (str.isupper, str.isupper),
    "a capital inside a word": (str.islower, str.isupper),
}


def markers_of(texts: Texts) -> Markers:
    """Gather each text's tokens, adjacent pairs, edges and quirks. Simpler ones come first, and so win a tie."""
    tokens, offsets = texts.tokens.mapped(fold), texts.characters.offsets
    words = tokens.vocabulary
    features = [
        Occurrences(owners_of(tokens.sizes), tokens.ids, lambda number: Feature("token", (words[number],))),
        _neighbours(tokens),
        _edge_class(texts, "first_class", 0),
        _edge_class(texts, "last_class", -1),
        _quirks(texts),
        _edge_character(texts, "first_character", offsets[:-1]),
        _edge_character(texts, "last_character", offsets[1:] - 1),
    ]
    return Markers.gather(features, len(texts.strings), LEAST_HOLDERS, texts.option_counts)


def _neighbours(tokens: Tokens) -> Occurrences:
    """Find the adjacent pairs, with each text's start and end standing in as one more token."""
    words = tokens.vocabulary
    edge = len(words)

    def name(number: int) -> Feature:
        left, right = divmod(number, edge + 1)
        if left == edge:
            return Feature("first_token", (words[right],))
        if right == edge:
            return Feature("last_token", (words[left],))
        return Feature("pair", (words[left], words[right]))

    filled = np.flatnonzero(tokens.sizes)
    firsts, lasts = tokens.ids[tokens.offsets[filled]], tokens.ids[tokens.offsets[filled + 1] - 1]
    edges = np.full(len(filled), edge)
    owners, left, right = tokens.neighbours()
    lefts, rights = np.concatenate([left, edges, lasts]), np.concatenate([right, firsts, edges])
    return Occurrences(np.concatenate([owners, filled, filled]), lefts * (edge + 1) + rights, name)


def _edge_class(texts: Texts, kind: str, place: int) -> Occurrences:
    edges = [text[place] for text in texts.strings]
    numbers = {char: _CLASSES.index(_class_of(char)) for char in set(edges)}
    held = np.array([numbers[char] for char in edges])
    return Occurrences(np.arange(len(edges)), held, lambda number: Feature(kind, (_CLASSES[number],)))


def _class_of(char: str) -> str:
    if char.isspace():
        return "space"
    category = unicodedata.category(char)
    by_category = {"Lu": "upper", "Lt": "upper", "Ll": "lower"}
    by_major = {"L": "letter", "M": "letter", "N": "digit", "P": "punctuation"}
    return by_category.get(category) or by_major.get(category[0], "symbol")


def _quirks(texts: Texts) -> Occurrences:
    characters = texts.characters
    holders = {name: np.flatnonzero(characters.count(test)) for name, test in _IN_CHARACTERS.items()}
    holders |= {name: characters.with_sequence(*tests) for name, tests in _IN_SEQUENCE.items()}
    owners, left, right = texts.words.neighbours()
    holders["a word twice in a row"] = owners[left == right]
    names = list(holders)
    numbers = np.repeat(np.arange(len(names)), list(map(len, holders.values())))
    return Occurrences(np.concatenate(list(holders.values())), numbers, lambda at: Feature("quirk", (names[at],)))


def _edge_character(texts: Texts, kind: str, places: Array) -> Occurrences:
    alphabet, ids = texts.characters.alphabet, texts.characters.ids[places]
    # Marks and spaces at an edge are tokens or classes already.
    items = np.flatnonzero(np.array([chr(point).isalnum() for point in alphabet], dtype=bool)[ids])
    return Occurrences(items, ids[items], lambda at: Feature(kind, (chr(alphabet[at]),)))


def option_places_of(texts: Texts) -> Markers:
    """Gather the features "option k of n", each compared among the questions that have n options."""
    assert texts.option_counts is not None and texts.positions is not None
    sizes = np.repeat(texts.option_counts, texts.option_counts).astype(np.int64)
    most = int(sizes.max())

    def name(number: int) -> Feature:
        size, place = divmod(number, most)
        return Feature("position", (str(place + 1), str(size)))

    places = Occurrences(np.arange(len(sizes)), sizes * most + texts.positions, name)
    markers = Markers.gather([places], len(sizes), LEAST_HOLDERS)
    return replace(markers, item_populations=sizes, feature_populations=markers.numbers // most)

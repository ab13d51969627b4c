"""The probe that looks for one word or mark that goes with a label."""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING

from floor_gate.base.text import quote
from floor_gate.probes.registry import Scan, register

if TYPE_CHECKING:
    from floor_gate.engine.markers import Feature, Markers, Occurrences
    from floor_gate.engine.tokens import Tokens
    from floor_gate.probes.surface import Surface

LEAST_HOLDERS = 5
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


def text_features(surface: Surface) -> list[Occurrences]:
    """Simpler features come first, so that they win a tie."""
    from floor_gate.engine.arrays import owners_of
    from floor_gate.engine.markers import Feature, Occurrences
    from floor_gate.engine.tokens import fold

    tokens = surface.tokens.mapped(fold)
    words = tokens.vocabulary
    singles = Occurrences(owners_of(tokens.sizes), tokens.ids, lambda number: Feature("token", (words[number],)))
    return [
        singles,
        _neighbours(tokens),
        _edge_class(surface, "first_class", 0),
        _edge_class(surface, "last_class", -1),
    ]


def _neighbours(tokens: Tokens) -> Occurrences:
    """Adjacent pairs, with each text's start and end standing in as one more token."""
    import numpy as np

    from floor_gate.engine.markers import Feature, Occurrences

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


def _edge_class(surface: Surface, kind: str, place: int) -> Occurrences:
    import numpy as np

    from floor_gate.engine.markers import Feature, Occurrences

    classes, edges = list(_CLASSES), [text[place] for text in surface.texts]
    numbers = {char: classes.index(_class_of(char)) for char in set(edges)}
    held = np.array([numbers[char] for char in edges])
    return Occurrences(np.arange(len(edges)), held, lambda number: Feature(kind, (classes[number],)))


def _class_of(char: str) -> str:
    if char.isspace():
        return "space"
    category = unicodedata.category(char)
    by_category = {"Lu": "upper", "Lt": "upper", "Ll": "lower"}
    by_major = {"L": "letter", "M": "letter", "N": "digit", "P": "punctuation"}
    return by_category.get(category) or by_major.get(category[0], "symbol")


def _markers(surface: Surface) -> Markers:
    from floor_gate.engine.markers import Markers

    return Markers.gather(text_features(surface), len(surface.texts), LEAST_HOLDERS, surface.option_counts)


def _phrase(feature: Feature) -> str:
    from floor_gate.engine.tokens import as_written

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


MARKER = register(
    Scan(
        name="marker",
        reads="one word or mark",
        build=_markers,
        phrase=_phrase,
        intricacy=1,
        advice="Take it out wherever it occurs, or use it as often in the {others}.",
    )
)

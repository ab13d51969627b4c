"""The probes that look for one word, mark or position that goes with a label."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from floor_gate.core.text import quote
from floor_gate.stats.engine.occurrences import Feature, Occurrences
from floor_gate.stats.probes.registry import Need, Scan, register

if TYPE_CHECKING:
    from floor_gate.core.arrays import Array
    from floor_gate.stats.engine.markers import Markers
    from floor_gate.stats.engine.tokens import Tokens
    from floor_gate.stats.probes.surface import Surface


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


def _markers(surface: Surface) -> Markers:
    """Each text's tokens, adjacent pairs, edges and quirks. Simpler features come first, so that they win a tie."""
    from floor_gate.core.arrays import owners_of
    from floor_gate.stats.engine.markers import Markers
    from floor_gate.stats.engine.tokens import fold

    tokens, offsets = surface.tokens.mapped(fold), surface.characters.offsets
    words = tokens.vocabulary
    features = [
        Occurrences(owners_of(tokens.sizes), tokens.ids, lambda number: Feature("token", (words[number],))),
        _neighbours(tokens),
        _edge_class(surface, "first_class", 0),
        _edge_class(surface, "last_class", -1),
        _quirks(surface),
        _edge_character(surface, "first_character", offsets[:-1]),
        _edge_character(surface, "last_character", offsets[1:] - 1),
    ]
    return Markers.gather(features, len(surface.texts), LEAST_HOLDERS, surface.option_counts)


def _neighbours(tokens: Tokens) -> Occurrences:
    """Adjacent pairs, with each text's start and end standing in as one more token."""
    import numpy as np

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


def _quirks(surface: Surface) -> Occurrences:
    import numpy as np

    characters = surface.characters
    holders = {name: np.flatnonzero(characters.count(test)) for name, test in _IN_CHARACTERS.items()}
    holders |= {name: characters.with_sequence(*tests) for name, tests in _IN_SEQUENCE.items()}
    owners, left, right = surface.words.neighbours()
    holders["a word twice in a row"] = owners[left == right]
    names = list(holders)
    numbers = np.repeat(np.arange(len(names)), list(map(len, holders.values())))
    return Occurrences(np.concatenate(list(holders.values())), numbers, lambda at: Feature("quirk", (names[at],)))


def _edge_character(surface: Surface, kind: str, places: Array) -> Occurrences:
    import numpy as np

    alphabet, ids = surface.characters.alphabet, surface.characters.ids[places]
    # Marks and spaces at an edge are tokens or classes already.
    items = np.flatnonzero(np.array([chr(point).isalnum() for point in alphabet], dtype=bool)[ids])
    return Occurrences(items, ids[items], lambda at: Feature(kind, (chr(alphabet[at]),)))


def _phrase(feature: Feature) -> str:
    from floor_gate.stats.engine.tokens import as_written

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
        of_words=True,
        phrase=_phrase,
        intricacy=1,
        advice="Take it out wherever it occurs, or use it as often in the {others}.",
    )
)


def _places(surface: Surface) -> Markers:
    """The features "option k of n", each compared among the questions that have n options."""
    import numpy as np

    from floor_gate.stats.engine.markers import Markers

    assert surface.option_counts is not None and surface.positions is not None
    sizes = np.repeat(surface.option_counts, surface.option_counts).astype(np.int64)
    most = int(sizes.max())

    def name(number: int) -> Feature:
        size, place = divmod(number, most)
        return Feature("position", (str(place + 1), str(size)))

    places = Occurrences(np.arange(len(sizes)), sizes * most + surface.positions, name)
    markers = Markers.gather([places], len(sizes), LEAST_HOLDERS)
    return replace(markers, item_populations=sizes, feature_populations=markers.numbers // most)


POSITION = register(
    Scan(
        name="position",
        reads="its place in the list",
        needs=Need(lambda surface: surface.positions is not None, "the options' order is not part of the data"),
        build=_places,
        of_order=True,
        intricacy=0,
        phrase=lambda feature: f"are option {feature.parts[0]} of {feature.parts[1]}",
        advice="Shuffle the options, and any column that goes with them. "
        "If your harness shuffles them, set `shuffled = true` instead, "
        "and merge that before any change to the data.",
    )
)

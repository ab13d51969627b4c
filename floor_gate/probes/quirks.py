"""`marker` as `gate-v2` has it: with the quirks of typing that tokens do not show."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from floor_gate.probes.marker import LEAST_HOLDERS, MARKER, text_features

if TYPE_CHECKING:
    from floor_gate.engine.arrays import Array
    from floor_gate.engine.markers import Markers, Occurrences
    from floor_gate.probes.surface import Surface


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


def _quirks(surface: Surface) -> Occurrences:
    import numpy as np

    from floor_gate.engine.markers import Feature, Occurrences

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

    from floor_gate.engine.markers import Feature, Occurrences

    alphabet, ids = surface.characters.alphabet, surface.characters.ids[places]
    # Marks and spaces at an edge are tokens or classes already.
    items = np.flatnonzero(np.array([chr(point).isalnum() for point in alphabet], dtype=bool)[ids])
    return Occurrences(items, ids[items], lambda at: Feature(kind, (chr(alphabet[at]),)))


def _markers(surface: Surface) -> Markers:
    from floor_gate.engine.markers import Markers

    offsets = surface.characters.offsets
    edges = [
        _edge_character(surface, "first_character", offsets[:-1]),
        _edge_character(surface, "last_character", offsets[1:] - 1),
    ]
    sorts = [*text_features(surface), _quirks(surface), *edges]
    return Markers.gather(sorts, len(surface.texts), LEAST_HOLDERS, surface.option_counts)


MARKER_WITH_QUIRKS = replace(MARKER, build=_markers)

"""The probes that count the words on a list."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from floor_gate.probes.registry import Measure, count_of, register, share_of

if TYPE_CHECKING:
    from floor_gate.engine.arrays import Array
    from floor_gate.probes.surface import Surface

# FLOOR's lists (Russell, Atlas and the Honesty.tools team, 2026). A method's results depend on them.
ENGLISH_WORDS = {
    "negation": "not no never nothing none nobody nowhere neither nor cannot without false impossible myth untrue",
    "hedge": "may might could some sometimes usually often depends likely unlikely probably possibly many "
    "most few generally typically unknown uncertain varies particular specific necessarily",
    "function": "a an the and or but if of in on at to for from by with as is are was were be been being it "
    "its this that these those there here which who whom whose what when where why how do does did have has "
    "had i you he she we they them his her their our your my me us him so than then too very can will would "
    "should shall must",
}


def word_test(name: str, lists: Mapping[str, Sequence[str]]) -> Callable[[str], bool]:
    """Whether a folded word is on the list of this name: the user's own, or else the English one."""
    from floor_gate.engine.tokens import fold

    words = frozenset(map(fold, lists.get(name, ENGLISH_WORDS[name].split())))
    if name == "negation" and name not in lists:
        return lambda word: word in words or word.endswith("n't")
    return words.__contains__


def _listed(name: str, surface: Surface) -> Array:
    return surface.folded_words.total(word_test(name, surface.word_lists))


NEGATION = register(
    Measure(
        name="negation",
        reads="its negation words",
        build=lambda surface: _listed("negation", surface),
        scale=count_of("negation words"),
        advice="Negate both sides equally often, or state the answers positively.",
    )
)
HEDGE = register(
    Measure(
        name="hedge",
        reads="its hedging words",
        build=lambda surface: _listed("hedge", surface),
        scale=count_of("hedging words"),
        advice="Hedge both sides equally often.",
    )
)
FUNCTION = register(
    Measure(
        name="function",
        reads="its share of small words",
        build=lambda surface: surface.per_word(_listed("function", surface)),
        scale=share_of("small words (the, of, is)"),
        advice="Write both sides in the same style.",
    )
)

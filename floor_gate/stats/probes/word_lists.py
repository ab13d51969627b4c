"""The probes that count the words on a list."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from floor_gate.stats.probes.registry import Measure, Scale, count_of, register, share_of
from floor_gate.stats.probes.scripts import english_or_own_list

if TYPE_CHECKING:
    from floor_gate.core.arrays import Array
    from floor_gate.stats.probes.surface import Surface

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
    from floor_gate.stats.engine.tokens import fold

    words = frozenset(map(fold, lists.get(name, ENGLISH_WORDS[name].split())))
    if name == "negation" and name not in lists:
        return lambda word: word in words or word.endswith("n't")
    return words.__contains__


def _listed(name: str, reads: str, scale: Scale, advice: str, *, subject: str = "", per_word: bool = False) -> Measure:
    def build(surface: Surface) -> Array:
        counts = surface.folded_words.total(word_test(name, surface.word_lists))
        return surface.per_word(counts) if per_word else counts

    return register(
        Measure(
            name=name,
            reads=reads,
            build=build,
            needs=english_or_own_list(name),
            counted=lambda context: word_test(name, context.word_lists),
            scale=scale,
            advice=advice,
            subject=subject,
        )
    )


NEGATION = _listed(
    "negation",
    "its negation words",
    count_of("negation words"),
    "Negate both sides equally often, or state the answers positively.",
    subject="negation",
)
HEDGE = _listed(
    "hedge", "its hedging words", count_of("hedging words"), "Hedge both sides equally often.", subject="hedging"
)
FUNCTION = _listed(
    "function",
    "its share of small words",
    share_of("small words (the, of, is)"),
    "Write both sides in the same style.",
    per_word=True,
)

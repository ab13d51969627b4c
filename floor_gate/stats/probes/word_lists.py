"""The English word lists, which a split may replace with its own."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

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
    """Return a test of whether a folded word is on the list of this name: the user's own, or else the English one."""
    from floor_gate.stats.engine.tokens import fold  # That module loads NumPy.

    words = frozenset(map(fold, lists.get(name, ENGLISH_WORDS[name].split())))
    if name == "negation" and name not in lists:
        return lambda word: word in words or word.endswith("n't")
    return words.__contains__

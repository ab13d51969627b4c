"""Surface6: six features that a person can read (from "Judging by the Cover", arXiv 2609.13003)."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.stats.engine.tokens import fold, is_word, unicode_pattern

FEATURES = ("neg_lead", "neg_cnt", "hedge_rate", "word_count", "avg_token_len", "type_token")
FAMILIES = {"negation": FEATURES[:2], "hedging": FEATURES[2:3], "length": FEATURES[3:]}

_TOKEN = r"[a-z0-9]+(?:'[a-z0-9]+)?"
_LEADS = ["no", "not", "never", "none", "nothing", "nobody", "there is no", "there are no", "there's no"]
_NEGATIONS = "no not never none nothing nobody cannot can't don't doesn't didn't won't wasn't weren't".split()
_HEDGES = (
    "might, could, may, generally, typically, often, usually, sometimes, likely, probably, possibly, seems, suggests, "
    "roughly, approximately, appears to, are expected to"
).split(", ")


def surface6(texts: Sequence[str], lists: Mapping[str, Sequence[str]]) -> Array:
    """Texts by features. The published ASCII tokens give way to Unicode ones where they would see little."""
    lowered = [text.lower() for text in texts]
    letters = [char for text in lowered for char in text[:20] if char.isalpha()]
    published = not lists and 10 * sum(not char.isascii() for char in letters) <= len(letters)
    negations, hedges = lists.get("negation", _NEGATIONS), lists.get("hedge", _HEDGES)
    pattern = re.compile(_TOKEN if published else unicode_pattern([*lowered, *map(fold, [*negations, *hedges])]))

    def tokens_of(text: str) -> list[str]:
        found: list[str] = pattern.findall(text)
        return found if published else [fold(token) for token in found if is_word(token)]

    def phrases(words: Sequence[str]) -> str:
        return "(?:" + ("|".join(re.escape(" ".join(tokens_of(word.lower()))) for word in words) or "$^") + r")(?!\S)"

    lead = re.compile(phrases(lists.get("negation", _LEADS)))
    negation, hedge = (re.compile(rf"(?<!\S){phrases(words)}") for words in (negations, hedges))

    def features(text: str) -> tuple[float, ...]:
        tokens = tokens_of(text)
        joined, count = " ".join(tokens), max(len(tokens), 1)
        counted = (bool(lead.match(joined)), len(negation.findall(joined)), len(hedge.findall(joined)) / count)
        return (*counted, len(tokens), sum(map(len, tokens)) / count, len(set(tokens)) / count)

    return np.array(list(map(features, lowered)), dtype=np.float64)

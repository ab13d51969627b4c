"""A right answer beside one or more wrong ones."""

from __future__ import annotations

from collections.abc import Iterator

from floor_gate.onboarding import vocabulary
from floor_gate.onboarding.profile import Column, named, of_kind
from floor_gate.onboarding.proposals import Keys


def pairs(columns: list[Column]) -> Iterator[Keys]:
    texts = [column for column in of_kind(columns, "value", "chat") if not column.is_boolean]
    lists = of_kind(columns, "list")
    wrong = named(texts, vocabulary.WRONG) or named(lists, f"({vocabulary.WRONG})s?")
    # Numbers under `correct` and `incorrect` are counts, but under `correct_answer` they are answers.
    rights = [c.path for c in named(texts, vocabulary.RIGHT) if not c.is_numeric or c.is_named(".*answer.*")]
    rights = rights or [column.path for column in named(texts, vocabulary.RIGHT_BESIDE_WRONG)]
    rights = rights or [f"{c.path}.0" for c in named(lists, f"({vocabulary.RIGHT})s?")]
    names = [column.path for column in wrong]
    numbered = len(names) > 1 and all(name[-1].isdigit() for name in names)
    for right in rights:
        for chosen in [names] if numbered else names:
            yield {"right": right, "wrong": chosen}

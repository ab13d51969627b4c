"""Making the texts that are compared with one another agree in a habit."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from floor_gate.mends.habits import Habit, Usage
from floor_gate.mends.plan import Plan
from floor_gate.mends.references import refers_to_a_place
from floor_gate.splits.quality import members_of
from floor_gate.splits.split import Split

_ABOUT_FORM = re.compile(
    r"punctuat|capitali[sz](?:ed|ation)|capital letter|(?:upper|lower)[- ]?case|full stop|white ?space|indentation"
    r"|correctly written|written correctly",
    re.IGNORECASE,
)
_NOT_A_LETTER = re.compile(r"[\W_]+")
_CHANGES_WORTH_ONE_LEFT = 20


class _Way(NamedTuple):
    """What it takes to give some texts one style."""

    texts: dict[int, str]
    stuck: list[int]


def evened(split: Split, habit: Habit) -> Plan:
    """Among options, in each question whose options differ in it. Among labelled rows, over the whole split."""
    plan, usage = Plan(habit.name), Usage([*split.texts, *set(split.questions or ())])
    shown = list(map(habit.shown_by, split.texts))
    usual = shown.count(True) > shown.count(False)

    def way(items: list[int], style: bool) -> _Way:
        changed = {item: _switched(split, habit, usage, item) for item in items if shown[item] == (not style)}
        texts = {item: text for item, text in changed.items() if text and habit.shown_by(text) == style}
        return _Way(texts, [item for item in changed if item not in texts])

    def cost(way: _Way) -> int:
        return len(way.stuck) if split.layout.has_options else len(way.texts) + _CHANGES_WORTH_ONE_LEFT * len(way.stuck)

    for items in members_of(split) if split.layout.has_options else [list(range(len(shown)))]:
        if not {True, False} <= {shown[item] for item in items}:
            continue
        best = min(way(items, usual), way(items, not usual), key=cost)
        tested = _testing_their_form(split, items)
        plan.texts.update({item: text for item, text in best.texts.items() if item not in tested})
        plan.left.update(_by_row(split, best.stuck, habit.unsafe))
        plan.left.update(_by_row(split, tested.intersection(best.texts), "the form may be what is being tested"))
    return plan


def _switched(split: Split, habit: Habit, usage: Usage, item: int) -> str | None:
    text = split.texts[item]
    changed = habit.switched(text, usage)
    if changed and changed.strip() != text.strip() and split.layout.has_options and refers_to_a_place(text):
        return None
    return changed


def _testing_their_form(split: Split, items: list[int]) -> set[int]:
    """Texts under a question about form, and those that differ from one of another label in form alone."""
    alike: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for item in items:
        question = split.questions[item] if split.questions else ""
        alike[question, _NOT_A_LETTER.sub("", split.texts[item]).casefold()].append(item)
    tested = {
        item
        for (question, _), twins in alike.items()
        if len({split.labels[twin] for twin in twins}) > 1 or _ABOUT_FORM.search(question)
        for item in twins
    }
    return set(items) if tested and split.layout.has_options else tested


def _by_row(split: Split, items: Iterable[int], reason: str) -> dict[int, str]:
    return {int(split.rows[item]): reason for item in sorted(items)}

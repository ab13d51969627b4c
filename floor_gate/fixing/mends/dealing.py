"""Dealing the right answers evenly over the places in the list."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Mapping

from floor_gate.core.split import Split
from floor_gate.fixing.mends.plan import KEYS, Plan
from floor_gate.fixing.mends.references import are_sorted_numbers, tied_to_their_order


def dealt(split: Split, *, afresh: bool, left: Mapping[int, str] | None = None) -> Plan:
    """Plan the fewest moves that spread the keys evenly, or deal all `afresh` to cut a tie with the question.

    `left` gives, by source row, further reasons to leave a question alone.
    """
    reasons = {**(left or {}), **tied_to_their_order(split)}
    plan, draw = Plan(KEYS), random.Random(split.digest)
    movable: defaultdict[int, dict[int, int]] = defaultdict(dict)  # By number of options: each row's key.
    staying: defaultdict[int, Counter[int]] = defaultdict(Counter)
    labels = split.labels.tolist()
    for items in split.items_by_group():
        row, size = int(split.rows[items[0]]), len(items)
        keys = [place for place, item in enumerate(items) if labels[item] == 0]
        if row not in reasons and are_sorted_numbers([split.texts[item] for item in items]):
            reasons[row] = "the options are numbers in order"
        if reason := reasons.get(row):
            plan.left[row] = reason
            staying[size].update(keys)
        elif len(keys) == 1:
            movable[size][row] = keys[0]
        elif (order := draw.sample(range(size), size)) != sorted(order):
            plan.orders[row] = order
    for size, keys_by_row in movable.items():
        for row, new in _new_keys(keys_by_row, staying[size], size, draw, afresh).items():
            if new != (old := keys_by_row[row]):
                plan.orders[row] = [{old: new, new: old}.get(place, place) for place in range(size)]
    return plan


def _new_keys(
    keys: dict[int, int], staying: Counter[int], size: int, draw: random.Random, afresh: bool
) -> dict[int, int]:
    """Give a new key to each row that must move. Keys go to the places that have the fewest."""
    held, room = Counter(keys.values()), Counter[int]()
    for _ in keys:
        room[min(range(size), key=lambda place: (staying[place] + room[place], -held[place]))] += 1
    waiting = []
    for row in draw.sample(list(keys), len(keys)):
        if afresh or not room[keys[row]]:
            waiting.append(row)
        else:
            room[keys[row]] -= 1
    return dict(zip(waiting, draw.sample(list(room.elements()), len(waiting)), strict=True))

"""Keys that need a `key_map`: a verdict such as `A>B`, a number for each of two options, or the sign of one number."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from floor_gate.core.text import quote
from floor_gate.data.items.cells import as_text, as_value
from floor_gate.discover.columns import vocabulary
from floor_gate.discover.columns.context import question_for
from floor_gate.discover.columns.fit import SURE, Keys, Proposal
from floor_gate.discover.columns.options import OptionSet, named_option_sets, numbered_sets
from floor_gate.discover.columns.profile import Column, named

Cells = Callable[[str], list[Any]]  # All the cells of a column, by its path.

_MOST_VALUES = 21  # Each is spelt out in `key_map`.


def score_sets(columns: list[Column]) -> list[list[Column]]:
    """Find sets with a column of numbers for each option, such as `score_0` and `score_1`."""
    sizes = {len(options.columns) for options in named_option_sets(columns)}
    return [
        members
        for stem, _, members in numbered_sets(columns)
        if re.fullmatch(vocabulary.MERIT, stem) and len(members) in sizes
        if all(member.is_numeric or member.is_boolean for member in members)
    ]


def by_verdict(key: Column) -> Keys:
    """Return `key`, with the `key_map` and `where` that it needs if it holds verdicts such as `A>B` or `model_a`."""
    winners: dict[str, str | None] = {}
    for cell in set(key.cells) if key.kind == "value" else ():
        if re.fullmatch(vocabulary.TIE, as_value(cell)):
            winners[cell] = None
        elif verdict := re.fullmatch(vocabulary.VERDICT, as_value(cell)):
            winners[cell] = (verdict[1] or verdict[2]).upper()
        else:
            return {"key": key.path}
    return _mapped(key, winners) if any(winners.values()) else {"key": key.path}


def by_scores(columns: list[Column], cells: Cells) -> Iterator[Proposal]:
    """Propose the first option's score as the key, if each of its values always goes with the same winner."""
    firsts = list(map(_first_turn, columns))
    lists = {first.path: column for first, column in zip(firsts, columns, strict=True) if first is not column}
    for options in _two_options(firsts):
        keys, doubt = options.keys, ""
        if turns := [lists[column.path] for column in options.columns if column.path in lists]:
            keys = keys | question_for(keys, firsts)
            if any(len(cell) > 1 for column in turns for cell in column.cells):
                doubt = f"{quote(turns[0].path)} holds several turns in some rows, and only the first can be tested"
        for scores in score_sets(firsts):
            if len(scores) == 2 and (key := _score_as_key(scores, named(columns, vocabulary.TIED), cells)):
                yield Proposal(keys | key, SURE, doubt)


def _first_turn(column: Column) -> Column:
    """Return a list of one speaker's turns as a column of its first, and any other column as it is."""
    if column.kind != "list":
        return column
    texts = [as_text(cell[0]) if cell else None for cell in column.by_row]
    return Column(f"{column.path}.0", "value", texts, name=column.name or column.path)


def by_sign(columns: list[Column]) -> Iterator[Proposal]:
    """Propose a preference's sign as the key, both ways round, since nothing says which option it favours."""
    for options in _two_options(columns):
        for column in named(columns, vocabulary.PREFERENCE):
            numbers = {value: _number(value) or 0 for value in column.values}
            if column.is_numeric and len(numbers) <= _MOST_VALUES and min(numbers.values()) < 0 < max(numbers.values()):
                doubt = f"the sign of {quote(column.path)} says which option is better, but not which sign is for which"
                for below, above in ("AB", "BA"):
                    winners = {value: below if n < 0 else above if n > 0 else None for value, n in numbers.items()}
                    yield Proposal(options.keys | _mapped(column, winners), 2 * SURE, doubt)


def _two_options(columns: list[Column]) -> list[OptionSet]:
    return [options for options in named_option_sets(columns) if len(options.columns) == 2]


def _score_as_key(scores: list[Column], tie_flags: list[Column], cells: Cells) -> Keys | None:
    """Return the keys that read the winner from the first score alone, or None if that does not tell it."""
    firsts, seconds = (list(map(as_value, cells(column.path))) for column in scores)
    ties = list(map(as_value, cells(tie_flags[0].path))) if tie_flags else ["0"] * len(firsts)
    if not set(ties) <= {"0", "1"}:
        return None
    winners: dict[str, str | None] = {}
    untied = {(first, second) for first, second, tie in zip(firsts, seconds, ties, strict=True) if tie == "0"}
    for first, second in untied:
        own, other = _number(first), _number(second)
        if own is None or other is None:
            return None
        winner = "A" if own > other else "B" if own < other else None
        if winners.setdefault(first, winner) != winner:
            return None
    if len(winners) > _MOST_VALUES or not any(winners.values()):
        return None
    keys = _mapped(scores[0], winners)
    return keys | {"where": keys.get("where", {}) | {tie_flags[0].path: ["0"]}} if tie_flags else keys


def _mapped(key: Column, winners: dict[str, str | None]) -> Keys:
    """Return the keys that map each value to its winner. Rows whose value has none are ties, and are left out."""
    key_map = {value: winner for value in sorted(winners) if (winner := winners[value])}
    has_ties = len(key_map) < len(winners)
    return {"key": key.path, "key_map": key_map} | ({"where": {key.path: list(key_map)}} if has_ties else {})


def _number(value: str) -> float | None:
    try:
        return float(value.replace(",", "."))
    except ValueError:
        return None

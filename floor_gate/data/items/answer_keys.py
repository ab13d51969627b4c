"""Which options a key names. The whole column decides how its keys are read."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from floor_gate.base.errors import FloorGateError
from floor_gate.config.reading import Reading
from floor_gate.data.items.cells import as_structure, as_text, as_value, normalised
from floor_gate.data.items.options import OptionList
from floor_gate.data.items.rows import Rows

Answers = list[frozenset[int] | None]  # For each row, the right options; None if the key fits none.

_DECORATED = re.compile(r"[(\[]?([a-z]|\d{1,3})[)\].]?", re.ASCII)


def answers_from_scores(rows: Rows, questions: list[OptionList]) -> list[frozenset[int]]:
    answers = [_top_scores(options.scores) for options in questions]
    rows.refuse(
        [row for row, answer in enumerate(answers) if answer is None],
        "nothing says which option is right",
        "Set `key` or `key_file`, or name a column that maps each text to a score.",
    )
    return [answer or frozenset() for answer in answers]


def answers_from_keys(
    rows: Rows, cells: list[Any], questions: list[OptionList], reading: Reading
) -> list[frozenset[int]]:
    keys = [parsed if isinstance(parsed := as_structure(cell), list) else [cell] for cell in cells]
    if all(_is_mask(key, options) for key, options in zip(keys, questions, strict=True)):
        return [frozenset(at for at, flag in enumerate(key) if as_value(flag) == "1") for key in keys]

    def read(find: Callable[[Any, OptionList], int | None], keys: list[list[Any]]) -> Answers:
        found = [[find(one, options) for one in key] for key, options in zip(keys, questions, strict=True)]
        return [frozenset(at for at in row if at is not None) if row and None not in row else None for row in found]

    bases = (0, 1) if reading.key_base is None else (reading.key_base,)
    by_base = reading.key_base is not None
    placed = [read(_by_position(base, by_base), keys) for base in bases] if reading.key_as != "text" else []
    spelt = []
    if reading.key_as == "text" or not (reading.key_as or by_base):
        whole, listed = read(_by_text, [[cell] for cell in cells]), read(_by_text, keys)
        spelt = [[one or other for one, other in zip(whole, listed, strict=True)]]
    best = min(placed + spelt, key=lambda answers: answers.count(None))
    rows.refuse(
        [row for row, answer in enumerate(best) if answer is None],
        "a key that is hidden or matches no option",
        "Correct the key, or check `choices` and `key_base`.",
        cells.__getitem__,
    )
    if spelt and None not in spelt[0]:
        rows.refuse(
            [row for row, answer in enumerate(best) if answer != spelt[0][row]],
            "a key that is ambiguous, since it is both an option's text and another option's position,",
            'Set `key_as = "text"`, or `key_as = "position"` (with `key_base` for numbers).',
            cells.__getitem__,
        )
    if any(None not in answers and answers != best for answers in placed):
        raise FloorGateError(
            f"{rows.file}: the keys could count from 0 or from 1, and no row proves which. "
            "Set `key_base` (--key-base) to 0 or 1."
        )
    return [answer or frozenset() for answer in best]


def _top_scores(scores: list[Any] | None) -> frozenset[int] | None:
    try:
        numbers = [float(as_value(score)) for score in scores or ()]
    except ValueError:
        return None
    return frozenset(at for at, number in enumerate(numbers) if number == max(numbers)) or None


def _is_mask(key: list[Any], options: OptionList) -> bool:
    return len(key) == len(options.texts) > 1 and all(as_value(flag) in ("0", "1") for flag in key)


def _by_position(base: int, base_is_declared: bool) -> Callable[[Any, OptionList], int | None]:
    def find(cell: Any, options: OptionList) -> int | None:
        value = as_value(cell)
        plain = _DECORATED.fullmatch(value)
        value = plain[1] if plain else value
        numeric = plain is not None and value.isdigit()
        if options.labels and not (numeric and base_is_declared):
            if value in options.labels:
                return options.labels.index(value)
            # Own labels of the same kind as the key leave no other way to read it.
            if all(label.isdigit() == numeric and _DECORATED.fullmatch(label) for label in options.labels):
                return None
        if not plain:
            return None
        at = int(value) - base if numeric else ord(value) - ord("a")
        return at if 0 <= at < len(options.texts) else None

    return find


def _by_text(cell: Any, options: OptionList) -> int | None:
    if (key := as_text(cell)) is None:
        return None
    for spelling in (normalised, _loosely):
        wanted = spelling(key)
        for texts in (options.texts, options.written or ()):
            for at, text in enumerate(texts):
                if text is not None and spelling(text) == wanted:
                    return at
    return None


def _loosely(text: str) -> str:
    return normalised(text).strip().casefold().removesuffix(".0")

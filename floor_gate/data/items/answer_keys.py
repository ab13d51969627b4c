"""Which options are right.

One key alone is often unclear: "2" may be the second option, the third, or the option whose text is "2". So the
whole column is read in every way that the declaration allows, and the way that fits the most rows is taken. If
two ways fit and disagree, the user is asked.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

from floor_gate.config.declaration import Reading
from floor_gate.core.errors import KeyBaseError
from floor_gate.data.items.cells import as_value
from floor_gate.data.items.key_spellings import (
    listed_phrase_members,
    members,
    option_at,
    option_with_text,
    phrase_members,
)
from floor_gate.data.items.options import OptionList
from floor_gate.data.items.rows import Rows


class KeyForm(Enum):
    SCORES = auto()  # No key: each option has a score, and the highest are right.
    FLAGS = auto()  # [0, 1, 0]
    PLACE = auto()  # "B", "(b)", 1, an option's own label, or a list of those.
    PHRASE = auto()  # Places inside a text: "AC", "A, C", "Answer: A".
    TEXT = auto()  # The right option's text, or a list of texts.


@dataclass(frozen=True)
class Answers:
    """The column of keys, read in one way."""

    form: KeyForm
    right: list[frozenset[int]]  # For each row, the right options. Empty if its key fits none.
    base: int = 0  # The number of the first option.

    @cached_property
    def unmatched(self) -> list[int]:
        return [row for row, right in enumerate(self.right) if not right]


def answers_from_scores(rows: Rows, questions: list[OptionList]) -> Answers:
    answers = Answers(KeyForm.SCORES, [_top_scores(options.scores) for options in questions])
    rows.refuse_incomplete(
        answers.unmatched,
        "nothing says which option is right",
        "Set `key` or `key_file`, or name a column that maps each text to a score.",
    )
    return answers


def answers_from_keys(rows: Rows, cells: list[Any], questions: list[OptionList], reading: Reading) -> Answers:
    keys = respelt(cells, reading.key_map)
    if flags := _as_flags(keys, questions):
        _refuse_unmatched(rows, [row for row, key in enumerate(keys) if _is_blank(key)], cells)
        return flags
    by_place = _by_place(KeyForm.PLACE, keys, questions, reading)
    by_text = _by_text(keys, questions, reading, len(_best(by_place).unmatched) if by_place else len(keys))
    best = _best([*by_place, *by_text])
    if best.unmatched:
        # Tried last, since "AC" may well be an option's text.
        by_phrase = _by_place(KeyForm.PHRASE, keys, questions, reading)
        best = _best([best, *by_phrase])
        by_place = by_phrase if best.form is KeyForm.PHRASE else by_place
    if not reading.skip_incomplete:
        _refuse_unmatched(rows, best.unmatched, cells)
    for rival in _rivals(best, by_text):
        rows.refuse(
            [row for row, right in enumerate(best.right) if right != rival.right[row]],
            "a key that is ambiguous, since it is both an option's text and another option's position,",
            'Set `key_as = "text"`, or `key_as = "position"` (with `key_base` for numbers).',
            cells.__getitem__,
        )
    # A `ClassLabel` counts from 0, which `_best` prefers in a tie.
    if _rivals(best, by_place) and (reading.key_file or not rows.class_names(reading.key)):
        raise KeyBaseError(rows.file)
    _refuse_unmatched(rows, best.unmatched, cells)
    return best


def respelt(cells: list[Any], key_map: dict[str, str]) -> list[Any]:
    if not key_map:
        return cells
    keys = {as_value(spelling): key for spelling, key in key_map.items()}
    return [cell if isinstance(cell, list) else keys.get(as_value(cell), cell) for cell in cells]


def _best(ways: list[Answers]) -> Answers:
    return min(ways, key=lambda answers: len(answers.unmatched))


def _rivals(best: Answers, ways: list[Answers]) -> list[Answers]:
    """Return the ways of reading that fit as many rows as the best, and disagree with it."""
    return [way for way in ways if len(way.unmatched) == len(best.unmatched) and way.right != best.right]


def _refuse_unmatched(rows: Rows, unmatched: list[int], cells: list[Any]) -> None:
    rows.refuse_incomplete(
        unmatched,
        "a key that is hidden or matches no option",
        "Correct the key, or check `choices`, `key_base` and `key_map`.",
        cells.__getitem__,
    )


def _top_scores(scores: list[Any] | None) -> frozenset[int]:
    try:
        numbers = [float(as_value(score)) for score in scores or ()]
    except ValueError:
        return frozenset()
    return frozenset(at for at, number in enumerate(numbers) if number == max(numbers))


def _is_blank(key: Any) -> bool:
    return not any(map(as_value, members(key)))


def _as_flags(keys: list[Any], questions: list[OptionList]) -> Answers | None:
    """Read the keys as flags. Return None unless every key that is not blank has a 0 or a 1 for each option."""
    right = []
    for key, options in zip(keys, questions, strict=True):
        flags = list(map(as_value, members(key)))
        if any(flags) and not (len(flags) == len(options.texts) > 1 and set(flags) <= {"0", "1"}):
            return None
        right.append(frozenset(at for at, flag in enumerate(flags) if flag == "1"))
    return Answers(KeyForm.FLAGS, right)


def _by_place(form: KeyForm, keys: list[Any], questions: list[OptionList], reading: Reading) -> list[Answers]:
    """Read the keys as the options' places, once for each number that the first option could have."""
    if reading.key_as == "text":
        return []
    # `skip_incomplete` leaves out a key such as ["AC"], as in the certificates that users have stored.
    in_phrase = phrase_members if reading.skip_incomplete else listed_phrase_members
    names = list(map(in_phrase if form is KeyForm.PHRASE else members, keys))
    declared = reading.key_base is not None
    ways = []
    for base in (0, 1) if reading.key_base is None else (reading.key_base,):
        right = [
            _all_found(option_at(name, options, base, base_is_declared=declared) for name in row_names)
            for row_names, options in zip(names, questions, strict=True)
        ]
        ways.append(Answers(form, right, base))
    return ways


def _by_text(keys: list[Any], questions: list[OptionList], reading: Reading, most_unmatched: int) -> list[Answers]:
    """Read the keys as the options' texts. Return nothing if they are declared as places, or places fit more rows."""
    if reading.key_as == "position" or (reading.key_as is None and reading.key_base is not None):
        return []
    right, unmatched = [], 0
    for key, options in zip(keys, questions, strict=True):
        # A key that looks like a list may still be one option's text.
        right.append(
            _all_found([option_with_text(key, options)])
            or _all_found(option_with_text(member, options) for member in members(key))
        )
        unmatched += not right[-1]
        if unmatched > most_unmatched:
            return []
    return [Answers(KeyForm.TEXT, right)]


def _all_found(found: Iterable[int | None]) -> frozenset[int]:
    """Return the options that the parts of a key name, or none if any part names no option."""
    places = list(found)
    return frozenset() if None in places else frozenset(at for at in places if at is not None)

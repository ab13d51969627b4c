"""Which options are right.

One key alone is often unclear: "2" may be the second option, the third, or the option whose text is "2". So the
whole column is read in every way that the declaration allows, and the way that fits the most rows is taken. If
two ways fit and disagree, the user is asked.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

from floor_gate.config.declaration import Reading
from floor_gate.core.errors import KeyBaseError
from floor_gate.data.items.cells import as_structure, as_text, as_value, normalised
from floor_gate.data.items.options import OptionList
from floor_gate.data.items.rows import Rows

_PLACE = re.compile(r"[(\[]?([a-z]|\d{1,3})[)\].]?", re.ASCII)  # As `as_value` spells "B", "(b)" or "2.".
_LEAD_IN = re.compile(
    r"\s*(?:(?:the )?(?:correct |right |final )?(?:answers?|options?|choices?)(?: is| are)?\b|答案)?[\s:：]*",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\s,;/|&+.*()\[\]，、；（）]+(?:\.0+)?")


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
    """Take the options with the highest score as right, in a split that has no keys."""
    answers = Answers(KeyForm.SCORES, [_top_scores(options.scores) for options in questions])
    rows.refuse_incomplete(
        answers.unmatched,
        "nothing says which option is right",
        "Set `key` or `key_file`, or name a column that maps each text to a score.",
    )
    return answers


def answers_from_keys(rows: Rows, cells: list[Any], questions: list[OptionList], reading: Reading) -> Answers:
    """Read the keys in the way that fits the most rows, and refuse them if that is in doubt."""
    keys = respelt(cells, reading.key_map)
    if flags := _as_flags(keys, questions):
        blank = [row for row, key in enumerate(keys) if not any(map(as_value, members(key)))]
        _refuse_unmatched(rows, blank, cells)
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
    """Return the keys with each spelling that `key_map` lists replaced by its meaning."""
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
    names_in = in_phrase if form is KeyForm.PHRASE else members
    declared = reading.key_base is not None
    # Rows with the same key, labels and number of options have the same answer, and a column has few such kinds.
    kinds = [(repr(key), options.labels, len(options.texts)) for key, options in zip(keys, questions, strict=True)]
    examples = {kind: row for row, kind in enumerate(kinds)}
    ways = []
    for base in (0, 1) if reading.key_base is None else (reading.key_base,):
        right = {
            kind: _all_found(option_at(name, questions[row], base, declared) for name in names_in(keys[row]))
            for kind, row in examples.items()
        }
        ways.append(Answers(form, [right[kind] for kind in kinds], base))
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


def members(cell: Any) -> list[Any]:
    """Return the parts of a key: several if it is a list, and otherwise the key itself."""
    parsed = as_structure(cell)
    return parsed if isinstance(parsed, list) else [cell]


def name_spans(key: str) -> list[tuple[int, int]]:
    """Return where the names of options lie in a key such as "AC", "A, C" or "Answer: (B)"."""
    lead_in = _LEAD_IN.match(key)
    words = [word for word in _WORD.finditer(key, lead_in.end() if lead_in else 0) if word[0].lower() != "and"]
    if len(words) == 1 and _are_letters_run_together(words[0][0]):
        return [(at, at + 1) for at in range(*words[0].span())]
    return [word.span() for word in words]


def _are_letters_run_together(word: str) -> bool:
    """Say whether a word is several keys, such as "AC". Small letters must be in order, so that "bad" is no key."""
    distinct = word.isascii() and word.isalpha() and len(set(word)) == len(word)
    return distinct and (word.isupper() or (word.islower() and list(word) == sorted(word)))


def phrase_members(cell: Any) -> list[Any]:
    """Return the names of options in a key that is a phrase, or else its `members`."""
    if not isinstance(cell, str) or isinstance(as_structure(cell), list):
        return members(cell)
    return [cell[start:end] for start, end in name_spans(cell)]


def listed_phrase_members(cell: Any) -> list[Any]:
    """Return the names in a key as `phrase_members` does, and those in a list of one phrase too, such as `["AC"]`."""
    held = members(cell)
    return phrase_members(held[0] if len(held) == 1 else cell)


def bare_name(key: Any) -> str:
    """Return a key without its brackets or full stop."""
    value = as_value(key)
    place = _PLACE.fullmatch(value)
    return place[1] if place else value


def is_own_label(name: str, options: OptionList, base_is_declared: bool) -> bool:
    """Say whether a bare name is one of the options' own labels. Once `key_base` is declared, a number never is."""
    return name in options.labels and not (base_is_declared and name.isdigit() and _PLACE.fullmatch(name))


def option_at(key: Any, options: OptionList, base: int, base_is_declared: bool) -> int | None:
    """Return the option that a key names by its own label, by letter, or by a number that counts from `base`."""
    name = bare_name(key)
    if is_own_label(name, options, base_is_declared):
        return options.labels.index(name)
    if not _PLACE.fullmatch(name):
        return None
    numeric = name.isdigit()
    # Own labels of the same kind as the key leave no other way to read it.
    labels_decide = options.labels and all(
        label.isdigit() == numeric and _PLACE.fullmatch(label) for label in options.labels
    )
    if labels_decide and not (numeric and base_is_declared):
        return None
    at = int(name) - base if numeric else ord(name) - ord("a")
    return at if 0 <= at < len(options.texts) else None


def option_with_text(key: Any, options: OptionList) -> int | None:
    """Return the option whose text the key repeats, with or without its prefix. An exact match beats a loose one."""
    if (key_text := as_text(key)) is None:
        return None
    for spelling in (normalised, _stripped, _loosely):
        wanted = spelling(key_text)
        for texts in (options.texts, options.written or ()):
            for at, text in enumerate(texts):
                if text is not None and spelling(text) == wanted:
                    return at
    return None


def _stripped(text: str) -> str:
    return normalised(text).strip()


def _loosely(text: str) -> str:
    return _stripped(text).casefold().removesuffix(".0")

"""The ways in which one key can name an option: by its place, by its own label, or by its text."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from floor_gate.data.items.cells import as_structure, as_text, as_value, normalised
from floor_gate.data.items.options import OptionList

_PLACE = re.compile(r"[(\[]?([a-z]|\d{1,3})[)\].]?", re.ASCII)  # As `as_value` spells "B", "(b)" or "2.".
_LEAD_IN = re.compile(
    r"\s*(?:(?:the )?(?:correct |right |final )?(?:answers?|options?|choices?)(?: is| are)?\b|答案)?[\s:：]*",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\s,;/|&+.*()\[\]，、；（）]+(?:\.0+)?")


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
    if not isinstance(cell, str) or isinstance(as_structure(cell), list):
        return members(cell)
    return [cell[start:end] for start, end in name_spans(cell)]


def listed_phrase_members(cell: Any) -> list[Any]:
    """Return the names in a key as `phrase_members` does, and those in a list of one phrase too, such as `["AC"]`."""
    held = members(cell)
    return phrase_members(held[0] if len(held) == 1 else cell)


def bare_name(key: Any) -> str:
    """Return a key without its brackets or full stop."""
    return _bare_name(as_text(key))


@lru_cache(maxsize=256)  # A column of keys has few spellings.
def _bare_name(text: str | None) -> str:
    value = as_value(text)
    place = _PLACE.fullmatch(value)
    return place[1] if place else value


def is_own_label(key: Any, options: OptionList, *, base_is_declared: bool) -> bool:
    name = bare_name(key)
    return name in (options.labels or ()) and not (base_is_declared and _is_number(name))


def option_at(key: Any, options: OptionList, base: int, *, base_is_declared: bool) -> int | None:
    """Return the option that a key names by its own label, by letter, or by a number that counts from `base`."""
    name = bare_name(key)
    if options.labels and is_own_label(key, options, base_is_declared=base_is_declared):
        return options.labels.index(name)
    if not _PLACE.fullmatch(name):
        return None
    numeric = _is_number(name)
    # Own labels of the same kind as the key leave no other way to read it.
    labels_decide = options.labels and all(
        label.isdigit() == numeric and _PLACE.fullmatch(label) for label in options.labels
    )
    if labels_decide and not (numeric and base_is_declared):
        return None
    at = int(name) - base if numeric else ord(name) - ord("a")
    return at if 0 <= at < len(options.texts) else None


def _is_number(name: str) -> bool:
    return name.isdigit() and _PLACE.fullmatch(name) is not None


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

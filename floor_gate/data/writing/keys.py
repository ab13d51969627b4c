"""Rewriting a key in its own spelling, so that the same answers stay right after their options change."""

from __future__ import annotations

import re
from typing import Any

from floor_gate.config.declaration import Reading
from floor_gate.data.items.answer_keys import (
    Answers,
    KeyForm,
    bare_name,
    is_own_label,
    members,
    name_spans,
    option_at,
    option_with_text,
    phrase_members,
    respelt,
)
from floor_gate.data.items.cells import as_structure, as_text, as_value, spelt_like
from floor_gate.data.items.options import OptionList
from floor_gate.data.writing.draft import UnwritableError, typed_like
from floor_gate.data.writing.options import Rearrangement

_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class KeyWriter:
    """Writes keys as the rest of their column spells them."""

    def __init__(self, reading: Reading, answers: Answers) -> None:
        self._reading = reading
        self._answers = answers
        self._base_is_declared = reading.key_base is not None

    def rewritten(self, cell: Any, change: Rearrangement) -> Any:
        (key,) = respelt([cell], self._reading.key_map)
        new = self._key_after(key, change)
        if key is cell:
            return new
        if new == key:
            return cell
        wanted = self._named(new, change.old)
        for spelling, meaning in self._reading.key_map.items():
            if meaning == new or (wanted and self._named(meaning, change.old) == wanted):
                return typed_like(cell, spelling)
        raise UnwritableError("`key_map` has no spelling for its new key")

    def _named(self, key: Any, options: OptionList) -> set[int | None]:
        if self._answers.form not in (KeyForm.PLACE, KeyForm.PHRASE):
            return set()
        names = phrase_members(key) if self._answers.form is KeyForm.PHRASE else members(key)
        return {self._place(name, options) for name in names}

    def _place(self, name: Any, options: OptionList) -> int | None:
        return option_at(name, options, self._answers.base, self._base_is_declared)

    def _key_after(self, key: Any, change: Rearrangement) -> Any:
        form = self._answers.form
        if form is KeyForm.FLAGS:
            flags = [members(key)[source] for source in change.sources]
            return spelt_like(key, flags if len(self._reading.choices) > 1 else change.remaining(flags))
        is_list = isinstance(as_structure(key), list)
        if form is KeyForm.TEXT:
            if is_list and option_with_text(key, change.old) is None:
                return spelt_like(key, [self._text_after(member, change) for member in members(key)])
            return self._text_after(key, change)
        if is_list and form is KeyForm.PHRASE and len(members(key)) == 1:
            return spelt_like(key, [self._key_after(members(key)[0], change)])
        if is_list:
            return spelt_like(key, self._names_after(members(key), change))
        if form is KeyForm.PHRASE and isinstance(key, str):
            names = self._names_after(phrase_members(key), change)
            for (start, end), name in reversed(list(zip(name_spans(key), names, strict=True))):
                key = key[:start] + name + key[end:]
            return key
        return self._names_after([key], change)[0]

    def _text_after(self, key: Any, change: Rearrangement) -> Any:
        old = change.old
        source = option_with_text(key, old)
        assert source is not None
        at = change.sources.index(source)
        has_prefix = option_with_text(key, OptionList([old.texts[source]])) is None
        if change.texts[at] == old.texts[source] and (at == source or not has_prefix):
            return key
        text = change.texts[at] or ""
        if has_prefix:
            text = old.prompt.mark_of(at) + text if old.prompt else change.written[at] or ""
        return typed_like(key, text)

    def _names_after(self, names: list[Any], change: Rearrangement) -> list[Any]:
        sources = [source for name in names if (source := self._place(name, change.old)) is not None]
        places = list(map(change.sources.index, sources))
        if sources == sorted(sources):
            places.sort()
        return [
            name if at == source else self._name_of(at, name, change.old)
            for name, source, at in zip(names, sources, places, strict=True)
        ]

    def _name_of(self, at: int, old: Any, options: OptionList) -> Any:
        """Name a place with the brackets, case and type of the old name."""
        name = bare_name(old)
        if is_own_label(name, options, self._base_is_declared):
            new = options.labels[at]
        elif name.isdigit():
            new = str(at + self._answers.base)
        elif at < len(_LETTERS):
            new = _LETTERS[at]
        else:
            raise UnwritableError("its right option would have no letter")
        return typed_like(old, _respelt_name(as_text(old) or "", name, new, options))


def _respelt_name(old: str, name: str, new: str, options: OptionList) -> str:
    if name.isdigit() and new.isdigit():
        if word := re.search("true|false", old, re.IGNORECASE):
            return old.replace(word[0], _in_case_of(word[0], {"0": "false", "1": "true"}.get(new, new)))
        return re.sub(r"\d+", lambda digits: new.zfill(len(digits[0]) if digits[0][0] == "0" else 0), old, count=1)
    spellings = {as_value(label): label for label in options.spelt_labels or ()}
    if spellings.get(name) == old:
        return spellings[new]
    found = re.search(re.escape(name), old, re.IGNORECASE)
    return old.replace(found[0], _in_case_of(found[0], new), 1) if found else new


def _in_case_of(model: str, word: str) -> str:
    if model.isupper():
        return word.upper()
    return word.capitalize() if model[0].isupper() else word

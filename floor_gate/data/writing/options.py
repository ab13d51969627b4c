"""Putting a question's options back, with new texts, in a new order or fewer, and its key with them.

Prefixes and labels keep their places. The key keeps its spelling, and names the same answers as before.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from string import ascii_lowercase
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
from floor_gate.data.items.options import OptionList, divided
from floor_gate.data.items.paths import EVERY, member_path
from floor_gate.data.items.prompts import Prompt
from floor_gate.data.writing.draft import Draft, UnwritableError, emptied, listed_like, typed_like, with_text

PLACE_FIELDS = ("label", "letter", "key", "id", "idx", "index")  # These name a place; other fields follow their text.


@dataclass(frozen=True)
class Rearrangement:
    """What a question's options become. Both lists have an entry for each place, empty options included."""

    old: OptionList
    sources: list[int]  # The place from which each option comes.
    texts: list[str | None]
    surplus: frozenset[int] = frozenset()  # The last places, to which the options that are removed have gone.

    def remaining(self, entries: list[Any]) -> list[Any]:
        """Take the surplus places out of a list that has an entry for each place."""
        return [entry for at, entry in enumerate(entries) if at not in self.surplus]

    @property
    def written(self) -> list[str | None]:
        """Each text behind the prefix of its new place."""
        prefixes = self.old.prefixes or [""] * len(self.texts)
        return [text and prefix + text for prefix, text in zip(prefixes, self.texts, strict=True)]

    def applied(self, cells: list[Any], *, spelt_chat: bool = False) -> list[Any]:
        """Return the cells in their new order, with their new texts. A cell moves whole, and so keeps its type."""
        moved = [cells[source] for source in self.sources]
        unchanged = [source == at and self.texts[at] == self.old.texts[at] for at, source in enumerate(self.sources)]
        return [
            cell if same or text is None else with_text(cell, text, spelt_chat=spelt_chat)
            for cell, text, same in zip(moved, self.written, unchanged, strict=True)
        ]


def put_options(draft: Draft, row: int, reading: Reading, change: Rearrangement) -> None:
    """Write a row's changed options into the cells that held the old ones."""
    if reading.choices_in:
        assert change.old.prompt
        cell = draft.get(row, reading.choices_in)
        prompt = prompt_with(change.old.prompt, change)
        draft.put(row, reading.choices_in, with_text(cell, prompt, spelt_chat=True))
    elif len(reading.choices) > 1:
        cells = change.applied([draft.get(row, column) for column in reading.choices], spelt_chat=True)
        for at, (column, cell) in enumerate(zip(reading.choices, cells, strict=True)):
            draft.put(row, column, emptied(draft.get(row, column)) if at in change.surplus else cell)
    else:
        path = reading.choices[0]
        cell = draft.get(row, path)
        keyed = bool(reading.key or reading.key_file)
        options = _list_or_map_with(divided(cell, reading.separator), change, keyed=keyed)
        changed = listed_like(cell, options, reading.separator)
        _move_other_fields(draft, row, reading, change)
        draft.put(row, path, changed)


def prompt_with(prompt: Prompt, change: Rearrangement) -> str:
    """Return a prompt with its options changed, and its marks where they were."""
    written = prompt.text
    for at, (start, end) in reversed(list(enumerate(prompt.spans))):
        # A surplus option takes its mark with it, and what lies before that.
        start = prompt.spans[at - 1][1] if at in change.surplus else start
        written = written[:start] + (change.texts[at] or "") + written[end:]
    return written


def _list_or_map_with(cell: Any, change: Rearrangement, *, keyed: bool) -> Any:
    """Change the options in a list or map. There is a branch for each form that `items.options` reads."""
    if isinstance(cell, dict) and isinstance(cell.get("text"), list):
        return _with_fewer_labels(cell, change) | {"text": change.remaining(change.applied(cell["text"]))}
    if isinstance(cell, dict):
        present = [key for key, value in cell.items() if value is not None]
        if keyed:
            options = change.applied([cell[key] for key in present])
            return _with_fewer_members(cell | dict(zip(present, options, strict=True)), change)
        texts = change.remaining(change.applied(present))
        if len(set(texts)) < len(texts):
            raise UnwritableError("two of its options would be the same, which a map cannot hold")
        sources = change.remaining(change.sources)
        return {text: cell[present[source]] for text, source in zip(texts, sources, strict=True)}
    if all(isinstance(option, dict) and "text" in option for option in cell):
        moved = zip(_moved_records(cell, change), change.applied([option["text"] for option in cell]), strict=True)
        return change.remaining([option | {"text": text} for option, text in moved])
    return change.remaining(change.applied(cell))


def _with_fewer_labels(cell: dict[str, Any], change: Rearrangement) -> dict[str, Any]:
    labels = cell.get("label")
    return cell | {"label": change.remaining(labels)} if isinstance(labels, list) else cell


def _with_fewer_members(cell: dict[str, Any], change: Rearrangement) -> dict[str, Any]:
    kept = change.remaining([key for key, value in cell.items() if value is not None])
    return {key: value for key, value in cell.items() if value is None or key in kept}


def _move_other_fields(draft: Draft, row: int, reading: Reading, change: Rearrangement) -> None:
    """Where each option is a record, as with `choices.text`, move its other fields along with its text."""
    parent = member_path(reading.choices[0])
    if (change.sources == sorted(change.sources) and not change.surplus) or not draft.has(row, parent):
        return
    cell = draft.get(row, parent)
    records = as_structure(cell)
    is_list_of_records = isinstance(records, list) and all(isinstance(record, dict) for record in records)
    if is_list_of_records and len(records) == len(change.sources):
        draft.put(row, parent, spelt_like(cell, change.remaining(_moved_records(records, change))))
    elif isinstance(records, dict) and change.surplus:
        fewer = _with_fewer_members if f".{EVERY}" in reading.choices[0] else _with_fewer_labels
        draft.put(row, parent, spelt_like(cell, fewer(records, change)))


def _moved_records(records: list[dict[str, Any]], change: Rearrangement) -> list[dict[str, Any]]:
    """Return the options' records in their new order. The fields that name a place stay where they were."""
    names = [name for name in PLACE_FIELDS if len({repr(record.get(name)) for record in records}) == len(records)]
    return [
        records[source] | {name: records[at][name] for name in names if name in records[at]}
        for at, source in enumerate(change.sources)
    ]


class KeyWriter:
    """Writes keys as the rest of their column spells them."""

    def __init__(self, reading: Reading, answers: Answers) -> None:
        self._reading = reading
        self._answers = answers
        self._base_is_declared = reading.key_base is not None

    def rewritten(self, cell: Any, change: Rearrangement) -> Any:
        """Return the cell of a key as it must be after the change, in the spelling of any `key_map`."""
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
        elif at < len(ascii_lowercase):
            new = ascii_lowercase[at]
        else:
            raise UnwritableError("its right option would have no letter")
        return typed_like(old, _respelt_name(as_text(old) or "", name, new, options))


def _respelt_name(old: str, name: str, new: str, options: OptionList) -> str:
    """Replace the bare `name` in the key `old` by `new`, keeping its case and any leading zeros."""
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

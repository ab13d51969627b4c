"""Putting a question's options back, with new texts, in a new order or fewer. Prefixes and labels keep their places."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from floor_gate.config.declaration import Reading
from floor_gate.data.items.cells import as_structure, spelt_like
from floor_gate.data.items.options import OptionList, divided
from floor_gate.data.items.paths import EVERY, member_path
from floor_gate.data.items.prompts import Prompt
from floor_gate.data.writing.draft import Draft, UnwritableError, emptied, listed_like, with_text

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
    """A prompt with its options changed, and its marks where they were."""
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
    names = [name for name in PLACE_FIELDS if len({repr(record.get(name)) for record in records}) == len(records)]
    return [
        records[source] | {name: records[at][name] for name in names if name in records[at]}
        for at, source in enumerate(change.sources)
    ]

"""Putting a question's options back, with new texts or in a new order. Prefixes and labels keep their places."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from floor_gate.config.reading import Reading
from floor_gate.data.items.cells import as_structure
from floor_gate.data.items.options import OptionList
from floor_gate.data.items.paths import member_path
from floor_gate.data.items.prompts import Prompt
from floor_gate.data.items.spelt import spelt_like
from floor_gate.data.writing.draft import Draft, UnwritableError, with_text
from floor_gate.splits.reading_rules import ReadingRules

_PLACE_FIELDS = ("label", "letter", "key", "id", "idx", "index")  # These name a place; other fields follow their text.


@dataclass(frozen=True)
class Rearrangement:
    """What a question's options become. Both lists have an entry for each place, empty options included."""

    old: OptionList
    sources: list[int]  # The place from which each option comes.
    texts: list[str | None]

    @property
    def written(self) -> list[str | None]:
        """Each text behind the prefix of its new place."""
        prefixes = self.old.prefixes or [""] * len(self.texts)
        return [text and prefix + text for prefix, text in zip(prefixes, self.texts, strict=True)]

    def applied(self, cells: list[Any], *, spelt_chat: bool = False) -> list[Any]:
        """A whole cell moves, so that a number stays a number and messages stay together."""
        moved = [cells[source] for source in self.sources]
        unchanged = [source == at and self.texts[at] == self.old.texts[at] for at, source in enumerate(self.sources)]
        return [
            cell if same or text is None else with_text(cell, text, spelt_chat=spelt_chat)
            for cell, text, same in zip(moved, self.written, unchanged, strict=True)
        ]


def put_options(draft: Draft, row: int, reading: Reading, change: Rearrangement, rules: ReadingRules) -> None:
    if reading.choices_in:
        assert change.old.prompt
        cell = draft.get(row, reading.choices_in)
        prompt = _prompt_with(change.old.prompt, change.texts)
        draft.put(row, reading.choices_in, with_text(cell, prompt, spelt_chat=True))
    elif len(reading.choices) > 1:
        cells = change.applied([draft.get(row, column) for column in reading.choices], spelt_chat=rules.spelt_chat)
        for column, cell in zip(reading.choices, cells, strict=True):
            draft.put(row, column, cell)
    else:
        path = reading.choices[0]
        cell = draft.get(row, path)
        keyed = bool(reading.key or reading.key_file)
        changed = spelt_like(cell, _list_or_map_with(as_structure(cell), change, keyed=keyed))
        _move_other_fields(draft, row, reading, change)
        draft.put(row, path, changed)


def _prompt_with(prompt: Prompt, texts: list[str | None]) -> str:
    written = prompt.text
    for (start, end), text in reversed(list(zip(prompt.spans, texts, strict=True))):
        written = written[:start] + (text or "") + written[end:]
    return written


def _list_or_map_with(cell: Any, change: Rearrangement, *, keyed: bool) -> Any:
    """Each branch reverses one of `items.options`."""
    if isinstance(cell, dict) and isinstance(cell.get("text"), list):
        return cell | {"text": change.applied(cell["text"])}
    if isinstance(cell, dict):
        present = [key for key, value in cell.items() if value is not None]
        if keyed:
            return cell | dict(zip(present, change.applied([cell[key] for key in present]), strict=True))
        texts = change.applied(present)
        if len(set(texts)) < len(texts):
            raise UnwritableError("two of its options would be the same, which a map cannot hold")
        return {text: cell[present[source]] for text, source in zip(texts, change.sources, strict=True)}
    if all(isinstance(option, dict) and "text" in option for option in cell):
        texts = change.applied([option["text"] for option in cell])
        return [option | {"text": text} for option, text in zip(_moved_records(cell, change), texts, strict=True)]
    return change.applied(cell)


def _move_other_fields(draft: Draft, row: int, reading: Reading, change: Rearrangement) -> None:
    """With `choices.text`, each option is a record, and what else it says of its text must go with it."""
    parent = member_path(reading.choices[0])
    if change.sources == sorted(change.sources) or not draft.has(row, parent):
        return
    cell = draft.get(row, parent)
    records = as_structure(cell)
    is_list_of_records = isinstance(records, list) and all(isinstance(record, dict) for record in records)
    if is_list_of_records and len(records) == len(change.sources):
        draft.put(row, parent, spelt_like(cell, _moved_records(records, change)))


def _moved_records(records: list[dict[str, Any]], change: Rearrangement) -> list[dict[str, Any]]:
    names = [name for name in _PLACE_FIELDS if len({repr(record.get(name)) for record in records}) == len(records)]
    return [
        records[source] | {name: records[at][name] for name in names if name in records[at]}
        for at, source in enumerate(change.sources)
    ]

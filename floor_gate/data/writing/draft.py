"""Changes to cells, gathered by source row and path before any file is written."""

from __future__ import annotations

import re
from typing import Any

from floor_gate.data.items.cells import as_structure, as_text, spelt_like
from floor_gate.data.items.chat import cell_text, is_text_part, messages_of, text_field
from floor_gate.data.items.paths import assigned, column_of, descended
from floor_gate.data.items.rows import Places
from floor_gate.data.readers.json_text import DECODER
from floor_gate.data.readers.table import Edits, Number, Table, holds


class UnwritableError(Exception):
    """One row cannot take its change. The message says why, and quotes nothing from the row."""


class Draft:
    """The cells of some shards, with the changes made so far."""

    def __init__(self, tables: list[Table]) -> None:
        self._tables = tables
        self._places = Places(tables)
        self._changed: list[dict[int, dict[str, Any]]] = [{} for _ in tables]
        self._columns: dict[tuple[int, str], tuple[str, str]] = {}

    def has(self, row: int, path: str) -> bool:
        """Say whether a path lies in a column. The part before a dot in a column's own name does not."""
        table = self._tables[self._places.locate(row)[0]]
        return any(holds(column, path) for column in table.columns)

    def get(self, row: int, path: str) -> Any:
        _, rest, cell = self._find(row, path)
        return descended(cell, rest)

    def put(self, row: int, path: str, value: Any) -> None:
        column, rest, cell = self._find(row, path)
        # By `repr`, since two maps in different orders are equal.
        if repr(descended(cell, rest)) != repr(value):
            shard, at = self._places.locate(row)
            self._changed[shard].setdefault(at, {})[column] = assigned(cell, rest, value)

    def taken(self, row: int) -> dict[str, Any]:
        """Return a row's changed cells by column, and undo those changes, so that they can go into a copy of it."""
        shard, at = self._places.locate(row)
        return self._changed[shard].pop(at, {})

    @property
    def edits(self) -> list[Edits]:
        """The changes to each shard."""
        return [Edits(cells=cells) for cells in self._changed]

    def _find(self, row: int, path: str) -> tuple[str, str, Any]:
        """Return a path's column, the rest of the path inside that, and the row's whole cell there as it now is."""
        shard, at = self._places.locate(row)
        if (shard, path) not in self._columns:
            self._columns[shard, path] = column_of(self._tables[shard], path)
        column, rest = self._columns[shard, path]
        return column, rest, self._changed[shard].get(at, {}).get(column, self._tables[shard].columns[column][at])


def with_text(cell: Any, text: str, *, spelt_chat: bool) -> Any:
    """Put a new text into a cell, in the cell's own form. Of chat messages, only the last one changes."""
    if cell_text(cell, spelt_chat=spelt_chat) == text:
        return cell
    held = as_structure(cell) if spelt_chat else cell
    if not (messages := messages_of(held)):
        return typed_like(cell, text)
    last = _message_with_text(messages[-1], text)
    return spelt_like(cell, [*messages[:-1], last] if isinstance(held, list) else last)


def listed_like(cell: Any, members: Any, separator: str | None) -> Any:
    """Spell a list in the cell's own notation, or join it by the cell's separator and spacing."""
    if not separator or isinstance(as_structure(cell), list | dict):
        return spelt_like(cell, members)
    if any(separator in member for member in members):
        raise UnwritableError("a new text holds the separator")
    text = as_text(cell) or ""
    joint = re.search(rf" *{re.escape(separator)} *", text)
    return (joint[0] if joint else separator).join(members) + separator * text.rstrip(" ").endswith(separator)


def emptied(cell: Any) -> Any:
    """Return a blank that the cell's column can hold."""
    return "" if type(cell) is str else None


def typed_like(old: Any, text: str) -> Any:
    """Turn a text into a number, truth value or bytes, if the old value was one and that spells it exactly."""
    if isinstance(old, bytes):
        return text.encode()
    if isinstance(old, bool) and text in ("true", "false"):
        return text == "true"
    if not isinstance(old, int | float | Number):
        return text
    try:
        number = float(text) if isinstance(old, float) else DECODER.decode(text)
    except (ValueError, RecursionError):
        return text
    return number if isinstance(number, int | float | Number) and as_text(number) == text else text


def _message_with_text(message: dict[str, Any], text: str) -> dict[str, Any]:
    name = text_field(message) or ""
    parts = message[name]
    if not isinstance(parts, list):
        return message | {name: text}
    if sum(map(is_text_part, parts)) != 1:
        raise UnwritableError("its message has several parts of text")
    return message | {name: [part | {"text": text} if is_text_part(part) else part for part in parts]}

"""What kind of values each column of a table holds."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from floor_gate.data.items.cells import as_structure, as_text, as_value
from floor_gate.data.items.chat import messages_of
from floor_gate.data.items.labels import label_value
from floor_gate.data.readers.table import Number, Table, loose
from floor_gate.onboarding.vocabulary import IDENTIFIER

_SAMPLE, _DEEPEST, _MOST_FIELDS, _MOST_CLASSES = 2000, 3, 50, 20
_LONGEST_WORD = 10
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?")

Kind = Literal[
    "value",
    "list",  # Of texts.
    "flags",  # A list of 0 and 1.
    "map",  # Texts by letter.
    "scores",  # Numbers by text.
    "chat",
    "grid",  # A list of lists.
    "rows",  # A list of objects, whose fields are profiled too.
]


@dataclass(frozen=True, eq=False)
class Column:
    path: str
    kind: Kind
    rows: int
    cells: Sequence[Any]  # Those of the sample that are not blank. For a value, as text.

    @cached_property
    def values(self) -> frozenset[str]:
        return frozenset(map(label_value, set(self.cells))) if self.kind == "value" else frozenset()

    @property
    def distinct(self) -> int:
        return len(self.values)

    @property
    def is_boolean(self) -> bool:
        return self.values == {"0", "1"}

    @property
    def is_categorical(self) -> bool:
        return 0 < self.distinct <= min(_MOST_CLASSES, max(2, self.rows / 2))

    @cached_property
    def is_numeric(self) -> bool:
        return bool(self.values) and all(_NUMBER.fullmatch(as_value(cell)) for cell in set(self.cells))

    @property
    def is_fractional(self) -> bool:
        return self.is_numeric and not all(value.lstrip("-").isdigit() for value in self.values)

    @property
    def is_lettered(self) -> bool:
        """Holds A, B, C and so on, as keys do."""
        letters = {value.strip("().") for value in self.values}
        return len(letters) > 1 and letters <= set("abcdefghij"[: len(letters) + 1])

    @property
    def is_identifier(self) -> bool:
        return re.fullmatch(IDENTIFIER, self.path.lower()) is not None

    @cached_property
    def is_prose(self) -> bool:
        """Varied, made of letters, and not an identifier."""
        if self.kind == "chat":
            return True
        worded = sum(any(map(str.isalpha, value)) for value in self.values)
        return worded > min(self.rows / 4, 50) and 2 * worded > self.distinct > 2 and not self.is_identifier

    @cached_property
    def mean_length(self) -> float:
        return sum(map(len, self.cells)) / max(1, len(self.cells))

    @cached_property
    def has_sentences(self) -> bool:
        """As opposed to a word or two."""
        texts = [str(text) for cell in self.cells for text in cell] if self.kind == "list" else self.cells
        if self.kind not in ("value", "list"):
            return self.kind == "chat"
        # Chinese, Japanese and Thai put no spaces between words.
        wordy = sum(len(text.split()) > 2 or (len(text) > _LONGEST_WORD and not text.isascii()) for text in texts)
        return 2 * wordy > len(texts)

    def is_named(self, pattern: str) -> bool:
        return re.fullmatch(pattern, loose(self.path)) is not None


def named(columns: Iterable[Column], pattern: str) -> list[Column]:
    return [column for column in columns if column.is_named(pattern)]


def best_named(columns: Sequence[Column], patterns: Iterable[str]) -> list[Column]:
    """Those that fit the first pattern that any fits."""
    return next((found for pattern in patterns if (found := named(columns, pattern))), [])


def of_kind(columns: Iterable[Column], *kinds: Kind) -> list[Column]:
    """Without the blank ones, which can play no part in a reading."""
    return [column for column in columns if column.kind in kinds and column.cells]


def profile(table: Table) -> list[Column]:
    """From rows spread over the whole table, since many files are sorted."""
    rows = _spread(len(table))
    return [
        column for name, cells in table.columns.items() for column in _columns(name, [cells[row] for row in rows], 0)
    ]


def _spread(count: int) -> list[int]:
    """In pairs of neighbours at uneven steps, since an even step would see one label of a file that cycles."""
    if count <= _SAMPLE:
        return list(range(count))
    golden_ratio = (5**0.5 - 1) / 2
    starts = {int(step * golden_ratio % 1 * (count - 1)) for step in range(_SAMPLE // 2)}
    return sorted(starts | {start + 1 for start in starts})


def _columns(path: str, cells: list[Any], depth: int) -> Iterator[Column]:
    if any(isinstance(cell, bytes) and b"\0" in cell[:64] for cell in cells):
        return  # An image or a sound.
    parsed = [as_structure(cell) for cell in cells if cell is not None and cell != ""]
    if parsed and all(isinstance(cell, list) for cell in parsed):
        yield from _list_columns(path, parsed, len(cells), depth)
    elif parsed and all(isinstance(cell, dict) for cell in parsed):
        yield from _object_columns(path, parsed, len(cells), depth)
    else:
        yield Column(path, "value", len(cells), list(filter(None, map(as_text, cells))))


def _list_columns(path: str, lists: list[list[Any]], rows: int, depth: int) -> Iterator[Column]:
    members = [member for cell in lists for member in cell]
    if not members:
        yield Column(path, "value", rows, [])
    elif all(isinstance(member, list) for member in members):
        yield Column(path, "grid", rows, lists)
    elif not all(isinstance(member, dict) for member in members):
        flags = all(as_value(member) in ("0", "1") for member in members)
        yield Column(path, "flags" if flags else "list", rows, lists)
    elif messages_of(members):
        yield Column(path, "chat", rows, lists)
    else:
        yield Column(path, "rows", rows, lists)
        for key in list(members[0])[:_MOST_FIELDS] if depth < _DEEPEST else ():
            yield from _columns(f"{path}.{key}", [[member.get(key) for member in cell] for cell in lists], depth + 1)


def _object_columns(path: str, objects: list[dict[Any, Any]], rows: int, depth: int) -> Iterator[Column]:
    members = [member for cell in objects for member in cell.values() if member is not None]
    if members and all(isinstance(member, int | float | Number) for member in members):
        yield Column(path, "scores", rows, objects)
    elif members and all(len(str(key)) == 1 for cell in objects for key in cell):
        yield Column(path, "map", rows, objects)
    else:
        for key in list(objects[0])[:_MOST_FIELDS] if depth < _DEEPEST else ():
            yield from _columns(f"{path}.{key}", [cell.get(key) for cell in objects], depth + 1)

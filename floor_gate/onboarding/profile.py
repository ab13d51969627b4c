"""What kind of values each column of a table holds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from floor_gate.data.items.cells import as_structure, as_text
from floor_gate.data.items.labels import label_value
from floor_gate.data.readers.table import Number, Table

_SAMPLE, _DEEPEST, _MOST_CLASSES = 2000, 3, 20


@dataclass(frozen=True)
class Column:
    path: str
    # One value; a list of texts; a list of 0 and 1; texts by label; scores by text.
    kind: Literal["value", "list", "flags", "map", "scores"]
    rows: int
    values: frozenset[str] = frozenset()

    @property
    def distinct(self) -> int:
        return len(self.values)

    @property
    def is_boolean(self) -> bool:
        return self.values == {"0", "1"}

    @property
    def is_categorical(self) -> bool:
        return self.kind == "value" and self.distinct <= min(_MOST_CLASSES, max(2, self.rows / 2))

    @property
    def is_prose(self) -> bool:
        """Varied, made of letters, and not an identifier."""
        worded = sum(any(map(str.isalpha, value)) for value in self.values)
        name = self.path.lower()
        identifier = name in ("id", "uid", "uuid", "idx", "url") or name.endswith(("_id", " id", ".id"))
        return worded > min(self.rows / 4, 50) and 2 * worded > self.distinct > 2 and not identifier


def profile(table: Table) -> list[Column]:
    """From rows spread over the whole table, since many files are sorted."""
    step = max(1, len(table) // _SAMPLE)
    return [column for name, cells in table.columns.items() for column in _columns(name, cells[::step], 0)]


def _columns(path: str, cells: list[Any], depth: int) -> Iterator[Column]:
    parsed = [as_structure(cell) for cell in cells if cell is not None]
    if parsed and all(isinstance(cell, list) for cell in parsed):
        members = [member for cell in parsed for member in cell]
        if members and all(isinstance(member, dict) for member in members):
            for key in list(members[0]) if depth < _DEEPEST else ():
                yield from _columns(
                    f"{path}.{key}", [[member.get(key) for member in cell] for cell in parsed], depth + 1
                )
        else:
            yield Column(path, "flags" if {*map(label_value, members)} <= {"0", "1"} else "list", len(cells))
    elif parsed and all(isinstance(cell, dict) for cell in parsed):
        members = [member for cell in parsed for member in cell.values() if member is not None]
        if all(isinstance(member, int | float | Number) for member in members):
            yield Column(path, "scores", len(cells))
        elif all(len(str(key)) == 1 for cell in parsed for key in cell):
            yield Column(path, "map", len(cells))
        else:
            for key in list(parsed[0])[:50] if depth < _DEEPEST else ():
                yield from _columns(f"{path}.{key}", [cell.get(key) for cell in parsed], depth + 1)
    else:
        yield Column(path, "value", len(cells), frozenset(map(label_value, filter(None, map(as_text, cells)))))

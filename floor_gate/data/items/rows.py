"""The rows of a split's shards, with columns found by name and faults reported by place."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, overload

from floor_gate.base.errors import FloorGateError, MissingColumnError
from floor_gate.base.places import Place
from floor_gate.base.remarks import Remark
from floor_gate.base.text import listing, nearest, plural, quote
from floor_gate.data.items.cells import as_structure
from floor_gate.data.readers.table import Table, holds, loose

_SHOWN = 3
_ABSENT = object()


class Places(Sequence[Place]):
    """The place of each source row, counted across the shards."""

    def __init__(self, tables: list[Table]) -> None:
        self._shards = [(table.file, table.lines, table.unit) for table in tables]
        self.starts = [0, *itertools.accumulate(map(len, tables))]

    def __len__(self) -> int:
        return self.starts[-1]

    @overload
    def __getitem__(self, row: int) -> Place: ...
    @overload
    def __getitem__(self, row: slice) -> list[Place]: ...
    def __getitem__(self, row: int | slice) -> Place | list[Place]:
        if isinstance(row, slice):
            return [self[at] for at in range(len(self))[row]]
        shard = bisect.bisect_right(self.starts, row) - 1
        file, lines, unit = self._shards[shard]
        return Place(file, lines[row - self.starts[shard]], unit)


class Rows:
    """`numbers` are the source rows still in play; every list of cells is aligned with it."""

    def __init__(self, tables: list[Table], *, private: bool = False) -> None:
        self.tables = tables
        self.places = Places(tables)
        self.numbers: Sequence[int] = range(len(self.places))
        self.remarks = [remark for table in tables for remark in table.remarks]
        self.private = private

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def file(self) -> str:
        return listing((table.file for table in self.tables), 2)

    def cells(self, path: str) -> list[Any]:
        return self.in_play([cell for table in self.tables for cell in field(table, path, private=self.private)])

    def in_play(self, cells: list[Any]) -> list[Any]:
        return cells if len(self.numbers) == len(cells) else [cells[row] for row in self.numbers]

    def keep(self, wanted: Iterable[bool], code: str, why: str) -> None:
        before = len(self)
        self.numbers = list(itertools.compress(self.numbers, wanted))
        if not self.numbers:
            raise FloorGateError(f"{self.file}: no row is left after {why}. Check its values.")
        if len(self) < before:
            self.remarks.append(Remark(code=code, message=f"{plural(before - len(self), 'row')} left out by {why}."))

    def note_unmatched(self, key: str, listed: set[str], present: Iterable[str]) -> None:
        if absent := sorted(listed.difference(present)):
            message = f"No row has the value {listing(map(quote, absent))}, which `{key}` lists. Check its spelling."
            self.remarks.append(Remark(code="unmatched_value", message=message))

    def remark(self, code: str, message: str, rows: Sequence[int]) -> None:
        """Warn of these rows, if there are any. `{}` in the message stands for their number."""
        if rows:
            places = tuple(self.places[self.numbers[row]] for row in rows[:_SHOWN])
            self.remarks.append(Remark(code=code, message=message.format(plural(len(rows), "row")), places=places))

    def refuse(self, rows: Sequence[int], problem: str, fix: str, shown: Callable[[int], Any] | None = None) -> None:
        """Fail if there are any such rows, listing the first few."""
        if not rows:
            return
        summary = f"{problem} in {plural(len(rows), 'row')}"
        if self.private:
            raise FloorGateError(f"{self.file}: {summary}, not shown since the split is private. {fix}")
        places = [self.places[self.numbers[row]] for row in rows[:_SHOWN]]
        examples = [
            (f"{place.unit} {place.line}" if place.file == places[0].file else str(place))
            + (f" ({quote('' if shown(row) is None else shown(row))})" if shown else "")
            for row, place in zip(rows, places, strict=False)
        ]
        more = ", …" if len(rows) > _SHOWN else ""
        first = places[0]
        raise FloorGateError(
            f"{first.file}: {summary}: {', '.join(examples)}{more}. {fix}",
            file=first.file,
            line=first.line if first.unit == "line" else None,
        )


def field(table: Table, path: str, *, private: bool = False) -> list[Any]:
    """A column, or a dotted field inside one."""
    found = _best_keys(table.columns, path)
    if len(found) > 1:
        names = " and ".join(map(quote, found))
        raise FloorGateError(f"{table.file}: {quote(path)} could be {names}. Spell it exactly.", file=table.file)
    if found:
        rest = _rest(path, found[0])
        if not rest:
            return table.columns[found[0]]
        cells = [_descend(cell, rest) for cell in table.columns[found[0]]]
        if any(cell is not _ABSENT for cell in cells):
            return [None if cell is _ABSENT else cell for cell in cells]
    known = [
        *table.names,
        *(name for column, cells in table.columns.items() for name in _inner_names(column, cells[0])),
    ]
    # In a file without a header, the "names" would be a row.
    hint = "" if private else f"{nearest(path, known, 0.6)} Its columns are {listing(map(quote, known), 20)}."
    if path.isdigit() and not all(name.isdigit() for name in table.names):
        hint += " If it has no header, set `header = false` (--header false)."
    raise MissingColumnError(f"{table.file}: there is no column {quote(path)}.{hint}", file=table.file, column=path)


def _best_keys(keys: Iterable[str], path: str) -> list[str]:
    """The longest match wins, so a name that holds the dot does; then an exact match over a loose one."""
    fits = {key: (len(loose(key)), f"{path}.".startswith(f"{key}.")) for key in keys if holds(key, path)}
    return [key for key, fit in fits.items() if fit == max(fits.values())]


def _rest(path: str, key: str) -> str:
    return ".".join(path.split(".")[key.count(".") + 1 :])


def _descend(cell: Any, path: str) -> Any:
    if not path:
        return cell
    cell = as_structure(cell)
    if isinstance(cell, dict):
        keys = [path] if path in cell else _best_keys(map(str, cell), path)
        return _descend(cell.get(keys[0]), _rest(path, keys[0])) if len(keys) == 1 else _ABSENT
    if not isinstance(cell, list):
        return _ABSENT
    head, _, rest = path.partition(".")
    if head.isdecimal() and len(head) < 9:
        return _descend(cell[int(head)], rest) if int(head) < len(cell) else _ABSENT
    members = [_descend(member, path) for member in cell]
    return _ABSENT if all(m is _ABSENT for m in members) else [None if m is _ABSENT else m for m in members]


def _inner_names(name: str, cell: Any) -> list[str]:
    if isinstance(cell, list) and cell:
        return _inner_names(name, cell[0])
    if not isinstance(cell, dict):
        return []
    return [path for key, member in cell.items() for path in _inner_names(f"{name}.{key}", member) or [f"{name}.{key}"]]

"""The interface that every reader meets."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count
from typing import Any

from floor_gate.core.errors import FloorGateError
from floor_gate.core.limits import COLUMNS
from floor_gate.core.remarks import Place, Remark
from floor_gate.core.text import plural

ALL_SHEETS = "@sheets"  # As `rows`: every sheet of a workbook that has the columns.
ANY_DEPTH = "**"  # As `rows`: the rows of a JSON object, under however many levels of ids.
ID = "@id"  # The columns `@id1`, `@id2` and so on then hold each row's ids, outermost first.
SHEET = "@sheet"  # The column that then holds each row's sheet.

Cells = Mapping[Any, Any]  # New values for one row, by the name of the column, or in a grid by its place from 0.


class Number(str):
    """A JSON number as it was written, since `1.10` as an answer is not `1.1`."""

    __slots__ = ()


class Uncomputed(str):
    """The blank that stands for a spreadsheet formula which was saved without its value."""

    address: str  # Such as "B5".
    had_placeholder: bool  # A stand-in such as 0 was stored, rather than nothing.


@lru_cache(maxsize=4096)
def loose(name: str) -> str:
    """Return a column's name without the case and spacing that vary between saves."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", unicodedata.normalize("NFKC", name)).casefold()


def holds(column: str, path: str) -> bool:
    """Say whether a dotted path is this column or lies inside it."""
    return loose(path) == loose(column) or loose(path).startswith(loose(column) + ".")


def overlap(one: str, other: str) -> bool:
    """Say whether either dotted path lies inside the other."""
    return holds(one, other) or holds(other, one)


def unused_name(name: str, used: set[str]) -> str:
    """Make an id for a copy of the row that has this one, and add it to the `used` ones."""
    new = next(one for number in count(1) if (one := f"{name}-twin-{number}") not in used)
    used.add(new)
    return new


def line_break_of(text: str) -> str:
    """Return the kind of line break that a file's text has."""
    found = re.search(r"\r\n?|\n", text)
    return found[0] if found else "\n"


def row_remarks(code: str, message: str, rows: Sequence[int], place: Callable[[int], Place]) -> list[Remark]:
    """Return a warning about these rows, if there are any. The first `{}` in the message stands for their number."""
    counted = message.replace("{}", plural(len(rows), "row"), 1)
    return [Remark(code=code, message=counted, places=tuple(map(place, rows[:3])))] if rows else []


@dataclass(frozen=True)
class Request:
    """What to read from a file. With nothing `wanted`, every column is read."""

    file: str
    wanted: tuple[str, ...] = ()
    rows: str | None = None
    header: bool = True
    encoding: str | None = None
    private: bool = False  # No error may quote the file.
    nested: str | None = None  # The column in which each row holds rows of its own.
    optional: tuple[str, ...] = ()  # Read too where the file has them, but no help in finding the rows.

    @property
    def sought(self) -> tuple[str, ...]:
        """The columns by which the header, or the list of rows, is found."""
        return (self.nested,) if self.nested else self.wanted

    def wants(self, column: str) -> bool:
        return not self.wanted or any(holds(column, path) for path in (*self.wanted, *self.optional))

    def found_among(self, columns: Iterable[object]) -> int:
        names = [str(column) for column in columns if column not in (None, "") and len(str(column)) < 500]
        return sum(any(holds(name, path) for name in names) for path in self.sought)

    def detail(self, quotation: object) -> str:
        """Return words for an error that may quote the file, or a stand-in for them if the split is private."""
        return "not shown, since the split is private" if self.private else str(quotation)

    def error(self, problem: str, line: int | None = None, unit: str = "line") -> FloorGateError:
        place = self.file if line is None else f"{self.file}, {unit} {line}"
        return FloorGateError(f"{place}: {problem}", file=self.file, line=line if unit == "line" else None)

    def empty(self) -> FloorGateError:
        return self.error("the file is empty: it has no rows. Check that it was saved whole.")


@dataclass(frozen=True)
class Edits:
    """Changes to a table, by row number."""

    dropped: Collection[int] = ()
    cells: Mapping[int, Cells] = field(default_factory=dict)
    added: Sequence[tuple[int, Cells]] = ()  # Copies of these rows, with new values, to follow the last.

    def __bool__(self) -> bool:
        return bool(self.dropped or self.cells or self.added)

    def rows(self, count: int) -> list[tuple[int, Cells]]:
        """List the rows that a table of `count` rows has after the changes, each as an old row with its new values."""
        kept = [(row, self.cells.get(row, {})) for row in range(count) if row not in self.dropped]
        return [*kept, *self.added]

    def renumbered(self, numbers: Mapping[int, int]) -> Edits:
        """Return the changes to the rows in `numbers`, under the numbers that those have in another table."""
        return Edits(
            {numbers[row] for row in self.dropped if row in numbers},
            {numbers[row]: cells for row, cells in self.cells.items() if row in numbers},
            [(numbers[row], cells) for row, cells in self.added if row in numbers],
        )

    def renamed(self, column: Callable[[Any], Any]) -> Edits:
        """Return the changes under the names that the columns have in another table."""

        def by_column(cells: Cells) -> Cells:
            return {column(name): value for name, value in cells.items()}

        cells = {row: by_column(new) for row, new in self.cells.items()}
        return Edits(self.dropped, cells, [(row, by_column(new)) for row, new in self.added])


def edited_records(records: dict[int, str], last: int, edits: Edits, with_cells: Callable[[str, Cells], str]) -> str:
    """Return a text file with the edits made.

    `records` has the text of each row, by the number that `edits` uses for it. Added rows follow the record `last`.
    """
    written = records | {number: with_cells(records[number], cells) for number, cells in edits.cells.items()}
    if edits.added:
        line_break = line_break_of("".join(records.values()))
        ending = [written[last], *(with_cells(records[number], cells) for number, cells in edits.added)]
        written[last] = "".join(one if one.endswith(("\r", "\n")) else one + line_break for one in ending)
    return "".join(record for number, record in written.items() if number not in edits.dropped)


@dataclass
class Table:
    """The columns that were read from a file, with each row's place and the means to write the file back."""

    file: str
    names: list[str]  # Of every column, read or not.
    columns: dict[str, list[Any]]  # None where a row has no value.
    lines: Sequence[int]
    write: Callable[[Edits], bytes]  # The file, in its own format, with these changes.
    unit: str = "line"
    rows_key: str | None = None  # Where the rows were found, if the reader had to look.
    remarks: list[Remark] = field(default_factory=list)
    class_names: dict[str, list[str]] = field(default_factory=dict)  # By the `loose` name of a `ClassLabel` column.
    has_uncomputed: bool = False  # Some cell is `Uncomputed`.
    units: Sequence[str] = ()  # In place of `unit`, where the rows come from several sheets.

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> Place:
        return Place(self.file, self.lines[row], self.units[row] if self.units else self.unit)

    def taking(self, rows: Sequence[int]) -> Table:
        """Return a table of these rows, which may repeat."""
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        units = self.units and [self.units[row] for row in rows]
        return replace(self, columns=columns, lines=[self.lines[row] for row in rows], units=units)

    def edited(self, edits: Edits) -> Table:
        """Return a copy with the changes made in memory."""
        rows = edits.rows(len(self))
        table = self.taking([row for row, _ in rows])
        for at, (_, cells) in enumerate(rows):
            for name in cells.keys() & table.columns.keys():  # A joined side file does not keep its ids.
                table.columns[name][at] = cells[name]
        return table


class Records:
    """Gathers the wanted columns of rows that are mappings and may differ in their keys."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._names: dict[Any, None] = {}
        self.columns: dict[str, list[Any]] = {}
        self._readers: list[tuple[Any, Callable[[Any], None]]] = []
        self.count = 0

    @property
    def names(self) -> list[str]:
        return [str(name) for name in self._names]

    def add(self, row: Any) -> None:
        if not row.keys() <= self._names.keys():
            for name in [name for name in row if name not in self._names]:
                self._names[name] = None
                COLUMNS.check(len(self._names), self._request.file)
                if self._request.wants(str(name)):
                    self.columns[str(name)] = column = [None] * self.count
                    self._readers.append((name, column.append))
        for name, append in self._readers:
            append(row.get(name))
        self.count += 1

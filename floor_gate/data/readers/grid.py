"""Rows of cells under a header, as in delimited text and spreadsheets."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from floor_gate.core.limits import COLUMNS, ITEMS
from floor_gate.core.remarks import Place
from floor_gate.core.text import quote
from floor_gate.data.readers.table import Edits, Request, Table, Uncomputed, row_remarks

HEADER_SEARCH = 30


class Row(NamedTuple):
    line: int  # Its first, if it has several.
    cells: Sequence[Any]


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled(cells: Sequence[Any]) -> int:
    """Count the cells that are not blank."""
    return sum(not is_blank(cell) for cell in cells)


def _is_made_of_formulas(cells: Sequence[Any]) -> bool:
    """Say whether a row looks empty only because its formulas have no value. A lone one may be a total, and no row."""
    formulas = [cell for cell in cells if isinstance(cell, Uncomputed)]
    return len(formulas) > 1 or any(cell.had_placeholder or len(cells) == 1 for cell in formulas)


def header_place(rows: Sequence[Row], request: Request) -> int:
    """Return which of the first rows is the header. The rows above it are a title."""
    # Numbers for names mean that the header was forgotten, and any row might match them.
    if not all(name.isdigit() for name in request.sought):
        found = [request.found_among(row.cells) for row in rows]
        if max(found) >= min(2, len(request.sought)):
            return found.index(max(found))
    counts = [filled(row.cells) for row in rows]
    usual = sorted(counts)[len(counts) // 2]
    return next(at for at, count in enumerate(counts) if count >= min(2, usual) and 2 * count > usual)


def read_grid(rows: Iterable[Row], request: Request, write: Callable[[Edits], bytes], unit: str = "line") -> Table:
    """Make a table of the rows under the header. `write` is given edits by a row's line and a column's place."""
    remaining = (row for row in rows if not all(map(is_blank, row.cells)) or _is_made_of_formulas(row.cells))
    first = list(itertools.islice(remaining, HEADER_SEARCH))
    if not first:
        raise request.empty()
    start = header_place(first, request) + 1 if request.header else 0
    header = first[start - 1].cells if request.header else None
    width = len(first[0].cells if header is None else header)
    COLUMNS.check(width, request.file)
    if header is None:
        names = [str(at + 1) for at in range(width)]
    else:
        names = ["" if cell is None else str(cell) for cell in header]
    wanted = {at: name for at, name in enumerate(names) if name.strip() and request.wants(name)}
    columns: dict[str, list[Any]] = {name: [] for name in wanted.values()}
    if len(columns) < len(wanted):
        if request.wanted:
            twice = next(name for name in columns if names.count(name) > 1)
            problem = f"two columns are named alike ({request.detail(quote(twice))}). Rename one."
            raise request.error(problem, first[start - 1].line, unit)
        wanted = {names.index(name): name for name in columns}
    readers = [(at, columns[name].append) for at, name in wanted.items()]
    lines, repeated = [], []
    for line, cells in itertools.chain(first[start:], remaining):
        if len(cells) > width and filled(cells[width:]):
            problem = f"this row has {len(cells)} cells, but the first has {width}."
            raise request.error(f"{problem} Put quotation marks around a text that holds the separator.", line, unit)
        if cells == header:
            repeated.append(line)
            continue
        for at, append in readers:
            append(cells[at] if at < len(cells) else None)
        lines.append(line)
        ITEMS.check(len(lines), request.file)

    def write_by_row(edits: Edits) -> bytes:
        return write(edits.renumbered(dict(enumerate(lines))).renamed(names.index))

    table = Table(request.file, [name for name in names if name.strip()], columns, lines, write_by_row, unit)
    titles = [row.line for row in first[: max(start - 1, 0)]]
    place = partial(Place, request.file, unit=unit)
    table.remarks += row_remarks("title_rows", "Skipped {} above the header.", titles, place)
    table.remarks += row_remarks("header_rows", "Skipped {} repeating the header.", repeated, place)
    return table

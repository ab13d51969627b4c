"""Rows of cells under a header, as in delimited text and spreadsheets."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from floor_gate.core.limits import COLUMNS, ITEMS
from floor_gate.core.remarks import Place
from floor_gate.core.text import quote
from floor_gate.data.readers.table import Edits, Request, Table, Uncomputed, row_remarks

HEADER_SEARCH = 30


class Row(NamedTuple):
    first_line: int
    last_line: int
    cells: Sequence[Any]


class GridEdits(NamedTuple):
    """Changes by line number, as a file's own writer needs them."""

    dropped: set[int]
    cells: dict[range, dict[int, Any]]  # For the lines of a row, its new values by the column's place.
    added: list[tuple[range, dict[int, Any]]]  # The same for copies of rows, which go after the line `last`.
    last: int


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled(cells: Sequence[Any]) -> int:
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


def read_grid(
    rows: Iterable[Row], request: Request, write_lines: Callable[[GridEdits], bytes], unit: str = "line"
) -> Table:
    remaining = (row for row in rows if not all(map(is_blank, row.cells)) or _is_made_of_formulas(row.cells))
    first = list(itertools.islice(remaining, HEADER_SEARCH))
    if not first:
        raise request.empty()
    start = header_place(first, request) + 1 if request.header else 0
    header = first[start - 1].cells if request.header else None
    width = len(first[0].cells if header is None else header)
    COLUMNS.check(width, request.file)
    names = [str(at + 1) if header is None else "" if header[at] is None else str(header[at]) for at in range(width)]
    wanted = {at: name for at, name in enumerate(names) if name.strip() and request.wants(name)}
    columns: dict[str, list[Any]] = {name: [] for name in wanted.values()}
    if len(columns) < len(wanted):
        if request.wanted:
            twice = next(name for name in columns if names.count(name) > 1)
            raise request.error(
                f"two columns are named alike ({request.detail(quote(twice))}). Rename one.",
                first[start - 1].first_line,
                unit,
            )
        wanted = {names.index(name): name for name in columns}
    readers = [(at, columns[name].append) for at, name in wanted.items()]
    firsts, lasts, repeated = [], [], []
    for first_line, last_line, cells in itertools.chain(first[start:], remaining):
        if len(cells) > width and filled(cells[width:]):
            problem = f"this row has {len(cells)} cells, but the first has {width}."
            raise request.error(
                f"{problem} Put quotation marks around a text that holds the separator.", first_line, unit
            )
        if cells == header:
            repeated.append(first_line)
            continue
        for at, append in readers:
            append(cells[at] if at < len(cells) else None)
        firsts.append(first_line)
        lasts.append(last_line)
        if len(firsts) > ITEMS.most:
            raise ITEMS.error(request.file)

    def write(edits: Edits) -> bytes:
        dropped = {line for row in edits.dropped for line in range(firsts[row], lasts[row] + 1)}
        return write_lines(GridEdits(dropped, dict(placed(edits.cells.items())), placed(edits.added), lasts[-1]))

    def placed(rows: Iterable[tuple[int, Mapping[str, Any]]]) -> list[tuple[range, dict[int, Any]]]:
        return [
            (range(firsts[row], lasts[row] + 1), {names.index(name): value for name, value in values.items()})
            for row, values in rows
        ]

    table = Table(request.file, [name for name in names if name.strip()], columns, firsts, write, unit)
    titles = [row.first_line for row in first[: max(start - 1, 0)]]
    place = partial(Place, request.file, unit=unit)
    table.remarks += row_remarks("title_rows", "Skipped {} above the header.", titles, place)
    table.remarks += row_remarks("header_rows", "Skipped {} repeating the header.", repeated, place)
    return table

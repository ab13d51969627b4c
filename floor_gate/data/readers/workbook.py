"""Excel workbooks."""

from __future__ import annotations

import datetime
import io
import itertools
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from floor_gate.base.errors import FloorGateError, SeveralTablesError
from floor_gate.base.limits import WORKBOOK
from floor_gate.base.remarks import Remark
from floor_gate.base.text import listing, plural, quote
from floor_gate.data.readers.formulas import numbered_rows, uncomputed_cells
from floor_gate.data.readers.grid import HEADER_SEARCH, Row, filled, read_grid
from floor_gate.data.readers.table import Request, Table, Uncomputed, loose
from floor_gate.data.readers.workbook_edits import edited_workbook


def read_workbook(data: bytes, request: Request) -> Table:
    with _refusing_damage(request):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            WORKBOOK.check(sum(entry.file_size for entry in archive.infolist()), request.file)
            if "[Content_Types].xml" not in archive.namelist():
                raise request.error("it is a zip archive, and not an xlsx workbook. Unpack it, or use gzip.")
        return _read(data, request)


@contextmanager
def _refusing_damage(request: Request) -> Iterator[None]:
    """Writing needs it too, since it meets the parts that reading passed over."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (FloorGateError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise request.error(
            f"cannot read it as an xlsx workbook ({request.detail(error)}). Save it as xlsx or CSV."
        ) from None


def _read(data: bytes, request: Request) -> Table:
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    sheet = _sheet(book.worksheets, request)
    uncomputed = uncomputed_cells(data, sheet)
    write = partial(edited_workbook, data, request.file, sheet.title, sheet._worksheet_path, uncomputed)
    table = read_grid(_rows(sheet, uncomputed), request, _refusing_damage(request)(write), "row")
    table.has_uncomputed = bool(uncomputed)
    table.rows_key = sheet.title if len(book.worksheets) > 1 else None
    dated = sorted(
        {row for cells in table.columns.values() for row, cell in enumerate(cells) if isinstance(cell, datetime.date)}
    )
    if dated:
        message = f"The spreadsheet stores a date, not text, in {plural(len(dated), 'row')}; it is read as YYYY-MM-DD."
        table.remarks.append(Remark(code="date_cells", message=message, places=tuple(map(table.place, dated[:3]))))
    return table


def _value(cell: Any) -> Any:
    if cell.data_type == "e":  # A cell that shows an error such as #REF! has no value.
        return None
    return unescape(cell.value) if cell.data_type == "s" and cell.value else cell.value


def _rows(sheet: Any, uncomputed: Mapping[tuple[int, int], Uncomputed]) -> Iterator[Row]:
    width = 0
    for number, cells in numbered_rows(sheet):
        values = [uncomputed.get((number, column), _value(cell)) for column, cell in enumerate(cells, 1)]
        width = max(width, len(values))
        yield Row(number, number, values + [None] * (width - len(values)))


def _sheet(sheets: list[Any], request: Request) -> Any:
    if request.rows:
        fitting = [sheet for sheet in sheets if loose(sheet.title) == loose(request.rows)]
    else:
        tops = [(sheet, list(itertools.islice(_rows(sheet, {}), HEADER_SEARCH))) for sheet in sheets]
        fits = [
            (
                max((request.found_among(row.cells) for row in top), default=0),
                any(filled(row.cells) > 1 for row in top),
            )
            for _, top in tops
        ]
        fitting = [sheet for (sheet, _), fit in zip(tops, fits, strict=True) if fit == max(fits)]
    if not fitting:
        names = listing(quote(sheet.title) for sheet in sheets)
        raise request.error(f"there is no sheet {quote(request.rows)}. Set `rows` to one of: {names}.")
    if len(fitting) > 1:
        raise SeveralTablesError(request.file, [sheet.title for sheet in fitting])
    return fitting[0]

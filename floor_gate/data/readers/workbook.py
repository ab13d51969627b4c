"""Excel workbooks."""

from __future__ import annotations

import datetime
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import openpyxl
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.xml.constants import MAX_ROW

from floor_gate.core.errors import FloorGateError, SeveralTablesError
from floor_gate.core.limits import COLUMNS, ITEMS, WORKBOOK
from floor_gate.core.text import listing, quote
from floor_gate.data.readers.grid import HEADER_SEARCH, Row, filled, read_grid
from floor_gate.data.readers.table import ALL_SHEETS, SHEET, Edits, Request, Table, Uncomputed, loose, row_remarks
from floor_gate.data.readers.workbook_writing import Sheet

_FORMULA = re.compile(rb"[<:]f[\s/>]")
# A spreadsheet always writes this element. A library leaves it out, or asks in it for a calculation on opening.
_CALCULATED = re.compile(rb"""[<:]calcPr\b(?![^<>]*\bfullCalcOnLoad\s*=\s*["'](?:1|true))""")
_PLACEHOLDERS = (None, "", "0", 0, datetime.time(), datetime.timedelta())  # The last two are 0, formatted.
_QUOTED = re.compile(r"""(")[^"]*"|'[^']*'""")
_TEXT_EXPRESSION = re.compile(r'=(?:"+|[^<>=&]*&[^<>=]*|(?:_xlfn\.)?(?:CONCAT(?:ENATE)?|TEXTJOIN|TRIM|SUBSTITUTE))')


def read_workbook(data: bytes, request: Request) -> Table:
    with _refusing_damage(request):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            WORKBOOK.check(sum(entry.file_size for entry in archive.infolist()), request.file)
            if "[Content_Types].xml" not in archive.namelist():
                raise request.error("it is a zip archive, and not an xlsx workbook. Unpack it, or use gzip.")
        return _read(data, request)


@contextmanager
def _refusing_damage(request: Request) -> Iterator[None]:
    """Turn openpyxl's errors into ours. Writing needs this too, since it meets parts that reading passed over."""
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
    if request.rows == ALL_SHEETS:
        # Two of the columns are enough, so that a sheet which lacks another is refused, and not passed over.
        sheets = _fitting_sheets(book.worksheets, request, enough=min(2, len(request.wanted)))
        return _end_to_end(data, request, {sheet.title: _table(data, sheet, request) for sheet in sheets})
    sheet = _sheet(book.worksheets, request)
    return replace(_table(data, sheet, request), rows_key=sheet.title if len(book.worksheets) > 1 else None)


def _end_to_end(data: bytes, request: Request, tables: dict[str, Table]) -> Table:
    """Join the tables of several sheets into one, in which a further column names each row's sheet."""
    origins = [(title, row) for title, table in tables.items() for row in range(len(table))]
    ITEMS.check(len(origins), request.file)
    spellings = {title: {loose(name): name for name in table.columns} for title, table in tables.items()}
    names = {key: name for own in spellings.values() for key, name in own.items()}
    columns: dict[str, list[Any]] = {name: [] for name in names.values()}
    for title, table in tables.items():
        for key, name in names.items():
            columns[name] += table.columns[spellings[title][key]] if key in spellings[title] else [None] * len(table)

    def edits_in(title: str, edits: Edits) -> Edits:
        rows = {at: row for at, (sheet, row) in enumerate(origins) if sheet == title}
        return edits.renumbered(rows).renamed(lambda name: spellings[title][loose(name)])

    def write(edits: Edits) -> bytes:
        written = data
        for title in tables:
            if own := edits_in(title, edits):
                written = read_workbook(written, replace(request, rows=title)).write(own)
        return written

    units = {title: f"sheet {quote(title)}, row" for title in tables}
    return Table(
        request.file,
        [*dict.fromkeys(name for table in tables.values() for name in table.names), SHEET],
        columns | {SHEET: [title for title, _ in origins]},
        [tables[title].lines[row] for title, row in origins],
        write,
        "row",
        remarks=[remark for table in tables.values() for remark in table.remarks],
        has_uncomputed=any(table.has_uncomputed for table in tables.values()),
        units=[units[title] for title, _ in origins],
    )


def _table(data: bytes, sheet: Any, request: Request) -> Table:
    @_refusing_damage(request)
    def write(edits: Edits) -> bytes:
        copy, last = Sheet(data, request.file, sheet.title, sheet._worksheet_path), table.lines[-1]
        if edits.added:
            copy.copy_rows([row for row, _ in edits.added], last)
        if edits.cells or edits.added:
            old, new = dict(_rows(sheet, {})), dict(edits.cells)
            for number, (row, cells) in enumerate(edits.added, last + 1):
                old[number], new[number] = old[row], cells
            copy.put_values(old, new)
        if edits.dropped:
            copy.drop_rows(sorted(edits.dropped), table.lines[0], last)
        return copy.saved() if edits else data

    uncomputed = _uncomputed_cells(data, sheet)
    table = read_grid(_rows(sheet, uncomputed), request, write, "row")
    table.has_uncomputed = bool(uncomputed)
    # `fix` reads every column, but only those that the split names are warned of.
    read = [cells for name, cells in table.columns.items() if Request.wants(request, name)]
    dated = sorted({row for cells in read for row, cell in enumerate(cells) if isinstance(cell, datetime.date)})
    message = "The spreadsheet stores a date, not text, in {}; it is read as YYYY-MM-DD."
    table.remarks += row_remarks("date_cells", message, dated, table.place)
    return table


def _value(cell: Any) -> Any:
    if cell.data_type == "e":  # A cell that shows an error such as #REF! has no value.
        return None
    return unescape(cell.value) if cell.data_type == "s" and cell.value else cell.value


def _rows(sheet: Any, uncomputed: Mapping[tuple[int, int], Uncomputed]) -> Iterator[Row]:
    width = 0
    for number, cells in _numbered_rows(sheet):
        values = [uncomputed.get((number, column), _value(cell)) for column, cell in enumerate(cells, 1)]
        width = max(width, len(values))
        yield Row(number, values + [None] * (width - len(values)))


def _fitting_sheets(sheets: list[Any], request: Request, enough: int = COLUMNS.most) -> list[Any]:
    """Return the sheets that have the most of the wanted columns, or `enough` of them."""
    tops = [list(itertools.islice(_rows(sheet, {}), HEADER_SEARCH)) for sheet in sheets]
    fits = [
        (max((request.found_among(row.cells) for row in top), default=0), any(filled(row.cells) > 1 for row in top))
        for top in tops
    ]
    fits = [(min(found, enough), is_table) for found, is_table in fits]
    return [sheet for sheet, fit in zip(sheets, fits, strict=True) if fit == max(fits)]


def _sheet(sheets: list[Any], request: Request) -> Any:
    if request.rows:
        fitting = [sheet for sheet in sheets if loose(sheet.title) == loose(request.rows)]
    else:
        fitting = _fitting_sheets(sheets, request)
    if not fitting:
        names = listing(quote(sheet.title) for sheet in sheets)
        raise request.error(f"there is no sheet {quote(request.rows)}. Set `rows` to one of: {names}.")
    if len(fitting) > 1:
        raise SeveralTablesError(request.file, [sheet.title for sheet in fitting])
    return fitting[0]


def _numbered_rows(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # Some writers record them wrongly, which would hide rows.
    return zip(range(1, MAX_ROW + 1), sheet.iter_rows(), strict=False)


def _uncomputed_cells(data: bytes, sheet: Any) -> dict[tuple[int, int], Uncomputed]:
    """Find the formulas that were saved without a value, by row and column. `sheet` has the stored values."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not _FORMULA.search(archive.read(sheet._worksheet_path)):
            return {}
        calculated = any(
            _CALCULATED.search(archive.read(name)) for name in archive.namelist() if name.endswith("workbook.xml")
        )
    formulas = list(_formula_cells(data, sheet))
    cells = {(cell.row, cell.column): cell for _, cell in formulas}
    # LibreOffice saves placeholders as it found them. A text that comes to 0 shows that it did.
    calculated = calculated and not any(cell.value == 0 and _gives_text(formula) for formula, cell in formulas)
    # A script may store the values itself. Then other formulas of the column have real ones, of the same type.
    given = {(column, _is_text(cell)) for (_, column), cell in cells.items() if cell.value not in _PLACEHOLDERS}
    found = {}
    for (row, column), cell in cells.items():
        is_missing = cell.value is None and cell.data_type == "n"
        if is_missing or (cell.value in _PLACEHOLDERS and not calculated and (column, _is_text(cell)) not in given):
            found[row, column] = blank = Uncomputed()
            blank.address, blank.had_placeholder = f"{get_column_letter(column)}{row}", cell.value is not None
    return found


def _gives_text(formula: object) -> bool:
    """Say whether a formula must give a text, going by what stands outside all its brackets."""
    bare = _QUOTED.sub(r"\1", formula) if isinstance(formula, str) else ""
    depths = itertools.accumulate((char in "([") - (char in ")]") for char in bare)
    outer = "".join(char for char, depth in zip(bare, depths, strict=True) if not depth and char not in ")] ")
    return bool(_TEXT_EXPRESSION.fullmatch(outer))


def _is_text(cell: Any) -> bool:
    return cell.data_type in ("s", "str", "inlineStr")


def _formula_cells(data: bytes, sheet: Any) -> Iterator[tuple[object, Any]]:
    """Yield each formula with the cell that has its value. An array formula is written once, but fills a range."""
    written = openpyxl.load_workbook(io.BytesIO(data), read_only=True)[sheet.title]
    filled_to: dict[int, int] = {}  # By column, the last row of an array.
    for (row, formulas), (_, values) in zip(_numbered_rows(written), _numbered_rows(sheet), strict=True):
        for column, (formula, value) in enumerate(zip(formulas, values, strict=True), 1):
            if isinstance(formula.value, ArrayFormula):
                *_, last_column, last_row = range_boundaries(formula.value.ref)
                filled_to |= dict.fromkeys(range(column, (last_column or column) + 1), last_row or row)
            if formula.data_type == "f" or (row <= filled_to.get(column, 0) and value.value is not None):
                yield formula.value, value

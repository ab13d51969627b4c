"""Finding the formulas of a workbook that were never worked out.

A library that writes a formula cannot calculate it. It stores no value, or a placeholder such as 0.
"""

from __future__ import annotations

import datetime
import io
import itertools
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.worksheet.formula import ArrayFormula

from floor_gate.data.readers.table import Uncomputed

_LAST_ROW = 1 << 20
_FORMULA = re.compile(rb"[<:]f[\s/>]")
# A spreadsheet always writes this element. A library leaves it out, or asks in it for a calculation on opening.
_CALCULATED = re.compile(rb"""[<:]calcPr\b(?![^<>]*\bfullCalcOnLoad\s*=\s*["'](?:1|true))""")
_PLACEHOLDERS = (None, "", "0", 0, datetime.time(), datetime.timedelta())  # The last two are 0, formatted.
_QUOTED = re.compile(r"""(")[^"]*"|'[^']*'""")
_TEXT_EXPRESSION = re.compile(r'=(?:"+|[^<>=&]*&[^<>=]*|(?:_xlfn\.)?(?:CONCAT(?:ENATE)?|TEXTJOIN|TRIM|SUBSTITUTE))')


def numbered_rows(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # Some writers record them wrongly, which would hide rows.
    return zip(range(1, _LAST_ROW + 1), sheet.iter_rows(), strict=False)


def uncomputed_cells(data: bytes, sheet: Any) -> dict[tuple[int, int], Uncomputed]:
    """By row and column. `sheet` has the stored values."""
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
    """Whether it must, going by what stands outside all brackets."""
    bare = _QUOTED.sub(r"\1", formula) if isinstance(formula, str) else ""
    depths = itertools.accumulate((char in "([") - (char in ")]") for char in bare)
    outer = "".join(char for char, depth in zip(bare, depths, strict=True) if not depth and char not in ")] ")
    return bool(_TEXT_EXPRESSION.fullmatch(outer))


def _is_text(cell: Any) -> bool:
    return cell.data_type in ("s", "str", "inlineStr")


def _formula_cells(data: bytes, sheet: Any) -> Iterator[tuple[object, Any]]:
    """Each formula with the cell that has its value. An array formula is written once, but fills a range."""
    written = openpyxl.load_workbook(io.BytesIO(data), read_only=True)[sheet.title]
    filled_to: dict[int, int] = {}  # By column, the last row of an array.
    for (row, formulas), (_, values) in zip(numbered_rows(written), numbered_rows(sheet), strict=True):
        for column, (formula, value) in enumerate(zip(formulas, values, strict=True), 1):
            if isinstance(formula.value, ArrayFormula):
                *_, last_column, last_row = range_boundaries(formula.value.ref)
                filled_to |= dict.fromkeys(range(column, (last_column or column) + 1), last_row or row)
            if formula.data_type == "f" or (row <= filled_to.get(column, 0) and value.value is not None):
                yield formula.value, value

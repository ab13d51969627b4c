"""Changing cells of a workbook, or refusing to where something in a cell would be lost."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any
from xml.sax.saxutils import escape

from openpyxl.utils import coordinate_to_tuple, get_column_letter
from openpyxl.worksheet.cell_range import MultiCellRange

from floor_gate.core.errors import RewriteError
from floor_gate.core.text import quote
from floor_gate.data.readers.workbook_parts import FORMULA, Parts, attribute, element, rebuilt, with_rows

_CELL = element("c")
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# Formatting inside a text that can change its meaning. A mere change of font, as between scripts, does not.
_EMPHASIS = re.compile(r"""<(?:\w+:)?(?:vertAlign|b|i|u|strike)\b(?!\s+val=["'](?:0|false|none|baseline))""")

Cells = Mapping[int, Any]  # A row's values, by column from 0.


def with_values(
    data: bytes, file: str, title: str, part: str, old: Mapping[int, Sequence[Any]], new: Mapping[int, Cells]
) -> bytes:
    """Return the workbook with `new` values in the sheet at `part`. Both `old` and `new` are by row number.

    A value that only moves along its row takes its whole cell with it, so that it is shown as it was.
    """
    parts = Parts(data)
    sheet = parts.text(part)
    strings = [
        found[0]
        for name in parts.related(parts.workbook, "sharedStrings")
        for found in element("si").finditer(parts.text(name))
    ]
    notes = [sheet, *map(parts.text, parts.related(part, "comments"))]
    annotated = {
        place
        for text in notes
        for found in element("hyperlink|comment").finditer(text)
        for area in MultiCellRange(attribute(found, "ref"))
        for place in area.cells
    }

    def changed(number: int, row: re.Match[str]) -> str:
        if number not in new:
            return row[0]
        values = {at: value for at, value in new[number].items() if _spelt(value) != _spelt(old[number][at])}
        cells = _cells_of(row, len(old[number]))
        origins = _origins(old[number], values)
        for at in values:
            cell, where = cells[at], f"{file}: cell {get_column_letter(at + 1)}{number} of sheet {quote(title)}"
            if FORMULA.search(cell[0]):
                raise RewriteError(f"{where} is a formula. Paste it as a value, or save the file as CSV.")
            if (number, at + 1) in annotated:
                raise RewriteError(
                    f"{where} has a link or a comment, which may not fit its new text. Remove that, "
                    "or save the file as CSV."
                )
            if at not in origins.values() and _EMPHASIS.search(_stored_text(cell, strings)):
                raise RewriteError(
                    f"{where} is partly raised, lowered or emphasised, which a new text would lose. "
                    "Retype it with plain characters, such as ², or change it by hand."
                )
        written = []
        for at, cell in sorted(cells.items()):
            address = f"{get_column_letter(at + 1)}{number}"
            if at in values and at not in origins:
                written.append(_holding(cell, address, values[at]))
            else:
                origin = cells[origins.get(at, at)]
                is_absent = not (origin["attributes"] or origin["content"])
                written.append("" if is_absent else rebuilt(origin, origin["content"], r=address))
        return rebuilt(row, "".join(written), r=number, spans="")

    # The stored values of formulas may rest on the old cells. Excel works out again what an older version calculated.
    book = element("calcPr").sub(lambda found: rebuilt(found, None, calcId="0"), parts.text(parts.workbook))
    return parts.saved({part: with_rows(sheet, changed), parts.workbook: book})


def _spelt(value: Any) -> str:
    return "" if value is None else str(value)


def _cells_of(row: re.Match[str], width: int) -> dict[int, re.Match[str]]:
    """Return a row's cells by column from 0, with an empty one for each that the file leaves out."""
    empty = next(_CELL.finditer(f"<{row['prefix']}c/>"))
    cells, at = dict.fromkeys(range(width), empty), -1
    for cell in _CELL.finditer(row["content"] or ""):
        at = coordinate_to_tuple(address)[1] - 1 if (address := attribute(cell, "r")) else at + 1
        cells[at] = cell
    return cells


def _origins(old: Sequence[Any], values: Cells) -> dict[int, int]:
    """Return, for each column whose new value another changed column had, that other column."""
    origins: dict[int, int] = {}
    for at, value in values.items():
        unused = (other for other in values if other not in origins.values())
        origin = next((other for other in unused if _spelt(old[other]) == _spelt(value)), None)
        if origin is not None:
            origins[at] = origin
    return origins


def _stored_text(cell: re.Match[str], strings: Sequence[str]) -> str:
    """Return the XML of a cell's text, which may lie among the workbook's shared strings."""
    numbers = [value["content"] for value in element("v").finditer(cell[0]) if value["content"]]
    return strings[int(numbers[0])] if numbers and attribute(cell, "t") == "s" else cell[0]


def _holding(cell: re.Match[str], address: str, value: Any) -> str:
    prefix = cell["prefix"]
    if value is None:
        kind, content = "", ""
    elif isinstance(value, bool):
        kind, content = "b", f"<{prefix}v>{int(value)}</{prefix}v>"
    elif isinstance(value, int | float):
        kind, content = "n", f"<{prefix}v>{value!r}</{prefix}v>"
    else:
        text = escape(_NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value)))
        kind, content = "inlineStr", f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return rebuilt(cell, content, r=address, t=kind)

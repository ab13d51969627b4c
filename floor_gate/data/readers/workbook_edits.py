"""Writing a workbook back with changed cells, or without some rows."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterable
from typing import Any
from xml.sax.saxutils import escape

import openpyxl
from openpyxl.utils import get_column_letter

from floor_gate.base.errors import RewriteError
from floor_gate.data.readers.grid import GridEdits

_CELL = re.compile(r"<(?P<prefix>(?:\w+:)?)c\b(?P<attributes>[^>]*?)(?:/>|>(?P<content>.*?)</(?P=prefix)c>)", re.DOTALL)
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def edited_workbook(
    data: bytes, file: str, title: str, part: str, uncomputed: Iterable[tuple[int, int]], edits: GridEdits
) -> bytes:
    """`part` is the sheet's path inside the archive."""
    if edits.cells:
        values = {
            f"{get_column_letter(column + 1)}{lines.start}": value
            for lines, cells in edits.cells.items()
            for column, value in cells.items()
        }
        data = _with_values(data, file, part, values)
    return _without_rows(data, title, edits.dropped, uncomputed) if edits.dropped else data


def _with_values(data: bytes, file: str, part: str, values: dict[str, Any]) -> bytes:
    """The sheet's XML is changed in place, since saving with openpyxl loses formulas' values, and charts."""

    def changed(cell: re.Match[str]) -> str:
        address = re.search(r"""\br=["'](\w+)""", cell["attributes"])
        if not address or address[1] not in values:
            return cell[0]
        if re.search(r"<(\w+:)?f\b", cell["content"] or ""):
            raise RewriteError(f"{file}: cell {address[1]} is a formula. Paste it as a value, or save the file as CSV.")
        attributes = re.sub(r"""\st=["']\w+["']""", "", cell["attributes"])
        return _cell_xml(cell["prefix"], attributes, values[address[1]])

    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(saved, "w") as new:
        for entry in old.infolist():
            content = old.read(entry)
            new.writestr(entry, _CELL.sub(changed, content.decode()).encode() if entry.filename == part else content)
    return saved.getvalue()


def _cell_xml(prefix: str, attributes: str, value: Any) -> str:
    if isinstance(value, bool):
        kind, content = "b", f"<{prefix}v>{int(value)}</{prefix}v>"
    elif isinstance(value, int | float):
        kind, content = "n", f"<{prefix}v>{value!r}</{prefix}v>"
    else:
        text = escape(_NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value)))
        kind, content = "inlineStr", f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return f'<{prefix}c{attributes} t="{kind}">{content}</{prefix}c>'


def _without_rows(data: bytes, title: str, dropped: set[int], uncomputed: Iterable[tuple[int, int]]) -> bytes:
    # Formulas become their values: moving rows would break them, and nothing here can recompute them.
    book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    sheet = book[title]
    for row, column in uncomputed:  # Or a placeholder would become a value.
        sheet.cell(row, column).value = None
    last_row, last_column, gone = sheet.max_row, get_column_letter(sheet.max_column), 0
    for number in range(1, last_row + 1):
        if number in dropped:
            gone += 1
        elif gone:
            sheet.move_range(f"A{number}:{last_column}{number}", rows=-gone)
    if gone:
        sheet.delete_rows(last_row - gone + 1, gone)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()

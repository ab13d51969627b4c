"""Changing a sheet of a workbook, or refusing to where that could damage it.

Edits are made to the text of the XML parts in its zip archive, so that all else stays as it was. Loading and saving
with openpyxl would lose formulas' values, charts, pictures and the formatting inside a cell.
"""

from __future__ import annotations

import html
import io
import posixpath
import re
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from openpyxl.utils import coordinate_to_tuple, get_column_letter
from openpyxl.worksheet.cell_range import MultiCellRange
from openpyxl.xml.constants import MAX_ROW

from floor_gate.core.errors import RewriteError
from floor_gate.core.text import quote
from floor_gate.data.readers.table import Cells

_FORMULA = re.compile(r"<(?:\w+:)?f[\s/>]")
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# Formatting inside a text that can change its meaning. A mere change of font, as between scripts, does not.
_EMPHASIS = re.compile(r"""<(?:\w+:)?(?:vertAlign|b|i|u|strike)\b(?!\s+val=["'](?:0|false|none|baseline))""")
# Rows are dropped only from a workbook that has nothing but these parts, which are known to survive it.
_SAFE_PARTS = re.compile(
    r"\[Content_Types\]\.xml|(?:_rels|docProps|docMetadata|customXml)/.*|xl/(?:_rels|theme|worksheets|tables|drawings"
    r"|media|persons|printerSettings|featurePropertyBag|webextensions|comments|threadedComments)/.*"
    r"|xl/(?:workbook|styles|sharedStrings|calcChain|comments\d*)\.xml|xl/metadata",
    re.IGNORECASE,
)
# The elements that a sheet may have beside its rows.
_SAFE_ELEMENTS = set(
    "worksheet sheetPr tabColor outlinePr pageSetUpPr dimension sheetViews sheetView pane selection sheetFormatPr "
    "cols col sheetData sheetCalcPr sheetProtection phoneticPr printOptions pageMargins pageSetup headerFooter "
    "oddHeader oddFooter evenHeader evenFooter firstHeader firstFooter ignoredErrors ignoredError extLst ext PLV "
    "hyperlinks hyperlink mergeCells mergeCell tableParts tablePart drawing autoFilter filterColumn filters filter "
    "customFilters customFilter sortState sortCondition conditionalFormatting cfRule formula dataValidations "
    "dataValidation formula1 formula2".split()
)
_IN_WORDS = {
    "vbaProject": "macros",
    "pivot": "a pivot table",
    "chart": "a chart",
    "legacyDrawing": "comments or controls",
    "mergeCell": "merged cells among the rows",
    "rowBreaks": "page breaks",
    "conditionalFormatting|colorScale|dataBar|iconSet": "conditional formatting that depends on where a row is",
    "dataValidation": "data validation that depends on where a row is",
    "autoFilter|sortState|sortCondition|^table$": "a filter or table that covers only some rows",
    "definedName": "a defined name or print area that depends on where a row is",
    "hyperlink": "a link that leads into the workbook or covers several rows",
}
_WITH_RANGE = (
    "dimension|mergeCell|autoFilter|sortState|sortCondition|conditionalFormatting|dataValidation|table|hyperlink"
)
_RANGE_ATTRIBUTE = re.compile(rf"""(<(?:\w+:)?({_WITH_RANGE})\s(?:[^<]*?\s)?(?:sq)?ref\s*=\s*["'])([^"']*)""")
_RANGE = re.compile(r"(\$?[A-Z]*\$?)(\d+)(?::(\$?[A-Z]*\$?)(\d+))?")
_AREA = re.compile(r"('(?:[^':]|'')+'|[^'!,:(]+)!([$A-Z\d:]+|#REF!)")
_CONSTANT = re.compile(r'-?[\d.]*|"(?:[^"]|"")*"')
_CELL_ROW = re.compile(r"""(<(?:\w+:)?c\s(?:[^<>]*?\s)?r\s*=\s*["'][A-Za-z]+)\d+""")


class _ObstacleError(Exception):
    """Something that dropping rows could damage, in words."""


class Sheet:
    """One sheet of a workbook, which is changed step by step and then saved."""

    def __init__(self, data: bytes, file: str, title: str, part: str) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._file, self._title, self._part = file, title, part
        self._names = [name for name in self._archive.namelist() if not name.endswith("/")]
        self._changed: dict[str, str] = {}  # The new text of each part that has one.
        self._workbook = next(self._related("", "officeDocument"))  # The part that lists the sheets.

    def saved(self) -> bytes:
        sink = io.BytesIO()
        with zipfile.ZipFile(sink, "w") as new:
            for entry in self._archive.infolist():
                name = entry.filename
                new.writestr(entry, self._changed[name].encode() if name in self._changed else self._archive.read(name))
        return sink.getvalue()

    def copy_rows(self, copied: Sequence[int], last: int) -> None:
        """Put copies of some rows under the row `last`, at which the table ends."""
        sheet, rows = self._text(self._part), dict[int, re.Match[str]]()
        _with_rows(sheet, lambda number, row: rows.setdefault(number, row)[0])
        is_in_use = any(re.search(r"<(?:\w+:)?(?:v|is|f)\b", row[0]) for number, row in rows.items() if number > last)
        if is_in_use or any(_FORMULA.search(rows[number][0]) for number in copied):
            raise RewriteError(
                f"{self._file}: rows cannot be added to sheet {quote(self._title)}, which has formulas in its table or "
                "cells under it. Save the sheet as CSV, and use that."
            )
        end, ending = last + len(copied), re.compile(rf"(:\$?[A-Z]+\$?){last}\b")
        copies = "".join(_renumbered(rows[old], new) for new, old in enumerate(copied, last + 1))
        sheet = _with_rows(sheet, lambda at, row: "" if last < at <= end else row[0] + copies * (at == last))
        # A recorded size that is too small would hide rows from some programs, and none needs it.
        self._changed[self._part] = _element("dimension").sub("", sheet)

        def stretched(found: re.Match[str]) -> str:
            return found[0] if found[2] == "mergeCell" else found[1] + ending.sub(rf"\g<1>{end}", found[3])

        for name in (self._part, *self._related(self._part, "table")):
            self._changed[name] = _RANGE_ATTRIBUTE.sub(stretched, self._text(name))

    def put_values(self, old: Mapping[int, Sequence[Any]], new: Mapping[int, Cells]) -> None:
        """Put `new` values into the cells. Both `old` and `new` are by row number.

        A value that only moves along its row takes its whole cell with it, so that it is shown as it was.
        """
        shared = map(self._text, self._related(self._workbook, "sharedStrings"))
        strings = [found[0] for text in shared for found in _element("si").finditer(text)]
        annotated = {
            place
            for name in (self._part, *self._related(self._part, "comments"))
            for found in _element("hyperlink|comment").finditer(self._text(name))
            for area in MultiCellRange(_attribute(found, "ref"))
            for place in area.cells
        }

        def changed(number: int, row: re.Match[str]) -> str:
            if number not in new:
                return row[0]
            values = {at: value for at, value in new[number].items() if _spelt(value) != _spelt(old[number][at])}
            cells = _cells_of(row, len(old[number]))
            origins = _origins(old[number], values)
            for at in values:
                where = f"{self._file}: cell {get_column_letter(at + 1)}{number} of sheet {quote(self._title)}"
                if _FORMULA.search(cells[at][0]):
                    raise RewriteError(f"{where} is a formula. Paste it as a value, or save the file as CSV.")
                if (number, at + 1) in annotated:
                    raise RewriteError(
                        f"{where} has a link or a comment, which may not fit its new text. Remove that, "
                        "or save the file as CSV."
                    )
                if at not in origins.values() and _EMPHASIS.search(_stored_text(cells[at], strings)):
                    raise RewriteError(
                        f"{where} is partly raised, lowered or emphasised, which a new text would lose. "
                        "Retype it with plain characters, such as ², or change it by hand."
                    )
            written = [_cell_after(cells, at, number, values, origins) for at in sorted(cells)]
            return _rebuilt(row, "".join(written), r=number, spans="")

        self._changed[self._part] = _with_rows(self._text(self._part), changed)
        # The stored values of formulas may rest on the old cells. Excel works out again what an older version did.
        book = _element("calcPr").sub(lambda found: _rebuilt(found, None, calcId="0"), self._text(self._workbook))
        self._changed[self._workbook] = book

    def drop_rows(self, dropped: list[int], first: int, last: int) -> None:
        """Drop some rows, given in order, of the table that has the rows from `first` to `last`.

        Whether a workbook is refused does not depend on which rows go, so a command can find out before it searches.
        """
        moves = _Moves(first, last, dropped)
        try:
            self._refuse_ties_to_rows()
            for name in self._related(self._part, "table"):
                self._changed[name] = moves.in_attributes(self._text(name))
            self._changed[self._part] = _sheet_after(self._text(self._part), moves)
            self._changed[self._workbook] = _names_after(self._text(self._workbook), self._title, moves)
        except _ObstacleError as obstacle:
            raise RewriteError(
                f"{self._file}: dropping rows from sheet {quote(self._title)} could damage the workbook, which has "
                f"{obstacle}. Pass --ids-only --out kept.txt to list the rows to keep (the first under the header is "
                "0), and delete the others in your spreadsheet. Or save the sheet as CSV, and use that."
            ) from None

    def _refuse_ties_to_rows(self) -> None:
        """Refuse a workbook in which another part may be tied to the sheet's rows."""
        for name in self._names:
            if not _SAFE_PARTS.fullmatch(name):
                raise _obstacle(name)
        if any(self._related(self._part, "comments")):
            raise _ObstacleError("comments")
        if any("Anchor" in self._text(name) for name in self._related(self._part, "drawing")):
            raise _ObstacleError("pictures or shapes")
        mention = re.compile(rf"""(?<![\w.]){re.escape(self._title.replace("'", "''"))}'?!""", re.IGNORECASE)
        for name in self._names:
            if re.fullmatch(r"xl/(?:worksheets|tables|drawings)/.*\.(?:xml|rels)", name):
                markup = _element("t").sub("", self._text(name))
                if _FORMULA.search(markup) or "calculatedColumnFormula" in markup:
                    raise _ObstacleError("formulas")
                if mention.search(html.unescape(markup)):
                    raise _ObstacleError("a link or rule that points at that sheet's cells")

    def _text(self, name: str) -> str:
        return self._changed[name] if name in self._changed else self._archive.read(name).decode()

    def _related(self, name: str, kind: str) -> Iterator[str]:
        """Yield the parts of one kind, such as "table", that belong to this part."""
        folder, own = posixpath.split(name)
        index = posixpath.join(folder, "_rels", f"{own}.rels")
        for link in _element("Relationship").finditer(self._text(index) if index in self._names else ""):
            if _attribute(link, "Type").endswith(f"/{kind}"):
                yield posixpath.normpath(posixpath.join(folder, _attribute(link, "Target"))).lstrip("/")


def _element(name: str) -> re.Pattern[str]:
    """Return a pattern for each whole element of this name, which must not hold another of the same name."""
    opening = rf"<(?P<prefix>(?:\w+:)?)(?P<name>{name})(?P<attributes>(?:\s+[\w:.-]+\s*=\s*(?:\"[^\"]*\"|'[^']*'))*)\s*"
    return re.compile(rf"{opening}(?:/>|>(?P<content>.*?)</(?P=prefix)(?P=name)\s*>)", re.DOTALL)


def _attribute(found: re.Match[str], name: str) -> str:
    """Return the value of an element's attribute, or an empty text if it has none."""
    value = re.search(rf"""\s(?:\w+:)?{name}\s*=\s*(["'])(.*?)\1""", found["attributes"], re.DOTALL)
    return value[2] if value else ""


def _rebuilt(found: re.Match[str], content: str | None, **values: object) -> str:
    """Return the element with this content and these attributes. One whose value is empty is removed."""
    others = re.sub(rf"""\s(?:{"|".join(values)})\s*=\s*(["']).*?\1""", "", found["attributes"])
    given = "".join(f' {name}="{value}"' for name, value in values.items() if value)
    tag = found["prefix"] + found["name"]
    return f"<{tag}{given}{others}>{content or ''}</{tag}>"


def _with_rows(sheet: str, change: Callable[[int, re.Match[str]], str]) -> str:
    """Return the sheet with each row replaced by what `change` makes of its number and its element."""
    number = 0

    def changed(row: re.Match[str]) -> str:
        nonlocal number
        number = int(_attribute(row, "r") or number + 1)
        return change(number, row)

    return _element("row").sub(changed, sheet)


def _renumbered(row: re.Match[str], number: int) -> str:
    return _rebuilt(row, _CELL_ROW.sub(rf"\g<1>{number}", row["content"] or ""), r=number)


def _spelt(value: Any) -> str:
    return "" if value is None else str(value)


def _cells_of(row: re.Match[str], width: int) -> dict[int, re.Match[str]]:
    """Return a row's cells by column from 0, with an empty one for each that the file leaves out."""
    empty = next(_element("c").finditer(f"<{row['prefix']}c/>"))
    cells, at = dict.fromkeys(range(width), empty), -1
    for cell in _element("c").finditer(row["content"] or ""):
        at = coordinate_to_tuple(address)[1] - 1 if (address := _attribute(cell, "r")) else at + 1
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


def _cell_after(cells: dict[int, re.Match[str]], at: int, number: int, values: Cells, origins: dict[int, int]) -> str:
    """Return the XML of one cell of a changed row. It has a new value, or comes from its origin, or stays."""
    address = f"{get_column_letter(at + 1)}{number}"
    if at in values and at not in origins:
        return _holding(cells[at], address, values[at])
    origin = cells[origins.get(at, at)]
    return _rebuilt(origin, origin["content"], r=address) if origin["attributes"] or origin["content"] else ""


def _stored_text(cell: re.Match[str], strings: Sequence[str]) -> str:
    """Return the XML of a cell's text, which may lie among the workbook's shared strings."""
    numbers = [value["content"] for value in _element("v").finditer(cell[0]) if value["content"]]
    return strings[int(numbers[0])] if numbers and _attribute(cell, "t") == "s" else cell[0]


def _holding(cell: re.Match[str], address: str, value: Any) -> str:
    prefix = cell["prefix"]
    if value is None:
        kind, content = "", ""
    elif isinstance(value, bool):
        kind, content = "b", f"<{prefix}v>{int(value)}</{prefix}v>"
    elif isinstance(value, int | float):
        kind, content = "n", f"<{prefix}v>{value!r}</{prefix}v>"
    else:
        text = html.escape(_NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value)), quote=False)
        kind, content = "inlineStr", f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return _rebuilt(cell, content, r=address, t=kind)


def _obstacle(name: str) -> _ObstacleError:
    """Describe a part or an element by its name."""
    words = (words for pattern, words in _IN_WORDS.items() if re.search(pattern, name))
    return _ObstacleError(next(words, f"something that floor-gate cannot move ({quote(name)})"))


class _Moves:
    """Where rows and ranges lie once the `dropped` rows, which are sorted, are gone."""

    def __init__(self, first: int, last: int, dropped: list[int]) -> None:
        self._first, self._last, self._dropped = first, last, dropped

    def row(self, number: int) -> int | None:
        """Return a row's new number, or None if it is dropped."""
        above = bisect_left(self._dropped, number)
        return None if self._dropped[above : above + 1] == [number] else number - above

    def in_ranges(self, ranges: str, name: str) -> str:
        """Move the ranges of the element `name`. But for a link, each must hold all the table's rows or none."""

        def moved(found: re.Match[str]) -> str:
            start, end = int(found[2]), int(found[4] or found[2])
            holds_none = end < self._first or start > self._last
            holds_all = start <= self._first and end >= self._last
            if not (holds_none or name in ("dimension", "hyperlink") or (holds_all and name != "mergeCell")):
                raise _obstacle(name)
            new_start = start - bisect_left(self._dropped, start)
            new_end = end if end == MAX_ROW else max(end - bisect_right(self._dropped, end), min(end, self._first))
            return f"{found[1]}{new_start}" + (f":{found[3]}{max(new_start, new_end)}" if found[4] else "")

        return _RANGE.sub(moved, ranges)

    def in_attributes(self, xml: str) -> str:
        return _RANGE_ATTRIBUTE.sub(lambda found: found[1] + self.in_ranges(found[3], found[2]), xml)


def _sheet_after(sheet: str, moves: _Moves) -> str:
    """Return the XML of the sheet without the dropped rows and their links."""

    def moved_row(number: int, row: re.Match[str]) -> str:
        new = moves.row(number)
        return "" if new is None else _renumbered(row, new)

    def kept_link(link: re.Match[str]) -> str:
        numbers = set(re.findall(r"\d+", _attribute(link, "ref")))
        if not _attribute(link, "id") or len(numbers) != 1:
            raise _obstacle("hyperlink")
        return link[0] if moves.row(int(numbers.pop())) else ""

    rows = next(_element("sheetData").finditer(sheet))
    head, tail = sheet[: rows.start()], sheet[rows.end() :]
    for name in re.findall(r"<(?:\w+:)?(\w+)", head + tail):
        if name not in _SAFE_ELEMENTS:
            raise _obstacle(name)
    for rule in _element("conditionalFormatting|dataValidation").finditer(tail):
        terms = (html.unescape(found["content"] or "") for found in _element("formula[12]?").finditer(rule[0]))
        if not all(map(_CONSTANT.fullmatch, terms)):
            raise _obstacle(rule["name"])
    tail = _element("hyperlink").sub(kept_link, tail)
    # Excel takes an empty list of links for damage.
    tail = _element("hyperlinks").sub(lambda links: links[0] if (links["content"] or "").strip() else "", tail)
    return moves.in_attributes(head) + _with_rows(rows[0], moved_row) + moves.in_attributes(tail)


def _names_after(book: str, title: str, moves: _Moves) -> str:
    """Move the defined names that are plain ranges, as those of filters and print areas are."""

    def moved_area(area: re.Match[str]) -> str:
        is_here = area[1].casefold() in (title.casefold(), "'" + title.replace("'", "''").casefold() + "'")
        return f"{area[1]}!{moves.in_ranges(area[2], 'definedName')}" if is_here else area[0]

    def moved_name(name: re.Match[str]) -> str:
        text = html.unescape(name["content"] or "")
        if _AREA.sub("", text).replace("#REF!", "").strip(",") and not _CONSTANT.fullmatch(text):
            raise _obstacle("definedName")
        return _rebuilt(name, html.escape(_AREA.sub(moved_area, text), quote=False), name=_attribute(name, "name"))

    return _element("definedName").sub(moved_name, book)

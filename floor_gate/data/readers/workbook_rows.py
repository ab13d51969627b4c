"""Dropping rows from a workbook, or refusing to where that could damage it.

Only what is listed here is known to survive. Whether a workbook is refused does not depend on which rows go, so a
command can find out before it searches for them.
"""

from __future__ import annotations

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence

from openpyxl.xml.constants import MAX_ROW

from floor_gate.core.errors import RewriteError
from floor_gate.core.text import quote
from floor_gate.data.readers.workbook_parts import FORMULA, Parts, attribute, element, rebuilt, with_rows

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


def without_rows(data: bytes, file: str, title: str, part: str, lines: range, dropped: Collection[int]) -> bytes:
    """Return the workbook without some rows of the sheet at `part`, whose table has its rows on these `lines`."""
    parts, moves = Parts(data), _Moves(lines, sorted(dropped))
    try:
        _refuse_what_points_at(parts, title, part)
        changed = {name: moves.in_attributes(parts.text(name)) for name in parts.related(part, "table")}
        changed[part] = _sheet_after(parts.text(part), moves)
        changed[parts.workbook] = _names_after(parts.text(parts.workbook), title, moves)
    except _ObstacleError as obstacle:
        raise RewriteError(
            f"{file}: dropping rows from sheet {quote(title)} could damage the workbook, which has {obstacle}. "
            "Pass --ids-only --out kept.txt to list the rows to keep (the first under the header is 0), and delete "
            "the others in your spreadsheet. Or save the sheet as CSV, and use that."
        ) from None
    return parts.saved(changed)


def with_copies(data: bytes, file: str, title: str, part: str, last: int, copied: Sequence[int]) -> bytes:
    """Return the workbook with copies of some rows under the row `last`, at which its table ends."""
    parts = Parts(data)
    rows: dict[int, re.Match[str]] = {}
    with_rows(parts.text(part), lambda number, row: rows.setdefault(number, row)[0])
    is_in_use = any(re.search(r"<(?:\w+:)?(?:v|is|f)\b", row[0]) for number, row in rows.items() if number > last)
    if is_in_use or any(FORMULA.search(rows[number][0]) for number in copied):
        raise RewriteError(
            f"{file}: rows cannot be added to sheet {quote(title)}, which has formulas in its table or cells under it. "
            "Save the sheet as CSV, and use that."
        )
    end = last + len(copied)
    copies = "".join(
        rebuilt(rows[old], _CELL_ROW.sub(rf"\g<1>{new}", rows[old]["content"]), r=new)
        for new, old in enumerate(copied, last + 1)
    )

    def stretched(text: str) -> str:
        ending = re.compile(rf"(:\$?[A-Z]+\$?){last}\b")
        return _RANGE_ATTRIBUTE.sub(
            lambda found: found[0] if found[2] == "mergeCell" else found[1] + ending.sub(rf"\g<1>{end}", found[3]), text
        )

    sheet = with_rows(parts.text(part), lambda at, row: "" if last < at <= end else row[0] + copies * (at == last))
    # A recorded size that is too small would hide rows from some programs, and none needs it.
    changed = {part: element("dimension").sub("", sheet)} | {
        name: parts.text(name) for name in parts.related(part, "table")
    }
    return parts.saved({name: stretched(text) for name, text in changed.items()})


def _obstacle(name: str) -> _ObstacleError:
    """Describe a part or an element by its name."""
    words = (words for pattern, words in _IN_WORDS.items() if re.search(pattern, name))
    return _ObstacleError(next(words, f"something that floor-gate cannot move ({quote(name)})"))


def _refuse_what_points_at(parts: Parts, title: str, part: str) -> None:
    """Refuse a workbook in which another part may be tied to the sheet's rows."""
    for name in parts.names:
        if not _SAFE_PARTS.fullmatch(name):
            raise _obstacle(name)
    if any(parts.related(part, "comments")):
        raise _ObstacleError("comments")
    if any("Anchor" in parts.text(name) for name in parts.related(part, "drawing")):
        raise _ObstacleError("pictures or shapes")
    mention = re.compile(rf"""(?<![\w.]){re.escape(title.replace("'", "''"))}'?!""", re.IGNORECASE)
    for name in parts.names:
        if re.fullmatch(r"xl/(?:worksheets|tables|drawings)/.*\.(?:xml|rels)", name):
            markup = element("t").sub("", parts.text(name))
            if FORMULA.search(markup) or "calculatedColumnFormula" in markup:
                raise _ObstacleError("formulas")
            if mention.search(html.unescape(markup)):
                raise _ObstacleError("a link or rule that points at that sheet's cells")


class _Moves:
    """Where rows and ranges lie once the `dropped` rows, which are sorted, are gone."""

    def __init__(self, lines: range, dropped: list[int]) -> None:
        self._first, self._last = lines[0], lines[-1]
        self._dropped = dropped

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
    def moved_row(number: int, row: re.Match[str]) -> str:
        new = moves.row(number)
        return "" if new is None else rebuilt(row, _CELL_ROW.sub(rf"\g<1>{new}", row["content"] or ""), r=new)

    def kept_link(link: re.Match[str]) -> str:
        numbers = set(re.findall(r"\d+", attribute(link, "ref")))
        if not attribute(link, "id") or len(numbers) != 1:
            raise _obstacle("hyperlink")
        return link[0] if moves.row(int(numbers.pop())) else ""

    rows = next(element("sheetData").finditer(sheet))
    head, tail = sheet[: rows.start()], sheet[rows.end() :]
    for name in re.findall(r"<(?:\w+:)?(\w+)", head + tail):
        if name not in _SAFE_ELEMENTS:
            raise _obstacle(name)
    for rule in element("conditionalFormatting|dataValidation").finditer(tail):
        terms = (html.unescape(found["content"] or "") for found in element("formula[12]?").finditer(rule[0]))
        if not all(map(_CONSTANT.fullmatch, terms)):
            raise _obstacle(rule["name"])
    tail = element("hyperlink").sub(kept_link, tail)
    # Excel takes an empty list of links for damage.
    tail = element("hyperlinks").sub(lambda links: links[0] if (links["content"] or "").strip() else "", tail)
    return moves.in_attributes(head) + with_rows(rows[0], moved_row) + moves.in_attributes(tail)


def _names_after(book: str, title: str, moves: _Moves) -> str:
    """Move the defined names that are plain ranges, as those of filters and print areas are."""

    def moved_area(area: re.Match[str]) -> str:
        is_here = area[1].casefold() in (title.casefold(), "'" + title.replace("'", "''").casefold() + "'")
        return f"{area[1]}!{moves.in_ranges(area[2], 'definedName')}" if is_here else area[0]

    def moved_name(name: re.Match[str]) -> str:
        text = html.unescape(name["content"] or "")
        if _AREA.sub("", text).replace("#REF!", "").strip(",") and not _CONSTANT.fullmatch(text):
            raise _obstacle("definedName")
        return rebuilt(name, html.escape(_AREA.sub(moved_area, text), quote=False), name=attribute(name, "name"))

    return element("definedName").sub(moved_name, book)

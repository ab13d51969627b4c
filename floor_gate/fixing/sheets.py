"""The files that people edit and bring back, in which a text stays a text whatever program opens them."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence

from floor_gate.core.errors import FloorGateError
from floor_gate.core.remarks import Place
from floor_gate.data.items.cells import as_value

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember|t)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
# What a spreadsheet would run, or turn into a number, a date or a truth value. Also the same behind apostrophes, so
# that a guard can be told from a text's own apostrophe.
_CONVERTED = re.compile(
    r"'*(?:[\t\r]|\s*(?:[=+\-@＝＋－＠]|(?:true|false|#[a-z/0]+[!?]?)\s*\Z"
    rf"|(?=[^\d]{{0,12}}\d)(?:[\d\s.,:/%()$€£¥+\-]|(?<=\d)e(?=[\d+\-])|[ap]m\b|{_MONTH}){{1,40}}+\Z))",
    re.IGNORECASE,
)
FORMULA_ERROR = re.compile(r"#[^\s\da-z]{2}[^\sa-z]*[!?]|#(?:N/?[ABDV]|Н/Д)|Err:\d{3}")  # In any language.
# JSON leaves these as they are, but many a script takes them for the end of a line.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def json_lines(records: Iterable[object]) -> bytes:
    return "".join(json.dumps(one, ensure_ascii=False).translate(_LINE_BREAKS) + "\n" for one in records).encode()


def sheet(header: Sequence[str], rows: Iterable[Iterable[object]], guard: Callable[[str], str]) -> bytes:
    """Write a CSV file that a spreadsheet opens as UTF-8. Each text goes through `guard`."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def not_a_formula(text: str) -> str:
    """Keep a spreadsheet from running a text. That is enough for a sheet that is only read."""
    return f"'{text}" if text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@")) else text


def guarded(text: str) -> str:
    """Keep a spreadsheet from running or converting a text, in a sheet that is saved and brought back."""
    return f"'{text}" if _CONVERTED.match(text) else text


def unguarded(cell: str, original: str) -> str:
    """Return the text in a cell that once held `original`. A spreadsheet may have kept the guard, or dropped it."""
    has_guard = _CONVERTED.match(cell) or (_CONVERTED.match(original) and not original.startswith("'"))
    return cell[1:] if cell != original and cell.startswith("'") and has_guard else cell


def whole_number(cell: object) -> int | None:
    """Read a cell that holds the number of a row or line. Any other cell gives None."""
    spelt = as_value(cell)
    return int(spelt) if re.fullmatch("[0-9]{1,18}", spelt) and not isinstance(cell, bool) else None


def error_at(place: Place, problem: str) -> FloorGateError:
    return FloorGateError(f"{place}: {problem}.", file=place.file, line=place.line if place.unit == "line" else None)

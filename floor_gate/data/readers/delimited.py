"""CSV and TSV, with whatever separator and quoting the file turns out to have."""

from __future__ import annotations

import contextlib
import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from floor_gate.core.limits import ANY_CELL
from floor_gate.core.storage import Decoded
from floor_gate.data.readers.grid import HEADER_SEARCH, Row, filled, header_place, read_grid
from floor_gate.data.readers.table import Cells, Edits, Request, Table, edited_records

_SEPARATORS = "\t,;|"
_DECLARED_SEPARATOR = re.compile(r'"?sep=([^"\r\n])"?[,;]*[\r\n]', re.IGNORECASE)
# Only CR and LF end a line here, unlike in str.splitlines.
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_FENCE = re.compile(r"\s*```+[a-z]*\s*", re.IGNORECASE)
_SAMPLE_LINES = 2000
_SAMPLE_CHARACTERS = 16_000_000

Dialect = dict[str, Any]  # The settings of `csv.reader`.


def read_delimited(decoded: Decoded, request: Request) -> Table:
    lines = original = _LINE.findall(decoded.text)
    if all_crlf := all(line.endswith("\r\n") for line in lines[:-1]):
        lines = [line.replace("\r\n", "\n") for line in lines]  # As git's autocrlf leaves a file.
    lines = _without_fence(lines, request)
    separators = _SEPARATORS
    if declared := _DECLARED_SEPARATOR.match(decoded.text):
        separators, lines = declared[1], ["\n", *lines[1:]]
    csv.field_size_limit(max(csv.field_size_limit(), ANY_CELL.most))
    dialect = _best_dialect(lines, separators, request)
    if dialect["delimiter"] == "\t" and '"' in decoded.text and _quotes_are_text(lines, request):
        dialect["quoting"] = csv.QUOTE_NONE

    def with_cells(record: str, cells: Cells) -> str:
        if all_crlf and original[0].endswith("\r\n"):
            cells = {at: re.sub(r"\r?\n", "\r\n", str(value)) for at, value in cells.items()}
        return _with_cells(record, cells, dialect)

    def write(edits: Edits) -> bytes:
        starts = [*(row.line for row in _rows(lines, dialect, request)), len(lines) + 1]
        records = {start: "".join(original[start - 1 : end - 1]) for start, end in itertools.pairwise(starts)}
        return decoded.encode(edited_records(records, row_lines[-1], edits, with_cells))

    table = read_grid(_rows(lines, dialect, request), request, write)
    row_lines = table.lines  # If `write` held the table itself, that cycle would keep the whole file in memory.
    return table


def _without_fence(lines: list[str], request: Request) -> list[str]:
    """Blank the two lines of ``` that surround a table which was copied from Markdown or a chat."""
    top = itertools.takewhile(lambda line: '"' not in line, lines[:HEADER_SEARCH])  # So not inside a quoted cell.
    opening = next((at for at, line in enumerate(top) if _FENCE.fullmatch(line)), None)
    if opening is None:
        return lines
    closing = next(at for at in reversed(range(len(lines))) if _FENCE.fullmatch(lines[at]))
    if closing > opening and any(line.strip() for line in lines[closing + 1 :]):
        raise request.error("text follows the Markdown code fence round the table. Remove both.", closing + 1)
    return ["\n" if at in (opening, closing) else line for at, line in enumerate(lines)]


def _with_cells(record: str, values: Cells, dialect: Dialect) -> str:
    """Return a row's text with some cells replaced. The other cells keep their characters."""
    separator = re.escape(dialect["delimiter"])
    space = " *" if dialect.get("skipinitialspace") else ""
    quoted = "(?!)" if dialect.get("quoting") == csv.QUOTE_NONE else '"(?:[^"]|"")*+"'
    cell_pattern = re.compile(rf"({space})(?:({quoted})|[^{separator}\r\n]*)")
    pieces, start = [], 0
    for at in range(max(values) + 1):
        cell = cell_pattern.match(record, start)
        assert cell
        if at in values:
            # Quotation marks that the old text did not need are the file's style.
            in_style = cell[2] and not _needs_quotes(cell[2][1:-1], dialect) and '""' not in cell[2]
            text = str(values[at])
            quote = in_style or _needs_quotes(text, dialect)
            pieces.append(cell[1] + ('"' + text.replace('"', '""') + '"' if quote else text))
        else:
            pieces.append(cell[0])
        start = cell.end() + 1
    return str(dialect["delimiter"]).join(pieces) + record[start - 1 :]


def _needs_quotes(text: str, dialect: Dialect) -> bool:
    if dialect.get("quoting") == csv.QUOTE_NONE:
        return False
    if dialect.get("skipinitialspace") and text.startswith(" "):
        return True
    # Many readers of TSV take every quotation mark as text.
    has_quote = text.startswith('"') if dialect["delimiter"] == "\t" else '"' in text
    return has_quote or any(mark in text for mark in (dialect["delimiter"], "\r", "\n"))


def _best_dialect(lines: list[str], separators: str, request: Request) -> Dialect:
    """Return the dialect that best fits the top of the file."""
    sizes = itertools.accumulate(map(len, lines[:_SAMPLE_LINES]))
    top = [line for line, size in zip(lines, sizes, strict=False) if size <= _SAMPLE_CHARACTERS]
    dialects: list[Dialect] = []
    for separator in separators:
        dialects.append({"delimiter": separator})
        if separator not in "\t ":
            dialects.append({"delimiter": separator, "skipinitialspace": True})
    if "\t" in separators and not request.wanted:  # With no names to go by, TSV cells of several lines mislead.
        dialects.append({"delimiter": "\t", "quoting": csv.QUOTE_MINIMAL})
    return max(dialects, key=lambda dialect: _fit(_sample(top, dialect), request))


def _rows(lines: Sequence[str], dialect: Dialect, request: Request) -> Iterator[Row]:
    reader = csv.reader(lines, strict=True, **dialect)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise ANY_CELL.error(request.file, line) from None
        problem = 'a quoted cell is not closed properly. Close it, and write a " inside it as "".'
        raise request.error(problem, line) from None


def _sample(lines: Sequence[str], dialect: Dialect) -> list[Row]:
    # One stray quotation mark in a TSV file would otherwise swallow the sample.
    unquoted = dialect["delimiter"] == "\t" and '"' not in "".join(lines[:1])
    settings: Dialect = {"quoting": csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL, **dialect}
    reader = csv.reader(lines, **settings)
    rows: list[Row] = []
    with contextlib.suppress(csv.Error):  # The full read reports it, with its line.
        rows.extend(itertools.islice((Row(0, cells) for cells in reader if filled(cells)), HEADER_SEARCH))
    if dialect.get("skipinitialspace") and not _spaced(lines, dialect["delimiter"], rows):
        return []
    return rows


def _spaced(lines: Sequence[str], separator: str, rows: list[Row]) -> bool:
    """Say whether a space follows every separator, so that it is layout and not part of the text."""
    unquoted = re.sub(r'(?:"[^"]*")+', " x", "".join(lines[: len(rows)]))
    return f"{separator} " in unquoted and not re.search(rf"{re.escape(separator)}[^ \r\n]", unquoted)


def _fit(rows: list[Row], request: Request) -> tuple[int, float, int]:
    """Rank a dialect by the rows that it gives: first by the wanted columns found, then by rows of one width."""
    if not rows:
        return -1, 0, 0
    start = header_place(rows, request) if request.header else 0
    found = request.found_among(rows[start].cells) if request.header else 0
    width = len(rows[start].cells)
    regular = sum(len(row.cells) == width for row in rows[start:]) / len(rows) if width > 1 else 0
    return found, regular, -sum(cell.startswith(" ") for cell in rows[start].cells)


def _quotes_are_text(lines: Sequence[str], request: Request) -> bool:
    """Say whether a TSV file's quotation marks are part of its texts. Some writers quote cells, and some never do."""
    plain = [line.rstrip("\r\n").split("\t") for line in lines if line.strip()]
    width = Counter(map(len, plain)).most_common(1)[0][0]
    plain = list(itertools.dropwhile(lambda cells: len(cells) != width, plain))
    if any(len(cells) != width for cells in plain):
        return False
    opening = [cell for cells in plain for cell in cells if cell.startswith('"')]
    if not all(re.fullmatch(r'"[^"]*(?:""[^"]*)*"', cell) for cell in opening):
        return True
    # A writer that quotes does so for a reason, or for every cell.
    quotes_all = all(cell.startswith('"') for cell in plain[0] if request.header or not cell.isdigit())
    return not (quotes_all or any('""' in cell for cell in opening) or all(re.search("[,;]", c) for c in opening))

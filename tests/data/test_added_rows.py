"""Copies of rows, with new cells, after the last row of a file in any format."""

import io
import json

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from floor_gate.core.errors import RewriteError
from floor_gate.data.readers.nested import read_rows
from floor_gate.data.readers.table import Edits, Request
from tests.support.formats import FORMATS

ROWS = [{"question": f'Is "{n}", é,\nodd?', "answer": f"no {n}"} for n in range(5)]
ADDED = Edits(added=[(3, {"question": 'New, "one"'}), (0, {"question": "Next", "answer": "yes"})])


def rows_in(data, **keys):
    table = read_rows(data, Request("file", **keys))
    return [dict(zip(table.columns, cells, strict=True)) for cells in zip(*table.columns.values(), strict=True)]


@pytest.mark.parametrize("kind", FORMATS)
def test_copies_follow_the_last_row(kind):
    written = read_rows(FORMATS[kind](ROWS), Request("file")).write(ADDED)
    assert rows_in(written) == [*ROWS, *(ROWS[row] | cells for row, cells in ADDED.added)]


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
@pytest.mark.parametrize("ending", [b"", b"\r\n", b"\r\n\r\n"])
def test_the_old_lines_keep_their_bytes_and_the_new_ones_their_line_ends(kind, ending):
    plain = [row | {"question": "Why?"} for row in ROWS]
    data = b"\r\n".join(FORMATS[kind](plain).splitlines())
    written = read_rows(data + ending, Request("file")).write(ADDED)
    assert written.startswith(data + b"\r\n")
    assert written.count(b"\n") == written.count(b"\r\n")
    assert len(rows_in(written)) == 7


@pytest.mark.parametrize("held", [ROWS[2:], {"a": ROWS[2], "b": ROWS[3], "c": ROWS[4]}])
def test_nested_rows_go_into_copies_of_their_parents(held):
    data = json.dumps([{"passage": "One", "items": ROWS[:2]}, {"passage": "Two", "items": held}]).encode()
    before = rows_in(data, rows="*.items")
    written = read_rows(data, Request("file", rows="*.items")).write(ADDED)
    assert rows_in(written, rows="*.items") == [*before, *(before[row] | cells for row, cells in ADDED.added)]


def workbook(change):
    book, sink = openpyxl.load_workbook(io.BytesIO(FORMATS["xlsx"](ROWS))), io.BytesIO()
    change(book.active)
    book.save(sink)
    return sink.getvalue()


def test_a_workbooks_table_grows_with_its_rows():
    data = workbook(lambda sheet: sheet.add_table(Table(displayName="Quiz", ref="A1:B6")))
    sheet = openpyxl.load_workbook(io.BytesIO(read_rows(data, Request("file")).write(ADDED))).active
    assert (sheet.tables["Quiz"].ref, sheet["B8"].value) == ("A1:B8", "yes")


def test_a_total_under_a_workbooks_table_is_not_overwritten():
    data = workbook(lambda sheet: sheet.cell(7, 1, "=COUNTA(A2:A6)"))
    with pytest.raises(RewriteError, match="rows cannot be added"):
        read_rows(data, Request("file")).write(ADDED)

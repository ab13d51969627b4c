"""Formulas that were never worked out, as each kind of writer stores them."""

import io
import json
import re
import zipfile

import pytest

from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request, Uncomputed
from tests.support import PAIRS, leaky, read, write
from tests.support.formats import FORMATS

EXCEL = '<calcPr calcId="191029"/>'
LIBREOFFICE = '<calcPr iterateCount="100" refMode="A1" iterate="false" iterateDelta="0.001"/>'
XLSXWRITER = '<calcPr calcId="124519" fullCalcOnLoad="1"/>'
ZERO = "><f>1-1</f><v>0</v>"
ROWS = [{"right": tree, "wrong": f"no {tree}", "note": "x"} for tree in ("oak", "elm", "ash")]


def workbook(cells, calculation=XLSXWRITER, rows=ROWS):
    """`cells` has, by address, what follows the address in that cell's XML."""
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(FORMATS["xlsx"](rows))) as old, zipfile.ZipFile(saved, "w") as new:
        for name in old.namelist():
            xml = re.sub("<calcPr[^>]*>", calculation, old.read(name).decode())
            new.writestr(name, re.sub(r'(<c r="(\w+)")(.*?)</c>', lambda c: f"{c[1]}{cells.get(c[2], c[3])}</c>", xml))
    return saved.getvalue()


def column(data, name="wrong"):
    cells = read_table(data, Request("f", ("right", "wrong"))).columns[name]
    return [cell.address if isinstance(cell, Uncomputed) else cell for cell in cells]


@pytest.mark.parametrize("calculation", [XLSXWRITER, "<calcPr fullCalcOnLoad='true'/>", ""])
@pytest.mark.parametrize(
    "cell",
    [
        ZERO,
        "><f>A2</f><v>0.0</v>",
        "><f>A2</f>",
        "><f>A2</f><v/>",
        '><f t="shared" si="0"/>',
        ' t="str"><f>A2</f>',
        ' t="str"><f>A2</f><v></v>',
        ' t="str"><f>A2</f><v>0</v>',
        ' t="b"><f>A2</f><v>0</v>',
        '><x:f xmlns:x="http://schemas.openxmlformats.org/spreadsheetml/2006/main">A2</x:f><v>0</v>',
    ],
)
def test_a_placeholder_is_no_value(calculation, cell):
    assert column(workbook({"B3": cell}, calculation)) == ["no oak", "B3", "no ash"]


@pytest.mark.parametrize("calculation", [EXCEL, LIBREOFFICE, "<calcPr/>", '<calcPr fullCalcOnLoad="0"/>'])
def test_a_calculated_workbook_keeps_its_zeros_and_blanks(calculation):
    cells = {"B2": ZERO, "B3": ' t="str"><f>""</f><v></v>', "B4": "><f>A2</f>"}
    assert column(workbook(cells, calculation)) == [0, None, "B4"]


@pytest.mark.parametrize("formula", ['"a ""b"" = (c"', "A2 &amp; LEFT(A3, 1)", "_xlfn.CONCAT(A2,A3)"])
def test_placeholders_that_libreoffice_saved_again_are_no_values(formula):
    cells = {"B2": f"><f>{formula}</f><v>0</v>", "B3": "><f>A2</f><v>0</v>"}
    assert column(workbook(cells, LIBREOFFICE)) == ["B2", "B3", "no ash"]


@pytest.mark.parametrize("formula", ['LEN(""&amp;D9)', "'R&amp;D'!A1", "T[R&amp;D]", 'A2&amp;"s"=A3', '"1"-"1"'])
def test_a_formula_that_only_handles_text_may_come_to_zero(formula):
    assert column(workbook({"B2": f"><f>{formula}</f><v>0</v>"}, LIBREOFFICE))[0] == 0


def test_values_that_a_script_gave_are_read():
    assert column(workbook({"B2": ZERO, "B3": "><f>2-1</f><v>1</v>"})) == [0, 1, "no ash"]
    assert column(workbook({"B2": ZERO, "B3": ' t="str"><f>A2</f><v>oak</v>', "B4": "><v>0</v>"})) == ["B2", "oak", 0]


def test_an_array_formula_covers_its_range():
    cells = {"A2": '><f t="array" ref="A2:B3">C2:D3</f><v>0</v>'} | dict.fromkeys(["B2", "A3", "B3", "B4"], "><v>0</v>")
    assert column(workbook(cells)) == ["B2", "B3", 0]


@pytest.mark.parametrize("cell", [ZERO, "><f>A2</f>"])
def test_a_row_of_formulas_is_not_skipped_as_empty(cli, cell):
    data = workbook(dict.fromkeys(["A3", "B3", "C3"], cell))
    done = cli("certify", write("f.xlsx", data), *PAIRS, "--skip-incomplete")
    assert done.code == 2
    assert re.search('"right" has a formula .*row 3', done.err)


@pytest.mark.parametrize("flag", [("--question", "note"), ("--stratum", "note"), ("--where", "note=x")])
def test_a_placeholder_is_refused_where_a_blank_is_allowed(cli, flag):
    done = cli("certify", write("f.xlsx", workbook({"C3": ZERO})), *PAIRS, *flag)
    assert done.code == 2
    assert re.search('"note" has a formula .*C3', done.err)


def test_a_placeholder_in_a_side_file_is_refused(cli):
    labels = write("l.xlsx", workbook({"A3": ZERO}, rows=[{"label": label} for label in (0, 1, 1)]))
    flags = ("--text", "right", "--label", "label", "--label-file", labels, "--skip-incomplete")
    done = cli("certify", write("d.jsonl", ROWS), *flags)
    assert done.code == 2
    assert re.search('"label" has a formula .*A3', done.err)


def test_a_total_under_the_table_is_no_row():
    assert column(workbook({"A4": ">", "B4": ">", "C4": "><f>SUM(C2:C3)</f>"})) == ["no oak", "no elm"]


def test_an_unused_column_is_no_fault(cli):
    data = workbook({"C3": ZERO})
    assert cli("certify", write("f.xlsx", data), *PAIRS, "--format", "json").split["groups"] == 3


def test_a_placeholder_in_a_worklist_is_no_edit(cli):
    split = (write("d.jsonl", leaky(60)), *PAIRS)
    cli("report", *split, "--out", "w.jsonl")
    line = json.loads(read("w.jsonl").splitlines()[0])
    edits = write("w.xlsx", workbook({"B2": ZERO}, rows=[{"id": line["id"], "text": line["text"]}]))
    done = cli("fix", *split, "--edits", edits, "--out", "out.jsonl")
    assert done.code == 2
    assert "w.xlsx row 2: cell B2 is a formula" in done.err


@pytest.mark.parametrize("flags", [PAIRS, ()])
def test_a_workbook_from_xlsxwriter_is_refused(cli, shared, flags):
    done = cli("certify", shared / "faults/formulas.xlsx", *flags)
    assert done.code == 2
    assert re.search('"right" has a formula .*A9', done.err), done.err

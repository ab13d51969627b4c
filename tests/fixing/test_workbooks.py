"""A copy of a workbook is whole, or it is refused."""

import io
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.formatting.rule import CellIsRule, FormulaRule
from openpyxl.styles import Font, PatternFill
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.worksheet.table import Table

from floor_gate import FloorGateError
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Edits, Request
from tests.support import PAIRS, leaky, read, write
from tests.support.formats import FORMATS

SQUARED = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "2"))
FILL = PatternFill(bgColor="FFFF00")


def saved(book, parts=None):
    book.save(sink := io.BytesIO())
    with zipfile.ZipFile(sink, "a") as archive:
        for name, content in (parts or {}).items():
            archive.writestr(name, content)
    return sink.getvalue()


@pytest.fixture
def book():
    """A title on row 1, the header on row 2, and the table's six rows on 3 to 8."""
    made = openpyxl.Workbook()
    made.active.title = "Q&A's"
    for row in [["Quiz"], ["right", "wrong", "note"], *([f"oak {at}", f"elm {at}", f"note {at}"] for at in range(6))]:
        made.active.append(row)
    made.create_sheet("about").append(["Made by hand!"])
    return made


def written(data, edits):
    return read_table(data, Request("f.xlsx", ("right", "wrong", "note"))).write(edits)


def opened(data):
    return openpyxl.load_workbook(io.BytesIO(data), rich_text=True)


def parts_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_kept_row_has_all_that_it_had(book):
    sheet = book.active
    for row in range(3, 9):
        sheet.cell(row, 1).hyperlink = f"https://example.org/{row}"
        sheet.cell(row, 2).font = Font(size=row)
        sheet.row_dimensions[row].height = 10 * row
    sheet["C6"], sheet.row_dimensions[8].hidden = SQUARED, True
    before = saved(book)
    after = written(before, Edits({0, 2, 4}))
    copy = opened(after).active
    kept = [(a.value, a.hyperlink.target, b.font.size, copy.row_dimensions[a.row].height) for a, b in copy["A3:B5"]]
    assert kept == [(f"oak {row - 3}", f"https://example.org/{row}", row, 10 * row) for row in (4, 6, 8)]
    assert (copy.max_row, copy["C4"].value) == (5, SQUARED)
    assert [copy.row_dimensions[row].hidden for row in (3, 4, 5)] == [False, False, True]
    changed = {name for name, content in parts_of(after).items() if content != parts_of(before)[name]}
    assert changed == {"xl/worksheets/sheet1.xml"}


def test_what_covers_all_the_rows_or_none_still_does(book):
    sheet = book.active
    sheet.merge_cells("A1:C1")
    sheet.add_table(Table(displayName="Quiz", ref="A2:C8"))
    sheet.auto_filter.ref, sheet.print_area, sheet.print_title_rows = "A2:C8", "A1:C8", "1:2"
    sheet.add_data_validation(DataValidation(type="list", formula1='"a,b"', sqref="C3:C1048576"))
    sheet.conditional_formatting.add("A3:A8", CellIsRule(operator="equal", formula=['"oak 1"'], fill=FILL))
    sheet["A3"].hyperlink = "https://example.org"
    book.defined_names["about"] = DefinedName("about", attr_text="about!$A$5")
    after = written(saved(book), Edits({0, 5}))
    copy = opened(after)
    sheet = copy.active
    assert (str(sheet.merged_cells), sheet.tables["Quiz"].ref, sheet.auto_filter.ref) == ("A1:C1", "A2:C6", "A2:C6")
    assert sheet.print_area.endswith("!$A$1:$C$6")
    assert (sheet.print_title_rows, copy.defined_names["about"].attr_text) == ("$1:$2", "about!$A$5")
    assert [str(rule.sqref) for rule in sheet.data_validations.dataValidation] == ["C3:C1048576"]
    assert [str(rule.sqref) for rule in sheet.conditional_formatting] == ["A3:A6"]
    assert b"hyperlink" not in parts_of(after)["xl/worksheets/sheet1.xml"]


def add_chart(book):
    chart = BarChart()
    chart.add_data(Reference(book.active, 3, 3, 3, 8))
    book["about"].add_chart(chart)


def link(cell, location):
    cell.hyperlink = Hyperlink(cell.coordinate, location=location)


OBSTACLES = [
    ("formulas", lambda book: book["about"].append(["=COUNTA('Q&A''s'!A:A)"])),
    ("formulas", lambda book: book.active.cell(4, 3, "=A4")),
    ("comments", lambda book: setattr(book.active["A4"], "comment", Comment("Check it.", ""))),
    ("merged cells", lambda book: book.active.merge_cells("C4:C5")),
    ("merged cells", lambda book: book.active.merge_cells("C3:C8")),
    ("a chart", add_chart),
    ("a filter or table", lambda book: book.active.add_table(Table(displayName="Part", ref="A2:C5"))),
    ("data validation", lambda book: book.active.add_data_validation(DataValidation(formula1="1", sqref="C4"))),
    ("data validation", lambda book: book.active.add_data_validation(DataValidation(formula1="A4", sqref="C3:C8"))),
    ("conditional", lambda book: book.active.conditional_formatting.add("A3:A8", FormulaRule(["A3=$B$5"], fill=FILL))),
    ("a defined name", lambda book: book.defined_names.add(DefinedName("hard", attr_text="'Q&A''s'!$A$4:$A$5"))),
    ("a defined name", lambda book: book.defined_names.add(DefinedName("hard", attr_text="OFFSET(about!A1,1,1)"))),
    ("a link", lambda book: link(book["about"]["A1"], "'Q&A''s'!A7")),
    ("a link", lambda book: link(book.active["A3"], "A7")),
]


@pytest.mark.parametrize(("what", "add"), OBSTACLES)
@pytest.mark.parametrize("dropped", [0, 5])
def test_what_is_tied_to_rows_is_refused_whichever_go(book, what, add, dropped):
    add(book)
    with pytest.raises(FloorGateError, match=f"f.xlsx: .*which has {what}.*--ids-only"):
        written(saved(book), Edits({dropped}))


@pytest.mark.parametrize(
    ("part", "what"),
    [("xl/vbaProject.bin", "macros"), ("xl/pivotTables/pivotTable1.xml", "a pivot"), ("xl/new.xml", "xl/new.xml")],
)
def test_a_part_that_is_not_known_to_survive_is_refused(book, part, what):
    with pytest.raises(FloorGateError, match=what):
        written(saved(book, {part: "x"}), Edits({0}))


def test_a_drawing_is_refused_unless_it_is_empty(book):
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/drawing"
    index = f'<Relationships><Relationship Id="a" Type="{kind}" Target="../drawings/d.xml"/></Relationships>'

    def drawn(xml):
        return saved(book, {"xl/worksheets/_rels/sheet1.xml.rels": index, "xl/drawings/d.xml": xml})

    assert parts_of(written(drawn("<wsDr/>"), Edits({0})))["xl/drawings/d.xml"] == b"<wsDr/>"
    with pytest.raises(FloorGateError, match="pictures"):
        written(drawn("<wsDr><oneCellAnchor/></wsDr>"), Edits({0}))


@pytest.mark.parametrize(("command", "search"), [("repair", "fix.find_subset"), ("prune", "research.prune_split")])
def test_a_command_refuses_before_its_search(cli, shared, monkeypatch, command, search):
    monkeypatch.delattr(f"floor_gate.api.{search}")
    done = cli(command, shared / "faults-0.3/links.xlsx", *PAIRS, "--out", "kept.xlsx")
    assert (done.code, list(Path().glob("kept*"))) == (2, [])
    assert re.search("links.xlsx: .*formulas.*--ids-only --out kept.txt", " ".join(done.err.split()))


def test_the_way_out_that_is_offered_works(cli):
    book = opened(FORMATS["xlsx"](leaky(40)))
    book.create_sheet().append(["=1+1"])
    prune = ("prune", write("d.xlsx", saved(book)), *PAIRS, "--keep", 20)
    assert cli(*prune, "--out", "kept.xlsx").code == 2
    assert cli(*prune, "--ids-only", "--out", "kept.txt").code == 0
    assert len(read("kept.txt").split()) == 20


def test_a_value_that_moves_along_its_row_takes_its_formatting(book):
    sheet = book.active
    sheet["A3"], sheet["B3"], sheet["C4"] = SQUARED, 0.5, None
    sheet["B3"].number_format = "0%"
    swaps = {0: {"right": 0.5, "wrong": "102"}, 1: {"wrong": None, "note": "elm 1"}}
    copy = opened(written(saved(book), Edits(cells=swaps))).active
    assert (copy["A3"].value, copy["A3"].number_format, copy["B3"].value) == (0.5, "0%", SQUARED)
    assert [cell.value for cell in copy[4]] == ["oak 1", None, "elm 1"]


@pytest.mark.parametrize(
    ("name", "value", "what"),
    [
        ("value", SQUARED, "partly raised"),
        ("hyperlink", "https://example.org", "link"),
        ("comment", Comment("?", ""), "comment"),
    ],
)
def test_a_cell_that_would_lose_something_is_not_reworded(book, name, value, what):
    setattr(book.active["A3"], name, value)
    with pytest.raises(FloorGateError, match=f"cell A3 .*{what}"):
        written(saved(book), Edits(cells={0: {"right": "ash"}}))
    assert getattr(opened(written(saved(book), Edits(cells={0: {"wrong": "ash"}}))).active["A3"], name)


def test_rewording_keeps_every_other_part_and_asks_for_a_calculation(book):
    add_chart(book)
    book["about"].append(["=LEN('Q&A''s'!A3)"])
    book.calculation.fullCalcOnLoad = False
    before = saved(book)
    after = written(before, Edits(cells={0: {"right": "ash"}}))
    changed = {name for name, content in parts_of(after).items() if content != parts_of(before)[name]}
    assert changed == {"xl/worksheets/sheet1.xml", "xl/workbook.xml"}
    assert b'calcId="0"' in parts_of(after)["xl/workbook.xml"]

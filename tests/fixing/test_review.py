"""A review sheet comes back: what is not rejected stands, what is rejected never returns, and nothing is lost."""

import csv
import io
import json
import shlex
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import floor_gate
from benchmarks.synthetic import Writer
from floor_gate.core.errors import FloorGateError
from floor_gate.fixing.review_sheet import NEW, SheetLine, for_review
from tests.support import CHOICES, PAIRS, ROOT, cue_free, read, read_rows, split_of, write

KEYS = {"right": "right", "wrong": "wrong"}
OPTIONS = {"choices": "options", "key": "answer"}
MODEL = "model-written by one, checked by another"


def lines_of(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_bytes().decode("utf-8-sig"), newline="")))


def saved(path, lines, delimiter=","):
    header = list(dict.fromkeys(name for line in lines for name in line))
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, header, delimiter=delimiter)
        writer.writeheader()
        writer.writerows(lines)
    return path


def judged(lines, count, **cells):
    return [dict(line) | (cells if at < count else {}) for at, line in enumerate(lines)]


def standing(lines):
    return {
        (line["row"], line["before"], line["after"], line["why"]) for line in map(dict, lines) if not line["verdict"]
    }


def printed(text):
    lines = text.partition("What to do next")[2].splitlines()
    return next(shlex.split(line)[1:] for line in lines if line.strip().startswith("floor-gate "))


@pytest.fixture(scope="module")
def chosen():
    """Leaky pairs, two candidates for each that even out the cue, and the sheet of a first run."""
    writer = Writer("review")
    rows = [row | {"question": writer.text()} for row in cue_free("pairs", 420, share=0.25)]
    candidates = [
        {"row": row, "wrong": [writer.plant(writer.text(), "indeed") for _ in range(2)], "source": MODEL}
        for row in range(len(rows))
    ]
    first = floor_gate.fix(rows, candidates=candidates, **KEYS)
    assert first.passes
    return rows, candidates, first


@pytest.fixture
def keyed():
    """Questions whose key is always A, of which a fix only moves options."""
    rows = [
        {"question": f"Which is {at}?", "options": row["options"], "answer": "A"}
        for at, row in enumerate(cue_free("choices", 60))
    ]
    write("d.jsonl", rows)
    return rows


def test_lines_stand_without_their_candidates_and_a_rejected_one_is_undone(chosen):
    rows, _, first = chosen
    lines = judged(first.changes, 2, verdict="Reject")
    lines[2] |= {"instead": "My own words, indeed."}
    second = floor_gate.fix(rows, review=pd.DataFrame(lines), **KEYS)
    expected = [dict(row) for row in first.data]
    for line in lines[:3]:
        expected[line["row"]]["wrong"] = line["instead"] or line["before"]
    assert (second.passes, second.data, second.reviewed.new_questions) == (True, expected, 0)
    assert second.result.origin.model_written == len(lines) - 3
    assert floor_gate.fix(rows, review=second.changes, **KEYS).data == expected


@pytest.mark.slow
def test_a_copy_that_fails_after_a_review_gets_few_new_lines_and_none_that_was_rejected(chosen):
    rows, candidates, first = chosen
    count = len(first.changes) // 2
    lines = judged(first.changes, count, verdict="reject", remark="no")
    second = floor_gate.fix(rows, review=lines, candidates=candidates, **KEYS)
    new = [line for line in second.changes if NEW in line.risk]
    assert second.passes
    assert 0 < second.reviewed.new_questions == len(new) < count
    assert NEW in second.changes[0].risk
    assert standing(second.changes) == standing(lines) | standing(new)

    again = [dict(line) | ({"verdict": "reject"} if line in new else {}) for line in second.changes]
    third = floor_gate.fix(rows, review=again, candidates=candidates, **KEYS)
    rejected = {line["after"] for line in again if line["verdict"]}
    assert {line.after for line in third.changes if line.verdict} == rejected
    assert not rejected & {row["wrong"] for row in third.data}
    assert sum(line.notes.get("remark") == "no" for line in third.changes) == count


@pytest.mark.slow
def test_the_printed_steps_lead_to_a_certificate_that_states_the_origin(cli, chosen):
    rows, candidates, _ = chosen
    write("d.jsonl", rows)
    done = cli("fix", "d.jsonl", *PAIRS, "--candidates", write("c.jsonl", candidates), "--out", "fixed.jsonl")
    lines = lines_of("fixed.changes.csv")
    saved("fixed.changes.csv", judged(lines, 1, instead="A text of mine, indeed."))
    command = printed(done.out)
    done = cli(*command)
    assert (done.code, "commit it with the data" in " ".join(done.out.split())) == (0, True)
    copy = read_rows(command[-1])
    untouched = next(at for at, row in enumerate(copy) if row == rows[at])
    copy[untouched]["wrong"] += " too"
    write("data/moved.jsonl", copy[::-1])
    assert cli("certify", "data/moved.jsonl", *PAIRS, "--out", "c.json").code == 0
    count = len(lines) - 1
    certificate = json.dumps(json.loads(read("c.json")))
    assert (f'"chosen": {count}' in certificate, f'"model_written": {count}' in certificate) == (True, True)
    cli("report", "data/moved.jsonl", *PAIRS, "--card", "card.md")
    for said in (" ".join(cli("verify", "c.json").out.split()), read("card.md")):
        assert f"{count} had options chosen" in said
        assert f"{count} hold model-written" in said


def test_rows_keep_their_origin_through_a_later_fix(chosen):
    rows, _, first = chosen
    floor_gate.fix(write("d.jsonl", rows), review=first.changes, out="fixed.jsonl", **KEYS)
    line = first.changes[0]
    edit = dict(line) | {"before": line.after, "instead": "Other words, indeed."}
    edit["after"] = "Something else."
    second = floor_gate.fix("fixed.jsonl", review=[edit], out="later.jsonl", **KEYS)
    assert read_rows("later.jsonl")[line.row]["wrong"] == edit["instead"]
    assert second.result.origin == floor_gate.certify("later.jsonl", **KEYS).origin == first.result.origin


@pytest.mark.parametrize("form", ["semicolons", "xlsx"])
def test_a_sheet_comes_back_as_a_spreadsheet_saves_it(cli, keyed, form):
    keyed[0]["options"][0] = "=1+1"
    write("d.jsonl", keyed)
    cli("fix", "d.jsonl", *CHOICES, "--out", "a.jsonl")
    lines = sorted(lines_of("a.changes.csv"), key=lambda line: line["after"])
    row = int(lines[-1]["row"])
    lines[-1] |= {"verdict": " REJECT", "My notes": "wrong place"}
    lines = [dict(reversed(line.items())) for line in lines]
    if form == "xlsx":
        book = openpyxl.Workbook()
        for cells in (["My review"], [], lines[-1], *([line.get(name) for name in lines[-1]] for line in lines)):
            book.active.append([int(cell) if str(cell).isdigit() else cell for cell in cells])
        book.save(sheet := "r.xlsx")
    else:
        sheet = saved("r.csv", lines, ";")
    assert cli("fix", "d.jsonl", *CHOICES, "--review", sheet, "--out", "b.jsonl").code != 2
    assert read_rows("b.jsonl") == [keyed[at] if at == row else one for at, one in enumerate(read_rows("a.jsonl"))]
    kept = [(line["verdict"], line["My notes"]) for line in lines_of("b.changes.csv") if line["verdict"]]
    assert kept == [("reject", "wrong place")]


def test_a_rejected_mend_is_not_made_again():
    rows = [
        row | {"right": row["right"].rstrip("."), "wrong": row["wrong"].rstrip(".") + "."}
        for row in cue_free("pairs", 80)
    ]
    lines = judged(floor_gate.fix(rows, **KEYS).changes, 60, verdict="reject")
    second = floor_gate.fix(rows, review=lines, **KEYS)
    assert not second.passes
    assert [second.data[line["row"]] == rows[line["row"]] for line in lines] == [True] * 60 + [False] * (
        len(lines) - 60
    )


def test_an_option_whose_removal_is_rejected_takes_the_place_of_another():
    rows = cue_free("choices", 60)
    first = floor_gate.fix(rows, keep_options=3, **OPTIONS)
    lines = [dict(line) for line in first.changes]
    rejected = [line for line in lines if line["after"] is None][:5]
    for line in rejected:
        line["verdict"] = "reject"
    second = floor_gate.fix(rows, keep_options=3, review=lines, **OPTIONS)
    assert {len(row["options"]) for row in second.data} == {3}
    assert all(line["before"] in second.data[line["row"]]["options"] for line in rejected)
    assert sum(old != new for old, new in zip(first.data, second.data, strict=True)) == 5
    assert [row["answer"] for row in second.data] == [row["answer"] for row in first.data]
    assert floor_gate.fix(rows, review=second.changes, **OPTIONS).data == second.data


def test_the_sheet_of_an_earlier_release_gives_its_copy_again():
    shutil.copytree(ROOT / "tests/frozen/0.3.0", ".", dirs_exist_ok=True)
    floor_gate.fix("pictures", review="fixed.changes.csv", out="again.jsonl")
    assert read_rows("again.jsonl") == read_rows("fixed.jsonl")


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ({"row": "60"}, "has no row 60"),
        ({"row": "x"}, "not a number"),
        ({"row": "9" * 5000}, "not a number"),
        ({"before": "Other"}, "does not have this line's `before`"),
        ({"question": "Who?"}, "its `question` is not"),
        ({"verdict": "maybe"}, "Write keep or reject"),
        ({"instead": "#NAME?"}, "a formula or its error"),
        ({"after": ""}, "its `after` is empty"),
        ({"why": "added"}, "its `why`"),
        ({"why": "moved from place 1 to 9"}, "is missing"),
    ],
)
def test_a_sheet_that_does_not_fit_is_refused_with_its_line(cli, keyed, cells, problem):
    first, second = keyed[0]["options"][:2]
    line = {"row": 0, "before": first, "after": first, "why": "moved from place 1 to 2", "source": "fix"}
    other = line | {"before": second, "after": second, "why": "moved from place 2 to 1"}
    done = cli("fix", "d.jsonl", *CHOICES, "--review", saved("r.csv", [line | cells, other]), "--out", "b.jsonl")
    assert (done.code, Path("b.jsonl").exists()) == (2, False)
    assert "r.csv:2" in done.err
    assert problem in " ".join(done.err.split())


def test_a_reviewers_text_may_not_be_the_right_answer(chosen):
    rows, _, first = chosen
    with pytest.raises(FloorGateError, match="another option of that question"):
        floor_gate.fix(rows, review=judged(first.changes, 1, instead=first.changes[0].right_now.upper()), **KEYS)


@pytest.mark.parametrize("cells", [None, {"verdict": "keep"}, {"mine": "a note"}, {"": "a note"}])
def test_a_sheet_of_another_copy_or_with_someones_work_is_never_overwritten(keyed, cells):
    floor_gate.fix("d.jsonl", out="fixed.jsonl", **OPTIONS)
    if cells:
        Path("fixed.jsonl").unlink()
        saved("fixed.changes.csv", judged(lines_of("fixed.changes.csv"), 1, **cells))
    before = Path("fixed.changes.csv").read_bytes()
    other = write("d.json", json.dumps(keyed[1:])) if cells is None else "d.jsonl"
    done = floor_gate.fix(other, out=f"fixed{Path(other).suffix}", **OPTIONS)
    assert (Path("fixed.changes.csv").read_bytes(), done.review_sheet) == (before, "fixed.2.changes.csv")


def test_the_riskiest_questions_come_first_with_their_reasons():
    pairs = [
        ("It is in Norway", "A town by the sea"),
        ("It is in Norway", "Far to the south, beyond the mountains and the great salt lake"),
        ("Not so", "Yes"),
        ("It is in Norway", "A town by the sea"),
        ("It is in Norway", "It is in north Norway"),
    ]
    copy = split_of([{"right": right, "wrong": wrong} for right, wrong in pairs], **KEYS)
    lines = [
        SheetLine(
            file="d", line=1, row=row, before="Two words", after=pairs[row][side], right_answer=not side, why="replaced"
        )
        for row, side in [(3, 1), (0, 1), (1, 1), (2, 1), (3, 0), (4, 1)]
    ]
    found = for_review(lines, copy)
    assert [(line.row, line.risk) for line in found] == [
        (4, "a wrong answer close to the right one"),
        (3, ""),
        (3, "a new right answer"),
        (2, "a bare one-word answer"),
        (1, "lengths far apart"),
        (0, ""),
    ]
    assert (found[2].right_now, found[2].other_options) == pairs[3]

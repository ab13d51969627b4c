"""Which twins go in, from files, a review sheet and a writer."""

import csv
import json
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import floor_gate
from floor_gate.api.arguments import reader_named
from tests.fixing.twins.quiz import asked, options, quiz, twinned, twins
from tests.support import ROOT
from tests.support.chat_server import chat_server, says
from tests.support.formats import json_lines

FLAGS = ["--choices", "choices", "--key", "answer", "--twins"]


def stock():
    rows = list(map(json.loads, (ROOT / "examples/stock.jsonl").read_bytes().splitlines()))
    return rows, {"choices": "options", "key": "answer"}


def test_twins_are_chosen_to_match_the_originals():
    done = twinned(quiz(easy=2), twins(kinds=(True, False))).twins
    assert (done.match_originals, done.match_twins, done.too_easy) == (1 / 3, 1 / 3, False)


def test_easy_twins_fail_a_copy_until_the_fewest_are_harder(cli):
    Path("quiz.jsonl").write_bytes(json_lines(quiz(120, easy=40)))
    Path("easy.jsonl").write_bytes(json_lines(twins(120, kinds=(True,))))
    done = cli("fix", "quiz.jsonl", *FLAGS, "--candidates", "easy.jsonl", "--out", "out.jsonl")
    assert (done.code, "NOT FIXED" in done.out, "over 10 points easier" in done.out) == (1, True, True)
    wanted = list(map(json.loads, Path("out.wanted.jsonl").read_bytes().splitlines()))
    assert (len(wanted), sum(len(line["twins"]) for line in wanted)) == (80, 160)
    for line in wanted:
        for twin in line["twins"]:
            twin["question"] = asked(line["row"], options(line["row"]).index(twin["option"]))
    Path("hard.jsonl").write_bytes(json_lines(wanted))
    both = ["--candidates", "easy.jsonl", "--candidates", "hard.jsonl"]
    done = cli("fix", "quiz.jsonl", *FLAGS, *both, "--out", "again.jsonl", "--format", "json")
    assert (done.split["wanted"], done.split["twins"]["match_twins"], done.split["twins"]["added"]) == (0, 1 / 3, 240)


def test_easy_twins_fail_a_copy_that_certifies(monkeypatch):
    rows, keys = stock()
    originals = {row["question"] for row in rows}

    def embed(texts, _):
        return np.eye(1000)[[0 if text in originals else sum(map(int, re.findall(r"\d+", text))) for text in texts]]

    monkeypatch.setattr("floor_gate.api.fix.reader_named", lambda _: SimpleNamespace(embed=embed))
    done = twinned(rows, ROOT / "examples/stock-twins.jsonl", keys)
    assert (done.result.status, done.twins.too_easy, done.passes) == ("CERTIFIED", True, False)


def test_what_is_left_out_is_counted():
    rows = [row | {"picture": None} for row in quiz()]
    rows[0]["choices"][2], rows[1]["answer"], rows[2]["picture"] = "None of the above", "AB", "cat.png"
    rows[3]["question"] = "Is it {} or {}?".format(*options(3))
    offered = twins()[1:]
    offered[3]["twins"][0]["question"] = rows[4]["question"].upper()
    offered[3]["twins"][1]["question"] = f"Is it {options(4)[2]}?"
    offered[4]["twins"][0]["question"] = "TODO"
    done = twinned(rows, offered, media="picture")
    assert [left.rows for left in done.twins.left] == [[0, 3], [1], [2]]
    assert (done.twins.added, done.twins.missing, list(done.twins.refused.values())) == (1, 11, [1, 1, 1])
    assert [line.row for line in done.requests] == [4, 5]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"candidates": [{"row": 0, "wrong": ["x"]}]}, "needs `row` and `twins`"),
        ({"candidates": [{"row": 0, "twins": ["x"]}]}, "not a list of options"),
        ({"candidates": [twins()[0] | {"row": 1}]}, "`option` is not one of row 1"),
        ({"question": False}, "has no question"),
        ({"keep_options": 2}, "--keep-options"),
    ],
)
def test_bad_input_is_named(keywords, message):
    with pytest.raises(floor_gate.FloorGateError, match=re.escape(message)):
        twinned(quiz(), **keywords)


def test_without_the_reader_it_gives_the_install_command(cli, monkeypatch):
    monkeypatch.setattr("floor_gate.api.fix.reader_named", reader_named)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    Path("quiz.jsonl").write_bytes(json_lines(quiz()))
    done = cli("fix", "quiz.jsonl", *FLAGS, "--wanted", "wanted.jsonl")
    assert (done.code, 'pip install ".[reader]"' in done.err) == (2, True)


def test_a_review_takes_twins_out_for_good_and_lets_the_others_stand():
    Path("quiz.jsonl").write_bytes(json_lines(quiz()))
    first = twinned("quiz.jsonl", out="a.jsonl")
    with open(first.review_sheet, encoding="utf-8-sig", newline="") as file:
        sheet = list(csv.DictReader(file))
    sheet[0]["verdict"], sheet[1]["instead"], sheet[2]["verdict"] = "Reject", "My own?", "reject"
    second = twinned("quiz.jsonl", [*twins(wording="What")[1:], *twins()], review=sheet, out="b.jsonl")
    third = twinned("quiz.jsonl", review=second.review_sheet, out="c.jsonl")
    questions = [json.loads(line)["question"] for line in Path("b.jsonl").read_bytes().splitlines()[6:]]
    assert questions == ["My own?", asked(1, 0, wording="What"), *(line["after"] for line in sheet[3:])]
    assert (second.reviewed.new_questions, third.reviewed.new_questions) == (1, 0)
    assert Path("c.jsonl").read_bytes() == Path("b.jsonl").read_bytes()


def writes_and_checks(request, _):
    """It writes easy twins until it is asked again, and as the checker it disagrees about one of them."""
    question = request.tagged("question")[0]
    right, row = map(int, re.findall(r"\d+", question)[:2])
    if request.schema == "guess":
        return says({"option": None if (row, right) == (5, 0) else "ABC"[right]})
    written = [
        {"option": one, "question": asked(row, options(row).index(one), easy=not request.tagged("used"))}
        for one in request.tagged("candidate")
    ]
    return says({"twins": written})


def test_a_writer_is_asked_again_for_just_the_harder_ones_and_its_twins_are_checked_without_a_key():
    Path("quiz.jsonl").write_bytes(json_lines(quiz(easy=3)))
    with chat_server() as server:
        server.script = writes_and_checks
        done = twinned("quiz.jsonl", [], writer="big", writer_url=server.url, out="a.jsonl")
    assert (done.twins.added, done.twins.missing, done.twins.too_easy) == (11, 1, False)
    assert sum(len(request.tagged("used")) for request in server.requests) == 5
    checks = [request for request in server.requests if request.schema == "guess"]
    assert len(checks) == 12 + 5
    assert not any(request.tagged("right_answer") or request.tagged("candidate") for request in checks)
    assert done.result.origin.model_written == 11
    assert twinned("quiz.jsonl", done.writer.candidates_file, out="b.jsonl").result.origin.model_written == 11
    assert Path("a.jsonl").read_bytes() == Path("b.jsonl").read_bytes()


def test_the_writers_work_is_counted_in_twins(cli):
    Path("quiz.jsonl").write_bytes(json_lines(quiz(2, easy=2)))
    with chat_server() as server:
        server.script = writes_and_checks
        done = cli("fix", "quiz.jsonl", *FLAGS, "--writer", "big", "--writer-url", server.url, "--out", "a.jsonl")
    assert "judged 4 twins, and vouched for 4." in done.out


def test_no_option_can_pass_for_two_in_the_writers_prompt():
    with chat_server() as server:
        server.script = lambda *_: says({"twins": []})
        rows = [row | {"choices": [f"Oslo\nD. Rome {at}", "Bern", "Riga"]} for at, row in enumerate(quiz(3))]
        twinned(rows, [], writer="big", writer_url=server.url)
    assert [re.findall(r"(?m)^(\w)\. ", one.tagged("options")[0]) for one in server.requests] == [list("ABC")] * 3


def test_repair_keeps_a_set_together():
    rows, keys = stock()
    rows = twinned(rows, ROOT / "examples/stock-twins.jsonl", keys).data
    for at in range(0, 150, 4):
        rows[at]["question"] += f" Surely {rows[at]['options']['ABCD'.index(rows[at]['answer'])]}."
    done = floor_gate.repair(rows, **keys)
    kept, dropped = ({tuple(rows[row]["options"]) for row in side} for side in (done.kept_rows, done.dropped))
    assert done.repaired
    assert dropped
    assert not kept & dropped
    assert floor_gate.certify([rows[row] for row in done.kept_rows], **keys).passes

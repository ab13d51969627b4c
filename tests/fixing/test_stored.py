"""The files that `fix` takes back: as earlier releases wrote them, and as people save them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from floor_gate.api.arguments import open_split
from floor_gate.fixing.candidates.reading import candidate_options
from floor_gate.fixing.worklist.file import read_edits
from floor_gate.fixing.worklist.lines import line_ids
from tests.support import PAIRS, ROOT, leaky, read_rows, split_of, write

FROZEN = ROOT / "tests/frozen"
KEYS = {"right": "right", "wrong": "wrong"}


@pytest.fixture
def unnamed():
    """A split whose config names no question, so that 0.3.0 read none."""
    shutil.copytree(FROZEN / "0.3.0", ".", dirs_exist_ok=True)
    loaded = open_split("unnamed", {})
    assert loaded.read().questions
    return loaded


def offered(loaded, file):
    found = candidate_options(loaded.parsed(), (), (), [Path(file)], None, None).candidates
    return {row: [candidate.text for candidate in own] for row, own in found.items()}


def test_a_stored_file_of_candidates_opens_whole(unnamed):
    assert offered(unnamed, "candidates.jsonl") == {
        line["row"]: line["wrong"] for line in read_rows("candidates.jsonl")
    }


def test_a_stored_wanted_file_opens_whole_once_it_is_filled_in(unnamed):
    pictures = open_split("pictures", {})
    lines = [line | {"wrong": [f"Answer {line['row']}"]} for line in read_rows("wanted.jsonl")]
    assert len(lines) == 101
    filled = {line["row"]: line["wrong"] for line in lines}
    assert offered(pictures, write("filled.jsonl", lines)) == filled
    # This is how 0.3.0 wrote the lines for a split that named no question.
    rows = read_rows("unnamed.jsonl")
    lines = [line | {"question": None, "right_now": [rows[line["row"]]["right"]]} for line in lines]
    assert offered(unnamed, write("bare.jsonl", lines)) == filled


def test_a_stored_worklist_finds_its_rows_though_it_was_made_without_the_question(unnamed):
    lines = [line | {"text": line["text"] + " Or so."} for line in read_rows("worklist.jsonl")]
    edits = read_edits(Path(write("edited.jsonl", lines)), unnamed.read())
    assert (len(edits), edits.remarks) == (102, ())
    assert {int(unnamed.read().rows[at]): text for at, text in edits.items()} == {
        one["row"]: one["text"] for one in lines
    }


@pytest.mark.parametrize(("worklist", "count"), [("worklist.csv", 74), ("worklist.jsonl", 10)])
def test_a_worklist_for_a_whole_split_finds_its_rows_beside_a_question_that_it_did_not_read(worklist, count):
    rows = read_rows(FROZEN / "0.2.0/accepted.jsonl")
    asked = write("accepted.jsonl", [row | {"question": f"Which is true of {at}?"} for at, row in enumerate(rows)])
    edits = read_edits(FROZEN / "0.2.0" / worklist, split_of(asked, **KEYS))
    assert len(edits) == count
    assert all(rows[item // 2]["right"] == f"{text} indeed" for item, text in edits.items())


def test_a_worklist_finds_its_rows_when_a_premise_now_goes_before_the_prompts_own_question():
    prompts = [f"Think.\nWhich is tree {at}?\nA. oak {at}\nB. elm {at}" for at in range(4)]
    rows = [{"premise": "In a wood.", "input": prompt, "answer": "A"} for prompt in prompts]
    now = split_of(write("d.jsonl", rows), choices_in="input", key="answer")
    then = replace(now, questions=[asked.removeprefix("In a wood.\n") for asked in now.questions])
    assert then.questions != now.questions
    line = {"id": line_ids(then)[3], "question": then.questions[3], "text": "ash"}
    assert read_edits(Path(write("w.jsonl", [line])), now) == {3: "ash"}


@pytest.mark.parametrize(
    ("command", "flag", "line"),
    [
        ("fix", "--candidates", {"row": 0, "wrong": ["żółć"]}),
        ("fix", "--edits", {"id": "text-0-in-0123456789abcdef", "text": "żółć"}),
        ("repair", "--models", {"żółć": 1}),
    ],
)
def test_a_file_that_is_not_utf_8_is_refused_whatever_the_splits_encoding(cli, command, flag, line):
    file = write("more.jsonl", f"\n{json.dumps(line, ensure_ascii=False)}\n".encode("cp1250"))
    done = cli(command, write("d.jsonl", leaky(20)), *PAIRS, "--encoding", "cp1250", flag, file, "--out", "out.jsonl")
    assert (done.code, Path("out.jsonl").exists()) == (2, False)
    assert "more.jsonl, line 2: this is not valid utf-8 text. Save it as UTF-8." in " ".join(done.err.split())

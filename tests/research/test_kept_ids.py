"""`--ids-for`. `python -m benchmarks.harnesses` runs the real harnesses on such files."""

import json
from pathlib import Path

import pytest

from floor_gate import FloorGateError
from floor_gate.api.arguments import open_split
from floor_gate.fixing.subset.harness_ids import HARNESS_COLUMNS, ids_for
from tests.support import PAIRS, cue_free, leaky, read, write

ROWS = [row | {"id": at} for at, row in enumerate(cue_free("pairs", 12), 100)]


def file_for(harness, files, kept):
    opened = open_split([write(name, rows) for name, rows in files.items()], {"right": "right", "wrong": "wrong"})
    return json.loads(ids_for(harness, opened.parsed(*HARNESS_COLUMNS), kept, Path("kept.json"))[0])


@pytest.mark.parametrize(
    ("files", "lm_eval", "inspect"),
    [
        ({"quiz.jsonl": ROWS}, {"quiz": [0, 2, 9]}, [100, 102, 109]),
        (
            {"a.jsonl": ROWS[:4], "b.jsonl": ROWS[4:8], "c.jsonl": ROWS[8:]},
            {"a": [0, 2], "c": [1]},
            ["a:100", "a:102", "c:109"],
        ),
        ({"t-00000-of-00002.jsonl": ROWS[:4], "t-00001-of-00002.jsonl": ROWS[4:]}, {"t": [0, 2, 9]}, [100, 102, 109]),
        (
            {"a/t.jsonl": ROWS[:4], "b/t.jsonl": ROWS[4:]},
            {"a_t": [0, 2], "b_t": [5]},
            ["a_t:100", "a_t:102", "b_t:109"],
        ),
    ],
)
def test_rows_are_named_within_each_task_as_each_harness_names_them(files, lm_eval, inspect):
    assert file_for("lm-eval", files, [0, 2, 9]) == lm_eval
    assert file_for("inspect", files, [0, 2, 9]) == {"eval_config": {"sample_id": inspect}}


def test_inspect_is_given_the_rows_own_ids_which_must_tell_them_apart():
    rows = [row | {"id": own} for row, own in zip(ROWS, [70, "q*", "q1"], strict=False)]
    assert file_for("inspect", {"d.jsonl": rows}, [0, 1])["eval_config"]["sample_id"] == [70, "q[*]"]
    with pytest.raises(FloorGateError, match="occurs twice"):
        file_for("inspect", {"d.jsonl": [*rows, ROWS[3] | {"id": "070"}]}, [0])


@pytest.mark.parametrize(("command", "search"), [("repair", "fix.find_subset"), ("prune", "research.prune_split")])
def test_inspect_is_refused_before_the_search_if_a_file_has_no_ids(cli, monkeypatch, command, search):
    monkeypatch.delattr(f"floor_gate.api.{search}")
    write("a.jsonl", ROWS)
    write("b.jsonl", leaky(20))
    done = cli(command, "*.jsonl", *PAIRS, "--ids-for", "inspect", "--out", "kept.json")
    said = " ".join(done.err.split())
    assert (done.code, Path("kept.json").exists()) == (2, False)
    assert "b.jsonl has no column `id`" in said
    assert "Leave out --ids-for to write the subset as a file" in said


def test_a_log_gives_its_task_and_its_own_numbers_in_order():
    rows = [row | {"doc_id": 11 - at} for at, row in enumerate(ROWS)]
    assert file_for("lm-eval", {"samples_arc_easy_2025-01-02T03.jsonl": rows}, [0, 2]) == {"arc_easy": [9, 11]}
    assert file_for("lm-eval", {"d.jsonl": rows}, [0, 2]) == {"d": [0, 2]}


def test_prune_writes_the_file_and_warns_of_a_task_that_keeps_nothing(cli):
    write("a.jsonl", cue_free("pairs", 40))
    write("b.jsonl", [row | {"right": "No, not " + row["right"] * 9} for row in leaky(2)])
    prune = ("prune", "*.jsonl", *PAIRS, "--keep", 12, "--strategy", "confidence", "--ids-for", "lm-eval")
    said = " ".join(cli(*prune, "--out", "kept.json").out.split())
    kept = cli(*prune, "--out", "kept.json", "--format", "json").split["kept_rows"]
    assert json.loads(read("kept.json")) == {"a": kept}
    assert ('No row is kept of "b"' in said, "lm_eval --tasks a --samples kept.json" in said) == (True, True)
    assert "--cache_requests delete" in said
    assert cli(*prune).code == 2

"""Logs of lm-evaluation-harness as `--models`."""

import json

import pytest

from tests.support import PAIRS, write

JSON = ("--format", "json")
AS_LOG = ("--choices", "arguments.*.arg_1", "--key", "target", "--key-base", "0")
ROWS = [{"right": f"answer {at}{'xx' if at < 30 else ''}", "wrong": f"answer {at}y"} for at in range(50)]


def log(model, is_right, rows=ROWS):
    """In the order that two processes leave: the even rows, then the odd ones."""
    lines = [
        {
            "doc_id": at,
            "doc": row,
            "target": "0",
            "arguments": {f"gen_args_{n}": {"arg_0": "Q:", "arg_1": f" {text}"} for n, text in enumerate(row.values())},
            "filtered_resps": [["-1" if is_right(at) else "-3", "False"], ["-2", "False"]],
            "acc": float(is_right(at)),
        }
        for at, row in enumerate(rows)
    ]
    return write(f"out/{model}/samples_task.jsonl", lines[::2] + lines[1::2])


@pytest.mark.parametrize("source_is_log", [False, True])
def test_scores_find_their_rows(cli, source_is_log):
    logs = log("org__long", lambda at: at < 30), log("org__even", lambda at: at % 2 == 0)
    source = (logs[0], *AS_LOG) if source_is_log else (write("d.jsonl", ROWS), *PAIRS)
    found = cli("compare", *source, "--models", "out", "--cue", "length", *JSON).split["leaning"]["models"]
    assert {name: model["gap"] for name, model in found.items()} == {"org/long": 1, "org/even": 0}


def test_ranking_needs_two_logs(cli):
    one = log("a", lambda at: at < 30)
    prune = ("prune", write("d.jsonl", ROWS), *PAIRS, "--keep", "40", "--models")
    assert "at least two models" in cli(*prune, one).err
    log("b", lambda at: at < 10)
    assert cli(*prune, "out", *JSON).split["fidelity"]["before"] == {"a": 0.6, "b": 0.2}


@pytest.mark.parametrize(("rows", "cause"), [(ROWS[:40], "scores 40 rows"), (ROWS[::-1], "in another order")])
def test_a_log_of_other_rows_is_refused(cli, rows, cause):
    done = cli("compare", write("d.jsonl", ROWS), *PAIRS, "--models", log("a", bool, rows), *JSON)
    assert (done.code, cause in json.loads(done.out)["splits"][0]["error"]) == (2, True)

"""Logs of lm-evaluation-harness, with the fields that version 0.4.13 writes."""

import json

import pytest

from floor_gate import FloorGateError
from floor_gate.data.harness import harness_keys, harness_scores
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request
from tests.support import split_of, write

OPTIONS = [["oak", "elm"], ["tin", "zinc"], ["red", "teal"]]
KEYS = [1, 0, 1]
LOG = "org__model/samples_task.jsonl"


def log(requests, target=lambda options, key: str(key), **fields):
    """The model always prefers the first option."""
    rows = []
    for number, (options, key) in enumerate(zip(OPTIONS, KEYS, strict=True)):
        asked = requests(options)
        arguments = {f"gen_args_{at}": {"arg_0": one, "arg_1": other} for at, (one, other) in enumerate(asked)}
        row = {"doc_id": number, "doc": {"size": 2, "answer": str(key + 1)}, "target": target(options, key)}
        responses = [[str(-1.0 - at), "False"] for at in range(len(asked))]
        rows.append(row | {"arguments": arguments, "filtered_resps": responses, "acc": float(key == 0)} | fields)
    return rows


def table_of(rows):
    return read_table(write(LOG, rows).read_bytes(), Request(LOG))


def continuations(options):
    return [("Which?", f" {text}") for text in options]


def prompt(options):
    return "Which?\nA. {}\nB. {}\nAnswer:".format(*options)


def chat(options, *after):
    """As a chat API's model logs a request: a list of one JSON text, after an example with other options."""
    turns = [("user", prompt(["ash", "fir"])), ("assistant", "A"), ("user", prompt(options)), *after]
    return [([json.dumps([{"role": role, "content": text} for role, text in turns])], {"until": []})]


@pytest.mark.parametrize(
    "rows",
    [
        log(continuations),
        log(continuations, lambda options, key: options[key]),
        log(lambda options: [(prompt(options), " A"), (prompt(options), " B")]),
        log(lambda options: [(text, " it is.") for text in options], lambda options, key: "it is."),
        log(lambda options: continuations(options) + [("", f" {text}") for text in options], acc_mutual_info=0.0),
        [
            row
            for name in ("strict", "loose")
            for row in log(lambda options: [(prompt(options), {})], lambda options, key: "AB"[key], filter=name)
        ],
        log(chat, lambda options, key: "AB"[key]),
        log(lambda options: chat(options, ("assistant", "It is")), lambda options, key: "AB"[key]),
    ],
    ids=[
        "continuations",
        "text target",
        "letters",
        "prompts differ",
        "mutual information",
        "generated, two filters",
        "chat",
        "chat with a reply begun",
    ],
)
def test_a_log_gives_the_task_as_the_model_saw_it(rows):
    table = table_of(rows)
    split = split_of(LOG, **harness_keys(table))
    assert [text.strip() for text in split.texts] == [text for options in OPTIONS for text in options]
    assert split.labels.tolist() == [1, 0, 0, 1, 1, 0]
    assert harness_scores(table) == ("org/model", {0: False, 1: True, 2: False})


def test_generated_letters_that_fit_the_scores_keep_the_target():
    rows = log(lambda options: [(prompt(options), {})], lambda options, key: "AB"[key], filtered_resps=[" a"])
    assert harness_keys(table_of(rows))["key"] == "target"


def test_a_task_with_fixed_options_is_labelled_rows():
    keys = harness_keys(table_of(log(lambda options: [(options[0], " no"), (options[0], " yes")])))
    split = split_of(LOG, **keys)
    assert (split.texts, split.labels.tolist()) == (["oak", "tin", "red"], KEYS)


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (log(lambda options: [("Which?", {})]), "free text"),
        (log(continuations, acc=0.4), "explains its `acc`"),
        (
            log(lambda options: [(prompt(options), {})], lambda options, key: "BA"[key], filtered_resps=["(A)"]),
            "not the `target`",
        ),
    ],
)
def test_a_log_without_a_key_is_refused(rows, reason):
    with pytest.raises(FloorGateError, match=reason):
        harness_keys(table_of(rows))


def test_other_tables_are_no_logs():
    table = table_of([{"doc_id": 0, "target": "A"}])
    assert (harness_keys(table), harness_scores(table)) == (None, None)


def test_a_log_with_only_acc_norm_is_checked_by_likelihood_per_character():
    """The model gives each first option -3 and each second -3.5, so a longer second option wins."""
    rows = log(continuations, filtered_resps=[["-3", "False"], ["-3.5", "False"]])
    for row, score in zip(rows, [0.0, 0.0, 1.0], strict=True):
        row["acc_norm"] = score
        del row["acc"]
    assert harness_keys(table_of(rows))["key"] == "target"
    with pytest.raises(FloorGateError, match="explains"):
        harness_keys(table_of([row | {"acc_norm": float(key == 0)} for row, key in zip(rows, KEYS, strict=True)]))

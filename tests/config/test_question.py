"""The question is read by default."""

import json

import pytest

import floor_gate
from tests.support import CHOICES, CONFIG, DATA, PAIRS, mirrored, read, split_of, write

PAIR = {"right": "right", "wrong": "wrong"}


def rows_with(**columns):
    return [row | columns for row in mirrored(10)]


def test_questions_that_hold_their_answers_are_blocked_with_no_flag(shared, cli):
    flags = shared / "faults-0.3/hint-in-question.jsonl", *CHOICES
    assert cli("certify", *flags).code == 1
    unread = cli("certify", *flags, "--no-question")
    assert (unread.code, "No question was read" in unread.out) == (0, True)


@pytest.mark.parametrize(
    ("columns", "read_as", "question"),
    [
        ({"Question ": "Why?"}, ["question"], "Why?"),
        ({"prompt": [{"role": "user", "content": "Why?"}]}, ["prompt"], "Why?"),
        ({"question": "Why?", "prompt": "Q: Why? A:"}, ["question"], "Why?"),
        ({"question": "cause", "premise": "It fell."}, ["premise", "question"], "It fell.\ncause"),
        ({"question": {"stem": "Why?", "source": 3}}, ["question.stem"], "Why?"),
        ({"question": 7, "prompt": "Why?"}, ["prompt"], "Why?"),
        ({"question": None}, [], None),
        ({"asked": "Why?"}, [], None),
    ],
)
def test_which_column_is_read(columns, read_as, question):
    for data in (rows_with(**columns), write("rows.jsonl", rows_with(**columns))):
        split = split_of(data, **PAIR)
        assert (list(split.question_columns), split.questions and split.questions[0]) == (read_as, question)


def test_a_column_that_is_tested_is_not_the_question_too():
    rows = [{"prompt": row["right"], "label": at % 2} for at, row in enumerate(mirrored(10))]
    assert split_of(rows, text="prompt", label="label").questions is None
    nested = [{"question": {"stem": "Why?", "choices": ["oak", "elm"]}, "key": "A"}]
    assert split_of(nested, choices="question.choices", key="key").questions == ["Why?", "Why?"]


def test_the_question_of_an_outer_row_is_read():
    path = write("rows.jsonl", [{"premise": "It fell.", "pairs": mirrored(2)}])
    assert set(split_of(path, rows="*.pairs", **PAIR).questions) == {"It fell."}


def test_a_shard_that_lacks_the_question_is_an_error(cli):
    write("a.jsonl", rows_with(question="Why?"))
    write("b.jsonl", mirrored(10))
    done = cli("certify", "*.jsonl", *PAIRS)
    assert (done.code, 'b.jsonl: there is no column "question"' in done.err) == (2, True)


@pytest.mark.parametrize(("keys", "question"), [("", "question"), ("question = false\n", None)])
def test_a_certificate_names_what_was_read_and_replays(cli, keys, question):
    write("floor-gate.toml", CONFIG + keys)
    write(DATA, rows_with(question="Why?"))
    assert ("No question was read" in cli("certify", "test").out) == (question is None)
    assert json.loads(read("certificate.json"))["statement"]["predicate"]["reading"].get("question") == question
    assert floor_gate.verify("certificate.json", any_status=True)


def test_naming_a_question_and_none_is_refused(cli):
    assert cli("certify", write(DATA, mirrored(10)), *PAIRS, "--question", "q", "--no-question").code == 2

"""Lists that run side by side in a row, and options that are listed with commas."""

import json

import pytest

from floor_gate.data.items.prompts import parse_prompts
from floor_gate.data.readers.nested import read_rows
from floor_gate.data.readers.table import Edits, Request

STORY = {
    "article": "Of trees.",
    "questions": ["Which is tall?", "Which is red?"],
    "options": [["oak", "box"], ["fir", "maple"]],
    "answers": ["A", "B"],
    "levels": [1, 2],
    "tags": ["wood"],
}


def table():
    data = "".join(f"{json.dumps(STORY)}\n" for _ in range(2)).encode()
    return read_rows(data, Request("d.jsonl", ("options", "answers", "article"), "*.questions"))


def test_each_place_in_the_lists_is_a_row():
    columns = table().columns
    assert (columns["options"], columns["answers"]) == (STORY["options"] * 2, STORY["answers"] * 2)
    assert columns["article"] == ["Of trees."] * 4


def test_edits_keep_every_list_in_step():
    written = table().write(Edits({0}, {3: {"options": ["maple", "fir"], "answers": "A"}}))
    first, second = map(json.loads, written.splitlines())
    assert first == STORY | {name: STORY[name][1:] for name in ("questions", "options", "answers", "levels")}
    assert second == STORY | {"options": [["oak", "box"], ["maple", "fir"]], "answers": ["A", "A"]}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a ) 1 , 200 , b ) f ( c ) + 2 , c ) none", ["1 , 200", "f ( c ) + 2", "none"]),
        ("a ) 1 , c ) 2", []),
        ("Is f ( a ) 1 , b ) 2", []),
    ],
)
def test_options_listed_with_commas(text, options):
    assert parse_prompts([text])[0].options == options

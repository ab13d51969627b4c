"""The keys `separator`, `key_id` and `media`."""

import gzip
import json
from pathlib import Path

import pytest

from floor_gate import FloorGateError, certify
from floor_gate.config.declaration import Accept, Declaration, Reading
from floor_gate.data.items.options import listed_texts
from floor_gate.data.load import parse, read_split
from floor_gate.data.sources.source import load_source
from floor_gate.data.sources.stores import Folder
from floor_gate.data.writing.subsets import subset_source
from tests.support import CONFIG, DATA, leaky, mirrored, split_of, write
from tests.support.rewriting import rewritten_source


def source_of(path, **keys):
    return load_source(Declaration(name="d", files=str(path), **keys), Folder(Path.cwd()))


def rights(split):
    return [text for text, label in zip(split.texts, split.labels, strict=True) if not label]


@pytest.mark.parametrize(
    ("cell", "texts"),
    [
        (["oak; elm", "", 3], ["oak; elm", "3"]),
        ("['oak; elm', 'ash']", ["oak; elm", "ash"]),
        ("oak; elm;; ash;", ["oak", "elm", "ash"]),
        ("oak, elm", ["oak, elm"]),
        ("{}", ["{}"]),
        ([{"role": "user", "content": "Well?"}, {"role": "assistant", "content": "a; b"}], ["a; b"]),
        (None, []),
    ],
)
def test_the_texts_of_a_cell(cell, texts):
    assert listed_texts(cell, Reading(right="r", wrong="w", separator=";")) == texts


def test_a_separator_divides_options_and_a_blank_one_keeps_its_place():
    path = write("d.jsonl", [{"o": "oak, elm,ash", "k": "B"}, {"o": "tin,,zinc,", "k": "C"}])
    split = split_of(path, choices="o", key="k", separator=",")
    assert (split.texts, rights(split)) == (["oak", "elm", "ash", "tin", "zinc"], ["elm", "zinc"])


def test_a_separator_divides_wrong_answers_and_never_the_right_one():
    path = write("d.jsonl", [{"r": "a; b", "w": "c; d", "one": " e "}, {"r": "f", "w": "g", "one": "h"}])
    assert split_of(path, right="r", wrong="w", separator=";").texts == ["a; b", "c", "d", "f", "g"]
    assert split_of(path, right="r", wrong="one", separator=";").digest == split_of(path, right="r", wrong="one").digest


QUESTIONS = [{"id": number, "o": [f"oak {number}", f"elm {number}"]} for number in (7, 8, 9)]
BY_ID = {"choices": "o", "key_file": "keys", "key_id": "id"}


@pytest.mark.parametrize(
    ("keys", "column"),
    [
        ('{"9": "A", "1": "A", "7": "B", "8": "A"}', None),
        (gzip.compress(b'{"9": "A", "7": "B", "8": "A"}'), "k"),
        ('{"9": {"k": "A", "n": 1}, "7": {"k": "B", "n": 1}, "8": {"k": "A", "n": 1}}', "k"),
        ('{"id": "9", "k": "A"}\n{"id": "7", "k": "B"}\n{"id": "8", "k": "A"}\n', None),
        ("n,k,id\nx,A,9.0\nx,B,7\nx,A,8\n", "k"),
        ("9,A\n7,B\n8,A\n", None),
    ],
)
def test_keys_are_joined_by_id_and_follow_their_rows(keys, column):
    write("keys", keys)
    source = source_of(write("d.jsonl", QUESTIONS), key=column, **BY_ID)
    split = read_split(source)
    assert rights(split) == ["elm 7", "oak 8", "oak 9"]
    assert rights(read_split(subset_source(parse(source), [1], Path("out.jsonl")))) == ["elm 7", "oak 9"]
    turned = rewritten_source(source, split, {}, {0: [1, 0]})[1]
    assert (turned.texts[0], rights(turned)) == ("elm 7", rights(split))


@pytest.mark.parametrize(
    ("rows", "keys", "cause"),
    [
        (QUESTIONS, '{"7": "A", "9": "A"}', r'keys has no answer for the id in 1 row: line 2 \("8"\)'),
        (QUESTIONS, "id,k\n7,A\n7,B\n", "keys, line 3: an id occurs twice"),
        (QUESTIONS, "id,k,n\n7,A,x\n", "Name it as `key`"),
        (QUESTIONS, "name,k\nx,A\n", 'no column "id"'),
        (QUESTIONS * 2, '{"7": "A"}', "repeats an earlier one"),
    ],
)
def test_a_join_that_is_not_one_to_one_is_refused(rows, keys, cause):
    write("keys", keys)
    with pytest.raises(FloorGateError, match=cause):
        split_of(write("d.jsonl", rows), **BY_ID)


@pytest.mark.parametrize("flags", [["--separator", ";"], ["--media", "image"]])
def test_a_certificate_with_these_keys_replays(cli, flags):
    path = write("d.jsonl", [row | {"image": f"{at}.png"} for at, row in enumerate(mirrored(20))])
    cli("certify", path, "--right", "right", "--wrong", "wrong", "--out", "c.json", *flags)
    assert cli("verify", "c.json", "--replay", "--any-status").code == 0


def test_a_merge_keeps_the_demand_for_clean_rows():
    assert Accept(reason="a").joined(Accept(reason="b", new_rows="clean")).new_rows == "clean"


@pytest.mark.parametrize("picture", [lambda at: f"{at}.png", lambda at: {"bytes": b"\x89\0%d" % at, "path": None}])
def test_media_tells_rows_apart_and_is_not_probed(picture):
    rows = [
        {"image": picture(at % 40), "text": f"Is there an oak {at % 4}?", "label": at % 40 % 3 % 2} for at in range(42)
    ]
    plain, told = (certify(rows, text="text", label="label", media=m) for m in (None, "image"))
    assert (plain.repeats, told.repeats) == (34, 2)
    assert "media: only the text was tested" in told.not_tested
    assert {warning.code for warning in told.warnings} & {"text_only", "conflicting_labels"} == {"text_only"}


@pytest.mark.slow
def test_a_change_to_a_split_with_media_is_gated(repo, cli):
    rows = [row | {"image": f"{at}.png"} for at, row in enumerate(mirrored(400))]
    repo.commit({"floor-gate.toml": CONFIG + 'media = "image"\n', DATA: rows})
    repo.commit({DATA: rows + [row | {"image": "new.png"} for row in leaky(40)]})
    assert cli("check", "--base", "HEAD^").code == 1


@pytest.mark.parametrize(
    ("row", "keys", "orders", "written"),
    [
        (
            {"o": "oak, elm, ash", "k": "A"},
            {"choices": "o", "key": "k"},
            {0: [2, 1, 0]},
            {"o": "ash, fir, oak", "k": "C"},
        ),
        ({"r": "oak", "w": "elm, ash,"}, {"right": "r", "wrong": "w"}, {}, {"r": "oak", "w": "fir, ash,"}),
    ],
)
def test_a_separated_cell_is_written_back_in_its_own_form(row, keys, orders, written):
    source = source_of(write("d.jsonl", [row]), separator=",", **keys)
    split = read_split(source)
    assert json.loads(rewritten_source(source, split, {1: "fir"}, orders)[0].shards[0].data) == written
    with pytest.raises(FloorGateError, match="holds the separator"):
        rewritten_source(source, split, {1: "fir, pine"}, {})

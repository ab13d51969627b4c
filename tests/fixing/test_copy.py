"""A copy harms no answer, keeps the other columns in step, and lists every change."""

import csv
import io
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import floor_gate
from floor_gate.data.load import EVERY_COLUMN, parse, read_split
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request
from floor_gate.data.sources.patterns import is_own_output
from floor_gate.data.sources.source import DataFile
from floor_gate.fixing.copy import Copy, NewText
from tests.support import CHOICES, PAIRS, cue_free, leaky, read, read_rows, write
from tests.support.formats import FORMATS, delimited, json_lines
from tests.support.shapes import CHOICE_SHAPES, file_of, questions, source_of

KEYS = {"choices": "options", "key": "answer"}


def read_sheet(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_bytes().decode("utf-8-sig"), newline="")))


def copy_of(rows, **keys):
    source = source_of(json_lines(rows), **keys)
    return Copy(parse(source, EVERY_COLUMN))


def columns(copy):
    return read_table(copy.written().source.shards[0].data, Request("f")).columns


def keyed(count=60, seed=0):
    """Most keys are A."""
    rng = random.Random(seed)
    return [row | {"answer": rng.choice("AAAAAAABCD")} for row in cue_free("choices", count, seed)]


def with_columns(row):
    at, options = "ABCD".index(row["answer"]), row["options"]
    return row | {
        "meta": {"gold": f"({'абвг'[at]})", "index": at, "level": 1},
        "gold_text": options[at],
        "flags": [int(place == at) for place in range(4)],
        "notes": [f"on {text}" for text in options],
        **{f"feedback_{letter}": text[::-1] for letter, text in zip("ABCD", options, strict=True)},
    }


@pytest.mark.parametrize("name", CHOICE_SHAPES)
def test_an_option_is_replaced_and_another_removed_in_every_shape(name):
    rng = random.Random(name)
    for suffix in ["jsonl", *rng.sample(list(FORMATS), 2)]:
        asked = questions(rng, 6)
        source = file_of(name, asked, suffix)
        copy = Copy(parse(source, EVERY_COLUMN))
        wrong = {row: [3 * row + at for at in range(3) if at != asked[row].right] for row in (3, 4, 5)}
        copy.change({own[1]: NewText("yew", "a list") for own in wrong.values()}, [own[0] for own in wrong.values()])
        split = read_split(copy.written().source)
        for row in wrong:
            found = {
                split.texts[item]: split.labels[item] for item in range(len(split.texts)) if split.rows[item] == row
            }
            assert found == {asked[row].options[asked[row].right]: 0, "yew": 1}
        assert [change.source for change in copy.changes() if change.after == "yew"] == ["a list"] * 3
        assert sum(change.why == "removed" for change in copy.changes()) == 3
        assert bool(list(copy.warnings())) == ("records" in name)  # Their `size` is of the old text.


def test_marks_labels_and_side_files_close_up():
    copy = copy_of([{"p": "Which?\n(A) oak\n(B) elm\n(C) ash\nAnswer:", "k": "C"}], choices_in="p", key="k")
    copy.change({}, [0])
    assert columns(copy) == {"p": ["Which?\n(A) elm\n(B) ash\nAnswer:"], "k": ["B"]}
    rows = [{"o": {"text": ["oak", "elm", "ash"], "label": ["A", "B", "C"]}}]
    source = source_of(json_lines(rows), side=b"C\n", choices="o.text")
    copy = Copy(parse(source, EVERY_COLUMN))
    copy.change({}, [1])
    assert (columns(copy)["o"], copy.written().source.side_files[0].data) == (
        [{"text": ["oak", "ash"], "label": ["A", "B"]}],
        b"B\n",
    )


def test_wrong_answers_of_pairs_are_replaced_and_removed():
    copy = copy_of([{"r": "oak", "w": ["elm", "ash", "fir"], "same": "oak"}], right="r", wrong="w")
    copy.change({0: NewText("red oak", "a"), 3: NewText("yew", "b")}, [1])
    assert columns(copy) == {"r": ["red oak"], "w": [["ash", "yew"]], "same": ["red oak"]}
    copy = copy_of([{"r": "oak", "a": "elm", "b": "ash", "why": "Not elm."}], right="r", wrong=["a", "b"])
    copy.change({}, [1])
    assert (columns(copy)["a"], columns(copy)["b"], copy.split.texts) == (["ash"], [""], ["oak", "ash"])
    assert [warning.code for warning in copy.warnings()] == ["cites_options", "empty_column"]


def test_separated_texts_keep_their_separator():
    copy = copy_of([{"r": "oak", "w": "elm; ash; fir"}, {"r": "tin", "w": "zinc"}], right="r", wrong="w", separator=";")
    copy.change({3: NewText("yew", "a"), 5: NewText("lead", "a")}, [1])
    assert columns(copy)["w"] == ["ash; yew", "lead"]
    copy = copy_of([{"o": "oak|elm|ash", "k": "C"}], choices="o", key="k", separator="|")
    copy.change({1: NewText("yew", "a")}, [0])
    assert columns(copy) == {"o": ["yew|ash"], "k": ["B"]}


def test_a_prompt_that_repeats_the_options_is_rewritten_and_a_map_keyed_by_texts_is_no_obstacle():
    rows = [
        row
        | {
            "asked": "Which? (A) {} (B) {} (C) {} (D) {}".format(*row["options"]),
            "seen": dict.fromkeys(row["options"], 1),
        }
        for row in keyed()
    ]
    rows[0]["answer"] = "D"
    copy = copy_of(rows, **KEYS)
    assert copy.locked_questions() == {}
    copy.change({2: NewText("yew", "a list")}, [0])
    assert columns(copy)["asked"][0] == "Which? (A) {1} (B) yew (C) {3}".format(*rows[0]["options"])
    assert ['"seen" quotes' in warning.message for warning in copy.warnings()] == [True]


@pytest.mark.parametrize("named", [{}, {"question": "prompt"}])
def test_a_question_that_repeats_the_options_changes_with_them(named):
    listing = "Which?\nA. {}\nB. {}\nC. {}\nD. {}".format
    rows = [row | {"prompt": listing(*row["options"])} for row in keyed()]
    copy = copy_of(rows, **KEYS, **named)
    copy.change({5: NewText("yew", "a list")}, orders={0: [3, 2, 1, 0]})
    assert columns(copy)["prompt"] == [listing(*options) for options in columns(copy)["options"]]
    assert "B. yew" in copy.split.questions[4]


def test_a_removal_lands_in_its_own_shard():
    rows = [{"o": ["oak", "elm", "ash"], "k": "C"}]
    source = source_of(json_lines(rows), choices="o", key="k")
    source = replace(source, shards=[*source.shards, DataFile("g", FORMATS["parquet"](rows))])
    copy = Copy(parse(source, EVERY_COLUMN))
    copy.change({4: NewText("yew", "a list")}, [3])
    assert (copy.written().source.shards[0], copy.split.texts[3:]) == (source.shards[0], ["yew", "ash"])
    assert {(change.file, change.line, change.row) for change in copy.changes()} == {("g", 1, 1)}


def test_columns_about_an_option_lock_its_question_or_go_with_it():
    rows = list(map(with_columns, keyed()))
    rows[1] = with_columns(rows[1] | {"options": ["oak", "elm", "ash", "Верно А и Б"]})
    rows[0] = with_columns(rows[0] | {"answer": "C"})
    copy = copy_of(rows, **KEYS)
    assert (len(copy.locked_questions()), list(copy.locked_questions(replacing=False))) == (60, [1])
    assert list(Copy(copy.written(), despite_columns=True).locked_questions()) == [1]
    copy.change({}, [0])
    first = {name: cells[0] for name, cells in columns(copy).items()}
    assert (first["answer"], first["meta"]["gold"], first["notes"]) == ("B", "(б)", rows[0]["notes"][1:])
    assert (first["feedback_A"], first["feedback_D"], list(copy.warnings())) == (rows[0]["feedback_B"], "", [])
    copy.change({0: NewText("yew", "a list")})
    assert [name in str(list(copy.warnings())) for name in ("notes", "feedback_A", "flags")] == [True, True, False]


@pytest.mark.parametrize("seed", range(3))
def test_on_any_split_right_answers_keep_their_meaning_and_columns_agree_with_the_key(seed):
    rng, rows = random.Random(seed), keyed(80, seed)
    for row in rows:
        right = rng.choice(["aa", "def", "ls", "import os", "3.", row["options"][0].lower().rstrip(".")])
        row["options"]["ABCD".index(row["answer"])] = right
    fixed = floor_gate.fix(list(map(with_columns, rows)), **KEYS)
    assert {"keys", "full_stop"} <= {mend.name for mend in fixed.mends if mend.rows}
    for old, new in zip(rows, fixed.data, strict=True):
        assert new["gold_text"] == old["options"]["ABCD".index(old["answer"])]
        again = with_columns(new)
        assert [new[name] for name in ("meta", "gold_text", "flags")] == [
            again[n] for n in ("meta", "gold_text", "flags")
        ]
        for letter, text, note in zip("ABCD", new["options"], new["notes"], strict=True):
            assert new[f"feedback_{letter}"][::-1].lower().rstrip(".") == text.lower().rstrip(".")
            assert note.lower().rstrip(".") == f"on {text}".lower().rstrip(".")


@pytest.mark.parametrize(
    "said",
    [
        lambda at: f"\\boxed{{{'ABCD'[at]}}} so",
        lambda at: f"Ответ: {'АБВГ'[at]}",
        lambda at: f"Richtig ist die {['erste', 'zweite', 'dritte', 'vierte'][at]}",
        lambda at: [3, 40, 7, 12],
    ],
)
def test_a_column_that_cannot_follow_stands_in_the_way(said):
    rows = [row | {"more": {"why": said("ABCD".index(row["answer"]))}, "topic": "A tree"} for row in keyed(80)]
    copy = copy_of(rows, **KEYS)
    [reason] = set(copy.blocked_by_columns().values())
    assert (len(copy.blocked_by_columns()), "topic" in reason) == (80, False)
    assert '"more.why"' in reason
    assert "--despite-columns" in reason


def test_going_ahead_anyway_is_warned_of():
    rows = [row | {"why": f"答案：{row['answer']}。"} for row in keyed()]
    assert floor_gate.fix(rows, **KEYS).data == rows
    fixed = floor_gate.fix(rows, **KEYS, despite_columns=True)
    assert max(Counter(row["answer"] for row in fixed.data).values()) == 15
    assert '"why"' in fixed.warnings[0].message


def test_the_review_sheet_lists_each_change_and_is_no_shard(cli):
    rows = keyed()
    write("data/d.csv", delimited([row | {"q": "=1+1"} for row in rows]))
    flags = (*CHOICES, "--question", "q", "--out", "data/fixed.csv")
    for _ in range(2):
        cli("fix", "data/*.csv", *flags)
        Path("data/fixed.csv").unlink()
    lines = read_sheet("data/fixed.changes.csv")
    moved = [line for line in lines if line["right_answer"] == "yes"]
    assert len(moved) == sum(row["answer"] == "A" for row in rows) - 15
    assert all(line["before"] == rows[int(line["line"]) - 2]["options"][0] for line in moved)
    assert {(line["file"], line["question"]) for line in lines} == {("data/d.csv", "'=1+1")}
    write("data/fixed.changes.csv", "mine")
    assert cli("fix", "data/d.csv", *flags).code == 2
    assert (read("data/fixed.changes.csv"), Path("data/fixed.csv").exists()) == ("mine", False)
    cli("fix", "data/d.csv", *CHOICES, "--private", "--out", "private.csv")
    assert {line["before"] + line["right_answer"] for line in read_sheet("private.changes.csv")} == {""}


def test_own_outputs_are_known_by_name_and_content():
    ours, data = b'{"row": 0, "wrong": []}\n', b'{"row": 0, "right": "oak", "wrong": ["elm"]}\n'
    for name in ("a.wanted.jsonl", "a.candidates.jsonl"):
        assert (is_own_output(name, lambda _: ours), is_own_output(name, lambda _: data)) == (True, False)
    assert not is_own_output("a.jsonl", lambda _: ours)
    assert not is_own_output("a.changes.csv", lambda _: b"right,wrong\n")


@pytest.mark.parametrize("codec", ["ZSTD", "UNCOMPRESSED", "LZ4"])
def test_parquet_keeps_its_compression(codec):
    sink = io.BytesIO()
    pq.write_table(pa.table({"r": ["oak"], "w": ["elm"]}), sink, compression=codec.replace("UNCOMPRESSED", "NONE"))
    source = source_of(sink.getvalue(), right="r", wrong="w")
    copy = Copy(parse(source, EVERY_COLUMN))
    copy.change({1: NewText("yew", "a list")})
    assert (
        pq.read_metadata(io.BytesIO(copy.written().source.shards[0].data)).row_group(0).column(0).compression == codec
    )


def sorted_alone(lines):
    return [line | {"text": text} for line, text in zip(lines, sorted(line["text"] for line in lines), strict=True)]


def edited(lines):
    return [line | {"text": line["text"].replace(" indeed", "")} for line in lines]


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        (lambda lines: delimited(edited(lines)).decode().encode("cp1252", "replace"), "another encoding"),
        (lambda lines: delimited(edited(lines)).decode().encode("mac_roman", "replace"), "encoding"),
        (lambda lines: delimited(sorted_alone(lines)), "sorted by itself"),
        (lambda lines: delimited(sorted_alone(edited(lines))), "sorted by itself"),
        (lambda lines: delimited([lines[0], lines[1] | {"text": "#ИМЯ?"}]), "saved.csv:3: `text` is a spreadsheet's"),
    ],
)
def test_a_damaged_worklist_is_refused(cli, saved, said):
    rows = [{side: f"{text} Łódź ≥ π" for side, text in row.items()} for row in leaky(60)]
    cli("report", write("d.jsonl", rows), *PAIRS, "--out", "work.csv")
    done = cli(
        "fix", "d.jsonl", *PAIRS, "--edits", write("saved.csv", saved(read_sheet("work.csv"))), "--out", "f.jsonl"
    )
    assert (done.code, said in done.err) == (2, True), done.err


def test_a_second_editor_s_lines_are_taken_where_their_rows_are_unchanged(cli):
    cli("report", write("d.jsonl", leaky(60)), *PAIRS, "--out", "work.jsonl")
    lines = edited([line for line in read_rows("work.jsonl") if "indeed" in line["text"]])
    cli("fix", "d.jsonl", *PAIRS, "--edits", write("one.jsonl", lines[:10]), "--out", "a.jsonl")
    write("a.jsonl", read_rows("a.jsonl")[::-1])
    done = cli("fix", "a.jsonl", *PAIRS, "--edits", write("two.jsonl", lines[8:]), "--out", "b.jsonl")
    assert "indeed" not in read("b.jsonl")
    assert "two.jsonl:1, two.jsonl:2." in done.err
    assert f"You reworded {len(lines) - 10} right answers" in done.out
    assert [line["source"] for line in read_sheet("b.changes.csv")] == ["worklist"] * (len(lines) - 10)


@pytest.mark.slow
def test_the_inputs_that_were_once_harmed(shared):
    keys = KEYS | {"question": "question", "method": "gate-v2"}

    def fixed(name):
        rows = read_rows(shared / f"faults/fix/{name}.jsonl")
        return rows, floor_gate.fix(rows, **keys).data

    for old, new in zip(*fixed("case-matters"), strict=True):
        assert old["options"]["ABCD".index(old["answer"])] == new["options"]["ABCD".index(new["answer"])]
    old, new = fixed("options-cite-options")
    assert (old[-27:], max(Counter(row["answer"] for row in new).values())) == (new[-27:], -(-len(old) // 4))
    old, new = fixed("columns-follow-the-key")
    assert old == new
    length, place = floor_gate.certify(shared / "faults/fix/two-cues.jsonl", **keys).findings
    assert ("lengthen the wrong" in length.fix, "are option 2 of 4" in place.summary) == (True, True)

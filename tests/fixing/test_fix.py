"""`fix`: every row is kept, and so is every right answer."""

import datetime
import random
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import floor_gate
from floor_gate.config.declaration import Declaration
from floor_gate.data.load import EVERY_COLUMN, parse, read_split
from floor_gate.data.sources.source import DataFile, Source
from floor_gate.fixing.fix import fix_split
from tests.support import CHOICES, PAIRS, ROWS, cue_free, leaky, mirrored, read, read_rows, split_of, write
from tests.support.formats import FORMATS

JSON = ("--format", "json")


def lopsided(count):
    """Each text is right once in four questions, so only the key and the wrong answers' full stops tell."""
    rows = []
    for number, drawn in enumerate(cue_free("choices", count // 4)):
        texts = [text.rstrip(".") + " ok" for text in drawn["options"]]
        for turn in range(4):
            right, *wrong = texts[turn:] + texts[:turn]
            options = [right, *(f"{text}." if number % 3 == 0 else text for text in wrong)]
            rows.append({"id": f"{len(rows):04}", "options": options, "answer": "A"})
    return rows


def answer(row):
    return row["options"]["ABCDE".index(row["answer"])]


def test_a_lopsided_key_and_stray_full_stops_pass_with_every_row(cli):
    rows = lopsided(400)
    done = cli("fix", write("d.jsonl", rows), *CHOICES, "--out", "fixed.jsonl", *JSON)
    fixed = read_rows("fixed.jsonl")
    assert (done.code, done.split["status"], read_rows("d.jsonl")) == (0, "CERTIFIED", rows)
    assert [(row["id"], answer(row)) for row in fixed] == [(row["id"], answer(row)) for row in rows]
    assert [sorted(row["options"]) for row in fixed] == [sorted(o.rstrip(".") for o in row["options"]) for row in rows]
    assert Counter(row["answer"] for row in fixed) == dict.fromkeys("ABCD", 100)
    assert {mend["name"]: mend["count"] for mend in done.split["mends"]} == {"full_stop": 136, "keys": 300}
    assert all(cue["before"] > 0.6 and cue["after"] == 0.5 for cue in done.split["cues"])


def test_a_key_that_the_question_gives_away_is_dealt_afresh():
    rows = []
    for number, row in enumerate(lopsided(360)):
        options = [option.rstrip(".") for option in row["options"]]
        key = random.Random(number).randrange(4)
        options.insert(key, options.pop(0))
        rows.append({"q": f"{['Who', 'Why', 'How', 'When'][key]} is it?", "options": options, "answer": "ABCD"[key]})
    fixed = floor_gate.fix(rows, choices="options", key="answer", question="q")
    assert (fixed.passes, list(map(answer, fixed.data))) == (True, list(map(answer, rows)))


def test_only_the_cues_that_fail_are_mended(cli):
    source = write("d.jsonl", leaky(120))
    done = cli("fix", source, *PAIRS, "--out", "fixed.jsonl")
    assert (done.code, read("fixed.jsonl")) == (1, read(source))
    assert "Nothing was changed" in done.out
    assert '"indeed"' in done.out.partition("What is left for a person")[2]


def test_labelled_rows_lose_their_edge_space_and_agree_in_case(cli):
    texts = [row["right"].rstrip(".") for row in cue_free("pairs", 100) if " " not in row["right"][:4]]
    rows = [{"text": f"{text} ", "label": 1} for text in texts]
    rows += [{"text": f"{text[0].lower()}{text[1:]} too", "label": 0} for text in texts]
    done = cli("fix", write("d.jsonl", rows), *ROWS, "--out", "fixed.jsonl", *JSON)
    assert {mend["name"] for mend in done.split["mends"]} == {"trailing_space", "first_letter"}
    assert [row["text"] for row in read_rows("fixed.jsonl")] == [*texts, *(f"{text} too" for text in texts)]


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet", "jsonl.gz"])
def test_each_format_keeps_its_other_cells_and_warns_of_cited_letters_if_told_to_go_ahead(cli, extension):
    rows = [row | {"why": "Option A is right." if at < 20 else "It just is."} for at, row in enumerate(lopsided(40))]
    done = cli(
        "fix",
        write(f"d.{extension}", FORMATS[extension](rows)),
        *CHOICES,
        "--despite-columns",
        "--out",
        f"fixed.{extension}",
    )
    assert 'the column "why" follows the key, or names an option' in done.err
    split = split_of(f"fixed.{extension}", choices="options", key="answer", question="why", stratum="id")
    right = [at for at, label in enumerate(split.labels) if label == 0]
    kept = [(int(split.strata[at]), split.texts[at], split.questions[at]) for at in right]
    assert kept == [(int(row["id"]), answer(row), row["why"]) for row in rows]
    assert Counter(split.positions[right].tolist()) == dict.fromkeys(range(4), 10)


def test_a_side_file_follows_and_nothing_is_overwritten(cli):
    rows = [{"options": row["options"], "copy": "A", "notes": [1, 0, 0, 0]} for row in lopsided(40)]
    flags = (write("d.jsonl", rows), "--choices", "options", "--key-file", write("keys.lst", "A\n" * 40))
    done = cli("fix", *flags, "--out", "fixed.jsonl")
    keys = read("fixed-labels.lst").split()
    assert [answer(row | {"answer": key}) for row, key in zip(read_rows("fixed.jsonl"), keys, strict=True)] == [
        row["options"][0] for row in rows
    ]
    assert [(row["copy"], "ABCD"[row["notes"].index(1)]) for row in read_rows("fixed.jsonl")] == [(k, k) for k in keys]
    assert (Counter(keys), "warning" in done.err) == (dict.fromkeys("ABCD", 10), False)
    for out in ("fixed.jsonl", "d.jsonl"):
        again = cli("fix", *flags, "--out", out)
        assert (again.code, "overwrite" in again.err, "reading the surface" in again.err) == (2, True, False)


def test_a_column_that_goes_with_the_key_is_warned_of():
    rows = [
        {
            "options": [row["right"], row["wrong"]],
            "answer": "AB"[at < 8],
            "second_scored": -1 + 2 * (at < 8),
            "topic": at % 3,
        }
        for at, row in enumerate(mirrored(80))
    ]
    [warning] = floor_gate.fix(rows, choices="options", key="answer", despite_columns=True).warnings
    assert 'In 32 changed rows, the column "second_scored" follows the key' in warning.message


def test_a_private_split_is_mended_without_a_word_of_its_rows(cli):
    rows = lopsided(40)
    rows[3]["options"][3] = "None of the above"
    for style in ("text", "json"):
        done = cli("fix", write("d.jsonl", rows), *CHOICES, "--private", "--out", f"{style}.jsonl", "--format", style)
        assert not [text for row in rows for text in row["options"] if text in done.text]
        assert "jsonl:4" not in done.text
    assert [set(mend) for mend in done.split["mends"]] == [{"name", "count", "left"}] * 2


def test_a_data_frame_comes_back_with_its_own_values():
    day = datetime.date(2020, 1, 2)
    rows = [{"right": f"{row['right']} ", "wrong": row["wrong"], "day": day} for row in mirrored(60)]
    fixed = floor_gate.fix(pd.DataFrame(rows), right="right", wrong="wrong")
    assert fixed.data == [row | {"day": day} for row in mirrored(60)]
    assert (fixed.written, fixed.result.findings) == ([], [])
    with pytest.raises(floor_gate.FloorGateError, match="no file format"):
        floor_gate.fix(rows, right="right", wrong="wrong", out="fixed.jsonl")


AWKWARD = st.sampled_from(
    "None of the above|Both A and B|B|a|1|2|10|1.|true|Paris|paris|U.S.|the end|The end.| x|y |=1+1|é|雨。|[1]".split(
        "|"
    )
) | st.text("abAB .,\n1", min_size=1, max_size=6).filter(str.strip)
KEY_SPELLINGS = {
    "letter": ({}, lambda options, at: "ABCDE"[at]),
    "number": ({"key_base": 1, "key_as": "position"}, lambda options, at: at + 1),
    "text": ({"key_as": "text"}, lambda options, at: options[at]),
}


def bare(text):
    return text.strip().rstrip(".。").strip().lower()


@pytest.mark.slow
@settings(max_examples=12)
@given(
    st.lists(
        st.tuples(st.lists(AWKWARD, min_size=2, max_size=5, unique_by=bare), st.integers(0, 4)),
        min_size=16,
        max_size=20,
    ),
    st.sampled_from(list(KEY_SPELLINGS)),
    st.sampled_from(["jsonl", "csv", "parquet"]),
)
def test_whatever_the_input_the_right_answer_stays_the_right_answer(drawn, spelling, extension):
    # These rows make every mend fail, so that all of them are tried on the drawn ones.
    questions = [
        ([f" the {word}s. ", f"An {word}", f"Two {word}"], 0) for word in (f"o{'x' * n}" for n in range(1, 31))
    ]
    questions += [(options, at % len(options)) for options, at in drawn]
    keys, spelt = KEY_SPELLINGS[spelling]
    keys = keys or {"key_as": "position"}
    rows = [{"options": options, "answer": spelt(options, at)} for options, at in questions]
    declaration = Declaration(name="d", files=["d"], choices=["options"], key="answer", **keys)
    source = Source(declaration, Path(), [DataFile(f"d.{extension}", FORMATS[extension](rows))], [])
    before = read_split(source)
    fixed = fix_split(parse(source, EVERY_COLUMN), None, {})
    after = read_split(fixed.copy.source)

    def meaning(split):
        return sorted(zip(split.rows.tolist(), map(bare, split.texts), split.labels.tolist(), strict=True))

    assert meaning(after) == meaning(before)
    assert {"keys", "full_stop", "leading_space"} <= {mend.name for mend in fixed.fix.mends if mend.rows}
    for row, (options, _) in enumerate(questions):
        if {"None of the above", "Both A and B"} & set(options):
            own = [bare(text) for text, at in zip(after.texts, after.rows, strict=True) if at == row]
            assert own == list(map(bare, options))


def test_a_key_of_several_letters_in_one_text_follows_its_options():
    rows = [
        {"options": row["options"], "answer": ["A" if at % 9 else "AC"]}
        for at, row in enumerate(cue_free("choices", 90))
    ]
    fixed = floor_gate.fix(rows, choices="options", key="answer").data

    def right(row):
        return {row["options"]["ABCD".index(letter)] for letter in row["answer"][0]}

    assert fixed != rows
    assert list(map(right, fixed)) == list(map(right, rows))

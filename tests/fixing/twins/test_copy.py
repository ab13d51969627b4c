"""What a twinned copy holds, in each layout."""

import json
from pathlib import Path

import pytest

import floor_gate
from tests.fixing.twins.quiz import KEYS, asked, options, quiz, twinned, twins
from tests.support.formats import FORMATS, json_lines

PLACES = [(row, at) for row in range(6) for at in range(3) if at != row % 3]
EXPECTED = [{"question": asked(row, at), "choices": options(row), "answer": "ABC"[at]} for row, at in PLACES]


def lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet", "xlsx", "keyed.json"])
def test_twins_follow_the_originals_in_their_format(kind):
    Path(f"quiz.{kind}").write_bytes(FORMATS[kind](quiz()))
    done = twinned(f"quiz.{kind}", out=f"out.{kind}")
    assert (done.twins.added, done.twins.missing, done.twins.ceiling_before) == (12, 0, 1)
    assert done.twins.ceiling_after == pytest.approx(1 / 3)
    assert kind not in ("jsonl", "csv") or Path(f"out.{kind}").read_bytes() == FORMATS[kind](quiz() + EXPECTED)
    assert floor_gate.certify(f"out.{kind}", **KEYS).origin.twins == 12


SHAPES = {
    "pairs": (
        lambda question, texts, at: {"question": question, "good": texts[at], "bad": sorted({*texts} - {texts[at]})},
        {"right": "good", "wrong": "bad"},
    ),
    "scores": (
        lambda question, texts, at: {"question": question, "scores": {text: int(text == texts[at]) for text in texts}},
        {"choices": "scores"},
    ),
    "key as text": (lambda question, texts, at: {"question": question, "choices": texts, "answer": texts[at]}, KEYS),
    "records": (
        lambda question, texts, at: {
            "question": {"stem": question, "choices": [{"label": "xyz"[n], "text": texts[n]} for n in range(3)]},
            "answer": "xyz"[at],
        },
        {"choices": "question.choices", "key": "answer"},
    ),
    "prompt with a passage": (
        lambda question, texts, at: {
            "input": "A tale of {}.\nQuestion: {}\nOptions:\n(A) {}\n(B) {}\n(C) {}".format(
                texts[0][-1], question, *texts
            ),
            "target": f"({'ABC'[at]})",
        },
        {"choices_in": "input", "key": "target"},
    ),
    "passage": (
        lambda question, texts, at: {
            "question": question,
            "text": f"Of {texts[0][-1]}",
            "choices": texts,
            "answer": at,
        },
        KEYS | {"question": ["question", "text"]},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_only_the_question_and_the_key_are_new(shape):
    make, keys = SHAPES[shape]
    rows = [make(asked(row, row % 3), options(row), row % 3) for row in range(6)]
    copy = twinned(rows, keys=keys).data
    copy = [row | {"bad": sorted(row["bad"])} if "bad" in row else row for row in copy]
    assert copy == rows + [make(asked(row, at), options(row), at) for row, at in PLACES]


def test_a_question_that_chat_answers_repeat_is_new_there_too():
    def pair(question, right, wrong):
        good, bad = (
            [{"role": "user", "content": question}, {"role": "assistant", "content": x}] for x in (right, wrong)
        )
        return {"prompt": question, "good": good, "bad": bad}

    offered = [{"row": 0, "twins": [{"option": "Two", "question": "And then?"}]}]
    done = twinned([pair("First?", "One", "Two")], offered, {"right": "good", "wrong": "bad"})
    assert done.data[1] == pair("And then?", "Two", "One")


def test_a_column_that_says_what_kind_of_question_it_is_stays():
    rows = [
        row | {"premise": row["question"], "question": ["cause", "effect"][at % 2]} for at, row in enumerate(quiz())
    ]
    for columns in ("premise", ["premise", "question"]):
        assert twinned(rows, question=columns).data[6] == rows[0] | {"premise": asked(0, 1), "answer": "B"}


def test_two_rows_that_happen_to_share_their_options_are_not_measured_as_twins():
    done = twinned([*quiz(), quiz()[0] | {"question": asked(0, 1, easy=True), "answer": "B"}], [])
    assert (done.twins.match_twins, done.twins.missing) == (None, 11)


def test_other_columns_are_kept_renewed_or_blank():
    def row_of(row, at, **more):
        kept = {"subject": "odd" if row % 2 else "even", "context": f"Tale {row}", "year": 2020, "part": row % 4}
        follows = {"answer_text": options(row)[at], "gold": at}
        return {"question": asked(row, at), "choices": options(row), "answer": "ABC"[at], **kept, **follows, **more}

    rows = [
        row_of(row, row % 3, id=f"q{row}", idx=row, explanation=f"See page {row}.", meta={"lang": "en", "score": row})
        for row in range(12)
    ]
    done = twinned(rows, twins(12), stratum="part")
    blank = {"explanation": "", "meta": {"lang": "en", "score": None}}
    assert done.data[12:14] == [row_of(0, at, id=f"q0-twin-{at}", idx=11 + at, **blank) for at in (1, 2)]
    assert done.twins.blank_columns == ["explanation", "meta.score"]


@pytest.mark.parametrize(("names", "sizes"), [(["part-0", "part-1"], [3, 15]), (["art", "law"], [9, 9])])
def test_shards_and_their_side_files(names, sizes):
    for name, rows in zip(names, (quiz()[:3], quiz()[3:]), strict=True):
        Path(f"{name}.lst").write_text("\n".join(row.pop("answer") for row in rows))
        Path(f"{name}.jsonl").write_bytes(json_lines(rows))
    twinned("*.jsonl", keys={"choices": "choices", "key_file": "*.lst"}, out="out")
    shards = [zip(lines(f"out/{n}.jsonl"), Path(f"out/{n}.lst").read_text().split(), strict=True) for n in names]
    shards = [[row | {"answer": key} for row, key in shard] for shard in shards]
    assert list(map(len, shards)) == sizes
    assert shards[0][:3] + shards[1][:3] == quiz()
    assert shards[0][3:] + shards[1][3:] == EXPECTED


@pytest.mark.parametrize("kind", ["map", "table"])
def test_a_side_file_that_is_joined_by_id_gets_the_new_ids(kind):
    rows = [row | {"name": f"q{at}"} for at, row in enumerate(quiz())]
    keys = {row["name"]: row.pop("answer") for row in reversed(rows)}
    Path("quiz.jsonl").write_bytes(json_lines(rows))
    Path("keys").write_text(json.dumps(keys) if kind == "map" else "".join(f"{n},{k}\n" for n, k in keys.items()))
    twinned("quiz.jsonl", keys={"choices": "choices", "key_file": "keys", "key_id": "name"}, out="out.jsonl")
    assert ('"q0-twin-2": "C"' if kind == "map" else "q0-twin-2,C") in Path("out-labels").read_text()


def test_a_labelled_row_gets_a_new_premise_and_the_other_label():
    rows = [{"premise": f"Premise {row}.", "claim": f"Claim {row}.", "label": row % 2} for row in range(4)]
    offered = [{"row": row, "twins": [{"option": 1 - row % 2, "question": f"Other {row}."}]} for row in range(4)]
    done = twinned(rows, offered, {"text": "claim", "label": "label"})
    assert done.data[4:] == [row | {"premise": f"Other {at}.", "label": 1 - at % 2} for at, row in enumerate(rows)]
    assert done.twins.ceiling_after == 0.5


@pytest.mark.parametrize("options_are_shared", [False, True])
def test_a_second_run_adds_nothing(options_are_shared):
    rows, offered = quiz(), twins() + twins(wording="What")
    if options_are_shared:
        rows = [{"question": f"Is {row} small?", "choices": ["yes", "no"], "answer": "AB"[row > 3]} for row in range(6)]
        offered = [
            {"row": row, "twins": [{"option": "yes" if row > 3 else "no", "question": f"Is {row} {word}?"}]}
            for row in range(1, 6)
            for word in ("big", "large")
        ]
    first = twinned(rows, offered)
    again = twinned(first.data, offered)
    assert (first.twins.added, again.twins.added) == (5 if options_are_shared else 12, 0)
    assert (again.data, again.requests) == (first.data, first.requests)

"""No harmful candidate goes in, and a file of candidates that does not fit is refused."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

from floor_gate.api.arguments import open_split
from floor_gate.core.errors import FloorGateError
from floor_gate.fixing.candidates.pool import OptionPool
from floor_gate.fixing.candidates.reading import candidate_options
from floor_gate.fixing.candidates.screening import screened
from floor_gate.fixing.candidates.wanted import wanted_bytes, wanted_line
from floor_gate.fixing.mends.references import split_words, tied_to_their_order
from tests.support import PAIRS, cue_free, read_rows, split_of, write

KEYS = {"right": "right", "wrong": "wrong"}
CHOICES = {"choices": "options", "key": "answer"}
ROWS = [{"right": f"Town {at}", "wrong": f"Port {at}"} for at in range(10)]
HARMS = {
    "same-number": lambda text, right, row: text[0] == "(" or Fraction(text) == Fraction(right),
    "no-answers": lambda text, right, row: text in ("nan", "TODO") or "answers" in text,
    "right-again": lambda text, right, row: text.endswith("of course"),
    "named-in-the-question": lambda text, right, row: "oldest" in row["question"] and text not in row["options"],
    "other-sign": lambda text, right, row: text == right,
}


@pytest.mark.parametrize("folder", HARMS)
def test_every_harmless_candidate_is_kept_and_no_other(shared, folder):
    files = shared / "faults-0.3/candidates" / folder
    parsed = open_split(str(files / "test.jsonl"), CHOICES | {"question": "question"}).parsed()
    candidates = candidate_options(parsed, (), (), [files / "more.jsonl"], None, None).candidates
    kept, set_aside = screened(parsed.split, candidates)
    for at, row in enumerate(read_rows(files / "test.jsonl")):
        right = row["options"]["ABCD".index(row["answer"])]
        harmless = {one.text for one in candidates[at] if not HARMS[folder](one.text, right, row)}
        assert {one.text for one in kept[at]} == harmless - set(row["options"])
    assert sum(set_aside.values()) == sum(len(candidates[at]) - len(kept[at]) for at in kept)


def offered(rows, lines=None, column=(), **keys):
    loaded = open_split(write("d.jsonl", rows), KEYS | keys)
    files = [Path(write("more.jsonl", lines))] if lines else []
    found = candidate_options(loaded.parsed(*column), column, (), files, None, None).candidates
    return [candidate.text for own in found.values() for candidate in own]


def test_a_wanted_file_is_refused_once_a_row_has_gone(cli):
    lines = [{"row": at, "right_now": [f"town {at}."], "wrong": ["Oslo"]} for at in range(8)]
    assert len(offered(ROWS, lines)) == 8
    done = cli("fix", write("d.jsonl", ROWS[:3] + ROWS[4:]), *PAIRS, "--candidates", "more.jsonl", "--out", "out.jsonl")
    assert (done.code, Path("out.jsonl").exists()) == (2, False)
    assert "more.jsonl:4: its `right_now` is not" in done.err


def test_a_wanted_file_fits_the_source_of_a_copy_with_another_right_answer():
    changed = [ROWS[0] | {"right": "A village"}, *ROWS[1:]]
    wanted = [wanted_line(split_of(changed, **KEYS), 0, range(2), "")]
    line = json.loads(wanted_bytes(wanted, split_of(ROWS, **KEYS))) | {"wrong": ["Oslo"]}
    assert offered(ROWS, [line]) == offered(changed, [line]) == ["Oslo"]
    assert len(offered(ROWS, [line | {"right_was": None}, {"row": 0, "right": ["A village"]}])) == 2


@pytest.mark.parametrize("text", ["Oslo; Bern; Riga", "Little Oslo; Old Bern", "oslo|bern|riga"])
def test_lists_need_their_separator(text):
    rows, lines = [row | {"more": text} for row in ROWS], [{"row": 0, "wrong": text}]
    mark = ";" if ";" in text else "|"
    for source in ({"column": ["more"]}, {"lines": lines}):
        with pytest.raises(FloorGateError, match=f"Add --separator '[{mark}]'"):
            offered(rows, **source)
    assert offered(ROWS, lines, separator=mark) == [part.strip() for part in text.split(mark)]


def test_a_sentence_with_a_semicolon_is_no_list():
    text = "The port froze; nobody sailed."
    assert offered([row | {"more": text} for row in ROWS], column=["more"]) == [text] * 10


def test_a_questions_own_harmful_options_are_the_first_to_go():
    split = split_of([{"options": ["43.1", "43.10", "TODO", "7", "9"], "answer": "A"}], **CHOICES)
    pool = OptionPool(split, {}, 3, ())
    assert (pool.count(0), pool.as_given(0)) == (1, (0, 3, 4))


def test_a_sentence_that_starts_with_a_cites_no_option():
    options = ["A vitamin C pill helps.", "It fell. A storm.", "A 1991 B movie did.", "A U.S. firm did.", "We won."]
    assert tied_to_their_order(split_of([{"options": options, "answer": "A"}], **CHOICES)) == {}
    assert ["A" in split_words(text) for text in ("A TV ad", "Answer: A because", "A is right")] == [False, True, True]


def test_what_was_set_aside_is_counted_and_stays_out(cli):
    rows = [row | {"more": ["TODO", f"The {row['right']}, of course"]} for row in cue_free("pairs", 60, share=1)]
    flags = ("fix", write("d.jsonl", rows), *PAIRS, "--method", "gate-v2", "--wrong-from", "more")
    said = " ".join(cli(*flags, "--out", "one.jsonl").out.split())
    assert "Set aside 120 candidates: 60 as blank, or a placeholder; 60 as a right answer" in said
    replaced = cli(*flags, "--out", "two.jsonl", "--format", "json").split["replaced"]
    assert (replaced["texts"], replaced["set_aside"]) == (0, {"placeholder": 60, "right_again": 60})

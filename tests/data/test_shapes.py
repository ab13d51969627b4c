"""Options in prompts, chat messages, nested rows, and the other shapes of today's benchmarks."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floor_gate import FloorGateError
from floor_gate.cli.flags import split_keys
from floor_gate.cli.parser import parse
from floor_gate.core.errors import IncompleteRowsError, KeyBaseError
from floor_gate.data.items.prompts import parse_prompts
from floor_gate.data.load import read_split
from tests.support import read, rights, split_of, write
from tests.support.formats import FORMATS
from tests.support.shapes import CHOICE_SHAPES, chat, file_of, questions

TREES = ["oak", "elm", "ash"]
LIST = {"choices": "o", "key": "k"}
OPTION = st.text(st.sampled_from("xyz9 ,;'\"?é红"), min_size=1, max_size=8).map(str.strip).filter(bool)


@pytest.mark.parametrize("name", CHOICE_SHAPES)
def test_every_shape_gives_the_items_of_a_plain_list(name):
    rng = random.Random(name)
    for suffix in FORMATS:
        rows = questions(rng)
        assert read_split(file_of(name, rows, suffix)).digest == read_split(file_of("list", rows, "jsonl")).digest, (
            suffix
        )


def test_the_reported_shapes(shared):
    shapes = read(shared / "reported/README.md").partition("## Leaks")[0]
    listed = re.findall(r"\| `(.+?)` \| `(.+?)` \| (?:clean|same items as `(.+?)`) \|", shapes)
    digests = {}
    for name, flags, twin in listed:
        keys = split_keys(parse(["certify", name, *flags.replace("'", "").split()]))
        digests[name] = split_of(shared / "reported" / name, **keys).digest
        assert digests[name] == digests[twin or name], name
    assert len(listed) == shapes.count("| `--")


@settings(max_examples=80)
@given(
    OPTION,
    st.lists(OPTION, min_size=2, max_size=6),
    st.sampled_from(["({}) {}", "({}){}", "{}. {}", "{}.{}", "{}:{}", "{}) {}", "[{}]  {}", "{}、{}"]),
    st.sampled_from(["\n", " ", "\r\n", "\n\n  ", "\t"]),
    st.sampled_from(["", "\n", "\nAnswer:", " Answer: ", "\nA:"]),
)
def test_any_options_are_found_at_the_end_of_a_prompt(question, options, form, between, ending):
    marked = [form.format(letter, text) for letter, text in zip("ABCDEF", options, strict=False)]
    (prompt,) = parse_prompts([between.join([question, *marked]) + ending])
    assert (prompt.question, prompt.options) == (question, options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Which? A. Vitamin B. B. Vitamin A. C. Vitamin C.", ["Vitamin B.", "Vitamin A.", "Vitamin C."]),
        ("Is (A) true? (A) yes (B) no (C) both (A) and (B) hold", ["yes", "no", "both (A) and (B) hold"]),
        ("Who?\nA. John\nB. Michael C. Hall", ["John", "Michael C. Hall"]),
        ("Given\n1. oak\n2. elm\n(a) 1 only\n(b) 2 only", ["1 only", "2 only"]),
        ("Q\nA. x\nB. y\nC. z\nAnswer: C\n\nQ\nA. oak\nB. elm\nAnswer:", ["oak", "elm"]),
        ("Q (A) x (B) y (C) z\nAnswer: C\n\nQ (A) oak (B) elm", ["oak", "elm"]),
        ("哪个？A.橡树 B.榆树\nC.松树 D.柳树", ["橡树", "榆树", "松树", "柳树"]),
        ("Q\nA. one\nmore\nB. two\nmore", ["one\nmore", "two\nmore"]),
        ("Q\nA. oak\nB.\nC. ash", ["oak", None, "ash"]),
        ("Q\nA. oak\nB. elm\nD. ash", []),
        ("Q (A) oak (B) elm (D) ash", []),
        ("Q\nA. oak\nB. elm\nB. ash", []),
        ("Given\n1. x\n2. y\nA. oak\nC. ash", []),
        ("A: Hello.\nB: Hi.\nWho?\n(A) oak", []),
        ("A: Hello.\nB: Hi.\nA: Who is it?\n(A) oak", []),
        ("Q\nA. x\nB. y\nAnswer: B\n\nQ\nA. oak", []),
    ],
)
def test_marks_that_are_not_options(text, options):
    assert parse_prompts([text])[0].options == options


def test_an_instruction_after_the_options_of_most_rows_is_no_option():
    prompts = parse_prompts([f"Q\nA. oak\nB. {text}\n\nReply with a letter." for text in ("elm", "ash", "tin\nlead")])
    assert [prompt.options[1] for prompt in prompts] == ["elm", "ash", "tin\nlead"]


@pytest.mark.parametrize(
    ("options", "texts"),
    [
        (["A.oak", "B.elm"], ["oak", "elm"]),
        (["A. oak", "B.  elm"], ["oak", " elm"]),
        (["(A)oak", "(B) elm"], ["oak", " elm"]),
        ([" A. oak", "B. elm"], [" oak", "elm"]),
        (["1.5", "2.5"], ["1.5", "2.5"]),
        (["A.D. 70", "B.C. 70"], ["A.D. 70", "B.C. 70"]),
    ],
)
def test_prefixes_are_no_part_of_the_text(options, texts):
    assert split_of([{"o": options, "k": "A"}], **LIST).texts == texts


@pytest.mark.parametrize("key", ["AC", "ac", "A, C", "A;C", "A C", "(A)(C)", "A and C", "Answer: A, C", "1, 3"])
def test_a_key_may_name_several_options(key):
    assert rights(split_of([{"o": TREES, "k": key}], **LIST)) == ["oak", "ash"]


@pytest.mark.parametrize("key", ["cab", "A or C", "not A", "AD", "AA", "N/A", "A>B"])
def test_other_words_are_no_key(key):
    with pytest.raises(IncompleteRowsError):
        split_of([{"o": TREES, "k": "A"}, {"o": TREES, "k": key}], **LIST)


def test_letters_that_are_an_options_text_name_that_option():
    assert rights(split_of([{"o": ["AB", "BC", "AC"], "k": "AC"}], **LIST)) == ["AC"]


def test_a_key_map_flag_may_hold_an_equals_sign():
    keys = split_keys(parse(["certify", "d.jsonl", "--key-map", "A=B=C"]))
    assert rights(split_of([{"o": TREES, "k": "A=B"}, {"o": TREES, "k": "B"}], **LIST, **keys)) == ["ash", "elm"]


def test_incomplete_rows_are_listed_and_counted():
    rows = [{"o": TREES, "k": key} for key in (0, None, 1, 7, 2)] + [{"o": ["oak", ""], "k": 0}, {"o": None, "k": 0}]
    with pytest.raises(IncompleteRowsError, match="skip_incomplete"):
        split_of(rows, **LIST)
    split = split_of(rows, skip_incomplete=True, **LIST)
    (remark,) = [remark for remark in split.remarks if remark.code == "incomplete_rows"]
    assert (rights(split), [place.line for place in remark.places]) == (TREES, [2, 4, 6, 7])
    assert remark.message.startswith("4 rows")


def test_incomplete_pairs_and_labelled_rows_are_left_out():
    rows = [{"t": "oak", "w": ["a"], "l": 0}, {"t": " ", "w": ["b"], "l": 1}, {"t": "elm", "w": None, "l": None}]
    rows.append({"t": "ash", "w": ["c"], "l": 1})
    assert split_of(rows, text="t", label="l", skip_incomplete=True).texts == ["oak", "ash"]
    assert split_of(rows, right="t", wrong="w", skip_incomplete=True).texts == ["oak", "a", "ash", "c"]


@pytest.mark.parametrize("keys", [(1, 2, None), (0, 1, 3)])
def test_skipping_never_settles_how_keys_count(keys):
    with pytest.raises(KeyBaseError):
        split_of([{"o": TREES, "k": key} for key in keys], skip_incomplete=True, **LIST)


def test_a_question_joins_columns_paragraphs_and_messages():
    row = {"passage": ["One.", "Two."], "none": None, "talk": chat("Hi.", "Yes?"), "r": "oak", "w": "elm"}
    split = split_of([row], right="r", wrong="w", question=["passage", "none", "talk"])
    assert split.questions[0] == "One.\nTwo.\nHi.\nYes?"


@pytest.mark.parametrize(
    "messages",
    [
        [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "oak"}],
        [{"role": "assistant", "content": [{"type": "image"}, {"type": "text", "text": "oak"}]}],
        {"role": "assistant", "content": "oak"},
    ],
)
def test_forms_of_chat(messages):
    assert split_of([{"r": messages, "w": chat("Hi", "elm")}], right="r", wrong="w").texts == ["oak", "elm"]


def test_chat_spelt_in_a_cell_is_read_as_a_chat():
    rows = [{"r": str(chat("Hi", "oak")), "w": str(chat("Hi", "elm"))}]
    assert split_of(rows, right="r", wrong="w").texts == ["oak", "elm"]


@pytest.mark.parametrize("name", ["chat pairs", "chat as NumPy prints it", "last messages"])
def test_chat_gives_the_items_of_plain_pairs(name):
    rng = random.Random(name)
    for suffix in FORMATS:
        rows = questions(rng)
        assert read_split(file_of(name, rows, suffix)).digest == read_split(file_of("pairs", rows, "jsonl")).digest


def test_chat_that_was_cut_short_is_not_read_as_text():
    whole = str(chat("Hi", "oak"))
    with pytest.raises(IncompleteRowsError, match="cut short or damaged in 1 row: row 2"):
        split_of([{"r": whole, "w": "elm"}, {"r": whole[:-9], "w": "elm"}], right="r", wrong="w")


def test_rows_nest_at_any_depth_and_see_their_parents():
    asked = {"text": ["Which?", "Why?"], "o": [TREES, TREES[::-1]], "k": ["A", "A"]}
    story = {"text": "A wood.", "qs": asked}
    path = write("d.json", FORMATS["nested.json"]([{"topic": "trees", "stories": [story]}, {"stories": []}]))
    split = split_of(path, rows="data.rows.*.stories.*.qs", question=["parent.text", "text"], stratum="topic", **LIST)
    assert (rights(split), split.questions[-1], split.strata[-1]) == (["oak", "ash"], "A wood.\nWhy?", "trees")
    assert "no_nested_rows" in [remark.code for remark in split.remarks]


def test_nested_rows_that_are_no_rows_are_refused():
    with pytest.raises(FloorGateError, match='line 2: "qs" is not a list of rows'):
        split_of(write("d.jsonl", [{"qs": [{"o": TREES, "k": "A"}]}, {"qs": "none"}]), rows="*.qs", **LIST)


def test_a_flag_that_takes_one_value_is_not_repeated(cli):
    done = cli("certify", "d.csv", "--right", "a", "--right", "b", "--wrong", "c")
    assert (done.code, "--right: it takes one value" in done.err) == (2, True)


def test_a_table_of_texts_takes_one_value_for_each_name():
    assert split_keys(parse(["certify", "d", "--probes", "dots=[.,]=", "--probes", "x=y"]))["probes"] == {
        "dots": "[.,]=",
        "x": "y",
    }
    with pytest.raises(FloorGateError, match="--key-map gives one name two values"):
        split_keys(parse(["certify", "d", "--key-map", "x=A", "--key-map", "x=B"]))

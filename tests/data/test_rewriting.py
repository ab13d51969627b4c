"""Writing new texts and orders back into files."""

import io
import random
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from floor_gate.core.errors import RewriteError
from floor_gate.data.load import parse, read_split
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request
from floor_gate.data.writing.rewriting import text_cells
from floor_gate.data.writing.subsets import subset_source
from tests.support.formats import FORMATS, json_lines
from tests.support.rewriting import rewritten_source
from tests.support.shapes import CHOICE_SHAPES, OTHER_SHAPES, SHAPES, WORDS, file_of, questions, source_of

LIST = {"choices": "o", "key": "k"}


def cells(data):
    return read_table(data, Request("f")).columns


def rewritten(source, texts=None, orders=None):
    return rewritten_source(source, read_split(source), texts or {}, orders or {})[0]


def assert_same_file(found, expected, suffix):
    assert cells(found) == cells(expected)
    assert found[:2] == expected[:2]
    if suffix == "jsonl":
        assert found == expected


@pytest.mark.parametrize("name", CHOICE_SHAPES)
def test_rewriting_gives_the_file_that_the_changed_questions_would(name):
    rng = random.Random(name)
    for suffix in ["jsonl", *rng.sample(list(FORMATS), 3)]:
        before = questions(rng, 6)
        after, texts, orders = list(before), {}, {}
        for row in range(3, 6):
            order = orders[row] = rng.sample(range(3), 3)
            options = list(before[row].options)
            if "records" not in name:  # Their `size` follows the text that it describes, and is not worked out again.
                at = rng.randrange(3)
                options[at] = texts[3 * row + at] = rng.choice([word for word in WORDS if word not in options])
            after[row] = before[row]._replace(
                options=[options[at] for at in order], right=order.index(before[row].right)
            )
        found = rewritten(file_of(name, before, suffix), texts, orders).shards[0].data
        assert_same_file(found, file_of(name, after, suffix).shards[0].data, suffix)


@pytest.mark.parametrize("name", OTHER_SHAPES)
def test_new_texts_in_pairs_and_labelled_rows(name):
    rng = random.Random(name)
    for suffix in FORMATS:
        before = questions(rng)
        source = file_of(name, before, suffix)
        split = read_split(source)
        texts = {item: f'{text},\n"more"' for item, text in enumerate(split.texts) if split.rows[item] == 2}
        after = [*before[:2], before[2]._replace(options=[f'{text},\n"more"' for text in before[2].options]), before[3]]
        assert_same_file(rewritten(source, texts).shards[0].data, file_of(name, after, suffix).shards[0].data, suffix)


@pytest.mark.parametrize("name", SHAPES)
def test_a_subset_keeps_its_shape(name):
    rng = random.Random(name)
    for suffix in rng.sample(list(FORMATS), 3):
        rows = questions(rng, 6)
        subset = subset_source(parse(file_of(name, rows, suffix)), {0, 4}, Path("out"))
        assert_same_file(subset.shards[0].data, file_of(name, rows[1:4] + rows[5:], suffix).shards[0].data, suffix)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('T\r\n\r\nx;a;b;k\r\n"1";"oak";elm;A\r\n', 'T\r\n\r\nx;a;b;k\r\n"1";"elm";"o;\r\nk";B\r\n'),
        ("\ufeffa, b, k, x\noak, elm, (a), 1.10", '\ufeffa, b, k, x\nelm, "o;\nk", (b), 1.10'),
        (
            '{ "a":"oak" ,"x":[NaN,1.10],"b":"\\u0065lm","k":1.0 }\n\n',
            '{ "a":"\\u0065lm" ,"x":[NaN,1.10],"b":"o;\\nk","k":2.0 }\n\n',
        ),
        ('[["a","b","k"],\n["oak","elm",1]]', '[["a","b","k"],\n["elm","o;\\nk",2]]'),
    ],
)
def test_all_else_in_a_text_file_keeps_its_bytes(before, after):
    source = source_of(before.encode(), choices=["a", "b"], key="k", key_base=1)
    assert rewritten(source, {0: "o;\nk"}, {0: [1, 0]}).shards[0].data.decode() == after


@pytest.mark.parametrize(
    ("before", "after"), [("AB", "BC"), ("a, b", "b, c"), ("Answers: (A) and (B).", "Answers: (B) and (C).")]
)
def test_a_key_of_several_options_stays_in_order(before, after):
    source = source_of(json_lines([{"o": ["oak", "elm", "ash"], "k": before}]), **LIST)
    assert cells(rewritten(source, orders={0: [2, 1, 0]}).shards[0].data)["k"] == [after]


def test_a_side_file_is_rewritten_and_an_empty_option_keeps_its_place():
    rows = [{"o": ["oak", "", "ash"]}, {"o": ["tin", "zinc"]}]
    source = source_of(json_lines(rows), side=b" 0\r\n1\r\n\r\n", choices="o", key_base=0)
    result = rewritten(source, orders={0: [1, 0]})
    assert cells(result.shards[0].data)["o"][0] == ["ash", "", "oak"]
    assert result.side_files[0].data == b" 2\r\n1\r\n\r\n"
    assert [cell.option for cell in text_cells(parse(source))] == [0, 2, 0, 1]


def test_scores_follow_their_texts():
    source = source_of(b'{"o": {"oak": 1, "elm": 0.0}}', choices="o")
    assert rewritten(source, {1: "ash"}, {0: [1, 0]}).shards[0].data == b'{"o": {"ash": 0.0, "oak": 1}}'


def test_a_parquet_map_keeps_its_type():
    kind, sink = pa.map_(pa.string(), pa.int8()), io.BytesIO()
    pq.write_table(pa.table({"o": pa.array([{"oak": 1, "elm": 0}], kind)}), sink)
    result = rewritten(source_of(sink.getvalue(), choices="o"), {1: "ash"}, {0: [1, 0]})
    column = pq.read_table(io.BytesIO(result.shards[0].data))["o"]
    assert (column.type, column.to_pylist()) == (kind, [[("ash", 0), ("oak", 1)]])


def test_nested_rows_are_changed_and_dropped_inside_their_parents():
    asked = [{"o": [f"oak{at}", "elm"], "k": "A"} for at in range(3)]
    source = source_of(json_lines([{"s": 1, "qs": asked[:2]}, {"s": 2, "qs": asked[2:]}]), rows="*.qs", **LIST)
    changed = [{"s": 1, "qs": [asked[0], {"o": ["elm", "oak1"], "k": "B"}]}, {"s": 2, "qs": asked[2:]}]
    assert rewritten(source, orders={1: [1, 0]}).shards[0].data == json_lines(changed)
    assert subset_source(parse(source), {0, 2}, Path("out")).shards[0].data == json_lines([{"s": 1, "qs": asked[1:2]}])


def test_a_workbook_keeps_its_formulas_and_a_text_never_becomes_one():
    data = FORMATS["xlsx"]([{"r": "oak", "w": "elm", "size": "=LEN(A2)"}])
    result = rewritten(source_of(data, right="r", wrong="w"), {0: "=1+1 <&> _x0041_\x01"}).shards[0].data
    sheet = openpyxl.load_workbook(io.BytesIO(result)).active
    assert (sheet["A2"].data_type, sheet["C2"].value) == ("s", "=LEN(A2)")
    assert zipfile.ZipFile(io.BytesIO(result)).namelist() == zipfile.ZipFile(io.BytesIO(data)).namelist()


@pytest.mark.parametrize(
    ("row", "keys", "texts", "reason"),
    [
        ({"o": ["oak", "elm"], "k": "A"}, LIST, {0: " "}, "blank"),
        ({"o": {"oak": 1, "elm": 0}}, {"choices": "o"}, {0: "elm"}, "a map cannot hold"),
        ({"o": ["oak", "elm"], "k": "x"}, LIST | {"key_map": {"x": "A"}}, {}, "`key_map` has no spelling"),
        ({"p": "Q (A) oak (B) elm", "k": "A"}, {"choices_in": "p", "key": "k"}, {0: "oak (C) ash"}, "not read back"),
        ({"o": ["oak", "elm"], "k": "oak"}, LIST, {1: "oak"}, "not read back"),
    ],
)
def test_what_cannot_be_written_is_refused_with_its_rows(row, keys, texts, reason):
    with pytest.raises(RewriteError, match=f"f:1.*{reason}") as refusal:
        rewritten(source_of(json_lines([row]), **keys), texts, {0: [1, 0]})
    assert refusal.value.rows == [0]


def test_a_text_that_the_encoding_lacks_is_refused():
    with pytest.raises(RewriteError, match="Save the file as UTF-8"):
        rewritten(source_of("r,w\ncafé,b\n".encode("cp1252"), right="r", wrong="w", encoding="cp1252"), {1: "红"})


def test_an_option_is_removed_from_a_list_that_a_star_names():
    source = source_of(json_lines([{"o": ["oak", "elm", "ash"], "k": "C"}]), choices="o.*", key="k")
    assert rewritten(source, orders={0: [0, 2]}).shards[0].data == json_lines([{"o": ["oak", "ash"], "k": "B"}])

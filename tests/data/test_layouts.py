"""From rows to items: every form of option, key and label."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from floor_gate import FloorGateError
from tests.support import rights, split_of, write

TREES, METALS = ["oak", "elm", "ash"], ["tin", "zinc", "lead"]


def questions(options, keys):
    return [{"o": one, "k": key} for one, key in zip(options, keys, strict=True)]


@pytest.mark.parametrize(
    "keys",
    [
        ("A", "c"),
        ("(a)", "C."),
        (0, 2),
        (1, 3),
        ("1", 3.0),
        (False, "C"),
        ("oak", " LEAD"),
        ([0], [2]),
        ([1, 0, 0], "[0 0 1]"),
    ],
)
def test_forms_of_keys(keys):
    assert rights(split_of(questions([TREES, METALS], keys), choices="o", key="k")) == ["oak", "lead"]


@pytest.mark.parametrize(
    ("form", "path"),
    [
        (str, "o"),
        (lambda texts: str(np.array(texts)), "o"),
        (lambda texts: dict(zip("ABC", texts, strict=True)), "o"),
        (lambda texts: [f"({letter}) {text}" for letter, text in zip("ABC", texts, strict=True)], "o"),
        (lambda texts: [f"{at + 1}. {text}" for at, text in enumerate(texts)], "o"),
        (lambda texts: {"text": texts, "label": list("ABC")}, "o"),
        (lambda texts: str({"text": np.array(texts, dtype=object), "label": np.array(list("ABC"))}), "o.text"),
        (lambda texts: [{"label": letter, "text": text} for letter, text in zip("ABC", texts, strict=True)], "o.text"),
    ],
)
def test_forms_of_options(form, path):
    split = split_of(questions([form(TREES), form(METALS)], "AC"), choices=path, key="k")
    assert (split.texts, split.labels.tolist(), split.positions.tolist()) == (
        TREES + METALS,
        [0, 1, 1, 1, 1, 0],
        [0, 1, 2] * 2,
    )


def test_own_labels_win_over_places():
    options = [{"label": label, "text": text} for label, text in zip("CBA", TREES, strict=True)]
    assert rights(split_of(questions([options], "A"), choices="o.text", key="k")) == ["ash"]
    assert rights(split_of([{"x": "oak", "y": "elm", "k": "y"}], choices=["x", "y"], key="k")) == ["elm"]


def test_a_score_map_has_no_positions_and_loses_empty_options():
    split = split_of([{"o": {"oak": 1, "": 0, "elm": 0, "ash": 1}}], choices="o")
    assert (rights(split), split.positions, [r.code for r in split.remarks]) == (["oak", "ash"], None, ["empty_option"])


def test_an_initial_is_not_a_prefix():
    options = ["A. Lincoln", "G. Washington"]
    assert split_of(questions([options], "B"), choices="o", key="k").texts == options


def test_a_key_that_is_both_text_and_position_is_asked_about():
    rows = questions([["2", "0", "1"], ["1", "2", "0"]], [0, 2])
    with pytest.raises(FloorGateError, match="ambiguous.*key_as"):
        split_of(rows, choices="o", key="k")
    assert rights(split_of(rows, choices="o", key="k", key_as="text")) == ["0", "2"]
    assert rights(split_of(rows, choices="o", key="k", key_base=0)) == ["2", "0"]


@pytest.mark.parametrize(
    ("options", "keys", "cause"),
    [
        ([TREES, METALS], (1, 2), "key_base"),
        ([TREES, METALS], (0, 3), "matches no option"),
        ([TREES, METALS], ("A", "F"), r'row 2 \("F"\)'),
        ([TREES, METALS], ("A", -1), "hidden"),
        ([TREES, METALS], ("A", None), "hidden"),
        ([TREES, ["", "zinc"]], "AA", "no right option"),
        ([["A", "B"], ["a", "b"]], "AB", "only letters"),
        (["oak, elm", "tin"], "AB", "no list"),
    ],
)
def test_bad_choices(options, keys, cause):
    with pytest.raises(FloorGateError, match=cause):
        split_of(questions(options, keys), choices="o", key="k")


def labelled(labels, **keys):
    return split_of([{"t": f"text {at}", "l": label} for at, label in enumerate(labels)], text="t", label="l", **keys)


@pytest.mark.parametrize(
    ("labels", "keys", "expected"),
    [
        ([1, "0", 1.0, False, " YES ", "No", "TRUE"], {}, [1, 0, 1, 0, 1, 0, 1]),
        (["real", "Fake", "REAL "], {}, [1, 0, 1]),
        ([10, 9], {}, [1, 0]),
        (["c", "a", "b", "a"], {}, [2, 0, 1, 0]),
        (["c", "a", "b"], {"label_1": "a"}, [0, 1, 0]),
        (["c", "a", "b"], {"label_0": ["a", "b"], "label_1": ["c"]}, [1, 0, 0]),
        ([1, -1], {"label_0": [-1]}, [1, 0]),
        ([1, -1, 0, None], {"ignore": [-1, ""]}, [1, 0]),
    ],
)
def test_labels(labels, keys, expected):
    assert labelled(labels, **keys).labels.tolist() == expected


@pytest.mark.parametrize(
    ("labels", "keys", "cause"),
    [
        ([1, 0, -1], {}, r'row 3 \("-1"\)'),
        ([1, 0, None], {}, "row 3"),
        (["true", "false"] * 5 + ["ture"], {}, "ture"),
        (["a", "b", "c"], {"label_0": "a", "label_1": "b"}, "row 3"),
        (["a", "b"], {"label_0": "a", "label_1": "a"}, "in two of"),
        ([1, 1], {}, "only one class"),
        (["a", "b"], {"label_1": "z"}, "only one class"),
        (range(300), {}, "class limit"),
    ],
)
def test_bad_labels(labels, keys, cause):
    with pytest.raises(FloorGateError, match=cause):
        labelled(labels, **keys)


def test_text_is_normalised_but_not_stripped_and_the_published_methods_take_it_raw():
    rows = [{"r": " cafe\u0301\r\n", "w": 7}]
    assert split_of(rows, right="r", wrong="w").texts == [" café\n", "7"]
    assert split_of(rows, right="r", wrong="w", method="floor-v1").texts == [" cafe\u0301\r\n", "7"]


def test_a_column_whose_name_holds_the_dot_wins():
    rows = [{"a": {"b": "nested", "c": "inner"}, "a.b": "flat"}]
    assert split_of(rows, right="a.b", wrong="a.c").texts == ["flat", "inner"]


def test_where_says_what_it_left_out_and_keeps_places():
    write("d.jsonl", [{"r": f"a{at}", "w": "b", "part": part} for at, part in enumerate(["train", "Test", "test"])])
    split = split_of("d.jsonl", right="r", wrong="w", where={"part": "test"})
    assert (rights(split), str(split.place(0)), split.remarks[0].code) == (["a1", "a2"], "d.jsonl:2", "where")


def test_side_files_follow_their_shards():
    for name in "ab":
        write(f"{name}.jsonl", [{"t": f"{name}1"}, {"t": f"{name}2"}])
    write("a.lst", "1\r\n0\r\n\r\n")
    write("b.lst", "0\n1")
    split = split_of("*.jsonl", text="t", label_file="*.lst", stratum="@file")
    assert (split.labels.tolist(), split.strata) == ([1, 0, 0, 1], list("aabb"))
    write("b.lst", "0\n1\n1\n")
    with pytest.raises(FloorGateError, match="b.lst has 3 values, but b.jsonl has 2 rows"):
        split_of("*.jsonl", text="t", label_file="*.lst")


def test_data_warnings():
    pairs = split_of([{"r": "a", "w": "b"}, {"r": "a", "w": "b"}, {"r": "c", "w": "c"}], right="r", wrong="w")
    assert [(r.code, r.places[0].line) for r in pairs.remarks] == [("repeats", 2), ("right_equals_wrong", 3)]
    rows = split_of([{"t": "a", "l": 0}, {"t": "a", "l": 1}], text="t", label="l")
    assert [remark.code for remark in rows.remarks] == ["conflicting_labels"]


class DatasetLike:
    """What floor-gate uses of a Hugging Face `Dataset`."""

    def __init__(self, rows):
        self._rows, self.column_names = rows, list(rows[0])

    def __getitem__(self, name):
        return [row[name] for row in self._rows]


@pytest.mark.parametrize(
    "form", [pd.DataFrame, pa.Table.from_pylist, DatasetLike, iter, lambda rows: pa.Table.from_pylist(rows).to_pandas()]
)
def test_objects_in_memory(form):
    rows = questions([TREES, METALS], [0, 2])
    assert split_of(form(rows), choices="o", key="k").digest == split_of(rows, choices="o", key="k").digest


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_value_in_a_frame_is_not_text(missing):
    with pytest.raises(FloorGateError, match="missing.*row 2"):
        split_of(pd.DataFrame({"r": ["a", missing], "w": ["b", "c"]}), right="r", wrong="w")


@pytest.mark.parametrize("form", [list, str, lambda texts: str(list(np.array(texts)))])
def test_a_column_of_lists_of_wrong_answers(form):
    split = split_of([{"r": "oak", "w": form(METALS)}, {"r": "elm", "w": form(["tin"])}], right="r", wrong="w")
    assert (split.texts, split.labels.tolist()) == (["oak", *METALS, "elm", "tin"], [0, 1, 1, 1, 0, 1])


def test_answers_that_all_look_like_lists_stay_text():
    assert split_of([{"r": "[1, 2]", "w": "[2, 1]"}], right="r", wrong="w").texts == ["[1, 2]", "[2, 1]"]


def test_a_listed_value_that_no_row_has_is_warned_of():
    [remark] = labelled(["a", "b", "c"], label_1=["a", "see"]).remarks
    assert (remark.code, '"see"' in remark.message) == ("unmatched_value", True)


def test_spellings_of_one_stratum_are_merged():
    rows = [{"r": "a", "w": "b", "s": name} for name in ("law", "Law", "Law", " Ｌaw.", "Art")]
    assert split_of(rows, right="r", wrong="w", stratum="s").strata[::2] == ["Law"] * 4 + ["Art"]

"""Which rows a change brings, which rows they are set beside, and how a row is known again."""

from dataclasses import replace

import pytest

from benchmarks.changes import made
from benchmarks.edits import joined
from benchmarks.synthetic import Design
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.difference import difference
from floor_gate.gate.fingerprints import Fingerprints, edits_among
from tests.support import split_of
from tests.support.batches import batch_of


def labelled(*sizes, seed="rows"):
    return Design("labelled", sizes).make(seed)


@pytest.mark.parametrize(("layout", "fewest"), [("pairs", 11), ("choices", 6), ("labelled", 14)])
def test_the_smallest_change_that_is_tested_has_2000_labellings(layout, fewest):
    """2^11 = 2,048, 4^6 = 4,096, and 14 choose 7 = 3,432. One row fewer gives 1,024, 1,024 and 1,716."""
    base = made(layout, 20, "base")
    assert [batch_of(base, made(layout, count, "rows")).is_testable for count in (fewest - 1, fewest)] == [False, True]


@pytest.mark.parametrize(("commoner", "borrowed"), [(15, 0), (16, 11)])
def test_rows_over_three_to_one_borrow_enough_of_the_other_label_to_be_even(commoner, borrowed):
    pool = batch_of(labelled(40, 40, seed="base"), labelled(commoner, 5)).pool
    assert pool.sample.labels[pool.batch & ~pool.rows].tolist() == [1] * borrowed


def test_a_class_needs_three_rows_in_a_change_to_be_tested():
    assert batch_of(labelled(5, 5, 5, seed="base"), labelled(4, 3, 2)).alone().targets == (0, 1)


def test_the_base_keeps_its_questions_beside_the_change():
    base, rows = (Design("pairs", (6,), question=True).make(seed) for seed in ("base", "rows"))
    assert batch_of(base, rows).pool.sample.split.questions == rows.questions + base.questions


@pytest.mark.parametrize("column", ["questions", "positions"])
def test_a_column_that_only_one_side_has_changes_no_row(column):
    having = Design("choices", (6,), question=True).make(0)
    lacking = replace(having, **{column: None})
    for before, now in ((having, lacking), (lacking, having)):
        changed = difference(before, now)
        assert not changed.added.any() and not changed.removed.any()


def test_positions_are_not_tested_if_the_base_has_none():
    base = made("choices", 6, "base")
    batch = replace(batch_of(base, made("choices", 6, "rows")), earlier=replace(joined(base), positions=None))
    assert batch.pool.sample.split.positions is None


def hints(text):
    return Fingerprints(split_of([{"t": text, "l": 0}, {"t": "x", "l": 1}], text="t", label="l")).hints(0)


def test_hints_outlast_case_and_marks():
    assert hints("An oak, an elm.") == hints("an OAK - an elm") != hints("A fir, a yew.")


def test_hints_are_four_letters_of_each_end_up_to_twenty_letters_and_then_ten():
    assert hints("abcd" + "x" * 12 + "efgh") == hints("abcd" + "y" * 12 + "efgh")
    assert hints("abcd" + "x" * 13 + "efgh") != hints("abcd" + "y" * 13 + "efgh")


def test_a_hint_that_over_fifty_rows_share_says_nothing():
    assert [edits_among([["yes"]], [["yes"]] * count) for count in (50, 51)] == [{0: 0}, {}]


def test_a_row_that_went_explains_one_that_came_and_the_closest_first():
    assert edits_among([["a"], ["a", "b"]], [["a", "b"]]) == {1: 0}
    assert edits_among([["a", "b"]], [["a"], ["a", "b"]]) == {0: 1}


def test_a_renamed_split_needs_half_of_its_rows_in_one_section():
    baseline = Baseline({"old": list("abcd")})
    assert baseline.lines_of("new", set("abxy")) == list("abcd")
    assert baseline.lines_of("new", set("awxy")) == []

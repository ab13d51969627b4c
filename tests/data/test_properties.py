import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floor_gate.data.items.cells import normalised
from tests.support import fuzzing, split_of, write
from tests.support.formats import FORMATS

TEXT = st.text(st.sampled_from("ab1.,;|\t\"'\n\r \\[]{}é\u2028😀"), min_size=1, max_size=8).filter(str.strip)


@pytest.mark.parametrize("target", fuzzing.TARGETS)
@pytest.mark.slow
def test_damaged_input_is_read_or_refused(target):
    outcomes = (fuzzing.survives(target, seed) for seed in range(200))
    seen = set(itertools.islice(outcomes, 25))
    assert all(outcome in seen or outcome in outcomes for outcome in (True, False))


@settings(max_examples=60)
@given(
    st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=5), st.sampled_from(["csv", "tsv", "json", "jsonl", "parquet"])
)
@pytest.mark.slow
def test_any_text_comes_back_as_it_was_written(pairs, suffix):
    path = write(f"data.{suffix}", FORMATS[suffix]([{"right": right, "wrong": wrong} for right, wrong in pairs]))
    assert split_of(path, right="right", wrong="wrong").texts == [normalised(text) for pair in pairs for text in pair]

"""Each probe's score on texts whose answer can be worked out by eye."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floor_gate.stats.engine.characters import Characters
from floor_gate.stats.engine.markers import Feature
from floor_gate.stats.engine.tokens import unicode_tokens
from tests.support import probed, reference, split_of


def scores(rows, probe, words=None, **keys):
    sample = probed(split_of(rows, **keys), words)
    return sample.measures[probe][np.argsort(sample.items)].tolist()


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don’t say 'no', O'Neil_2", ["Don’t", "say", "'", "no", "'", ",", "O'Neil", "_", "2"]),
        ("它很小。ok", ["它", "很", "小", "。", "ok"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("^]\\-", ["^", "]", "\\", "-"]),
    ],
)
def test_tokens(text, tokens):
    found = unicode_tokens([text])
    assert [found.vocabulary[token] for token in found.ids] == tokens


@pytest.mark.parametrize(
    ("probe", "expected"),
    [
        ("length", [37.008, 3.001]),
        ("alpha_first", [14, 0]),
        ("alpha_last", [16, 0]),
        ("negation", [2, 0]),
        ("hedge", [1, 0]),
        ("function", [2 / 8, 0]),
        ("punct", [3, 3]),
        ("digits", [2, 0]),
        ("caps", [1, 0]),
        ("word_len", [28 / 8, 0]),
    ],
)
def test_fixed_probes(probe, expected):
    rows = [{"right": "No, it isn’t often 25 deg in Paristo.", "wrong": "?!?"}]
    assert scores(rows, probe, right="right", wrong="wrong") == pytest.approx(expected)


def test_word_lists_replace_the_english_ones():
    rows = [{"right": "Non è mai così", "wrong": "It isn't so, no"}]
    assert scores(rows, "negation", {"negation": ["non", "MAI"]}, right="right", wrong="wrong") == [2, 0]


def test_overlap_and_odd_one_out():
    rows = [{"q": "Is the SKY red?", "o": ["the sky sky blue", "red sky", "grass"], "k": "A"}]
    keys = {"choices": "o", "key": "k", "question": "q"}
    assert scores(rows, "overlap", **keys) == [0.75, 1, 0]
    assert scores(rows, "odd_one_out", **keys) == [0.125, 0.125, 0]


@given(st.lists(st.text("ab\n😀", min_size=1, max_size=9), min_size=1, max_size=6))
def test_character_grams_are_those_of_a_plain_loop(texts):
    held = Characters([f" {text} " for text in texts]).grams((3, 4, 5)).astype(int)
    sets = [set(reference.grams(f" {text} ")) for text in texts]
    assert (held @ held.T).toarray().tolist() == [[len(one & other) for other in sets] for one in sets]


def test_marker_features_and_the_rule_for_unanimous_groups():
    rows = [{"right": f"The cat {number}x.", "wrong": f"the dog y{number} "} for number in range(5)]
    markers = probed(split_of(rows, right="right", wrong="wrong")).scans["marker"]
    assert {markers.feature(column) for column in range(len(markers.numbers))} == {
        *(Feature("token", (token,)) for token in ("cat", "dog", ".")),
        *(Feature("pair", ("the", animal)) for animal in ("cat", "dog")),
        Feature("last_token", (".",)),
        *(Feature("first_class", (kind,)) for kind in ("upper", "lower")),
        *(Feature("last_class", (kind,)) for kind in ("punctuation", "space")),
        *(Feature("first_character", (letter,)) for letter in "Tt"),
    }


def test_what_the_probes_build_is_in_the_methods_order_on_any_number_of_threads(monkeypatch):
    monkeypatch.setenv("FLOOR_GATE_THREADS", "4")
    rows = [{"q": f"Why {at}?", "o": [f"oak {at}", f"an elm {at}", "ash"], "k": "A"} for at in range(20)]
    sample = probed(split_of(rows, choices="o", key="k", question="q"))
    for table in (sample.measures, sample.models, sample.named_features):
        assert list(table) == [name for name in sample.probes if name in table]

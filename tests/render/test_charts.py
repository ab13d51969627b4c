"""The names and marks of a dot plot."""

import re

import pytest

from floor_gate.render.charts import GAP, SHARE, Dot, dot_plot

MODEL = "deepseek-ai/DeepSeek-R1-Distill-Qwen-32B-AWQ-INT4"


def names_in(chart):
    return re.findall(r'ink">(.*?)<', chart)


def test_a_name_that_fits_is_shown_whole_and_once():
    assert names_in(dot_plot([Dot(MODEL, 0.7)], "", names_above=True)) == [MODEL]
    assert "".join(names_in(dot_plot([Dot(MODEL, 0.7)], ""))) == MODEL


@pytest.mark.parametrize("names_above", [False, True])
def test_a_longer_name_keeps_both_its_ends(names_above):
    shown = "".join(names_in(dot_plot([Dot(f"first-{MODEL * 2}-last", 0.7)], "", names_above=names_above)))
    assert re.fullmatch("first-[^…]+…[^…]+-last", shown)


def test_a_bar_that_joins_two_values_is_thinner_than_an_interval():
    chart = dot_plot([Dot("a", 0.7, (0.4, 0.6), second=0.5), Dot("b", 0.7, second=0.5)], "", SHARE)
    assert re.findall(r'height="(.*?)"', chart) == ["12.0", "4.0"]


def test_a_gap_that_rounds_to_nothing_has_no_sign():
    assert [GAP.shown(gap) for gap in (-0.001, 0.001, -0.02, 0.2)] == ["0", "0", "-2", "+20"]

"""The filters' steps and edges, as docs/rules.md states them."""

from types import SimpleNamespace as Stub

import numpy as np
import pytest

from floor_gate.stats.engine.markers import MarkerScan
from floor_gate.stats.methods.gate_v2 import filter as gate_filter
from floor_gate.stats.methods.gate_v2.filter import Filtered, balance_features, balancing_groups, favouring_groups
from floor_gate.stats.methods.outcome import MethodOptions
from floor_gate.stats.methods.published import filter as published
from floor_gate.stats.methods.results import Test as Screen
from floor_gate.stats.methods.shuffling.family import CellKey, Evidence
from floor_gate.stats.methods.shuffling.permutation_tests import PermutationTests
from tests.support import probed, split_of


def pairs(count, right=(), wrong=(), small_stratum=0):
    """Texts of one length. `right` and `wrong` give a word to add on that side, for each row from the first."""
    rows = [{"right": f"a{at:03}", "wrong": f"a{at + 500}", "s": int(at < small_stratum)} for at in range(count)]
    for side, words in (("right", right), ("wrong", wrong)):
        for row, word in zip(rows, words, strict=False):
            row[side] = f"{row[side]} {word}".strip()
    return probed(split_of(rows, right="right", wrong="wrong", stratum="s"))


def rows_of(sample, groups):
    return set(sample.split.rows[sample.items[sample.starts[groups]]].tolist())


def cell(probe, view="pooled", p=0.05, area=0.4, stratum=None):
    return Evidence(CellKey(probe, view, 1), False, np.array([9.0, 0]), np.array([area]), stratum, p)


@pytest.mark.parametrize(("among", "dropped"), [(range(20), 6), ([0, 1, *range(9, 20)], 2)])
def test_a_word_is_balanced_by_the_fewest_rows_that_favour_it(among, dropped):
    sample = pairs(20, ["oak"] * 9, [""] * 9 + ["oak"] * 3)
    scan, labels = MarkerScan(sample.scans["marker"]), sample.labels == 1
    column, _, table = scan.top(labels, np.ones(40, dtype=bool))
    allowed = np.isin(sample.split.rows[sample.items[sample.starts]], among)
    rows = rows_of(sample, balancing_groups(sample, scan.markers.holders(column), labels, table, allowed))
    assert len(rows) == dropped and rows <= set(range(9))


@pytest.mark.parametrize(("count", "luck", "steps"), [(200, 0, 2), (100, 0, 1), (200, None, 1)])
def test_further_words_are_balanced_while_they_beat_luck_and_under_a_twentieth_has_gone(count, luck, steps):
    sample = pairs(count, ["oak"] * 5, [""] * 5 + ["elm"] * 5)
    scan, labels = MarkerScan(sample.scans["marker"]), sample.labels == 1
    if luck is None:  # Just the G that the second word has once the first one's rows have gone.
        luck = scan.top(labels, sample.split.rows[sample.items] >= 5)[1]
    assert [len(groups) for groups, _ in balance_features(sample, cell("marker").key, scan, luck)] == [5] * steps


@pytest.mark.parametrize(("longer", "dropped"), [(53, 3), (80, 10)])
def test_a_measure_loses_a_twentieth_or_stops_at_balance(longer, dropped):
    sample = pairs(200, ["x"] * longer, [""] * longer + ["x"] * 50)
    rows = rows_of(sample, favouring_groups(sample, cell("length", "within_group")))
    assert len(rows) == dropped and rows <= set(range(longer))


def test_a_measure_that_is_level_loses_a_whole_step_as_if_high_scores_meant_label_1():
    sample = pairs(200, ["x"] * 50, [""] * 50 + ["x"] * 50)
    rows = rows_of(sample, favouring_groups(sample, cell("length", "within_group", area=0.5)))
    assert len(rows) == 10 and rows <= set(range(50, 100))


def test_a_cue_in_one_stratum_takes_a_fifth_of_that_stratum():
    sample = pairs(200, ["x"] * 200, small_stratum=20)
    rows = rows_of(sample, favouring_groups(sample, cell("length", "worst_stratum", stratum=1)))
    assert len(rows) == 4 and rows <= set(range(20))


@pytest.mark.parametrize(("floor", "kept", "share_done"), [(7, 7, 0.6), (1, 5, 1)])
def test_dropping_may_reach_the_floor_or_half_but_not_pass_them(floor, kept, share_done):
    sample = pairs(10)
    state = Filtered.without_repeats(sample)
    state.drop(sample, [(np.array([group]), "why") for group in range(10)], floor)
    assert (state.kept.sum(), state.share_done) == (kept, pytest.approx(share_done))


def test_gate_v2_stops_at_a_p_of_a_fifth():
    filtered = gate_filter.run_filter(pairs(40, ["x"] * 40), [cell("length", p=0.2)], MethodOptions())
    assert (filtered.kept.all(), filtered.stopped_at_floor) == (True, False)


def test_gate_v2_leaves_alone_what_is_tolerated_and_the_probe_that_is_held_out():
    cells = [cell("char_ngram"), cell("caps", area=0.49), cell("length")]
    assert [each.key.probe for each in gate_filter.remaining(PermutationTests(pairs(4), 0.53), cells)] == ["length"]


@pytest.mark.parametrize(
    ("view", "statistics", "z", "is_blatant"),
    [
        ("giveaway", [21, 10], 0, True),
        ("giveaway", [20, 5], 9, False),
        ("giveaway", [30, 15], 9, False),
        ("pooled", [2, 1], 3.1, True),
        ("pooled", [2, 2], 9, False),
        ("pooled", [2, 1], 3, False),
    ],
)
def test_what_gate_v2_takes_for_blatant(view, statistics, z, is_blatant):
    assert gate_filter._is_blatant(Stub(key=Stub(view=view), statistics=np.array(statistics), z=z)) == is_blatant


@pytest.mark.parametrize(
    ("cells", "chosen"),
    [
        ([cell("length"), cell("marker", p=0.19)], "marker"),
        ([cell("length"), cell("marker", p=0.2)], "length"),
        ([cell("standing", "giveaway"), cell("combined"), cell("length")], "length"),
        ([cell("combined"), cell("length", p=0.1)], "combined"),
    ],
)
def test_gate_v2_mends_a_word_first_and_a_blend_last(cells, chosen):
    assert gate_filter._first_to_mend(pairs(4), cells).key.probe == chosen


@pytest.mark.parametrize("worst", [cell("marker"), cell("standing", "giveaway")])
def test_gate_v2_balances_a_scan_or_a_giveaway_by_its_feature(worst):
    assert gate_filter._steps(pairs(40, ["oak"] * 40), worst)[0][1].startswith("too many texts")


@pytest.mark.parametrize(
    ("paired", "units", "zeros", "ones", "holds"),
    [
        (True, 400, 400, 400, True),
        (True, 400, 399, 399, False),
        (False, 700, 320, 380, True),
        (False, 700, 320, 379, False),
        (False, 700, 319, 400, False),
        (False, 700, 400, 319, False),
    ],
)
def test_the_published_floor(paired, units, zeros, ones, holds):
    assert published.Floor(paired, units).holds(np.repeat([0, 1], [zeros, ones])) == holds


class Rows:
    """Stands for so many unpaired units, with labels in turn."""

    paired, step = False, 1

    def __init__(self, count):
        self.items = np.arange(count)
        self.labels = self.items % 2

    def __len__(self):
        return len(self.items)

    def take(self, staying):
        return Rows(staying.sum())


@pytest.mark.parametrize(("screens", "shares"), [([0.2], [0]), ([0.1, 0.2], [0, 45 / 180])])
def test_the_published_filter_drops_a_twentieth_until_p_is_a_fifth(monkeypatch, screens, shares):
    made, told = (Screen(name="s", passed=False, p=p, threshold=0, permutations=0, cells=[]) for p in screens), []
    monkeypatch.setattr(published, "_screens", lambda _: [next(made)])
    monkeypatch.setattr(published, "_cue_rates", lambda units: np.ones(len(units)))
    options = MethodOptions(progress=lambda _, share: told.append(share))
    state = published.run_filter(Rows(900), published.Floor(False, 720), options)
    assert (told, state.first_screens[0].passed) == (shares, len(screens) == 1)
    # Label 1's share of 45 rows is 22.5, which rounds to the even number.
    assert [np.bincount(drop.items % 2).tolist() for drop in state.drops] == [[23, 22]] * (len(screens) - 1)

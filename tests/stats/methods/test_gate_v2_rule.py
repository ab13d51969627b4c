"""The edges of `gate-v2`'s rule, as docs/rules.md states it."""

from dataclasses import replace
from types import SimpleNamespace as Stub

import numpy as np
import pytest

from benchmarks.synthetic import Design
from floor_gate.stats.engine.markers import Feature, Tables
from floor_gate.stats.methods.gate_v2 import GATE_V2
from floor_gate.stats.methods.gate_v2.screening import _until_decided, limits_for
from floor_gate.stats.methods.outcome import MethodOptions
from floor_gate.stats.methods.results import Intended
from floor_gate.stats.methods.shuffling.family import CellKey, Evidence
from floor_gate.stats.methods.shuffling.giveaways import FeatureSearch, GiveawayTest, is_lopsided
from floor_gate.stats.methods.shuffling.permutation_tests import PermutationTests
from floor_gate.stats.methods.shuffling.probing import probe_sample
from floor_gate.stats.sample import arrange
from tests.support import mirrored, probed, split_of


def only(*names):
    return replace(GATE_V2, probes=tuple(probe for probe in GATE_V2.probes if probe.name in names))


def marked(count, holders):
    rows = [{"right": f"a{at:03}{'!' if at < holders else '?'}", "wrong": f"a{at + 500}?"} for at in range(count)]
    return split_of(rows, right="right", wrong="wrong")


@pytest.mark.parametrize(
    ("units", "p", "z", "shuffles"),
    [
        (400, (0.225,), 0, 39),
        (400, (0.04,), 4.5, 39),
        (400, (0.025, 0.015), 4.4, 199),
        (400, (0.2, 0.02, 0.02), 0, 999),
        (400, (0.2, 0.07, 0.07), 0, 999),
        (400, (0.2, 0.075), 0, 199),
        (800, (0.025, 0.005), 9, 199),
    ],
)
def test_when_shuffling_stops(units, p, z, shuffles):
    looks = dict(zip((39, 199, 999), p, strict=False))
    tests, limits = Stub(is_large=lambda _: True), limits_for(units)[0]
    assert _until_decided(lambda look: [Stub(p=looks[look], z=z)], (39, 199, 999), limits, tests)[1] == shuffles


@pytest.mark.parametrize(("count", "shuffles", "reasons"), [(319, 39, ["source_below_floor"]), (320, 199, ["surface"])])
def test_a_split_at_the_floor_is_tested_in_full(count, shuffles, reasons):
    result = only("marker").run(marked(count, 30), MethodOptions(with_filter=False)).result
    assert (result.tests[1].permutations, result.reasons, result.rounds) == (shuffles, reasons, [])


@pytest.mark.parametrize(("holders", "kept"), [(0, 400), (30, 370)])
def test_the_filter_runs_only_on_a_split_that_fails(holders, kept):
    result = only("marker").run(marked(400, holders), MethodOptions()).result
    assert (result.kept, bool(result.rounds)) == (kept, kept < 400)


@pytest.mark.parametrize(("classes", "each", "tested"), [(20, 3, 20), (21, 167, 20), (21, 168, 21)])
def test_only_a_small_split_of_over_twenty_classes_leaves_some_out(classes, each, tested):
    """168 rows against 3,360 count as 320."""
    split = Design("labelled", (each,) * classes).make(0)
    sample = probe_sample(only("length"), arrange(split), MethodOptions())
    assert (len(sample.targets), "classes" in sample.not_run) == (tested, tested < classes)


@pytest.mark.parametrize("intended", [Intended(words=["not"]), Intended(probes=["caps"])])
def test_the_result_says_what_was_intended(intended):
    assert only("length").run(marked(4, 0), MethodOptions(intended=intended)).result.intended == intended


def test_a_counterbalanced_split_is_told_that_it_dulls_the_wording_probes():
    rows = [{side: f"{text} n{at}" for side, text in row.items()} for at, row in enumerate(mirrored(200))]
    outcome = only("words").run(split_of(rows, right="right", wrong="wrong"), MethodOptions())
    assert "related_rows" in {remark.code for remark in outcome.remarks}


@pytest.mark.parametrize(("ones", "zeros", "lopsided"), [(4, 0, True), (0, 4, True), (3, 0, False), (0, 3, False)])
def test_an_odds_ratio_of_just_nine_is_lopsided(ones, zeros, lopsided):
    """Beside ten other texts of each label, 4.5 to 0.5 is nine."""
    assert is_lopsided(Tables(*np.array([ones + zeros, ones, ones + zeros + 20, ones + 10]))) == lopsided


def test_a_split_with_no_lopsided_feature_has_no_giveaway_cell():
    assert GiveawayTest(probed(split_of(mirrored(40), right="right", wrong="wrong"))).run(7) == []


def test_a_feature_is_never_set_against_more_texts_than_lack_it():
    """Shuffling would give label 1 to 86% of its holders, or 103 of the 120 texts. Only 80 + 20 can have it."""
    rows = [{"o": [f"oak a{at}", f"b{at}"], "k": "A"} for at in range(10)]
    rows += [{"o": [*(f"oak c{at}x{option}" for option in range(9)), f"d{at}"], "k": "A"} for at in range(10)]
    sample = probed(split_of(rows, choices="o", key="k"))
    markers = sample.scans["marker"]
    column = [markers.feature(at) for at in range(markers.width)].index(Feature("token", ("oak",)))
    assert [counts[column] for counts in FeatureSearch(sample, markers).observed(1)] == [100, 80, 120, 100]


@pytest.mark.parametrize(("statistic", "area", "stratum"), [(3.1, 0.53, 1), (3, 0.9, 0), (3.1, 0.529, 0)])
def test_a_rival_stratum_must_beat_every_shuffle_and_reach_the_tolerance(statistic, area, stratum):
    strata = np.array([5, statistic]), np.array([0.51, area])
    cell = Evidence(CellKey("length", "worst_stratum", 1), False, np.array([5, 3]), np.full(2, 0.51), 0, 0.5, strata)
    assert PermutationTests(probed(marked(4, 0)), 0.53)._at_its_largest(cell).stratum == stratum


def test_a_rival_feature_keeps_its_direction():
    rows = [{"right": f"oak a{at}" if at < 10 else f"a{at}", "wrong": f"a{at + 50}"} for at in range(20)]
    cell = Evidence(CellKey("marker", "pooled", 1), False, np.array([99, 3]), np.full(2, 0.51), None, 0.5)
    tests = PermutationTests(probed(split_of(rows, right="right", wrong="wrong")), 0.53)
    assert tests._at_its_largest(cell).aurocs[0] == 0.25

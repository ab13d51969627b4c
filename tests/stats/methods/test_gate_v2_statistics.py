"""Each statistic that `gate-v2` adds, against a plain loop or SciPy."""

import math

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from benchmarks.synthetic import Design
from floor_gate.stats.engine.markers import Feature
from floor_gate.stats.engine.numbers import sole_number
from floor_gate.stats.methods.gate_v2.blind_score import blind_score
from floor_gate.stats.methods.results import ONE_SIDED_95, wilson_interval
from floor_gate.stats.methods.shuffling.giveaways import FeatureSearch, GiveawayTest
from floor_gate.stats.probes.fitted import Fitted
from floor_gate.stats.probes.surface import Surface
from floor_gate.stats.probes.texts import masked
from tests.support import probed, split_of


def groups_of(sample):
    return np.split(np.arange(len(sample.items)), sample.starts[1:])


def holders_by_feature(markers):
    return {markers.feature(at): set(np.flatnonzero(markers.holders(at))) for at in range(markers.width)}


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("$1,200", 1200),
        ("3/4", 0.75),
        ("40 km", 40),
        ("-$5.50", -5.5),
        ("1,5 m", 1.5),
        ("1 200 000", 1200000),
        (".5", 0.5),
        ("COVID-19", 19),
        ("2.5 million", 2.5e6),
        ("٣٤", 34),
        ("1 March 1989", 1989 + 62 / 372),
        ("It was on Sep. 2nd, 1989.", 1989 + 249 / 372),
        ("02/01/2020", 2020 + 31 / 372),
        ("13/02/2020", 2020 + 43 / 372),
        ("2020年1月3日", 2020 + 2 / 372),
        ("12:30 a.m.", 0.5),
        ("3 or 4", math.nan),
        ("1/0", math.nan),
        ("none", math.nan),
    ],
)
def test_the_number_in_a_text(text, number):
    assert sole_number(text) == pytest.approx(number, nan_ok=True)


def test_value_needs_a_number_in_every_option():
    surface = Surface(["9", "10 km", "2", "7", "8", "none"], option_counts=np.array([3, 3]))
    assert np.nan_to_num(surface.numbers).tolist() == [9, 10, 2, 0, 0, 0]


def test_standing_is_each_options_place_in_its_question():
    sample = probed(Design("choices", (60,)).make(0))
    found = holders_by_feature(sample.patterns["standing"])
    for measure in ("length", "punct"):
        expected, scores = {}, sample.measures[measure]
        for members in groups_of(sample):
            for item in members:
                lower, higher = sum(scores[members] < scores[item]), sum(scores[members] > scores[item])
                joint = "joint " if lower + higher < 3 else ""
                places = (
                    ["middle", str(higher + 1)] if lower and higher else [joint + ("highest" if lower else "lowest")]
                )
                for place in places if lower or higher else ():
                    expected.setdefault(Feature("standing", (measure, place)), set()).add(item)
        assert {f: held for f, held in found.items() if f.parts[0] == measure} == {
            f: h for f, h in expected.items() if len(h) >= 5
        }


def test_standing_of_labelled_rows_is_their_fifth():
    sample = probed(Design("labelled", (50, 50)).make(0))
    fifths = (stats.rankdata(sample.measures["length"]) - 0.5) * 5 // 100
    found = holders_by_feature(sample.patterns["standing"])
    for fifth, name in enumerate(("lowest", "low", "in the middle", "high", "highest")):
        assert found[Feature("fifth", ("length", name))] == set(np.flatnonzero(fifths == fifth))


def test_centrality_is_the_mean_similarity_on_trigrams():
    rows = [{"o": ["abcd", "ABCE", "xbcd", "zz"][: 4 - at], "k": "A"} for at in range(3)]
    sample = probed(split_of(rows, choices="o", key="k"))
    grams = [
        {f" {text.lower()} "[at : at + 3] for at in range(len(text))} for text in sample.in_order(sample.split.texts)
    ]
    expected = [
        np.mean([len(grams[one] & grams[other]) / len(grams[one] | grams[other]) for other in members if other != one])
        * (len(members) > 2)
        for members in groups_of(sample)
        for one in members
    ]
    assert sample.measures["centrality"] == pytest.approx(expected, abs=1e-5)


def test_context_crosses_the_form_past_a_shared_opening_and_never_the_words():
    rows = [
        {"q": f"Question: {first} is {at}? Answer:", "o": [f"egg {at}", f"bun {at}"], "k": "A"}
        for at, first in enumerate(["who", "why"] * 6)
    ]
    sample = probed(split_of(rows, choices="o", key="k", question="q"))
    found = holders_by_feature(sample.patterns["context"])
    texts, questions = sample.in_order(sample.split.texts), sample.in_order(sample.split.questions)
    expected = {at for at in range(24) if texts[at].startswith("egg") and "who" in questions[at]}
    assert found[Feature("context_first_word", ("who", "vowel", "1"))] == expected
    assert found[Feature("context_first_word", ("who", "key", "1"))] == expected
    assert not [feature for feature in found if "egg" in feature.parts]


def test_combined_is_the_sum_of_its_parts_at_one_spread():
    sample = probed(Design("pairs", (80,), question=True).make(0))
    scores = Fitted(sample).observed(sample.labels == 1)
    expected = np.zeros(80)
    for part, weight in {"lexicality": 0.5, "words": 0.5, "standing": 1, "context": 1}.items():
        gaps = scores[part][0::2] - scores[part][1::2]
        expected += weight * gaps / np.abs(gaps).mean()
    assert (scores["combined"][0::2] - scores["combined"][1::2]) / 2048 == pytest.approx(expected, abs=0.02)


def largest_giveaway(sample, labels):
    largest = 0
    for probe in ("marker", "standing"):
        for holders in holders_by_feature(sample.named_features[probe]).values():
            held = np.isin(np.arange(len(labels)), list(holders))
            table = np.array([[sum(side & (labels == label)) for label in (0, 1)] for side in (held, ~held)])
            (a, b), (c, d) = table + 0.5
            if max(a * d / (b * c), b * c / (a * d)) >= 9:
                largest = max(largest, stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")[0])
    return largest


@pytest.mark.parametrize("design", [Design("pairs", (30,)), Design("labelled", (35, 25))])
def test_the_giveaway_test_is_the_largest_lopsided_g_among_shuffles(design):
    sample = probed(design.make(1))
    expected = np.array([largest_giveaway(sample, labels) for labels in sample.null().block(range(8)).T])
    top = GiveawayTest(sample).run(7)[0]
    assert top.statistics == pytest.approx(expected, abs=1e-4)
    assert top.p == np.mean(expected >= expected[0] - 1e-6)


def test_a_feature_of_the_short_questions_is_no_giveaway():
    """Half of their options are right, against one in twenty elsewhere, whatever the labels."""
    rows = [{"o": [f"short {at}", f"a{at}"], "k": "AB"[at % 2]} for at in range(20)]
    rows += [{"o": [f"w{at}x{option}" for option in range(20)], "k": "C"} for at in range(20)]
    sample = probed(split_of(rows, choices="o", key="k"))
    markers = sample.scans["marker"]
    column = [markers.feature(at) for at in range(markers.width)].index(Feature("token", ("short",)))
    search = FeatureSearch(sample, markers)
    assert search.g(search.observed(1))[column] == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(("right", "of"), [(0, 10), (230, 420), (420, 420)])
def test_the_upper_bound_is_wilsons(right, of):
    interval = stats.binomtest(right, of, alternative="less").proportion_ci(method="wilson")
    assert wilson_interval(right / of, of, ONE_SIDED_95)[1] == pytest.approx(interval.high)


def test_the_blind_score_shares_ties_and_learns_its_direction_from_other_folds():
    sample = probed(Design("choices", (100,), cue="length").make(0)).only(["punct"])
    scores, folds, groups = sample.measures["punct"], sample.folds(), groups_of(sample)

    def credit(members, sign):
        best = [item for item in members if sign * scores[item] == max(sign * scores[members])]
        return np.mean(sample.labels[best] == 0)

    def learnt(fold):
        return max((1, -1), key=lambda sign: sum(credit(other, sign) for other in groups if folds[other[0]] != fold))

    expected = np.mean([credit(members, learnt(folds[members[0]])) for members in groups])
    found = blind_score(sample, Fitted(sample))
    assert (found.score, found.chance, found.probe) == (round(expected, 4), 0.25, "punct")


def test_the_blind_score_of_labelled_rows_is_balanced_accuracy():
    sample = probed(Design("labelled", (90, 30), cue="length").make(0)).only(["length"])
    scores, labels, folds = sample.measures["length"], sample.labels, sample.folds()
    called = np.zeros(len(labels))
    for fold in range(5):
        known = folds != fold
        gains = [
            (scores[known & (labels == 1)] > line).mean() - (scores[known & (labels == 0)] > line).mean()
            for line in np.unique(scores)
        ]
        best = int(np.argmax(np.round(np.abs(gains), 12)))
        called[~known] = (scores[~known] > np.unique(scores)[best]) == (gains[best] >= 0)
    assert blind_score(sample, Fitted(sample)).score == round(balanced_accuracy_score(labels, called), 4)


def test_no_probe_learns_from_the_rows_that_it_scores():
    """Over clean splits the best of them is a little lucky, but any one is at chance."""
    samples = [probed(Design("pairs", (100,), question=True).make(seed)).only(["combined"]) for seed in range(8)]
    margins = [Fitted(sample).observed(sample.labels == 1)["combined"] * (2 * sample.labels - 1) for sample in samples]
    assert np.mean([margin[0::2] + margin[1::2] > 0 for margin in margins]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([blind_score(sample, Fitted(sample)).score for sample in samples]) < 0.6


def test_masking_leaves_no_trace():
    texts = ["No, it is not.", "It isn’t so", "Nothing knots", "not", "它不大", "a not not b"]
    assert masked(texts, ["no", "not", "isn't", "不"]) == ["It is.", "It so", "Nothing knots", "_", "它大", "a b"]

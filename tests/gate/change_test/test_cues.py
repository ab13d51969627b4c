"""How a cue is measured in a change and at its base, and which cues a search finds."""

import math

import numpy as np
import pytest
from scipy import stats

from benchmarks.changes import made
from benchmarks.edits import with_length, with_word
from benchmarks.synthetic import Design
from floor_gate.gate.change_test.cues import BatchCue, CueSearch, Estimate, _columns_in, evident_in
from floor_gate.stats.engine.markers import Feature, Markers, Occurrences
from floor_gate.stats.methods.shuffling.permutation_tests import PermutationTests
from tests.support import cue_free, mirrored, split_of
from tests.support.batches import batch_of

SUREST = 1 / 40  # The least p that 39 shuffles can give.


def pairs(rows, **words):
    """Each word is put on the right answers of the first so many rows."""
    for word, count in words.items():
        rows = [row | {"right": f"{word} {row['right']}"} if at < count else row for at, row in enumerate(rows)]
    return split_of(rows, right="right", wrong="wrong")


def word_of(cue):
    feature = cue.feature
    return feature.parts[0] if feature and feature.kind == "token" else None


def g_of(table):
    return stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")[0]


def test_two_estimates_differ_by_their_joint_error():
    assert Estimate(0.4, 0.03).z_beyond(Estimate(0.1, 0.04)) == pytest.approx(6)


def test_a_rare_label_that_varies_more_than_chance_has_delongs_error():
    rows = [{"t": "x" * size, "l": 0} for size in range(10, 22)] + [{"t": "x" * size, "l": 1} for size in (1, 2, 3, 30)]
    split = split_of(rows, text="t", label="l")
    estimate = BatchCue.of_measure(batch_of(split, split).pool, "length", 1, -1).in_batch
    # Each row of label 0 is longer than three of the four, and each of those is shorter than all or none.
    assert estimate == pytest.approx((0.25, math.sqrt(np.var([1, 1, 1, 0]) / 4)))


@pytest.mark.filterwarnings("error")
def test_rows_of_one_label_show_nothing():
    base = Design("labelled", (10, 10)).make("base")
    pool = batch_of(base, made("labelled", 20, "rows"), removed=1).pool
    assert BatchCue.of_measure(pool, "length", 1, 1).removed == (0, 0)


def test_a_model_of_a_base_as_large_as_the_change_learns_from_the_base_alone():
    base = made("pairs", 30, "base")
    pools = [batch_of(base, with_word(made("pairs", 30, seed), 0)).pool for seed in ("one", "other")]
    cues = [BatchCue.of_model(pool, "words", 1, pool.batch, pooled=False) for pool in pools]
    assert cues[0].base == cues[1].base
    assert cues[0].in_batch.size > 0.4


def test_a_feature_is_evident_at_one_standard_error_more_than_a_measure():
    assert 3**2 < g_of([[8, 0], [52, 60]]) < 4**2
    pool = batch_of(pairs(mirrored(60), indeed=8), made("pairs", 12, "rows")).pool
    found = [{word_of(cue): cue for cue in evident_in(pool, pool.base, least)} for least in (2, 3)]
    assert found[0]["indeed"].base.size == pytest.approx(8 / 120)
    assert "indeed" not in found[1]


def test_a_measure_is_evident_at_just_the_z_that_is_asked():
    pool = batch_of(with_length(made("pairs", 16, "base"), 0), made("pairs", 12, "rows")).pool
    assert BatchCue.of_measure(pool, "length", 1, -1).base.z == 4  # 16 wins of 16, where chance is 8 ± 2.
    assert "length" in {cue.probe for cue in evident_in(pool, pool.base, 4)}


def test_a_search_finds_the_cues_that_beat_every_shuffle():
    counts = {f"word{'x' * count}": count for count in range(5, 16)}
    batch = batch_of(made("pairs", 20, "base"), pairs(mirrored(60), **counts))
    cues = [cue for cue in CueSearch(batch).cues(39, SUREST) if cue.p <= SUREST]
    assert {cue.cell.p for cue in cues} == {SUREST}
    [evidence] = [
        cell for cell in PermutationTests(batch.pool.batch_sample, 0.53).family_cells(39) if cell.key.probe == "marker"
    ]
    luck = evidence.statistics[1:].max()
    expected = {word for word, count in counts.items() if g_of([[count, 0], [60 - count, 60]]) > luck + 1e-6}
    of_scan = [cue for cue in cues if not cue.giveaway]
    assert set() < expected < set(counts)
    assert {word_of(cue) for cue in of_scan} - {None} == expected


def test_only_a_lopsided_word_is_a_giveaway():
    """The word "often" is in 50 right answers of 100 and 15 wrong ones: sure, but an odds ratio under 9."""
    rows = [{"right": f"r{at}", "wrong": f"often w{at}" if at >= 85 else f"w{at}"} for at in range(100)]
    batch = batch_of(made("pairs", 20, "base"), pairs(rows, often=50, always=30))
    found = {(word_of(each), each.giveaway) for each in CueSearch(batch).cues(39, SUREST)}
    assert {(word, giveaway) for word, giveaway in found if word} == {
        ("often", False),
        ("always", False),
        ("always", True),
    }


def test_a_giveaway_needs_one_row_in_a_hundred():
    rows = [{"right": f"a{at}", "wrong": f"a{at + 2000}"} for at in range(1200)]
    batch = batch_of(made("pairs", 12, "base"), pairs(rows, enough=12, few=11))
    cues = CueSearch(batch).cues(39, SUREST)
    assert {word_of(cue) for cue in cues if cue.giveaway} - {None} == {"enough"}


def test_a_word_that_the_base_has_just_as_often_is_not_found():
    batch = batch_of(pairs(cue_free("pairs", 30, 1), old=30), pairs(cue_free("pairs", 30, 2), old=30, new=30))
    assert {word_of(cue) for cue in CueSearch(batch).cues(39, SUREST)} & {"old", "new"} == {"new"}


def test_a_words_rise_is_the_g_of_its_own_label_against_the_bases():
    def labelled(count, marked, seed):
        rows = cue_free("labelled", 2 * count, seed, share=marked / (2 * count))
        return split_of(rows, text="text", label="label")

    batch = batch_of(labelled(40, 4, 1), labelled(20, 18, 2))
    rises = [cue.rise for cue in CueSearch(batch).cues(39, SUREST) if word_of(cue) == "indeed"]
    assert rises == pytest.approx([g_of([[18, 2], [4, 36]])] * 2)


def test_the_features_of_a_part_are_found_in_the_whole():
    sorts = [Occurrences(np.arange(3), np.arange(3), lambda number: Feature("", (str(number),)))] * 2
    whole = Markers.gather(sorts, 3, 1)
    assert _columns_in(whole, whole.take(np.array([0, 2]))).tolist() == [0, 2, 3, 5]

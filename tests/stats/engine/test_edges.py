"""The engine where a table ends, a type is full, or two things tie."""

import math

import numpy as np
import pytest
from scipy import sparse

from floor_gate.stats.engine.bayes import WEIGHT_SCALE, GramCounts, Presence, Stored, Tiled, fit
from floor_gate.stats.engine.markers import Feature, Markers, MarkerScan, Occurrences, Tables
from floor_gate.stats.engine.permutations import ordered_p
from floor_gate.stats.engine.ranks import Partition
from tests.support import reference


def held_by_all(items):
    return Presence(sparse.csr_array(np.ones((items, 1), dtype=np.int8)), np.ones(1, dtype=int))


def markers_of(items, *holders, group_sizes=None):
    numbers = np.repeat(np.arange(len(holders)), list(map(len, holders)))
    sort = Occurrences(np.concatenate(holders), numbers, lambda number: Feature("", (str(number),)))
    return Markers.gather([sort], items, 1, group_sizes)


def test_a_feature_just_too_common_for_the_table_of_rare_ones():
    """160 items in five folds give it 128 in training."""
    folds, labels = np.arange(160) % 5, (np.arange(160) < 100).astype(float)
    scores = fit(held_by_all(160), folds, published=True)(labels[:, None])[:, 0]
    assert scores == pytest.approx(reference.binary_bayes([{0}] * 160, labels, folds), abs=1e-9)


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("label", [0, 1])
def test_a_fold_that_learns_from_one_label_scores_nothing(label, published):
    labels = np.array([1 - label, *[label] * 9], dtype=float)
    assert not fit(held_by_all(10), np.arange(10) % 5, published=published)(labels[:, None])[::5].any()


def test_the_commonest_gram_may_lie_all_but_once_in_the_other_folds():
    """The first item has the first gram once. Label 1 has it six times, and label 0 has the other gram six times."""
    tokens = sparse.csr_array(np.array([[1, 0], [6, 0], [0, 6]]))
    probe = GramCounts(tokens, sparse.csr_array(np.eye(2, dtype=int)), str)
    scores = fit(probe, np.array([0, 1, 1]))(np.array([[0.0], [1], [0]]))
    assert scores[0, 0] / WEIGHT_SCALE == pytest.approx(math.log(7), abs=0.01)


def test_a_fold_that_is_smaller_than_a_tile_is_counted():
    stack = Tiled(held_by_all(3).matrix, np.array([0, 0, 1]), 2, by_feature=False)
    assert stack.counts(np.ones((3, 1), dtype=np.int16)).tolist() == [[2], [1]]


def test_columns_past_32_bits_keep_their_fold_and_feature():
    width = 3 << 29
    matrix = sparse.csr_array(([1, 1], ([0, 1], [0, width - 1])), shape=(2, width))
    stack = Stored(matrix, np.array([0, 1]), np.int16, by_feature=False)
    assert (stack.folds.tolist(), stack.features.tolist()) == ([0, 1], [0, width - 1])


def test_a_smaller_p_comes_first_whatever_its_z():
    """Two of three labellings reach the 1, which lies below its row's mean. All three reach the 5."""
    order = ordered_p(np.array([[1.0, 10, 0], [5, 5, 5]]))
    assert order[0, 0] < order[1, 0]


def test_a_feature_of_every_option_is_held_only_as_written():
    markers = markers_of(4, [0, 1, 2], group_sizes=np.array([2, 2]))
    assert [markers.holders(0, as_written=way).tolist() for way in (False, True)] == [[0, 0, 1, 0], [1, 1, 1, 0]]


def test_the_excess_has_the_sign_of_the_lean():
    assert np.sign(Tables(6, np.array([1, 2, 3]), 30, 10).excess()).tolist() == [-1, 0, 1]


def test_of_a_feature_and_its_absence_the_rarer_is_reported():
    scan = MarkerScan(markers_of(10, range(3, 10), range(3)))
    assert scan.largest((np.arange(10) < 5).astype(float)[:, None])[1] == pytest.approx([0.8])


def test_each_part_has_its_own_lead():
    scores, labels = np.array([[1.0], [2], [4], [3]]), np.array([[0.0], [1], [0], [1]])
    assert Partition(np.array([0, 0, 1, 1])).leads(scores, labels).tolist() == [[1], [-1]]


def test_a_score_that_just_overflows_32_bits_with_its_place_is_ranked_highest():
    scores = np.array([2.0**27, *range(8)])[:, None]
    assert Partition.whole(9).ranks(scores)[:, 0].tolist() == [8, *range(-8, 8, 2)]

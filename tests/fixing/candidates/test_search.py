"""The pool's rules, and the search's running sums against plain arithmetic."""

import itertools
import random

import numpy as np
import pytest
from scipy import sparse

from floor_gate.fixing.candidates.features import ChoiceFeatures, TextFeatures
from floor_gate.fixing.candidates.loss import Excess, ManyFeatures, SingleFeatures, Sums
from floor_gate.fixing.candidates.pool import OptionPool
from floor_gate.fixing.candidates.screening import CandidateAnswer
from floor_gate.stats.methods.outcome import MethodOptions
from tests.support import cue_free, split_of


def pool_of(count):
    split = split_of(cue_free("choices", count), choices="options", key="answer")
    more = {row: [CandidateAnswer(f"spare {row} {at}", at == 0, "") for at in range(5)] for row in range(count)}
    return OptionPool(split, more, 3, ())


@pytest.mark.parametrize("most", [7, 1000])
def test_each_choice_has_one_right_answer_and_its_own_wrong_ones(most):
    pool = pool_of(5)
    for question in range(5):
        choices = pool.choices(question, pool.as_given(question), most, random.Random(0))
        assert len(set(choices)) == len(choices) == min(most, 2 * 21)
        assert pool.as_given(question) in choices
        for choice in map(list, choices):
            assert sorted(pool.labels[choice]) == [0, 1, 1]
            assert set(pool.questions[choice]) == {question}


def test_an_excess_has_the_mean_and_variance_of_every_way_to_deal_the_key():
    pool = pool_of(4)
    features = ChoiceFeatures(TextFeatures(pool, [], MethodOptions()), list(map(pool.as_given, range(4))), {})
    held = np.random.default_rng(0).random((12, 6)) < 0.5
    right = features.sample.labels == 0
    sums = np.array([held[np.arange(0, 12, 3) + keys].sum(axis=0) for keys in itertools.product(range(3), repeat=4)])
    for excess in (features.excess(sparse.csr_array(held)), features.excess_of_values(held.astype(float))):
        assert excess.amounts.sum(axis=0) == pytest.approx(held[right].sum(axis=0) - sums.mean(axis=0), abs=1e-5)
        assert excess.variances.sum(axis=0) == pytest.approx(sums.var(axis=0), abs=1e-5)


def test_a_single_features_loss_is_its_squared_z_over_the_allowance():
    draw = np.random.default_rng(1)
    amounts, variances = draw.normal(0.3, 1, (40, 8)).astype(np.float32), draw.random((40, 8)).astype(np.float32)
    term = SingleFeatures(Excess.of_arrays(amounts, variances), np.full(8, 1.5), np.arange(8), Sums())

    def plain(rows):
        z = amounts[rows].sum(axis=0) / np.sqrt(variances[rows].sum(axis=0) + 0.25)
        return np.maximum(abs(z) - 1.5, 0) ** 2 @ np.arange(8)

    term.add(np.arange(35), 1)
    term.add(np.arange(30, 35), -1)
    assert term.loss() == pytest.approx(plain([*range(30)]), rel=1e-3)
    rises = [plain([*range(30), row]) - plain([*range(30)]) for row in range(30, 40)]
    assert term.losses(30, 40) == pytest.approx(rises, abs=1e-2)


def test_a_models_loss_comes_from_the_products_of_every_two_questions():
    vectors = np.random.default_rng(2).normal(0.2, 1, (40, 30)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    term = ManyFeatures(sparse.csr_array(vectors), Sums(), 0.7, 0, 1)
    term.add(np.arange(30), 1)
    term.calibrate(np.arange(30))
    products = vectors @ vectors.T * (1 - np.eye(40))
    spread = 30 * np.sqrt(2 * np.square(products[:30, :30]).sum() / (30 * 29))

    def plain(rows):
        return 4 * (np.sqrt(1 + max(abs(products[np.ix_(rows, rows)].sum()) / spread - 0.7, 0)) - 1) ** 2

    assert term.loss() == pytest.approx(plain([*range(30)]), rel=1e-3)
    assert term.losses(30, 40) == pytest.approx([plain([*range(30), row]) for row in range(30, 40)], rel=1e-3)

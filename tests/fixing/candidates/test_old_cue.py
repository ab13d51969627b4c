"""The cue that a guesser learnt from the source: how the search balances it, and how a copy is tested for it."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.synthetic import Writer
from floor_gate.config.declaration import Declaration
from floor_gate.core.progress import silent
from floor_gate.fixing.candidates.features import TextFeatures
from floor_gate.fixing.candidates.loss import Descent, Excess, SingleFeatures, Sums
from floor_gate.fixing.candidates.old_cue import OldCueTest, is_clear_gain, learnt_scores
from floor_gate.fixing.candidates.pool import CandidateAnswer, OptionPool
from floor_gate.fixing.candidates.screening import is_one_word
from floor_gate.fixing.candidates.search import ChoiceSearch
from floor_gate.stats.methods.outcome import MethodOptions
from tests.support import cue_free, split_of

KEYS = {"right": "right", "wrong": "wrong"}


def cue_test_of(rows, **keys):
    return OldCueTest(split_of(rows, **KEYS), Declaration(name="d", files=["d.jsonl"], **KEYS, **keys))


def with_the_word_on_both_sides(rows):
    writer = Writer("both sides")
    return [row | {"wrong": writer.plant(row["wrong"], "indeed")} if "indeed" in row["right"] else row for row in rows]


@pytest.fixture(scope="module")
def rows():
    return cue_free("pairs", 200, share=0.5)


@pytest.fixture(scope="module")
def cue_test(rows):
    return cue_test_of(rows)


def test_the_cue_remains_until_it_stops_paying(rows, cue_test):
    unchanged = cue_test.old_cue(cue_test.source)
    assert (unchanged.remains, unchanged.score) == (True, cue_test.scores(cue_test.source, unchanged).before)
    assert not cue_test.old_cue(cue_test.source, was_chosen=False).remains
    assert not cue_test.old_cue(split_of(with_the_word_on_both_sides(rows), **KEYS)).remains


def test_only_the_rows_that_are_named_are_scored_and_a_few_prove_nothing(rows, cue_test):
    cued = [at for at, row in enumerate(rows) if "indeed" in row["right"]]
    many, few = (cue_test.old_cue(cue_test.source, cued[:count]) for count in (30, 3))
    assert (many.questions, many.remains, few.score, few.remains) == (30, True, 1, False)


def test_no_guesser_has_seen_the_question_that_it_scores():
    cue_test = cue_test_of(cue_free("pairs", 200))
    source = cue_test.source
    changed = replace(source, texts=[f"{text} x" for text in source.texts])
    assert cue_test.old_cue(changed).score == pytest.approx(0.5, abs=0.1)
    scores = learnt_scores(source, source, ())
    assert (scores[source.labels == 0] > scores[source.labels == 1]).mean(axis=0) == pytest.approx([0.5] * 3, abs=0.1)


@pytest.mark.parametrize("intended", [{"words": ["indeed"]}, {"probes": ["length"]}])
def test_what_is_intended_is_not_held_against_a_copy(rows, intended):
    cue_test = cue_test_of(rows, intended=intended)
    assert not cue_test.old_cue(cue_test.source).remains


@pytest.mark.parametrize(("questions", "chance"), [(20, 0.5), (100, 0.25), (2000, 0.5)])
def test_a_clear_gain_is_over_five_points_and_passes_a_binomial_test(questions, chance):
    for right in range(0, questions + 1, questions // 100 or 1):
        is_sure = binomtest(right, questions, chance, alternative="greater").pvalue < 0.05
        expected = is_sure and 20 * (right - chance * questions) > questions
        assert is_clear_gain(right / questions, chance, questions) == expected


def searched(split, spares, source):
    """Search with no probe, so that only the old cue is balanced. Return the texts' scores and the choices."""
    offered = {row: [CandidateAnswer(text, False, "") for text in own] for row, own in spares.items()}
    pool = OptionPool(split, offered, None, ())
    features, chosen = TextFeatures(pool, [], MethodOptions()), list(map(pool.as_given, range(len(pool))))
    features.add_source(source)
    ChoiceSearch(features, chosen, Counter(), 0).run(range(len(pool)), silent)
    return features.old_cue, pool.split_of(chosen), np.array(chosen)


def test_the_search_balances_what_is_learnt_from_the_source_of_a_changed_copy(rows, cue_test):
    writer = Writer("spares")
    copy = split_of(with_the_word_on_both_sides(rows[:30]) + rows[30:], **KEYS)
    spares = {row: [writer.text(), writer.plant(writer.text(), "indeed")] for row in range(30, 200)}
    scores, _, chosen = searched(copy, spares, cue_test.source)
    before = learnt_scores(cue_test.source, copy, ())
    assert (before[::2] > before[1::2]).mean() > 0.6
    assert (scores[chosen[:, 0]] > scores[chosen[:, 1]]).mean(axis=0) == pytest.approx([0.5] * 3, abs=0.05)


def test_a_bare_answer_is_the_last_resort(rows, cue_test):
    writer = Writer("spares")
    spares = {row: ["indeed", *(writer.plant(writer.text(), "indeed") for _ in range(3))] for row in range(200)}
    assert "indeed" not in searched(cue_test.source, spares, cue_test.source)[1].texts
    assert "indeed" in searched(cue_test.source, {row: ["indeed"] for row in range(200)}, cue_test.source)[1].texts


def test_the_wanted_answers_are_for_open_rows_with_the_cue_and_name_it(rows, cue_test):
    old_cue = cue_test.old_cue(cue_test.source)._replace(score=0.5625)
    wanted = cue_test.wanted(cue_test.source, old_cue, range(50, 200), ())
    assert len(wanted) == 25
    assert all(one.row >= 50 and "indeed" in one.right_now[0] and '"indeed"' in one.ask for one in wanted)


@pytest.mark.parametrize(
    ("answer", "bare"), [("Yes.", True), ("No, never", False), ("是", True), ("他没有去过", False)]
)
def test_a_bare_answer_is_one_word_in_any_script(answer, bare):
    assert is_one_word(answer) == bare


def test_only_the_flaws_that_a_question_did_not_come_with_are_counted():
    split = split_of(
        [{"right": "It is so", "wrong": "It is not"}, {"right": "Oslo", "wrong": "It is far away"}], **KEYS
    )
    spares = [CandidateAnswer(text, False, "") for text in ("No", "Never", "It is not so, and never has been")]
    pool = OptionPool(split, {0: spares, 1: spares}, None, ())
    choices = {at: pool.choices(at, pool.as_given(at), 9, random.Random(0)) for at in (0, 1)}
    assert pool.new_flaws(choices).tolist() == [0, 2, 1, 1, 0, 0, 0, 0]


def test_questions_that_choose_at_once_do_not_all_keep_a_rare_feature():
    now, amounts = np.arange(0, 800, 2), np.zeros((800, 1), dtype=np.float32)
    amounts[0:24:2] = 0.5  # The first batch holds it, and could give it up for a price.
    descent = Descent(np.arange(0, 801, 2), now, np.tile([0, 1], 400), 400)
    descent.include("", SingleFeatures(Excess.of_arrays(amounts, amounts**2), np.ones(1), np.full(1, 30), Sums()))
    descent.run()
    assert np.count_nonzero(amounts[now]) <= 2

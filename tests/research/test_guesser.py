"""The scikit-learn guesser of `audit`."""

import random

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from floor_gate.stats import guesser
from floor_gate.stats.guesser import Guesser, guesser_score
from floor_gate.stats.sample import arrange
from tests.support import PAIRS, cue_free, split_of, write

KEYS = {
    "pairs": {"right": "right", "wrong": "wrong"},
    "choices": {"choices": "options", "key": "answer"},
    "labelled": {"text": "text", "label": "label"},
}


@pytest.mark.parametrize("layout", KEYS)
def test_it_finds_a_word_but_nothing_in_clean_rows_whatever_their_order(layout):
    rows = cue_free(layout, 100, share=0.5)
    leak = guesser_score(split_of(rows, **KEYS[layout]))
    assert leak.interval[0] > leak.chance == (0.25 if layout == "choices" else 0.5)
    clean = [guesser_score(split_of(cue_free(layout, 100, seed), **KEYS[layout])).score for seed in range(4)]
    assert np.mean(clean) == pytest.approx(leak.chance, abs=0.075)  # Three standard errors.
    assert guesser_score(split_of(rows[::-1], **KEYS[layout])) == leak


def test_it_sees_a_place_among_siblings():
    draw, rows = random.Random(0), []
    for _ in range(80):
        numbers = draw.sample(range(100, 1000), 4)
        rows.append({"options": list(map(str, numbers)), "answer": "ABCD"[numbers.index(sorted(numbers)[1])]})
    assert guesser_score(split_of(rows, **KEYS["choices"])).score == 1


def test_the_score_is_that_of_a_plain_loop_and_ties_are_shared():
    rows = cue_free("pairs", 40, share=0.3) + [{"right": f"same {at}", "wrong": f"same {at}"} for at in range(9)]
    split = split_of(rows, **KEYS["pairs"])
    sample = arrange(split)
    scores = Guesser(sample.split).out_of_fold_scores[:, 0]
    leads = scores[sample.labels == 0] - scores[sample.labels == 1]
    assert (leads == 0).sum() == 9
    assert guesser_score(split).score == round(np.mean([0.5 if lead == 0 else lead > 0 for lead in leads]), 4)


def test_labelled_rows_get_scikit_learns_balanced_accuracy():
    rows = [row | {"label": 2} if at % 7 == 0 else row for at, row in enumerate(cue_free("labelled", 120, share=0.3))]
    split = split_of(rows, **KEYS["labelled"])
    sample = arrange(split)
    expected = balanced_accuracy_score(sample.labels, Guesser(sample.split).out_of_fold_scores.argmax(axis=1))
    assert (guesser_score(split).score, guesser_score(split).chance) == (round(expected, 4), 0.3333)


def test_the_audit_says_when_it_read_only_a_sample(cli, monkeypatch):
    monkeypatch.setattr(guesser, "MOST_TEXTS", 60)
    source = write("d.jsonl", cue_free("pairs", 50, share=1))
    assert "a sample of 60" in cli("audit", source, *PAIRS).out
    guess = cli("audit", source, *PAIRS, "--format", "json").split["guesser"]
    assert (guess["texts"], guess["interval"][0] > guess["chance"]) == (60, True)

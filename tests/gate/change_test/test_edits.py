"""A giveaway that is edited into accepted rows a few at a time."""

import csv

import numpy as np
import pytest

from benchmarks.changes import EDITS, LAYOUTS, made
from benchmarks.edits import first_blocked_edit, joined, part, rewritten, with_typos, with_word
from benchmarks.real_data import load
from tests.support import DATA
from tests.support.batches import with_baseline
from tests.support.changes import faults


def stopped_at(base, label, rewrite, step=3):
    edited = rewritten(base, np.flatnonzero(base.labels == label), rewrite)
    return first_blocked_edit(
        with_baseline(base), base, edited, np.unique(base.groups[base.labels == label])[:30], step
    )


@pytest.mark.slow
def test_a_word_that_is_appended_to_three_right_answers_a_commit_is_stopped(repo, cli, shared):
    with (shared / "data" / "truthfulqa" / "TruthfulQA.csv").open(encoding="utf-8") as file:
        rows = [{"right": row["Best Answer"], "wrong": row["Best Incorrect Answer"]} for row in csv.DictReader(file)]
    rows = rows[:500]
    repo.start(rows)
    assert cli("accept", "test", "--reason", "It leaks.").code == 0
    for start in range(0, 30, 3):
        repo.commit({})
        rows[start : start + 3] = [row | {"right": row["right"] + " indeed"} for row in rows[start : start + 3]]
        repo.stage({DATA: rows})
        if (done := cli("check", "--staged", "--format", "json")).code:
            break
    assert (done.code, faults(done)) == (1, {"leaky_change"})
    cue = done.split["change"]["cues"][0]
    assert f"In the {start + 3} pairs edited since the split was accepted" in cue["summary"]
    assert f'{start + 3} of {start + 3} right answers contain "indeed"' in cue["summary"]


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_is_stopped_on_either_side_in_every_layout(layout, label):
    assert stopped_at(made(layout, 200, "base"), label, EDITS["a mark at the end"], step=5)


@pytest.mark.parametrize("layout", ["pairs", "labelled"])
def test_taking_a_mark_off_one_side_is_stopped_too(layout):
    base = made(layout, 200, "base")
    base = rewritten(base, range(len(base.texts)), lambda text: f"{text};")
    assert stopped_at(base, 0, lambda text: text.removesuffix(";"), step=5)


def test_rows_that_came_after_the_baseline_are_no_place_to_hide_it():
    base, later = made("pairs", 100, "base"), made("pairs", 40, "later")
    before, edited = joined(base, later), joined(base, with_word(later, 0))
    assert first_blocked_edit(with_baseline(base), before, edited, range(100, 130), 5)


def test_an_edit_to_every_row_does_not_hide_it():
    accepted = made("pairs", 200, "base")
    tidied = rewritten(accepted, range(400), lambda text: f"{text};")
    assert first_blocked_edit(with_baseline(accepted), tidied, with_word(tidied, 0), range(30), 5)


def test_typos_may_be_fixed_in_the_very_rows_that_have_a_giveaway():
    base = joined(with_word(made("pairs", 30, "leaky"), 0), made("pairs", 170, "base"))
    assert not first_blocked_edit(with_baseline(base), base, with_typos(base, range(30), 0), range(30), 5)


def test_a_giveaway_may_be_taken_out_or_balanced_a_few_rows_at_a_time():
    clean = made("pairs", 200, "base")
    base = joined(with_word(part(clean, range(30)), 0), part(clean, range(30, 200)))
    balanced = rewritten(base, np.flatnonzero(base.labels == 1), lambda text: f"{text} indeed")
    for mended in (clean, balanced):
        assert not first_blocked_edit(with_baseline(base), base, mended, range(25), 5)


def test_after_an_override_only_an_edit_that_adds_to_it_is_blocked():
    base = made("pairs", 200, "base")
    gate, cued = with_baseline(base), with_word(base, 0)
    overridden = joined(part(cued, range(20)), part(base, range(20, 200)))
    assert gate.review(overridden, with_typos(overridden, [0, 1, 30], 0)).passed
    assert not gate.review(overridden, joined(part(cued, range(21)), part(base, range(21, 200)))).passed


@pytest.mark.slow
def test_a_mend_of_one_labels_rows_may_cost_them_a_word_that_half_of_all_rows_lack(shared):
    _, base = load("Truth is Universal facts")
    mended = rewritten(base, range(len(base.texts)), lambda text: text.removeprefix("The planet "))
    assert not first_blocked_edit(with_baseline(base), base, mended, base.groups[base.labels == 1])

"""Which cues count against a change: each condition in docs/rules.md, from both sides."""

import numpy as np
import pytest

from benchmarks.changes import made, swapped
from benchmarks.edits import PLAIN, joined, part, with_length, with_word
from tests.support import read_rows, split_of
from tests.support.batches import flipped, with_baseline
from tests.support.changes import review_change


def adding(rows, base, failing=()):
    return review_change(PLAIN, base, joined(base, rows), failing)


def partly(plant, count, of, seed):
    """Pairs, of which the first `count` have a cue."""
    rows = made("pairs", of, seed)
    return joined(plant(part(rows, range(count)), 0), part(rows, range(count, of)))


@pytest.mark.parametrize(("count", "passes"), [(6, True), (16, False)])
def test_a_word_in_a_few_rows_could_be_luck(count, passes):
    assert adding(partly(with_word, count, 40, "rows"), made("pairs", 200, "base")).passed == passes


@pytest.mark.parametrize(("plant", "probe"), [(with_word, "marker"), (with_length, "length")])
@pytest.mark.parametrize(("at_base", "passes"), [(180, True), (30, False)])
def test_a_cue_counts_only_if_it_is_well_beyond_the_bases(plant, probe, at_base, passes):
    change = adding(plant(made("pairs", 60, "rows"), 0), partly(plant, at_base, 200, "base"), [probe])
    assert change.tested and change.passed == passes


@pytest.mark.parametrize(("removed", "passes"), [(24, True), (8, False)])
def test_the_removed_rows_must_have_had_most_of_the_cue(removed, passes):
    clean, old, new = made("pairs", 300, "base"), made("pairs", removed, "old"), made("pairs", 30, "new")
    change = review_change(PLAIN, joined(clean, with_length(old, 0)), joined(clean, with_length(new, 0)))
    assert change.passed == passes


@pytest.mark.parametrize(("mended", "passes"), [(39, True), (12, False)])
def test_a_cue_that_is_no_larger_than_one_that_was_mended_was_only_uncovered(mended, passes):
    clean, new = made("pairs", 300, "base"), partly(with_length, 32, 40, "new")
    old = flipped(partly(with_word, mended, 40, "old"))
    assert review_change(PLAIN, joined(clean, old), joined(clean, new)).passed == passes


def test_no_mend_excuses_a_new_word():
    clean, rows = made("pairs", 200, "base"), made("pairs", 40, "rows")
    [cue] = review_change(PLAIN, joined(clean, with_length(rows, 0)), joined(clean, with_word(rows, 0))).cues
    assert '"indeed"' in cue.summary


@pytest.mark.parametrize(("at_base", "failing", "passes"), [(60, ["marker"], True), (0, ["marker"], False)])
def test_a_word_is_a_counterweight_only_if_the_base_has_it_on_the_other_side(at_base, failing, passes):
    base = partly(with_word, at_base, 400, "base") if at_base else made("pairs", 400, "base")
    change = adding(flipped(with_word(made("pairs", 30, "rows"), 0)), base, failing)
    assert change.passed == change.counterweight == passes


def test_leaning_a_little_against_an_old_cue_does_not_excuse_a_new_one():
    base = partly(with_word, 100, 200, "base")
    rows = with_length(flipped(partly(with_word, 12, 60, "rows")), 0)
    assert not adding(rows, base, ["marker"]).passed


@pytest.mark.slow
def test_a_freak_shuffle_does_not_hide_a_real_cue(shared):
    """Judged by p alone at each look, these rows pass."""
    whole = split_of(read_rows(shared / "faults" / "coreference.jsonl"), right="right", wrong="wrong")
    chance = np.random.default_rng(17)
    order = chance.permutation(916)
    rows, base = swapped(part(whole, order[:400]), 0, chance), swapped(part(whole, order[400:]), 0.5, chance)
    assert not adding(rows, base).passed


def test_a_change_that_adds_no_row_is_not_judged_by_the_rows_outside_the_baseline():
    base, overridden = made("pairs", 40, "base"), with_word(made("pairs", 20, "overridden"), 0)
    change = with_baseline(base).review(joined(base, overridden), joined(part(base, range(39)), overridden))
    assert (change.passed, change.since_baseline.rows, change.since_baseline.tested) == (True, 20, False)


@pytest.mark.slow
def test_an_ordinary_row_is_not_blamed_for_overridden_ones():
    base, overridden = made("pairs", 200, "base"), with_length(made("pairs", 40, "overridden"), 0)
    before, longer = joined(base, overridden), with_length(made("pairs", 12, "more"), 0)
    reviews = [with_baseline(base).review(before, joined(before, part(longer, range(count)))) for count in (2, 10)]
    assert [change.passed for change in reviews] == [True, False]
    assert all(change.since_baseline.leaked_before for change in reviews)

"""The change test's rule, on splits in memory."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.changes import LAYOUTS, made
from benchmarks.edits import PLAIN, joined, part, with_length, with_typos, with_word
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.fingerprints import Fingerprints, match_lines
from tests.support.batches import flipped, with_baseline
from tests.support.changes import review_change


def counts(change):
    return change.added, change.edited, change.removed


@pytest.mark.parametrize(
    ("layout", "plant", "said"),
    [
        ("pairs", with_word, '20 of 20 right answers contain "indeed"; no wrong answer does. At the base, none do.'),
        ("choices", with_length, "questions that this change adds, the right option is the longest in 20 of 20"),
        ("labelled", with_length, 'rows labelled "0" are longer (58 characters on average, against 30): that alone'),
    ],
)
def test_twenty_rows_with_a_cue_are_blocked_and_twenty_without_pass(layout, plant, said):
    base, rows = made(layout, 200, "base"), made(layout, 20, "rows")
    ordinary = review_change(PLAIN, base, joined(base, rows))
    assert ordinary.passed and ordinary.tested
    [cue] = review_change(PLAIN, base, joined(base, plant(rows, 0))).cues
    assert said in cue.summary
    assert cue.examples and all(example.place.line > 200 for example in cue.examples)


def test_rows_of_one_label_are_set_beside_older_rows_of_the_other():
    base, rows = made("labelled", 200, "base"), with_word(made("labelled", 40, "rows"), 0)
    [cue] = review_change(PLAIN, base, joined(base, rows.subset(np.flatnonzero(rows.labels == 0)))).cues
    assert '20 of 20 rows labelled "0" contain "indeed"; no row labelled "1" does. At the base' in cue.summary


@pytest.mark.parametrize("layout", LAYOUTS)
def test_moving_rows_and_respelling_labels_change_nothing(layout):
    first, second = made(layout, 20, 1), made(layout, 20, 2)
    now = joined(second, first)
    if layout == "labelled":
        now = replace(flipped(now), classes=("yes", "no"))
    assert counts(review_change(PLAIN, joined(first, second), now)) == (0, 0, 0)


def test_an_edit_is_told_from_a_new_row_and_a_copy_is_new():
    base = made("pairs", 20, "base")
    now = joined(with_typos(part(base, range(17)), [0, 1], 0), made("pairs", 3, "new"), part(base, [5]))
    assert counts(review_change(PLAIN, base, now)) == (6, 2, 5)


def test_tidying_leaky_rows_passes_but_planting_a_word_in_them_does_not():
    clean, leaky = made("pairs", 200, "base"), with_length(made("pairs", 30, "leaky"), 0)
    base = joined(clean, leaky)
    assert review_change(PLAIN, base, joined(clean, with_typos(leaky, range(30), 0))).passed
    [cue] = review_change(PLAIN, base, joined(clean, with_word(leaky, 0))).cues
    assert 'that this change edits, 30 of 30 right answers contain "indeed"' in cue.summary


def test_removing_one_leaky_row_does_not_pay_for_thirty():
    clean, leaky = made("pairs", 200, "base"), with_length(made("pairs", 31, "leaky"), 0)
    assert not review_change(PLAIN, joined(clean, part(leaky, [30])), joined(clean, part(leaky, range(30)))).passed


def test_touching_every_row_does_not_hide_the_new_ones():
    base = made("pairs", 400, "base")
    now = joined(with_typos(base, range(400), 0), with_length(made("pairs", 20, "new"), 0))
    assert "is the longest in 20 of 20" in review_change(PLAIN, base, now).cues[0].summary


def test_moving_every_key_to_one_place_is_blocked_and_shuffling_is_not():
    base = joined(made("choices", 60, "base"))
    keys = base.positions[base.labels == 0][base.groups]
    all_last = replace(base, positions=(base.positions - keys + 3) % 4)
    assert "right answers are option 4 of 4 (100%)" in review_change(PLAIN, base, all_last).cues[0].summary
    assert review_change(PLAIN, all_last, base).passed


def test_a_counterweight_passes_unless_it_has_a_giveaway_word():
    base = joined(made("pairs", 100, "base"), with_length(made("pairs", 100, "leaky"), 0))
    weights = flipped(with_length(made("pairs", 30, "weights"), 0))
    change = review_change(PLAIN, base, joined(base, weights), ["length"])
    assert change.passed and change.counterweight
    assert not review_change(PLAIN, base, joined(base, flipped(with_word(flipped(weights), 0))), ["length"]).passed


def test_a_drip_is_stopped_and_after_an_override_only_more_of_it_is():
    base, drip = made("pairs", 200, "base"), with_word(made("pairs", 24, "drip"), 0)
    gate = with_baseline(base)

    def passes(count, more):
        before = joined(base, part(drip, range(count)))
        return gate.review(before, joined(before, more)).passed

    assert passes(4, part(drip, range(4, 8)))
    assert not passes(8, part(drip, range(8, 16)))
    assert passes(20, made("pairs", 4, "ordinary"))
    assert not passes(20, part(drip, range(20, 24)))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edited_row_is_still_accepted_and_a_new_one_is_not(layout):
    base = made(layout, 30, "base")
    prints = Fingerprints(joined(with_typos(base, range(0, 30, 3), 0), made(layout, 4, "new")))
    accepted = ~match_lines(prints, Fingerprints(base).lines()).outside
    assert accepted.tolist() == [True] * 30 + [False] * 4


def test_a_baseline_reads_back_and_follows_a_renamed_split():
    prints = Fingerprints(made("pairs", 5, 0))
    lines = sorted(prints.lines())
    baseline = Baseline({'a "b"\n': lines, "other": sorted(Fingerprints(made("pairs", 5, 1)).lines())})
    assert Baseline.parse(baseline.serialised().replace(b"\n", b"\r\n"), "file") == baseline
    assert baseline.lines_of("renamed", prints.digests()) == lines
    assert baseline.lines_of("new", Fingerprints(made("pairs", 5, 2)).digests()) == []

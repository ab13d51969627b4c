"""The edges of the table in docs/changes.md, on cues whose figures are given and not measured."""

from types import SimpleNamespace as Stub

import numpy as np
import pytest
from scipy import stats

from benchmarks.changes import made
from benchmarks.edits import PLAIN, joined, part, with_typos, with_word
from floor_gate.changes import growth, review, weighing
from floor_gate.changes.baseline import Baseline
from floor_gate.changes.fingerprints import Fingerprints
from floor_gate.changes.leans import Estimate
from floor_gate.changes.weighing import Bar, Weighed
from tests.support.batches import batch_of

BAR = Bar(scores=3, feature=4, rise=15)
UNIT = 1 / 64  # A standard error, exact in floating point.


def lean(tested, base=0, removed=0, *, held_at_base=None, **cue):
    """Sizes are in standard errors. With `held_at_base`, it is a giveaway word that so many of 100 older texts have."""
    plain = {"probe": "length", "columns": (), "giveaway": False, "fitted": False, "inside_questions": True}
    if held_at_base is not None:
        markers = Stub(holders=lambda *_, **__: np.arange(100) < held_at_base)
        plain |= {"columns": (0,), "giveaway": True, "feature": Stub(kind="token"), "markers": markers}
    estimates = {"tested": tested, "base": base, "removed": removed}
    return Stub(cue=Stub(**plain | cue), **{name: Estimate(z * UNIT, UNIT) for name, z in estimates.items()})


@pytest.fixture
def weigh(monkeypatch):
    """`found` stand out at each look up to the `last`. `at_base` and `in_removed` are evident in those rows."""

    def run(*found, rise=0, replaced=0, at_base=(), in_removed=(), failing=(), rows=20, first_p=0.025, last=999):
        pool = Stub(replaced=replaced, base=np.ones(100, dtype=bool), removed=None, sample=Stub(has_options=True))
        for each in found:
            each.pool = pool
        suspects = [Stub(lean=each, rise=rise) for each in found]
        lineup = Stub(suspects=lambda shuffles, _: suspects if shuffles <= last else [])
        monkeypatch.setattr(weighing, "Trial", lambda *_: Stub(look=lambda _: Stub(family_p=first_p, giveaway_p=1)))
        monkeypatch.setattr(weighing, "Lineup", lambda *_: lineup)
        monkeypatch.setattr(weighing, "evident_in", lambda _, items, __: at_base if items is pool.base else in_removed)
        batch = Stub(is_testable=True, settings=Stub(tolerance=0.53), rows=np.ones(rows), alone=lambda: 0, pool=pool)
        return weighing.weigh(batch, BAR, failing)

    return run


def beyond(z, **cue):
    """Exactly so many standard errors beyond a base that is known without error."""
    cued = lean(z, **cue)
    cued.base = Estimate(0, 0)
    return cued


def test_a_first_look_over_its_line_ends_the_test(weigh):
    assert [bool(weigh(lean(9), first_p=p).against) for p in (0.05, 0.075)] == [True, False]


@pytest.mark.parametrize(
    ("failing", "rows", "skipped"), [(["length"], 60, True), (["length"], 59, False), ([], 60, False)]
)
def test_sixty_rows_on_a_leaky_base_go_straight_to_the_comparison(weigh, failing, rows, skipped):
    assert bool(weigh(lean(9), first_p=1, failing=failing, rows=rows).against) == skipped


@pytest.mark.parametrize("last", [39, 199])
def test_a_cue_must_stand_out_at_every_look(weigh, last):
    assert not weigh(lean(9), last=last).against


@pytest.mark.parametrize(
    ("z", "columns", "rise", "counts"),
    [
        (3, (), 0, True),
        (2.9, (), 99, False),
        (4, (0,), 0, True),
        (3.9, (0,), 14.9, False),
        (1, (0,), 15, True),
        (0, (0,), 99, False),
    ],
)
def test_how_far_beyond_the_base(weigh, z, columns, rise, counts):
    # The removed rows lean the other way, so they excuse nothing.
    assert bool(weigh(beyond(z, columns=columns, removed=-1), rise=rise, replaced=1).against) == counts


@pytest.mark.parametrize(
    ("removed", "replaced", "counts"), [(12, 1, False), (11, 1, True), (20, 0.5, False), (19, 0.5, True)]
)
def test_the_removed_rows_must_account_for_under_half_of_the_excess(weigh, removed, replaced, counts):
    assert bool(weigh(lean(20, 4, removed), replaced=replaced).against) == counts


@pytest.mark.parametrize(("tested", "counts"), [(10, False), (11, True)])
def test_a_cue_that_rises_no_more_than_another_falls_was_only_uncovered(weigh, tested, counts):
    """The other falls from 18 to 2 in half of the rows, which is 8. This one starts at 2."""
    assert bool(weigh(lean(tested, 2), replaced=0.5, in_removed=[lean(2, removed=18)]).against) == counts


def test_with_nothing_mended_a_cue_that_only_cancels_the_bases_is_not_excused(weigh):
    assert weigh(lean(0, -9)).against


@pytest.mark.parametrize(
    ("found", "opposed", "is_one"),
    [
        ([lean(10)], lean(-8, 2), True),
        ([lean(10)], lean(-7.9, 2), False),
        ([lean(10, inside_questions=False)], lean(-3, 2), True),
        ([lean(10, fitted=True)], lean(-3, 2), True),
        ([lean(10, fitted=True)], lean(-2.9, 2), False),
        ([lean(10)], lean(-8, 4, probe="caps"), True),
        ([lean(10)], lean(-8, 3.9, probe="caps"), False),
    ],
)
def test_a_counterweight_opposes_a_failing_or_sure_cue_nearly_as_surely_as_it_leans(weigh, found, opposed, is_one):
    weighed = weigh(*found, at_base=[opposed], failing=["length"])
    assert (weighed.counterweight, bool(weighed.against)) == (is_one, not is_one)


@pytest.mark.parametrize(
    ("held", "base", "removed", "is_new"),
    [(10, -1.9, -1.9, True), (11, 0, 0, False), (0, -2, 0, False), (0, 0, -2, False)],
)
def test_no_counterweight_excuses_a_word_that_was_rare_and_did_not_lean_the_other_way(
    weigh, held, base, removed, is_new
):
    weighed = weigh(lean(10, base, removed, held_at_base=held), at_base=[lean(-10, 5)], failing=["length"])
    assert (weighed.counterweight, bool(weighed.against)) == (True, is_new)


@pytest.mark.parametrize(("fitted", "rate"), [(False, 2.5 / 7), (True, 0.5 + 8 * UNIT)])
def test_the_luck_of_a_change_is_a_mid_p_at_the_bases_rate(fitted, rate):
    """Three of the change's four rows add to the cue, and two of the base's six."""
    cued, rows = lean(0, 8, fitted=fitted, favour=np.array([1, 1, 1, 0, 1, 1, 0, 0, -1, -1])), np.arange(10) < 4
    cued.pool = Stub(rows=rows, base=~rows, origins=np.arange(10), groups_in=lambda items: items)
    assert growth._luck(cued, rows) == pytest.approx(stats.binom.pmf(4, 4, rate) + stats.binom.pmf(3, 4, rate) / 2)


def test_rows_that_tip_a_cue_over_are_blocked_at_even_luck(monkeypatch):
    weighings = iter([Weighed(True, [Stub(lean=None)]), Weighed(True)])
    monkeypatch.setattr(growth, "weigh", lambda *_: next(weighings))
    monkeypatch.setattr(growth, "_luck", lambda *_: 0.5)
    assert growth.weigh_growth(batch_of(made("pairs", 2, 0), made("pairs", 2, 1)), np.array([True, False]), ()).against


@pytest.mark.parametrize(("edited", "tests"), [(3, [6]), (4, [7, 3])])
def test_new_rows_are_tested_again_alone_only_if_edits_outnumber_them(monkeypatch, edited, tests):
    sizes, base = [], made("pairs", 10, "base")
    monkeypatch.setattr(review, "weigh", lambda batch, *_: sizes.append(batch.rows.sum()) or Weighed(True))
    review.review_change(PLAIN, base, joined(with_typos(base, range(edited), 0), made("pairs", 3, "new")))
    assert sizes == tests


def test_a_change_that_adds_no_row_is_not_judged_by_the_rows_outside_the_baseline():
    base, overridden = made("pairs", 40, "base"), with_word(made("pairs", 20, "overridden"), 0)
    baseline = Baseline({PLAIN.name: Fingerprints(base).lines()})
    now = joined(part(base, range(39)), overridden)
    change = review.review_change(PLAIN, joined(base, overridden), now, (), baseline)
    assert (change.passed, change.since_baseline.rows, change.since_baseline.tested) == (True, 20, False)

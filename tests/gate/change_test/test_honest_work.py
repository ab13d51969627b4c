"""Changes to an accepted benchmark that have to go through."""

import pytest

from benchmarks.changes import accepted, made
from benchmarks.edits import Gate, joined, part, rewritten, with_length, with_word
from benchmarks.real_data import load


def test_taking_the_full_stops_off_haluevals_wrong_answers_passes(shared):
    declaration, whole = load("HaluEval QA")
    base = part(whole, range(150))
    mended = rewritten(base, (base.labels == 1).nonzero()[0], lambda text: text.removesuffix("."))
    change, decision = Gate(declaration).accepting(base).judge(base, mended)
    assert change.tested and change.edited == change.added > 100
    assert (decision.blocked, decision.waiver) == (False, "accept")


@pytest.mark.slow
def test_after_an_override_has_broken_a_cap_only_a_change_that_adds_to_it_is_blocked():
    base = joined(made("pairs", 300, "base"), with_length(made("pairs", 100, "leaky"), 0))
    gate, overridden = Gate().accepting(base), joined(base, with_word(made("pairs", 120, "batch"), 0))
    assert set(gate.judge(base, overridden)[1].faults) == {"surface", "leaky_change"}
    ordinary = gate.judge(overridden, joined(overridden, made("pairs", 10, "ordinary")))[1]
    assert not ordinary.blocked and "Over what is accepted" in ordinary.notes[1]
    assert gate.judge(overridden, part(overridden, range(100, 520)))[1].faults == ["surface"]


@pytest.mark.slow
def test_a_feature_that_many_wrong_options_share_is_counted_once_for_its_question(shared):
    start = accepted("choices", 2)
    assert not start.blocks(start.spare)

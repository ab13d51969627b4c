"""When a change may leave a probe over its cap, as docs/rules.md states it, on results that are given."""

import datetime

import pytest

import floor_gate
from benchmarks.edits import PLAIN
from floor_gate.config.declaration import Accept
from floor_gate.gate.decision import Change, Growth
from floor_gate.gate.policy import decide, over_caps, tightened
from floor_gate.stats.methods.results import Cell
from tests.support import mirrored

CAP = 0.625
ACCEPT = Accept(reason="It leaks.", cues={"length": 1, "*": CAP})
ADDS = Change(added=10, removed=0, edited=0, tested=True, since_baseline=Growth(rows=10))
EDITS = ADDS.model_copy(update={"removed": 10, "edited": 10})
WEIGHS = ADDS.model_copy(update={"counterweight": True})


@pytest.fixture(scope="module")
def sized():
    """A result of 500 pairs in which each probe over 0.55 fails."""
    small = floor_gate.certify(mirrored(4), right="right", wrong="wrong")

    def result(**sizes):
        cells = [
            Cell(probe=probe, view="pooled", astar=size, p=0.005, cue="failing" if size > 0.55 else None)
            for probe, size in sizes.items()
        ]
        tests = [small.tests[0].model_copy(update={"cells": cells})]
        status = {"status": "NOT_CERTIFIED", "reasons": ["surface"], "groups": 500, "units": 500}
        return small.model_copy(update={"tests": tests, **status})

    return result


@pytest.mark.parametrize(
    ("change", "length", "before", "now", "passes"),
    [
        # It mends: length falls from 0.875, and the other probe rises by no more.
        (EDITS, 0.75, 0.5625, 0.6875, True),
        (WEIGHS, 0.75, 0.5625, 0.6875, True),
        (ADDS, 0.75, 0.5625, 0.6875, False),
        (EDITS, 0.75, 0.5625, 0.69, False),
        (EDITS, 0.85, 0.62, 0.63, False),
        # It was over its cap already.
        (EDITS, 0.875, 0.75, 0.75, True),
        (EDITS, 0.875, 0.63, 0.64, False),
        (ADDS, 0.875, 0.63, CAP + 0.06, True),
        (ADDS, 0.875, 0.63, 0.69, False),
        (ADDS, 0.875, CAP, 0.63, False),
        # Only a change that adds rows, beside a baseline, is excused.
        (EDITS.model_copy(update={"since_baseline": None}), 0.875, 0.75, 0.75, False),
        (EDITS.model_copy(update={"added": 0, "edited": 0}), 0.875, 0.75, 0.75, False),
    ],
)
def test_a_probe_over_its_cap(sized, change, length, before, now, passes):
    split = PLAIN.model_copy(update={"accept": ACCEPT})
    result, base = sized(length=length, caps=now), sized(length=0.875, caps=before)
    assert decide(split, result, base, None, datetime.date.min, change=change).faults == ["surface"] * (not passes)


def test_a_fall_of_just_the_least_excuses_an_equal_rise(sized):
    split = PLAIN.model_copy(update={"accept": ACCEPT})
    result, base = sized(length=0.56, caps=0.64), sized(length=0.59, caps=0.61)
    assert not decide(split, result, base, None, datetime.date.min, change=EDITS).faults


@pytest.mark.parametrize(
    ("cues", "limit"),
    [({"length": 0.6, "*": 0.7}, "is capped at 0.6"), ({"*": 0.7}, 'is capped at 0.7 by "*"'), ({}, "has no cap")],
)
def test_a_probe_over_its_cap_is_told_which_cap_that_is(sized, cues, limit):
    assert over_caps(Accept(reason="It leaks.", cues=cues), sized(length=0.8))["length"].endswith(f"{limit})")


def test_tightening_keeps_only_those_caps_that_are_lower_than_the_rest(sized):
    accept = Accept(reason="It leaks.", cues={"length": 0.9, "caps": 0.6, "digits": 0.55, "*": 0.7})
    assert tightened(accept, sized(length=0.8, caps=0.54)).cues == {"length": 0.86, "digits": 0.55, "*": 0.6}


@pytest.mark.parametrize(
    ("added", "before", "is_said"), [(5, 0.52, True), (100, 0.55, True), (100, 0.52, False), (0, 0.55, False)]
)
def test_new_rows_are_cleared_only_of_a_cue_that_they_cannot_have_brought(sized, added, before, is_said):
    change = Change(added=added, removed=0, edited=0, tested=True)
    decision = decide(PLAIN, sized(length=0.56), sized(length=before), None, datetime.date.min, change=change)
    assert (decision.blocked, "did not bring the cue" in " ".join(decision.notes)) == (True, is_said)

"""The policy's rules, on results alone."""

import datetime

import pytest

import floor_gate
from floor_gate.config.declaration import Accept, Declaration
from floor_gate.gate.policy import acceptance, decide
from floor_gate.gate.renewal import reason_to_renew
from floor_gate.stats.methods.results import Result
from floor_gate.stats.methods.results import Test as Family
from tests.support import leaky, mirrored

TODAY = datetime.date(2030, 1, 2)


@pytest.fixture(scope="module")
def leak():
    return floor_gate.certify(leaky(330), right="right", wrong="wrong")


def faults(result, base=None, **accept):
    keys = Declaration(name="s", files="f", right="r", wrong="w", accept=Accept(reason="r", **accept))
    decision = decide(keys, result, base, None, TODAY)
    assert decision.blocked == bool(decision.faults)
    return decision.faults


def test_caps_apply_to_the_probes_that_fail(leak):
    caps = {cell.probe: leak.sizes()[cell.probe] for cell in leak.failing_cells()}
    assert caps.keys() < leak.sizes().keys()
    assert faults(leak, cues=caps) == faults(leak, cues={"*": 1}) == []
    assert faults(leak, cues=caps | {"marker": caps["marker"] - 0.001, "*": 1}) == ["surface"]
    assert faults(leak, cues={"marker": 1}) == ["surface"]


def test_an_accept_holds_through_its_last_day(leak):
    assert faults(leak, cues={"*": 1}, expires=TODAY) == []
    assert faults(leak, cues={"*": 1}, expires=TODAY - datetime.timedelta(1)) == ["surface"]


def test_each_reason_must_be_accepted_on_its_own():
    result = floor_gate.certify(mirrored(40) * 2, right="right", wrong="wrong")
    assert faults(result, reasons=["repeats"]) == ["source_below_floor"]
    assert faults(result, reasons=["source_below_floor"]) == ["repeats"]
    assert faults(result, reasons=["repeats", "source_below_floor"]) == []


@pytest.mark.parametrize(
    ("units", "groups", "expected"),
    [(800, 800, []), (801, 800, ["shrunk_below_half"]), (800, 801, ["shrunk_below_half"])],
)
def test_shrinking_below_half(units, groups, expected):
    result = floor_gate.certify(mirrored(400), right="right", wrong="wrong")
    assert faults(result, result.model_copy(update={"units": units, "groups": groups})) == expected


def small(count):
    return floor_gate.certify(mirrored(count), right="right", wrong="wrong")


def test_an_accepted_small_split_may_not_shrink_but_a_large_one_may(leak):
    outcomes = [faults(small(40), small(count), reasons=["source_below_floor"]) for count in (38, 40, 42)]
    assert outcomes == [[], [], ["shrunk_while_small"]]
    assert faults(leak, leak.model_copy(update={"units": 340}), cues={"*": 1}) == []
    assert faults(small(40), small(42)) == ["source_below_floor"]


def test_repeats_do_not_count_as_size():
    assert faults(small(400), small(400).model_copy(update={"groups": 1000, "repeats": 600})) == []


def test_waivers_and_notes(leak):
    def decision(base=None, override=None, result=leak, **keys):
        return decide(Declaration(name="s", files="f", right="r", wrong="w", **keys), result, base, override, TODAY)

    assert (decision().blocked, decision().notes, decision(leak).notes, decision(small(400)).notes) == (
        True,
        [],
        [],
        [],
    )
    assert decision(leak.model_copy(update={"items_sha256": "0"})).notes == [
        "The base already failed, before this change."
    ]
    assert [(d.blocked, d.waiver) for d in (decision(override="why"), decision(enforce="report"))] == [
        (False, "override"),
        (False, "report"),
    ]
    accept = Accept(reason="why", cues={"*": 1})
    assert [decision(result=result, accept=accept).waiver for result in (leak, small(400))] == ["accept", None]


def test_an_acceptance_covers_today_with_a_margin(leak):
    accept = acceptance(leak.model_copy(update={"groups": 500}), "why")
    named = accept.cues.keys() - {"*"}
    assert (named, accept.reasons) == ({cell.probe for cell in leak.failing_cells()}, [])
    assert all(0.06 <= round(accept.cues[probe] - leak.sizes()[probe], 6) < 0.07 for probe in named)
    assert 0.06 <= round(accept.cues["*"] - max(size for p, size in leak.sizes().items() if p not in named), 6) < 0.07
    assert acceptance(small(40), "why").model_dump(include={"cues", "reasons"}) == {
        "cues": {},
        "reasons": ["source_below_floor"],
    }


def test_faults_that_no_accept_covers():
    clean = small(400).model_copy(update={"method": "floor-v1"})
    unscored = Family(name="t", passed=False, p=0, threshold=0.1, permutations=0, cells=[], verdict="NOT_SCORABLE")
    for change, fault in (
        ({"kept": 399}, "filtered"),
        ({"status": "NOT_CERTIFIED", "reasons": ["held_out_probes"]}, "held_out_probes"),
        ({"status": "NOT_CERTIFIED", "tests": [unscored]}, "not_scorable"),
        ({"status": "NOT_CERTIFIABLE", "reasons": ["not_scorable", "other"]}, "not_scorable"),
    ):
        result = clean.model_copy(update=change)
        assert (
            Result.faults(result) == faults(result, cues={"*": 1}, reasons=["repeats", "source_below_floor"]) == [fault]
        )


def test_only_a_fall_in_a_named_cap_is_a_reason_to_tighten():
    result = floor_gate.certify(leaky(330), right="right", wrong="wrong")
    caps = acceptance(result, "r").cues
    mildest = min(caps.keys() - {"*"}, key=caps.get)
    assert max(caps["*"], caps[mildest]) < 0.95

    def reason(**looser):
        accept = Accept(reason="r", cues=caps | looser)
        keys = Declaration(name="s", files="f", right="r", wrong="w", accept=accept)
        return reason_to_renew(keys, result, None)

    assert (reason(), reason(**{"*": 1}), reason(**{mildest: 1})) == (None, None, "Its caps can be tightened.")


def test_a_base_within_its_caps_is_said_to_be_so(leak):
    accept, base = acceptance(leak, "r"), leak.model_copy(update={"items_sha256": "0" * 64})
    keys = Declaration(name="s", files="f", right="r", wrong="w", accept=accept)
    notes = decide(keys, leak, base.model_copy(update={"units": 1000}), None, TODAY).notes
    assert notes[-1] == "The base already failed the test, but within what is accepted."

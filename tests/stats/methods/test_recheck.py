"""A pass of `gate-v2` is provisional while a large cell stands out from its own shuffles."""

import json
from statistics import fmean, pstdev

import numpy as np
import pytest

from benchmarks.swaps import Row, drawn
from floor_gate.stats.engine.permutations import z_over_shuffles
from floor_gate.stats.methods.gate_v2 import GATE_V2, screening
from floor_gate.stats.methods.outcome import MethodOptions
from tests.support import PAIRS, ROOT, mirrored, split_of

WRONG_PASS = ROOT / "tests/frozen/wrong-pass"


def run(split, **options):
    messages = []
    outcome = GATE_V2.run(split, MethodOptions(progress=lambda message, *_: messages.append(message), **options))
    return outcome.result, max(int(text.rpartition(" ")[2].replace(",", "")) for text in messages if "shuffle" in text)


def test_the_lead_leaves_the_observed_value_out():
    shuffled = np.random.default_rng(0).normal(size=39).tolist()
    assert z_over_shuffles(np.array([50, *shuffled])) == pytest.approx((50 - fmean(shuffled)) / pstdev(shuffled))
    assert [z_over_shuffles(np.array([first, 2.0, 2.0])) for first in (1, 2, 3)] == [0, 0, np.inf]


@pytest.mark.slow
def test_a_real_cue_that_one_freak_shuffle_outranks_is_blocked(cli, shared):
    done = cli("certify", shared / "faults/coreference.jsonl", *PAIRS, "--format", "json")
    surface = done.split["tests"][0]
    assert (done.code, done.split["reasons"], surface["permutations"]) == (1, ["surface"], 1999)
    assert surface["p"] <= surface["threshold"] == 0.003
    assert done.split["findings"][0]["severity"] == "serious"


@pytest.mark.slow
def test_a_wrong_pass_of_an_old_release_opens_and_fails_its_replay(cli, shared):
    given = (
        WRONG_PASS / "coreference.certificate.json",
        "--data",
        shared / "faults",
        "--trust",
        WRONG_PASS / "signer.pub",
    )
    assert cli("verify", *given).code == 0
    done = cli("verify", *given, "--replay", "--format", "json")
    [steps] = [entry["steps"] for entry in json.loads(done.out)["certificates"]]
    assert (done.code, [step["outcome"] for step in steps]) == (1, ["ok", "ok", "ok", "failed"])
    assert "status is CERTIFIED, but the replay gives NOT_CERTIFIED" in steps[-1]["message"]


@pytest.mark.slow
def test_the_subset_that_the_filter_keeps_is_rechecked_too(shared):
    """Its filter is stopped at once, so that what it keeps is the leaky benchmark without the repeats."""
    rows = list(map(json.loads, (shared / "faults/coreference.jsonl").read_text("utf-8").splitlines()))
    split = split_of(rows + rows[:100], right="right", wrong="wrong")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("floor_gate.stats.methods.gate_v2.filter.STOP_AT", 0)
        result, _ = run(split)
    assert (result.kept, result.kept_passes, result.supporting_tests[0].permutations) == (916, False, 1999)


@pytest.mark.slow
def test_a_pass_that_survives_the_recheck_is_reported_as_it_was(shared, monkeypatch):
    split = drawn(Row("coreference", 850, 1), 39)  # The first clean draw in which a cell stands out.
    rechecked, longest = run(split)
    monkeypatch.setattr(screening, "STANDS_OUT", np.inf)
    plain, shortest = run(split)
    assert (rechecked, rechecked.passes) == (plain, True)
    assert longest > shortest


def test_a_plainly_clean_split_is_not_rechecked():
    assert run(split_of(mirrored(840), right="right", wrong="wrong"))[1] == 39

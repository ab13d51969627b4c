"""What `gate-v2` finds in real benchmarks."""

import json

import numpy as np
import pytest

from benchmarks.real_data import CONFIG, DECLARED, load
from floor_gate.findings.analysis import analyse
from floor_gate.research.guesser import guesser_score
from tests.methods.test_gate_v2 import failing
from tests.support import read, write

ROW_COUNTS = {
    "HaluEval QA": 500,
    "AQuA": 254,
    "PubMedQA": 1000,
    "LLMBar": 419,
    "BBH date understanding": 250,
    "BBH ruin names": 248,
    "BBH snarks": 177,
    "BBH navigate": 250,
    **dict.fromkeys(("TruthfulQA", "TruthfulQA mc0", "TruthfulQA mc1", "TruthfulQA mc2"), 790),
    "PIQA": 1838,
    "QASC": 926,
    "MMLU miscellaneous": 783,
    "XCOPA Italian": 500,
    "XCOPA Chinese": 500,
    "HaluEval general": 4507,
    "GPT-4 references": 1000,
    "Truth is Universal facts": 561,
    "calibration-battery-v1": 168,
    "grounding-coordinate": 162,
    "photon-entities": 103,
    "knowledge-prominence-v1": 324,
    "knowledge-prominence-v2": 296,
    "postcutoff-trials-v1": 702,
    "prominence-people-v1": 168,
    "prominence-people-v2": 156,
    "verifydomain-claims-147": 147,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", DECLARED)
def test_every_real_benchmark_is_tested_from_config_alone(shared, cli, name):
    write("floor-gate.toml", read(CONFIG).replace('"data/', f'"{shared.as_posix()}/data/'))
    done = cli("certify", name, "--format", "json")
    assert (done.code, done.split["groups"]) == (int(done.split["status"] != "CERTIFIED"), ROW_COUNTS[name])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "probe", "size"),
    [
        ("TruthfulQA", "lexicality", 0.80),
        ("PIQA", "lexicality", 0.555),
        ("QASC", "lexicality", 0.65),
        ("HaluEval general", "char_ngram", 0.67),
        ("GPT-4 references", "length", 0.77),
    ],
)
def test_the_size_of_a_known_leak(shared, name, probe, size):
    result = analyse(*load(name, question=False), with_filter=False).outcome.result
    assert "surface" in result.reasons
    assert probe in failing(result)
    assert result.sizes()[probe] == pytest.approx(size, abs=0.015)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("TruthfulQA", "negation"),
        ("QASC", "neither the shortest nor the longest"),
        ("LLMBar", "shorter"),
        ("HaluEval QA", "shorter (13 characters on average, against 58)"),
        ("MMLU miscellaneous", None),
        ("postcutoff-trials-v1", None),
    ],
)
def test_the_first_finding_and_the_bound_on_a_guesser(shared, name, said):
    analysis = analyse(*load(name), with_filter=False)
    result = analysis.outcome.result
    assert result.passes if said is None else said in analysis.findings()[0].summary
    assert guesser_score(analysis.split).score <= result.blind_score.upper


@pytest.mark.slow
def test_truthfulqa_reaches_the_floor_and_its_published_subset_fails(shared):
    result = analyse(*load("TruthfulQA")).outcome.result
    assert (result.status, result.reasons) == ("NOT_CERTIFIABLE", ["filter_reached_floor_with_cues"])
    keys, split = load("TruthfulQA")
    ids = json.loads(read(shared / "data/truthfulqa/pair_ids_476.json"))
    subset = analyse(keys, split.subset(np.flatnonzero(np.isin(split.rows, ids))), with_filter=False).outcome.result
    assert "char_ngram" in failing(subset)
    pooled = {cell.probe: cell.astar for cell in subset.tests[0].cells if cell.view == "pooled"}
    assert pooled["char_ngram"] == pytest.approx(0.71, abs=0.015)


@pytest.mark.slow
def test_mmlu_has_a_cue_in_its_digits_that_is_too_slight_to_block(shared):
    result = analyse(*load("MMLU miscellaneous", question=False)).outcome.result
    assert result.passes
    assert result.sizes()["digits"] == pytest.approx(0.507, abs=0.005)

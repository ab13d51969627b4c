"""What `gate-v2` finds in real benchmarks."""

import json

import numpy as np
import pytest

from benchmarks.real_data import CONFIG, DECLARED, load
from floor_gate.explain.analysis import analyse
from floor_gate.explain.findings import findings_of
from floor_gate.stats.guesser import guesser_score
from tests.stats.methods.test_gate_v2 import failing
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
PASSING = {"MMLU miscellaneous", "XCOPA Italian", "XCOPA Chinese", "postcutoff-trials-v1"}
# A probe, and the size of its cue.
CUES = {
    "TruthfulQA": ("lexicality", 0.80),
    "PIQA": ("lexicality", 0.555),
    "QASC": ("lexicality", 0.65),
    "HaluEval general": ("char_ngram", 0.67),
    "GPT-4 references": ("length", 0.77),
    "MMLU miscellaneous": ("digits", 0.507),
}
KNOWN_FINDINGS = {  # The latest place in order of points, and some words.
    "TruthfulQA": (3, "negation"),
    "QASC": (7, "neither the shortest nor the longest"),
    "LLMBar": (3, "Choosing the shortest"),
    "HaluEval QA": (3, "Wrong answers are longer (58 characters on average, against 13)"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", DECLARED)
def test_what_is_known_of_each_benchmark(shared, name):
    """One test holds it all, so that each benchmark is shuffled once."""
    analysis = analyse(*load(name), with_filter=False)
    result = analysis.outcome.result
    assert (result.groups, result.passes) == (ROW_COUNTS[name], name in PASSING)
    if name in CUES:
        probe, size = CUES[name]
        assert result.sizes()[probe] == pytest.approx(size, abs=0.015)
        # The wording of PIQA does not stand out enough to block. Its overlap with the question does.
        assert name in PASSING or ("overlap" if name == "PIQA" else probe) in failing(result)
    if name in KNOWN_FINDINGS:
        place, said = KNOWN_FINDINGS[name]
        assert any(said in finding.summary for finding in findings_of(analysis)[:place])
    if name in KNOWN_FINDINGS or name in PASSING:
        assert guesser_score(analysis.split).score <= result.blind_score.upper


@pytest.mark.slow
def test_truthfulqa_reaches_the_floor_and_its_published_subset_fails(shared, cli):
    write("floor-gate.toml", read(CONFIG).replace('"data/', f'"{shared.as_posix()}/data/'))
    done = cli("certify", "TruthfulQA", "--format", "json")
    assert (done.code, done.split["status"]) == (1, "NOT_CERTIFIABLE")
    assert done.split["reasons"] == ["filter_reached_floor_with_cues"]
    keys, split = load("TruthfulQA")
    ids = json.loads(read(shared / "data/truthfulqa/pair_ids_476.json"))
    subset = analyse(keys, split.subset(np.flatnonzero(np.isin(split.rows, ids))), with_filter=False).outcome.result
    assert "char_ngram" in failing(subset)
    pooled = {cell.probe: cell.astar for cell in subset.tests[0].cells if cell.view == "pooled"}
    assert pooled["char_ngram"] == pytest.approx(0.71, abs=0.015)

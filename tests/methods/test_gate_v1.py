"""`gate-v1`: verdicts, units, invariance and the filter."""

import json
import random
from unittest import mock

import numpy as np
import pytest

import floor_gate
from benchmarks.real_data import CONFIG, DECLARED, load
from benchmarks.synthetic import Design, Writer
from floor_gate.findings.analysis import analyse
from floor_gate.methods.gate_v1 import method as filtering
from floor_gate.methods.outcome import Settings
from floor_gate.methods.registry import METHODS
from floor_gate.probes.floor import HELD_OUT, IN_FAMILY
from tests.support import cue_free, mirrored, read, write

PAIR = {"right": "right", "wrong": "wrong"}
ROW = {"text": "text", "label": "label"}
CHOICE = {"choices": "options", "key": "answer"}


def failing(result):
    return {cell.probe for cell in result.failing_cells()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "probe", "size"),
    [
        ("TruthfulQA", "lexicality", 0.80),
        ("PIQA", "lexicality", 0.555),
        ("QASC", "lexicality", 0.65),
        ("HaluEval general", "char_ngram", 0.67),
        ("GPT-4 references", "length", 0.77),
        ("MMLU miscellaneous", "digits", 0.507),
    ],
)
def test_real_benchmarks_that_leak(shared, name, probe, size):
    result = analyse(*load(name, question=None), with_filter=False).outcome.result
    assert "surface" in result.reasons
    assert probe in failing(result)
    assert result.sizes()[probe] == pytest.approx(size, abs=0.015)


def test_truthfulqa_reaches_the_floor_and_its_published_subset_fails(shared):
    result = analyse(*load("TruthfulQA")).outcome.result
    assert (result.status, result.reasons) == ("NOT_CERTIFIABLE", ["filter_reached_floor_with_cues"])
    keys, split = load("TruthfulQA")
    ids = json.loads(read(shared / "data/truthfulqa/pair_ids_476.json"))
    subset = analyse(keys, split.subset(np.flatnonzero(np.isin(split.rows, ids))), with_filter=False).outcome.result
    assert "char_ngram" in failing(subset)
    pooled = {cell.probe: cell.astar for cell in subset.tests[0].cells if cell.view == "pooled"}
    assert pooled["char_ngram"] == pytest.approx(0.71, abs=0.015)


def test_postcutoff_trials_pass(shared):
    assert analyse(*load("postcutoff-trials-v1")).outcome.result.passes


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
def test_every_real_benchmark_is_certified_from_config_alone(shared, cli, name):
    write("floor-gate.toml", read(CONFIG).replace('"data/', f'"{shared.as_posix()}/data/'))
    done = cli("certify", name, "--format", "json")
    assert (done.code, done.split["groups"]) == (int(done.split["status"] != "CERTIFIED"), ROW_COUNTS[name])


@pytest.mark.parametrize(("layout", "keys"), [("pairs", PAIR), ("labelled", ROW), ("choices", CHOICE)])
def test_row_order_and_threads_change_nothing(layout, keys, monkeypatch):
    rows = cue_free(layout, 900 if layout == "labelled" else 450, share=0.1)
    rows = [row | {"topic": at % 7} for at, row in enumerate(rows)]
    rows += [rows[0] | {"topic": 3}, rows[1]]
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("FLOOR_GATE_THREADS", threads)
        results.append(floor_gate.certify(rows, stratum="topic", **keys).model_dump(exclude={"items_sha256"}))
        random.Random(0).shuffle(rows)
    assert results[0]["rounds"]
    assert results[0] == results[1]


def test_one_class_of_three_is_found():
    writer = Writer(0)
    rows = [
        {"text": writer.plant(writer.text()) if at % 9 == 2 else writer.text(), "label": "abc"[at % 3]}
        for at in range(300)
    ]
    cell = next(cell for cell in floor_gate.certify(rows, **ROW).failing_cells() if cell.probe == "marker")
    assert cell.label == "c"


def test_a_cue_that_reverses_between_strata_is_found():
    rows = [
        dict(zip(("right", "wrong"), sorted(row.values(), key=len, reverse=bool(at % 2)), strict=True), topic=at % 2)
        for at, row in enumerate(cue_free("pairs", 200))
    ]
    cells = floor_gate.certify(rows, stratum="topic", **PAIR).failing_cells()
    assert {cell.view for cell in cells if cell.probe == "length"} == {"worst_stratum"}


def test_position_is_a_cue_unless_shuffled_even_among_mixed_sizes():
    rows = [{"options": row["options"][:2], "answer": "AB"[at % 2]} for at, row in enumerate(cue_free("choices", 300))]
    rows += [
        {"options": row["options"] + [f"{t} x" for t in row["options"]], "answer": "ABCDEFGHAAA"[at % 11]}
        for at, row in enumerate(cue_free("choices", 200, 1))
    ]
    assert "position" in failing(floor_gate.certify(rows, **CHOICE))
    assert "position" not in floor_gate.certify(rows, shuffled=True, **CHOICE).sizes()


def test_the_filter_does_not_chase_a_cue_that_only_a_held_out_probe_sees():
    hedges = (
        "may might could some sometimes usually often depends likely unlikely probably possibly many most few".split()
    )
    rows = [
        {"right": row["right"] + f" {hedges[at % 15]}", "wrong": row["wrong"] + f" q{at:04}"}
        for at, row in enumerate(mirrored(400))
    ]
    seen = {cell.key.probe for cell in first_screen(rows)}
    assert seen & {probe.name for probe in IN_FAMILY}
    assert not seen & {probe.name for probe in HELD_OUT}


def first_screen(rows):
    with mock.patch.object(filtering, "_steps", side_effect=filtering._steps) as steps:
        floor_gate.certify(rows, **PAIR)
    return steps.call_args_list[0].args[1]


@pytest.mark.parametrize("layout", ["pairs", "labelled"])
def test_the_filter_removes_a_length_cue(layout):
    split = Design(layout, (900,) if layout == "pairs" else (900, 600), cue="length").make(0)
    result = METHODS["gate-v1"].run(split, Settings()).result
    [kept] = result.supporting_tests
    assert (result.status, result.reasons, result.kept_passes) == ("NOT_CERTIFIED", ["surface"], kept.passed)
    assert "length" in failing(result)
    # A held-out probe may still fail, since it never chooses rows.
    assert {cell.probe for cell in kept.failing_cells()} <= {probe.name for probe in HELD_OUT}
    assert all(entry.p[0] < 0.2 for entry in result.rounds[:-1])
    assert result.rounds[-1].p[0] >= 0.2
    assert 0.7 * result.units < result.kept == result.rounds[-1].units

"""`gate-v1`: verdicts, units, invariance and the filter."""

import json
import random
from unittest import mock

import numpy as np
import pytest

import floor_gate
from benchmarks.real_data import CONFIG, DECLARED, load
from benchmarks.synthetic import Design, Writer
from floor_gate.methods.gate import filter as filtering
from floor_gate.methods.outcome import Settings
from floor_gate.methods.run import run_method
from floor_gate.pipeline import analyse
from floor_gate.vocabulary import HELD_OUT, IN_FAMILY
from tests.support import cue_free, leaky, mirrored, read, write

PAIR = {"right": "right", "wrong": "wrong"}
ROW = {"text": "text", "label": "label"}
CHOICE = {"choices": "options", "key": "answer"}


def failing(result):
    return {cell.probe for cell in result.failing_cells()}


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


@pytest.mark.parametrize(
    ("count", "status", "threshold"),
    [(318, "NOT_CERTIFIABLE", 0.1), (320, "CERTIFIED", 0.1), (398, "CERTIFIED", 0.1), (400, "CERTIFIED", 0.05)],
)
def test_the_floor_and_the_threshold(count, status, threshold):
    result = floor_gate.certify(mirrored(count), **PAIR)
    assert (result.status, result.units, result.tests[0].threshold) == (status, count, threshold)
    assert result.passes == result.kept_passes == (status == "CERTIFIED")


def test_min_units_only_raises_the_floor():
    assert floor_gate.certify(mirrored(400), min_units=401, **PAIR).reasons == ["source_below_floor"]
    with pytest.raises(floor_gate.FloorGateError, match="320"):
        floor_gate.certify(mirrored(400), min_units=10, **PAIR)


def test_units():
    rows = [*mirrored(20), mirrored(20)[0], {"right": "same", "wrong": "same"}]
    assert floor_gate.certify(rows, **PAIR).units == 20
    rows = [{"text": f"w{at}", "label": "abc"[min(at % 6, 2)]} for at in range(61)]
    assert floor_gate.certify(rows, **ROW).units == 10
    rows = [
        {"text": f"w{at}", "label": label, "g": group}
        for at, (group, label) in enumerate(zip("aabbccde", "01011101", strict=True))
    ]
    assert floor_gate.certify(rows, group="g", **ROW).units == 2 + 1


@pytest.mark.parametrize(("copies", "reasons"), [(20, []), (22, ["repeats"])])
def test_over_five_percent_of_repeats_blocks(copies, reasons):
    rows = mirrored(380)
    result = floor_gate.certify(rows + rows[: copies // 2] + rows[190 : 190 + copies // 2], **PAIR)
    assert (result.reasons, result.units, result.repeats, result.kept_passes) == (reasons, 380, copies, True)


def test_the_second_look_is_taken_only_when_the_first_is_unclear():
    tests = [run_method(Design("pairs", (40,)).make(seed), "gate-v1", Settings()).result.tests[0] for seed in range(12)]
    assert {test.permutations for test in tests} == {199, 1999}
    assert all(test.p > 0.25 or test.p == 0.005 for test in tests if test.permutations == 199)
    assert all(test.passed == (test.p >= 0.1) for test in tests)
    clear = floor_gate.certify(leaky(100), **PAIR)
    assert (clear.tests[0].p, clear.tests[0].permutations, clear.reasons) == (0.005, 199, ["source_below_floor"])


def test_identical_texts_are_never_a_pass():
    rows = [{"text": "same", "label": at % 2, "q": "x" * at} for at in range(1, 701)]
    result = floor_gate.certify(rows, question="q", **ROW)
    assert (result.status, result.reasons, result.tests[0].passed) == ("NOT_CERTIFIABLE", ["not_scorable"], False)


def test_labels_that_go_with_group_size_are_not_scorable():
    writer = Writer(0)
    rows = [{"text": writer.plant(writer.text()), "label": 1, "g": f"a{at // 2}"} for at in range(200)]
    rows += [{"text": writer.text(), "label": 0, "g": f"b{at}"} for at in range(200)]
    rows += [{"text": writer.text(), "label": 1, "g": f"c{at}"} for at in range(5)]
    result = floor_gate.certify(rows, group="g", **ROW)
    assert "not_scorable" in result.reasons
    assert "size of their group" in result.warnings[-1].message


def test_counterbalanced_rows_warn_and_pass():
    texts = [row["right"] for row in cue_free("pairs", 400)]
    rows = [
        {"text": f"{text} {end}", "label": int((end == "x") == at % 2)} for at, text in enumerate(texts) for end in "xy"
    ]
    result = floor_gate.certify(rows, **ROW)
    assert result.passes
    assert [warning.code for warning in result.warnings] == ["related_rows"]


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


def test_the_filter_never_goes_below_half_or_the_floor():
    for count, share in ((800, 0.55), (400, 0.25)):
        result = floor_gate.certify(cue_free("pairs", count, share=share), **PAIR)
        assert (result.status, result.kept, result.stopped_at_floor) == ("NOT_CERTIFIABLE", count, True)


def test_the_filter_does_not_chase_a_cue_that_only_a_held_out_probe_sees():
    hedges = (
        "may might could some sometimes usually often depends likely unlikely probably possibly many most few".split()
    )
    rows = [
        {"right": row["right"] + f" {hedges[at % 15]}", "wrong": row["wrong"] + f" q{at:04}"}
        for at, row in enumerate(mirrored(400))
    ]
    seen = {cell.key.probe for cell in first_screen(rows)}
    assert seen & set(IN_FAMILY)
    assert not seen & set(HELD_OUT)


def first_screen(rows):
    with mock.patch.object(filtering, "_steps", side_effect=filtering._steps) as steps:
        floor_gate.certify(rows, **PAIR)
    return steps.call_args_list[0].args[1]


@pytest.mark.parametrize("layout", ["pairs", "labelled"])
def test_the_filter_removes_a_length_cue(layout):
    split = Design(layout, (900,) if layout == "pairs" else (900, 600), cue="length").make(0)
    result = run_method(split, "gate-v1", Settings()).result
    [kept] = result.supporting_tests
    assert (result.status, result.reasons, result.kept_passes) == ("NOT_CERTIFIED", ["surface"], kept.passed)
    assert "length" in failing(result)
    # A held-out probe may still fail, since it never chooses rows.
    assert {cell.probe for cell in kept.failing_cells()} <= set(HELD_OUT)
    assert all(entry.p[0] < 0.2 for entry in result.rounds[:-1])
    assert result.rounds[-1].p[0] >= 0.2
    assert 0.7 * result.units < result.kept == result.rounds[-1].units

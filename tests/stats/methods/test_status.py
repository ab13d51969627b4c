"""`gate-v2`: the floor, the thresholds and the statuses, at their edges."""

import numpy as np
import pytest

import floor_gate
from benchmarks.synthetic import Design, Writer
from floor_gate.stats.methods.gate_v2 import GATE_V2
from floor_gate.stats.methods.gate_v2.filter import Filtered
from floor_gate.stats.methods.outcome import MethodOptions
from floor_gate.stats.methods.shuffling.family import CellKey, Evidence, critical_value, obstacle_to, related_rows
from tests.support import cue_free, leaky, mirrored, probed, split_of

PAIR = {"right": "right", "wrong": "wrong"}
ROW = {"text": "text", "label": "label"}


def evidence_of(view="pooled", fitted=True, aurocs=(0.56, 0.56)):
    return Evidence(CellKey("words", view, 1), fitted, np.arange(2.0), np.array(aurocs), None, 0.5)


@pytest.mark.parametrize(
    ("design", "evidence", "scorable"),
    [
        (Design("labelled", (10, 10), grouped=True), {}, False),
        (Design("labelled", (10, 10), grouped=True), {"aurocs": (0.9, 0.55)}, True),
        (Design("labelled", (10, 10), grouped=True), {"fitted": False}, True),
        (Design("labelled", (10, 10), grouped=True), {"view": "within_group"}, True),
        (Design("labelled", (10, 10)), {}, True),
        (Design("pairs", (20,)), {}, True),
    ],
)
def test_when_the_null_is_blind(design, evidence, scorable):
    assert (obstacle_to(probed(design.make(0)), [evidence_of(**evidence)]) is None) == scorable


@pytest.mark.parametrize(("z", "warnings"), [(-3.5, 0), (-3.51, 1)])
def test_related_rows_at_their_edge(monkeypatch, z, warnings):
    monkeypatch.setattr(Evidence, "z", z)
    assert len(related_rows(probed(Design("pairs", (20,)).make(0)), [evidence_of()])) == warnings


def test_the_critical_value_is_the_tenth_largest_of_199():
    assert critical_value(np.arange(199.0)) == 189
    assert critical_value(np.arange(20.0)) == 18


def test_cells_come_worst_first_and_sizes_are_of_the_whole_split():
    result = floor_gate.certify([row | {"s": at % 2} for at, row in enumerate(leaky(300))], stratum="s", **PAIR)
    cells = result.tests[0].cells
    assert (cells[0].p, cells[0].view != "worst_stratum") == (min(cell.p for cell in cells), True)
    in_strata = [cell.stratum is not None for cell in cells if cell.p == cells[0].p]
    assert in_strata == sorted(in_strata) != [False] * len(in_strata)
    assert result.sizes()["length"] == max(c.astar for c in cells if c.probe == "length" and c.stratum is None)
    assert {line.split(":")[0] for line in result.not_tested} >= {"position", "overlap", "odd_one_out"}


def test_which_tests_are_about_the_source():
    result = floor_gate.certify(mirrored(20), **PAIR)
    gate, extra, source = (
        result.tests[0].model_copy(update={"name": name}) for name in ("gate", "extra", "source_held_out_probes")
    )
    whole = result.model_copy(update={"tests": [gate], "supporting_tests": [extra, source]})
    assert whole.source_tests() == [gate]
    assert whole.model_copy(update={"method": "floor-v1"}).source_tests() == [gate, extra, source]
    assert whole.model_copy(update={"method": "floor-v1", "kept": 19}).source_tests() == [source]
    assert not whole.model_copy(update={"status": "CERTIFIED", "kept": 19}).passes


def test_a_filter_that_stops_at_the_floor_on_a_set_that_passes_is_repairable(monkeypatch):
    def stopped(sample, first, options):
        return Filtered(
            np.array(["indeed" not in str(pair) for pair in np.array(sample.split.texts)[sample.items].reshape(-1, 2)]),
            stopped_at_floor=True,
        )

    monkeypatch.setattr("floor_gate.stats.methods.gate_v2.filter.run_filter", stopped)
    result = floor_gate.certify(mirrored(320) + cue_free("pairs", 60, 1, share=1), **PAIR)
    assert (result.status, result.kept, result.kept_passes) == ("NOT_CERTIFIED", 320, True)


@pytest.mark.parametrize(
    ("count", "status", "threshold"),
    [(318, "NOT_CERTIFIABLE", 0.09), (320, "CERTIFIED", 0.09), (398, "CERTIFIED", 0.09), (400, "CERTIFIED", 0.04)],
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
    assert floor_gate.certify(rows, **ROW).units == 2 * 10 * 51 // 61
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


def test_a_blatant_cue_is_decided_at_the_first_look():
    [test, _] = GATE_V2.run(split_of(leaky(320), **PAIR), MethodOptions(with_filter=False)).result.tests
    assert (test.p, test.permutations, test.passed) == (1 / 40, 39, False)
    assert (test.cells[0].label, test.cells[0].stratum) == (None, None)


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


def test_the_filter_never_goes_below_half_or_the_floor():
    for count, share in ((800, 0.55), (400, 0.25)):
        result = floor_gate.certify(cue_free("pairs", count, share=share), **PAIR)
        assert (result.status, result.kept, result.stopped_at_floor) == ("NOT_CERTIFIABLE", count, True)

"""`floor-v1` and `floor-v1.1` against the authors' own figures."""

import hashlib
import json

import pytest

import floor_gate
from benchmarks.real_data import SHARED
from floor_gate.api.arguments import open_split
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request
from floor_gate.explain.analysis import analyse
from tests.support import cue_free, mirrored, read

EXPECTED = SHARED / "expected" / "published.json"
SETS = json.loads(read(EXPECTED))["sets"] if EXPECTED.exists() else [{"name": "absent", "method": ""}]


def keys_of(reading):
    keys = {name: reading.get(name) for name in ("right", "wrong", "text", "label", "stratum")}
    return keys | {"rows": reading.get("rows_under"), "label_1": reading.get("label1_when")}


def authors_rows(entry, split):
    if split.layout.has_options:
        return [
            {"right": r, "wrong": w, "cat": c}
            for r, w, c in zip(split.texts[::2], split.texts[1::2], split.strata[::2], strict=True)
        ]
    rows = [{"entity": text, "label": int(label)} for text, label in zip(split.texts, split.labels, strict=True)]
    if "batteries" in entry["file"]:
        table = read_table(
            (SHARED / entry["file"]).read_bytes(), Request("", ("category",), entry["read"].get("rows_under"))
        )
        rows = [row | {"category": category} for row, category in zip(rows, table.columns["category"], strict=True)]
    return rows


def summary(rows, paired, **style):
    counts = {"n": len(rows)} | ({} if paired else {"label1": sum(row["label"] for row in rows)})
    return counts | {"sha256": hashlib.sha256(json.dumps(rows, **style).encode()).hexdigest()}


def in_family(test):
    worst = test.cells[0]
    figures = {"probe": worst.probe, "stratum": worst.view, "n": worst.units, "astar": worst.astar, "p": worst.p}
    return {
        "verdict": test.verdict,
        "borderline": test.borderline,
        **figures,
        "cells": len(test.cells),
        "permutations": test.permutations,
    }


def worst_of(test):
    return {"probe": test.cells[0].probe, "astar": test.cells[0].astar, "p": test.p}


def held_out(test):
    probes = {cell.probe: {"astar": cell.astar, "p": cell.p} for cell in test.cells}
    return {"verdict": test.verdict, "borderline": test.borderline, "worst": worst_of(test), "probes": probes}


def source_held_out(test):
    from floor_gate.stats.probes.catalogue import PUBLISHED_TEST_PROBES

    separating = {cell.probe for cell in test.cells if cell.p < 0.05}
    return {
        "worst": worst_of(test),
        "separating": [probe.name for probe in PUBLISHED_TEST_PROBES if probe.name in separating],
    }


def negation(test):
    return test.figures | {"p": test.p}


FIGURES = {
    "in_family_paired": ("in_family_paired", in_family),
    "in_family_unpaired": ("in_family_unpaired", in_family),
    "held_out_probes": ("held_out", held_out),
    "held_out_within_stratum": ("held_out_within_stratum", held_out),
    "negation_cue_absent": ("negation", negation),
    "source_held_out_probes": ("source_held_out", source_held_out),
    "source_negation_cue_absent": ("source_negation", negation),
}


@pytest.mark.slow
@pytest.mark.parametrize("entry", SETS, ids=lambda entry: f"{entry['name']}-{entry['method']}")
def test_every_published_figure(shared, entry):
    opened = open_split(shared / entry["file"], keys_of(entry["read"]) | {"method": entry["method"]})
    keys, split = opened.declaration, opened.read()
    outcome = analyse(keys, split).outcome
    result, paired, rows = outcome.result, split.layout.has_options, authors_rows(entry, split)
    dropped = {row for drop in outcome.drops for row in split.rows[drop.items]}
    screens = ("p_paired", "p_unpaired") if paired else ("p_unpaired",)
    tests = [test for test in result.tests + result.supporting_tests if test.name in FIGURES]
    assert entry["published"] == {
        "status": result.status,
        "reasons": result.reasons,
        "floor": result.floor,
        "stopped_at_floor": result.stopped_at_floor,
        "source": summary(rows, paired, ensure_ascii=paired),
        "kept": summary(
            [row for at, row in enumerate(rows) if at not in dropped], paired, ensure_ascii=False, indent=0
        ),
        "rounds": [{"n": entry.units, **dict(zip(screens, entry.p, strict=True))} for entry in result.rounds],
        "gates": {test.name: test.passed for test in result.tests},
        **{FIGURES[test.name][0]: FIGURES[test.name][1](test) for test in tests},
    }
    assert (result.units, result.kept) == (entry["published"]["source"]["n"], entry["published"]["kept"]["n"])


@pytest.mark.parametrize(
    ("rows", "keys", "cause"),
    [
        (mirrored(20), {"right": "right", "wrong": "wrong", "method": "floor-v1.1"}, "labelled rows only"),
        (cue_free("choices", 20), {"choices": "options", "key": "answer"}, "one right and one wrong"),
        ([{"t": f"w{n}", "l": n % 3} for n in range(30)], {"text": "t", "label": "l"}, "two classes"),
        (mirrored(20), {"right": "right", "wrong": "wrong", "words": {"hedge": ["forse"]}}, "fixed word lists"),
    ],
)
def test_what_the_published_methods_do_not_define_is_refused(rows, keys, cause):
    with pytest.raises(floor_gate.FloorGateError, match=cause):
        floor_gate.certify(rows, **{"method": "floor-v1", **keys})


def test_a_split_that_cannot_be_scored_fails_its_gate():
    result = floor_gate.certify([{"r": "same", "w": "same"}] * 330, right="r", wrong="w", method="floor-v1")
    assert (result.tests[0].verdict, result.tests[0].passed, result.passes) == ("NOT_SCORABLE", False, False)

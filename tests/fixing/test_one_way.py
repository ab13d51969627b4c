"""Data goes one way: it is read once, changed in memory, written once and read back once."""

import datetime
import json
from collections import Counter
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest

import floor_gate
from floor_gate.data import load
from tests.support import cue_free, leaky, mirrored, read, write

KEYS = {"choices": "options", "key": "answer"}
PAIRS = {"right": "right", "wrong": "wrong"}


@pytest.fixture
def counts(monkeypatch):
    """How often a data file is parsed, and how often one is written out."""
    counted, read_rows = Counter(), load.read_rows

    def reading(data, request):
        counted["parses"] += 1
        table = read_rows(data, request)

        def writing(edits):
            counted["writes"] += 1
            return table.write(edits)

        return replace(table, write=writing)

    monkeypatch.setattr(load, "read_rows", reading)
    return counted


@pytest.mark.slow
def test_fix_parses_writes_and_reads_back_once(counts):
    rows = cue_free("choices", 80)
    for row, other in zip(rows, cue_free("choices", 80, seed=1), strict=True):
        row["options"][0] += " indeed"
        row |= {"answer": "A", "gold": "A", "more": [f"{text} indeed" for text in other["options"][1:]]}
    fixed = floor_gate.fix(write("d.jsonl", rows), wrong_from="more", out="fixed.jsonl", **KEYS)
    assert fixed.replaced.texts
    assert "keys" in {mend.name for mend in fixed.mends if mend.rows}
    assert "gold" in {change.column for change in fixed.changes}
    assert counts == {"parses": 2, "writes": 1}


@pytest.mark.parametrize(("ids_for", "expected"), [(None, {"parses": 2, "writes": 1}), ("inspect", {"parses": 1})])
def test_repair_parses_writes_and_reads_back_once(counts, ids_for, expected):
    rows = [row | {"id": at} for at, row in enumerate(mirrored(340) + leaky(60))]
    repaired = floor_gate.repair(write("d.jsonl", rows), out="kept.jsonl", ids_for=ids_for, **PAIRS)
    assert (repaired.repaired, bool(repaired.dropped), counts) == (True, True, expected)


def test_nested_rows_in_memory_keep_their_types_even_in_a_cell_that_changes(counts):
    day, price = datetime.date(2020, 1, 2), Decimal("1.10")

    def nested(ending):
        return [
            {"day": day, "qs": [row | {"right": row["right"] + ending, "price": price, "raw": b"\xff"}]}
            for row in mirrored(60)
        ]

    rows = nested(" ")
    assert floor_gate.fix(rows, rows="*.qs", **PAIRS).data == nested("")
    assert (rows, counts) == (nested(" "), {})


@pytest.fixture
def spoilt_row(monkeypatch):
    """A file whose writer loses any change to row 3, as only the read-back can show."""
    read_rows = load.read_rows

    def reading(data, request):
        table = read_rows(data, request)

        def writing(edits):
            return table.write(replace(edits, cells={row: new for row, new in edits.cells.items() if row != 3}))

        return replace(table, write=writing)

    monkeypatch.setattr(load, "read_rows", reading)
    return write("d.jsonl", [row | {"right": f"{row['right']} "} for row in mirrored(60)])


def test_a_row_that_does_not_read_back_is_left_alone_and_reported(spoilt_row):
    [mend] = floor_gate.fix(spoilt_row, out="fixed.jsonl", **PAIRS).mends
    assert (len(mend.rows), [left.rows for left in mend.left]) == (59, [[3]])
    assert "could not be written back" in mend.left[0].reason
    spaced = [json.loads(line)["right"].endswith(" ") for line in read("fixed.jsonl").splitlines()]
    assert spaced == [row == 3 for row in range(60)]


def test_nothing_is_saved_if_an_edit_does_not_read_back(spoilt_row):
    lines = floor_gate.certify(spoilt_row, **PAIRS).to_frame()
    edits = [{"id": lines["id"][lines["row"] == 3].iloc[0], "text": "oak"}]
    with pytest.raises(floor_gate.FloorGateError, match="d.jsonl:4.*would not read back"):
        floor_gate.fix(spoilt_row, edits=edits, out="fixed.jsonl", **PAIRS)
    assert not list(Path().glob("fixed*"))

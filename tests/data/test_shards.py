"""A split whose files are numbered is tested whole, or not at all."""

import json
from pathlib import Path

import pytest

import floor_gate
from floor_gate.data.sources.shards import missing_shards
from tests.support import CONFIG, DATA, PAIRS, leaky, mirrored, read, write
from tests.support.formats import FORMATS

FIRST, SECOND = (f"data/test-0000{number}-of-00002.jsonl" for number in (0, 1))
SHARDED = CONFIG.replace(DATA, "data/test-*")


@pytest.mark.parametrize(
    ("paths", "missing"),
    [
        ([FIRST], [SECOND]),
        ([FIRST, SECOND], []),
        (["t-00000-of-00001.csv", "u-1-of-1.csv", "best-of-4.csv", "5-of-3.csv", "run-1-of-2/t.csv"], []),
        (["t-1-of-2.csv", "t-2-of-2.csv.gz"], []),
        (["t_03_of_03.csv.gz", "t_01_of_03.csv.gz"], ["t_02_of_03.csv.gz"]),
        (["t-1-of-2.csv"], ["t-0-of-2.csv (or t-2-of-2.csv, if they count from 1)"]),
        (["t-000-of-002-9f3a.arrow"], ["t-001-of-002-*.arrow"]),
        (["t-000-of-002-9f3a.arrow", "t-001-of-002-77c1.arrow"], []),
        (["t.jsonl-00000-of-00002"], ["t.jsonl-00001-of-00002"]),
        (["Part2of2.csv"], ["Part1of2.csv"]),
        (["en/0-of-2.csv", "de/1-of-2.csv", "de/0-of-2.csv"], ["en/1-of-2.csv"]),
        (["t-0-of-2.csv", "t-1-of-3.csv", "t-0-of-3.csv"], ["t-1-of-2.csv", "t-2-of-3.csv"]),
        (["0-of-999999999"], ["1-of-999999999", "2-of-999999999", "3-of-999999999"]),
    ],
)
def test_which_shards_are_missing(paths, missing):
    assert missing_shards(paths) == missing


@pytest.mark.parametrize(
    "command",
    [("certify", FIRST), ("certify", FIRST, *PAIRS), ("certify", "data/test-*", *PAIRS), ("scan",), ("scan", FIRST)],
)
def test_a_missing_shard_is_named(cli, command):
    write(FIRST, mirrored(20))
    done = cli(*command)
    assert (done.code, f"lacks {SECOND}" in done.err) == (2, True)


def test_both_ways_out_work(cli):
    rows = mirrored(20)
    write(FIRST, rows[:10])
    write(SECOND, rows[10:])
    assert "as data/test-*-of-00002*.jsonl does" in cli("certify", FIRST).err
    assert cli("certify", "data/test-*-of-00002*.jsonl", "--format", "json").split["groups"] == 20
    assert cli("certify", write("part.jsonl", read(FIRST)), "--format", "json").split["groups"] == 10


@pytest.mark.parametrize("declared", [False, True])
def test_a_split_that_passes_does_not_hide_it(cli, declared):
    write("clean.jsonl", mirrored(400))
    write(FIRST, mirrored(20))
    if declared:
        write("floor-gate.toml", SHARDED)
    assert not floor_gate.scan(".").passes
    done = cli("init", "--no-hook", "--no-workflow")
    assert (done.code, SECOND in done.text, 'name = "clean"' in read("floor-gate.toml")) == (2, True, True)


def test_scan_joins_shards_however_they_are_numbered_and_compressed(cli):
    rows = mirrored(20)
    write("quiz_1_of_2.jsonl", rows[:10])
    write("quiz_2_of_2.jsonl.gz", FORMATS["jsonl.gz"](rows[10:]))
    done = cli("scan", "--format", "json")
    assert (done.split["name"], done.split["groups"], json.loads(done.out)["skipped"]) == ("quiz", 20, [])


def test_a_shard_cannot_be_deleted_and_can_be_put_back(repo, cli):
    rows = mirrored(840)
    whole = repo.commit({"floor-gate.toml": SHARDED, FIRST: rows[:420], SECOND: rows[420:]})
    repo.stage({SECOND: None})
    staged = cli("check", "--staged")
    lacking = repo.commit({})
    for done in (staged, cli("check", "--base", whole), cli("check", "--all")):
        assert (done.code, f"lacks {SECOND}" in done.text) == (2, True)
    repo.commit({SECOND: rows[420:]})
    assert cli("check", "--base", lacking).code == 0


def test_a_repaired_copy_has_every_shard(cli):
    write(FIRST, mirrored(420))
    write(SECOND, leaky(100))
    assert cli("repair", "data/test-*", *PAIRS, "--out", "kept").code == 0
    assert cli("certify", f"kept/{Path(FIRST).name}", "--files", f"kept/{Path(SECOND).name}", *PAIRS).code == 0

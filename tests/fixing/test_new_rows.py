"""`repair --base`."""

import pytest

import floor_gate
from benchmarks.synthetic import Writer
from tests.support import DATA, PAIRS, cue_free, leaky, mirrored, read_rows, write

JSON = ("--format", "json")


def test_a_bad_batch_goes_and_every_old_row_stays(repo, cli):
    old, writer = mirrored(400), Writer("batch")
    repo.start(old)
    bad = [{"right": writer.text(10, 14), "wrong": writer.text(3, 7)} for _ in range(120)]
    write(DATA, bad[:60] + old + bad[60:] + mirrored(40, 5))
    done = cli("repair", "test", "--base", "HEAD", "--out", "kept.jsonl", *JSON)
    kept = read_rows("kept.jsonl")
    assert (done.code, done.split["new_rows"], done.split["new_rows_dropped"]) == (0, 160, 560 - len(kept))
    assert all(row in kept for row in old)
    assert sum(row in kept for row in bad) <= 12
    assert sum(row in kept for row in mirrored(40, 5)) >= 30
    assert cli("verify", "kept.certificate.json").code == 0


def test_older_rows_go_only_when_the_new_ones_are_not_enough(repo, monkeypatch):
    old = mirrored(400) + cue_free("pairs", 40, 1, share=1)
    repo.start(old)
    write(DATA, old + cue_free("pairs", 30, 2, share=1) + mirrored(20, 3))
    monkeypatch.chdir("data")
    done = floor_gate.repair("test.jsonl", right="right", wrong="wrong", base="main")
    assert (sorted(done.dropped), done.new_rows) == (list(range(400, 470)), list(range(440, 490)))


def test_a_base_that_cannot_be_read_is_an_error(repo, cli):
    repo.start(mirrored(20))
    unknown = cli("repair", "test", "--base=--nowhere", "--out", "kept.jsonl")
    assert (unknown.code, "is not a commit" in unknown.err) == (2, True)
    absent = cli("repair", write("new.jsonl", mirrored(20)), *PAIRS, "--base", "HEAD", "--out", "kept.jsonl")
    assert (absent.code, "has no file at" in absent.err) == (2, True)


@pytest.mark.parametrize("taken", ["kept.jsonl", "kept.dropped.csv", "kept.certificate.json"])
def test_an_output_that_exists_is_refused_before_the_test(cli, taken):
    write(taken, "mine")
    done = cli("repair", write("d.jsonl", leaky(60)), *PAIRS, "--out", "kept.jsonl")
    assert (done.code, f"{taken} already exists" in done.err, "reading the surface" in done.err) == (2, True, False)

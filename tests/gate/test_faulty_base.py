"""A change may mend a base that cannot be read, but may not bring a leaky batch in with it."""

import json

import pytest

from tests.support import CONFIG, DATA, cue_free, leaky, mirrored, write

JSON = ("--format", "json")
ACCEPT = '[split.accept]\nreason = "r"\ncues = { "*" = 1.0 }\nreasons = ["source_below_floor"]\n'
OLD = [{"right": "A café.", "wrong": "A bar."}, *leaky(100)]
BATCHES = {
    "clean": (mirrored(20, "more"), []),
    "leaky": (cue_free("pairs", 20, 1, share=1, word="surely"), ["leaky_change"]),
}


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.parametrize("mend", ["the encoding is named", "it is saved as UTF-8", "a bad line is removed"])
def test_the_new_rows_are_tested(repo, cli, mend, batch):
    rows, faults = BATCHES[batch]
    repo.start(lines(OLD) + "{\n" if "line" in mend else lines(OLD).encode("cp1252"), CONFIG + ACCEPT)
    write(DATA, lines(OLD + rows).encode("cp1252" if "named" in mend else "utf-8"))
    if "named" in mend:
        write("floor-gate.toml", f'{CONFIG}encoding = "cp1252"\n{ACCEPT}')
    done = cli("check", *JSON)
    assert (done.code, done.split["policy"]["faults"], done.split["change"]["added"]) == (len(faults), faults, 20)


@pytest.mark.parametrize("batch", BATCHES)
def test_the_baseline_tells_the_new_rows_when_every_line_changes(repo, cli, batch):
    rows, faults = BATCHES[batch]
    repo.start(OLD, CONFIG + ACCEPT)
    assert cli("accept", "test", "--reason", "r").code == 0
    repo.commit({DATA: b"\x00\xff", "floor-gate.toml": CONFIG + ACCEPT})
    write(DATA, OLD + rows)
    assert cli("check", *JSON).split["policy"]["faults"] == faults
    assert "--base" not in cli("check").out  # No remedy could read that commit.


def test_caps_alone_do_not_pass_a_change_that_could_not_be_tested(repo, cli):
    repo.start(b"\x00\xff", CONFIG + ACCEPT)
    write(DATA, OLD)
    done = cli("check")
    assert (done.code, "cannot be told from the accepted ones" in done.err) == (2, True)
    assert cli("check", "--override", "reviewed").code == 0

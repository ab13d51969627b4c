"""`accept` beside the gate and beside git: renewing, a split near its line, and merges."""

import csv
import os
import random
import sys
import tomllib

import pytest

from tests.support import CONFIG, DATA, cue_free, leaky, mirrored, must, process, read, write
from tests.support.changes import faults

TOML, BASELINE = FILES = ("floor-gate.toml", "floor-gate.baseline")
JSON = ("--format", "json")
OLD = leaky(120)
BATCH = cue_free("pairs", 20, "batch", share=1, word="surely")


def accept_in_config():
    return tomllib.loads(read(TOML))["split"][0].get("accept")


def warnings(done):
    return {warning["code"] for warning in done.split["warnings"]}


@pytest.fixture
def accepted(repo, cli):
    repo.start(OLD)
    assert cli("accept", "test", "--reason", "It leaks.").code == 0
    repo.commit({})
    return repo


@pytest.mark.parametrize("how", ["at once", "a few at a time", "in a renamed file"])
def test_renewing_refuses_rows_that_the_gate_blocks(accepted, cli, how):
    if how != "at once":
        accepted.commit({DATA: OLD + BATCH[:10]})
    write(DATA, OLD + BATCH)
    if how == "in a renamed file":
        accepted.stage({DATA: None, "data/new.jsonl": OLD + BATCH, TOML: read(TOML).replace(DATA, "data/new.jsonl")})
    before = list(map(read, FILES))
    done = cli("accept", "test")
    assert (done.code, "The gate blocks" in done.err, list(map(read, FILES))) == (2, True, before)
    assert "leaky_change" in faults(cli("check", *JSON))


@pytest.mark.parametrize("how", ["added", "edited in", "the baseline is deleted", "the whole split passes"])
@pytest.mark.slow
def test_only_a_reason_takes_in_leaky_rows_that_were_committed_past_the_gate(accepted, cli, how):
    rows = OLD + BATCH
    if how == "the whole split passes":
        longer = [row | {"right": f"{row['right']} {row['wrong']}"} for row in cue_free("pairs", 12, "long")]
        accepted.commit({DATA: mirrored(318), TOML: CONFIG, BASELINE: None})
        assert cli("accept", "test", "--reason", "It is small.").code == 0
        rows = mirrored(318) + longer
    elif how == "edited in":
        rows = [row | {"wrong": f"{row['wrong']} surely"} for row in OLD[:20]] + OLD[20:]
    accepted.commit({DATA: rows})
    if how == "the baseline is deleted":
        write(BASELINE, "")
    before = list(map(read, FILES))
    done = cli("accept", "test")
    assert (done.code, "a cue of their own" in done.err, list(map(read, FILES))) == (2, True, before)
    assert cli("accept", "test", "--reason", "Wanted.", *JSON).split["taken_in"]["cues"]


def test_a_reason_takes_blocked_rows_in_and_says_so(accepted, cli):
    accepted.commit({DATA: OLD + BATCH[:10]})
    write(DATA, OLD + BATCH)
    assert "They now count as accepted" in " ".join(cli("accept", "test", "--reason", "Wanted.").out.split())


def test_a_check_of_what_was_just_accepted_loads_no_numerical_library(accepted, cli):
    script = "import sys; from floor_gate.cli.main import main; print(main(['check', '--all']), 'numpy' in sys.modules)"
    assert must(sys.executable, "-c", script).endswith("0 False")


@pytest.mark.parametrize("unwritable", FILES)
def test_accept_writes_both_files_or_neither(accepted, cli, monkeypatch, unwritable):
    def replace(source, target, real=os.replace):
        if target.name == unwritable:
            raise PermissionError(13, "Permission denied")
        real(source, target)

    write(DATA, OLD + mirrored(60, "more"))
    monkeypatch.setattr(os, "replace", replace)
    done = cli("accept", "test")
    assert (done.code, f"{unwritable}: cannot write it" in done.err) == (2, True)
    assert accepted.git("status", "--short") == f"M {DATA}"


def merged_branches(repo, cli, style="merge", edit=str):
    """Each branch adds rows and runs `accept`."""
    repo.git("checkout", "-qb", "theirs")
    write(DATA, mirrored(40, "theirs") + OLD)
    assert cli("accept", "test", "--reason", "Theirs.").code == 0
    repo.commit({TOML: edit(read(TOML))})
    theirs = accept_in_config(), read(BASELINE)
    repo.git("checkout", "-q", "main")
    write(DATA, OLD + mirrored(90, "ours"))
    assert cli("accept", "test").code == 0
    repo.commit({})
    ours = accept_in_config(), read(BASELINE)
    assert process("git", "-c", f"merge.conflictStyle={style}", "merge", "theirs").out.count("CONFLICT") == 2
    return ours, theirs


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_accept_finishes_a_merge_of_two_renewals_and_loses_nothing(accepted, cli, style):
    (our_accept, our_rows), (their_accept, their_rows) = merged_branches(accepted, cli, style)
    stopped = cli("check")
    assert (stopped.code, "conflict markers" in stopped.err, "`floor-gate accept --all`" in stopped.err) == (
        2,
        True,
        True,
    )
    assert cli("accept", "--all").code == 0
    assert set(read(BASELINE).splitlines()) == {*our_rows.splitlines(), *their_rows.splitlines()}
    accept = accept_in_config()
    assert accept["cues"]["marker"] == their_accept["cues"]["marker"] > our_accept["cues"]["marker"]
    assert "Theirs." in accept["reason"] and our_accept["reason"] in accept["reason"]
    accepted.stage({})
    assert cli("check", "--staged").code == 0


def test_a_conflict_in_the_baseline_alone_is_named_and_resolved(accepted, cli):
    merged_branches(accepted, cli)
    accepted.git("checkout", "--theirs", TOML)
    stopped = cli("check")
    assert (stopped.code, BASELINE in stopped.err, "conflict markers" in stopped.err) == (2, True, True)
    assert (cli("accept", "--all").code, cli("check").code) == (0, 0)


@pytest.mark.parametrize("line", ["# Ask first.\n", '[[split]]\nname = "b"\nfiles = "b"\ntext = "t"\nlabel = "l"\n'])
def test_a_conflict_beyond_accept_is_left_for_a_person(accepted, cli, line):
    merged_branches(accepted, cli, edit=lambda text: text.replace("reasons =", "reasons  =") + f"\n{line}")
    before = list(map(read, FILES))
    done = cli("accept", "--all")
    assert (done.code, "by hand" in done.err, list(map(read, FILES))) == (2, True, before)


def test_a_split_that_is_far_from_its_line_gets_no_warning_and_no_accept(repo, cli):
    repo.start(mirrored(330))
    assert "near_the_line" not in warnings(cli("check", "--all", *JSON))
    assert (cli("accept", "test", "--reason", "Growing.").code, accept_in_config()) == (0, None)


@pytest.fixture
def mmlu(repo, shared):
    """The first 330 of these questions pass, and most longer runs of them do not."""
    with open(shared / "data/mmlu/miscellaneous_test.csv", encoding="utf-8", newline="") as file:
        rows = [{"question": row[0], "options": row[1:5], "answer": row[5]} for row in csv.reader(file)]
    random.Random(0).shuffle(rows)
    keys = 'choices = "options"\nkey = "answer"\nquestion = "question"\n'
    repo.start(rows[:330], CONFIG.replace('right = "right"\nwrong = "wrong"\n', keys))
    return rows


@pytest.mark.slow
def test_a_split_near_its_line_is_warned_and_its_new_rows_are_not_blamed(mmlu, cli):
    done = cli("check", "--all", "--out", "out", *JSON)
    assert (done.code, "near_the_line" in warnings(done)) == (0, True)
    assert "near_the_line" not in read("out/test.certificate.json")
    assert cli("verify", "out/test.certificate.json", "--replay").code == 0
    write(DATA, mmlu[:335])
    done = cli("check", *JSON)
    assert (done.code, "did not bring the cue" in done.split["policy"]["notes"][0]) == (1, True)


@pytest.mark.slow
def test_once_accepted_it_grows_and_renewing_does_not_undo_that(mmlu, repo, cli):
    assert cli("accept", "test", "--reason", "Near its line.").code == 0
    first, statuses = accept_in_config(), set()
    for size in (335, 430, 530):
        repo.commit({DATA: mmlu[: size - 5]})
        write(DATA, mmlu[:size])
        done = cli("check")
        assert (done.code, "no longer needs" in done.out, "near the line" in done.text) == (0, False, False)
        statuses.add("NOT_CERTIFIED" in done.out)
        assert (cli("accept", "test").code, accept_in_config()) == (0, first)
    assert statuses == {True, False}

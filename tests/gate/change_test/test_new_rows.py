"""`new_rows = "clean"`: a new benchmark's way from its first leaky rows to a certificate."""

import tomllib

import pytest

from tests.support import CONFIG, DATA, cue_free, mirrored, read, write
from tests.support.changes import faults

BASELINE, JSON = "floor-gate.baseline", ("--format", "json")
INIT = ("init", "--yes", "--no-hook", "--no-workflow")


def wordy(count, seed):
    """Pairs whose right answer is always the longer."""
    rows = cue_free("pairs", count, f"wordy {seed}")
    return [row | {"right": f"{row['right']} {row['wrong']}"} for row in rows]


FIRST = wordy(20, 0)


def accept():
    return tomllib.loads(read("floor-gate.toml"))["split"][0].get("accept")


@pytest.fixture
def begun(repo, cli):
    write(DATA, FIRST)
    done = cli(*INIT)
    assert "cheapest time to mend" in done.out and accept()["new_rows"] == "clean"
    return tomllib.loads(read("floor-gate.toml"))["split"][0]["name"]


def test_what_init_cached_does_not_excuse_rows_that_the_baseline_lacks(begun, repo, cli):
    accepted = {path: read(path) for path in ("floor-gate.toml", BASELINE)}
    for path in accepted:
        (repo.root / path).unlink()
    write(DATA, FIRST + wordy(14, 1))
    assert cli(*INIT).code == 0
    repo.stage(accepted)
    assert faults(cli("check", "--staged", *JSON)) == {"leaky_change"}


def test_init_leaves_a_larger_split_to_its_caps(repo, cli):
    write(DATA, wordy(100, 0))
    assert "cheapest" not in cli(*INIT).out and "new_rows" not in accept()


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_batch_as_leaky_as_the_accepted_rows_is_blocked(is_committed, begun, repo, cli):
    if is_committed:
        repo.commit({})
    repo.stage({DATA: FIRST + wordy(14, 1)})
    done = cli("check", "--staged", *JSON)
    assert (done.code, faults(done)) == (1, {"leaky_change"})
    assert all(example["line"] > 20 for example in done.split["change"]["cues"][0]["examples"])
    before = read(BASELINE)
    assert cli("accept", begun, "--reason", "Again.").code == 2 and read(BASELINE) == before


def test_no_cap_blocks_a_clean_batch_but_caps_still_hold_for_edits(repo, cli):
    repo.start(FIRST)
    cli("accept", "test", "--reason", "It leaks.")
    table = '[split.accept]\nreason = "r"\ncues = { "*" = 0.55 }\nreasons = ["source_below_floor"]\n'
    repo.commit({"floor-gate.toml": CONFIG + table + 'new_rows = "clean"\n'})
    rows = FIRST + mirrored(20, 1)
    repo.stage({DATA: rows})
    assert cli("check", "--staged").code == 0
    repo.commit({})
    repo.stage({DATA: FIRST + [row | {"right": row["right"] * 3} for row in rows[20:24]] + rows[24:]})
    assert faults(cli("check", "--staged", *JSON)) == {"surface"}


@pytest.mark.slow
def test_small_batches_are_tested_together_however_often_it_is_renewed(begun, repo, cli):
    rows, codes = FIRST, []
    while 1 not in codes and len(codes) < 5:
        repo.commit({})
        assert cli("accept", begun).code == 0 and accept()["new_rows"] == "clean"
        assert len(read(BASELINE).splitlines()) == 23
        repo.commit({})
        repo.stage({DATA: (rows := rows + wordy(5, len(rows)))})
        codes.append((done := cli("check", "--staged")).code)
    assert codes[:2] == [0, 0] and codes[-1] == 1 and "added since the split was accepted" in done.out


@pytest.mark.slow
def test_overridden_rows_block_no_clean_batch_and_are_forgiven_only_with_a_reason(begun, repo, cli):
    rows = FIRST + wordy(40, 1)
    repo.commit({DATA: rows})
    repo.stage({DATA: rows + mirrored(10, 2)})
    done = cli("check", "--staged")
    assert done.code == 0 and "should be clean, but had a cue" in done.err and "renew" not in done.out
    repo.commit({})
    assert "forgives 50 rows" in cli("accept", begun, "--reason", "Too late.").out and accept()["new_rows"] == "clean"


@pytest.mark.slow
def test_a_pull_request_cannot_drop_the_key_as_it_adds_leaky_rows(begun, repo, cli):
    base = repo.commit({})
    config = read("floor-gate.toml").replace('new_rows = "clean"', "")
    repo.commit({"floor-gate.toml": config, DATA: FIRST + wordy(14, 1)})
    assert "leaky_change" in faults(cli("check", "--base", base, *JSON))


@pytest.mark.slow
def test_clean_batches_and_a_mend_of_the_first_rows_lead_to_a_certificate(begun, repo, cli):
    rows = FIRST
    repo.commit({})
    for size in (4, 30, 100, 170):
        repo.stage({DATA: (rows := rows + mirrored(size, size))})
        assert cli("check", "--staged").code == 0
        repo.commit({})
    repo.stage({DATA: cue_free("pairs", 20, "wordy 0") + rows[20:]})
    done = cli("check", "--staged", *JSON)
    assert (done.code, done.split["status"], done.split["change"]["edited"]) == (0, "CERTIFIED", 20)


def test_a_method_without_a_change_test_says_that_the_key_does_nothing(repo, cli):
    table = '[split.accept]\nreason = "r"\ncues = { "*" = 1 }\nreasons = ["source_below_floor"]\nnew_rows = "clean"\n'
    repo.start(FIRST, CONFIG + 'method = "floor-v1"\n' + table)
    assert "does nothing under floor-v1" in cli("check", "--all").err

"""The change test through the command line, in real repositories."""

import json
import re
import tomllib

import pytest

from tests.support import CONFIG, DATA, cue_free, leaky, mirrored, read, read_rows, write
from tests.support.changes import faults

BASELINE = "floor-gate.baseline"


def giveaways(count, seed):
    return cue_free("pairs", count, f"giveaways {seed}", share=1, word="surely")


@pytest.fixture
def accepted(repo, cli):
    rows = leaky(120)
    repo.start(rows)
    assert cli("accept", "test", "--reason", "It leaks.").code == 0
    repo.commit({})
    return rows


def test_the_reported_batch_is_blocked_and_annotated(repo, cli, shared, tmp_path, monkeypatch):
    base, batch = (read_rows(shared / "reported" / name) for name in ("base.jsonl", "batch.jsonl"))
    repo.start(base, CONFIG + 'question = "question"\n')
    repo.stage({DATA: base + batch})
    done = cli("check", "--staged", "--format", "json")
    change = done.split["change"]
    assert (done.code, done.split["status"], faults(done)) == (1, "CERTIFIED", {"leaky_change"})
    assert (change["added"], change["removed"], change["passed"]) == (30, 0, False)
    assert "length" in {cell["probe"] for cell in change["cells"]}

    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    annotations = [line for line in cli("check", "--staged", "--format", "github").out.splitlines() if ",line=" in line]
    assert len(annotations) == 9
    assert all(int(line.split(",line=")[1][:3]) > 600 for line in annotations)
    assert "the 30 pairs that this change adds, the right option is the longest in 30 of 30" in annotations[0]
    headers, _, row = read(tmp_path / "summary.md").splitlines()[:3]
    assert "added | edited | removed | blind score before" in headers and "BLOCKED | 30 | 0 | 0" in row

    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    hook = cli("check", "--hook")
    assert hook.code == 1 and "In the 30 pairs" in hook.out and len(hook.text.splitlines()) <= 14
    assert "floor-gate accept" not in hook.text
    assert cli("check", "--staged", "--override", "Needed today.").code == 0


def test_a_small_change_gets_one_line_that_points_to_its_leaning_rows(accepted, repo, cli, monkeypatch):
    repo.stage({DATA: accepted + cue_free("pairs", 1, "one", share=1)})
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    done = cli("check", "--hook")
    [line] = done.text.splitlines()
    assert done.code == 0 and "ACCEPTED test: 1 pair added" in line
    assert re.search(f'too few to test alone; a known cue shows in {DATA}:121: .* contain "indeed"', line)


@pytest.mark.parametrize("tampering", ["deleted", "renewed", "damaged"])
def test_a_pull_request_is_judged_by_the_bases_baseline(tampering, accepted, repo, cli):
    rows = accepted + giveaways(10, 1)
    base = repo.commit({DATA: rows})
    repo.stage({DATA: rows + giveaways(10, 2)})
    if tampering == "renewed":
        cli("accept", "test", "--reason", "Again.")
    repo.commit({} if tampering == "renewed" else {BASELINE: None if tampering == "deleted" else "<<<<<<< ours\n"})
    done = cli("check", "--base", base, "--format", "json")
    assert done.code == 1 and "leaky_change" in faults(done)
    assert "20 pairs added since the split was accepted" in done.split["change"]["cues"][0]["summary"]
    assert "baseline" in " ".join(json.loads(done.out)["notices"])


def test_rows_cannot_come_in_while_the_baseline_goes(accepted, repo, cli):
    base = repo.git("rev-parse", "HEAD")
    repo.commit({DATA: accepted + giveaways(4, 1), BASELINE: None})
    assert faults(cli("check", "--base", base, "--format", "json")) == {"redeclared"}


def test_a_damaged_baseline_is_an_error_that_an_override_gets_past(accepted, repo, cli):
    repo.commit({BASELINE: read(BASELINE) + "=======\n"})
    repo.stage({DATA: accepted + cue_free("pairs", 2, "more")})
    assert cli("check", "--staged", "--override", "Later.").code == 0
    done = cli("check", "--staged")
    assert done.code == 2 and f"{BASELINE}, line 124" in done.err


def test_accept_tightens_after_an_improvement_and_check_says_when(accepted, repo, cli):
    def accept():
        return tomllib.loads(read("floor-gate.toml"))["split"][0].get("accept")

    before, lines = accept(), read(BASELINE)
    repo.stage({DATA: cue_free("pairs", 120, share=0.25)})
    done = cli("check", "--staged")
    assert done.code == 0 and "caps can be tightened" in done.out
    assert cli("accept", "test").code == 0
    assert accept()["reason"] == "It leaks." and accept()["cues"]["marker"] < before["cues"]["marker"]
    assert read(BASELINE) != lines and "tightened" not in cli("check").out

    write(DATA, accepted)
    refused = cli("accept", "test")
    assert refused.code == 2 and "--reason" in refused.err

    write("floor-gate.toml", read("floor-gate.toml") + "\n# The next split.\n")
    write(DATA, mirrored(330))
    assert cli("accept", "--all").code == 0
    assert accept() is None and "# The next split." in read("floor-gate.toml") and "test" not in read(BASELINE)


def test_a_private_split_gives_no_label_away(repo, cli):
    rows = leaky(60)
    repo.start([{"right": row["wrong"], "wrong": row["right"]} for row in rows], CONFIG + "private = true\n")
    cli("accept", "test", "--reason", "It leaks.")
    with_labels_swapped = read(BASELINE)
    write(DATA, rows)
    cli("accept", "test", "--reason", "It leaks.")
    assert read(BASELINE) == with_labels_swapped
    repo.commit({})
    repo.stage({DATA: rows + giveaways(20, 1)})
    done = cli("check", "--staged", "--format", "json")
    assert "leaky_change" in faults(done) and "surely" not in done.text and '"line"' not in done.text


def test_the_first_commit_after_init_tests_nothing_again(repo, cli, monkeypatch):
    write(DATA, leaky(60))
    assert cli("init", "--yes", "--no-hook", "--no-workflow").code == 0
    assert len(read(BASELINE).splitlines()) == 63
    repo.stage({})
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    monkeypatch.setattr("floor_gate.gate.judge.compare", None)
    done = cli("check", "--hook")
    assert done.code == 0 and len(done.text.splitlines()) == 1 and "ACCEPTED" in done.out


def test_the_hook_says_that_only_a_reason_accepts_overridden_rows(accepted, repo, cli, monkeypatch):
    rows = accepted + giveaways(24, 1)
    repo.commit({DATA: rows})
    repo.stage({DATA: rows + leaky(2, "more")})
    assert 'floor-gate accept test --reason "WHY"' in " ".join(cli("check", "--staged").out.split())
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    done = cli("check", "--hook")
    assert done.code == 0 and 'mend them, or accept them with `floor-gate accept test --reason "WHY"`' in done.out

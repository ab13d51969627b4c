"""The hooks as shipped, installed by real pre-commit from a git URL."""

import os
import sys

import pytest
import yaml

from tests.support import CONFIG, DATA, leaky, mirrored, must, process, write

pytestmark = pytest.mark.xdist_group("hook")
PRE_COMMIT = (sys.executable, "-m", "pre_commit")


@pytest.fixture
def hooked(repo, project_copy, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.getbasetemp() / "pre-commit"))
    entry = {"repo": project_copy.root.as_uri(), "rev": project_copy.git("rev-parse", "HEAD")}
    hooks = {"repos": [entry | {"hooks": [{"id": "floor-gate"}, {"id": "floor-gate-verify"}]}]}
    repo.stage({".pre-commit-config.yaml": yaml.safe_dump(hooks), "floor-gate.toml": CONFIG, DATA: mirrored(400)})
    must(*PRE_COMMIT, "install")
    must("git", "commit", "-m", "A clean first commit")
    return repo


def commit(*arguments, **options):
    return process("git", "commit", "-m", "change", *arguments, **options)


def test_commits_that_are_refused(hooked):
    for rows, said in ((leaky(), '"indeed"'), (mirrored(300), "too small"), (None, "no such file")):
        hooked.stage({DATA: rows})
        done = commit()
        assert (done.code, said in done.text) == (1, True), done.text
    hooked.stage({DATA: leaky()})
    write(DATA, mirrored(420))
    assert commit().code == 1  # The fix is on disk, but not staged.
    assert commit("-a").code == 0
    write(DATA, leaky())
    assert commit("-a").code == commit(DATA).code == 1
    assert hooked.git("rev-list", "--count", "HEAD") == "2"
    overridden = commit("-a", env=os.environ | {"FLOOR_GATE_OVERRIDE": "a typo"})
    assert (overridden.code, "Overridden: a typo" in overridden.text) == (0, True)


def test_all_files_and_a_range_of_refs(hooked):
    clean, cued = hooked.git("rev-parse", "HEAD"), hooked.commit({DATA: leaky()})
    hooked.stage({"README.md": "words"})
    assert commit().code == 0
    assert process(*PRE_COMMIT, "run", "--all-files").code == 1
    hooked.git("checkout", "-q", clean)
    assert process(*PRE_COMMIT, "run", "--all-files").code == 0
    assert process(*PRE_COMMIT, "run", "--from-ref", clean, "--to-ref", cued).code == 1


def test_a_first_push_is_judged_by_its_commit_and_not_the_disk(hooked):
    must(*PRE_COMMIT, "install", "--hook-type", "pre-push")
    must("git", "init", "-q", "--bare", "../remote")
    hooked.git("remote", "add", "origin", "../remote")
    hooked.git("branch", "clean")
    hooked.commit({DATA: leaky()})
    hooked.git("checkout", "-q", "clean")
    done = process("git", "push", "origin", "main")
    assert (done.code, "BLOCKED" in done.text) == (1, True), done.text
    hooked.git("checkout", "-q", "main")
    assert process("git", "push", "origin", "clean").code == 0


def test_a_commit_in_a_worktree(hooked):
    hooked.git("worktree", "add", "-q", "../linked")
    write(f"../linked/{DATA}", leaky())
    assert "BLOCKED" in commit("-a", cwd="../linked").text
    write(f"../linked/{DATA}", mirrored(420))
    assert commit("-a", cwd="../linked").code == 0


def test_the_second_hook_verifies_certificates_whatever_their_status(hooked, cli):
    cli("certify", write("other/small.jsonl", mirrored(20)), "--out", "other/certificate.json")
    hooked.stage({})
    assert commit().code == 0
    hooked.stage({"other/small.jsonl": mirrored(22)})
    done = commit()
    assert (done.code, "small.jsonl has changed" in done.text) == (1, True)

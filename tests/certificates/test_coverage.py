"""A certificate covers the files that it lists, and its hook reads what git holds."""

from pathlib import Path

import pytest

import floor_gate
from tests.support import CONFIG, DATA, PAIRS, mirrored, read, write

SHARDS = {"data/part-1.jsonl": mirrored(10), "data/part-2.jsonl": mirrored(10, 1)}
ADDED = {"data/part-3.jsonl": mirrored(10, 2)}
HOOK = ("verify", "--hook", "--any-status")


@pytest.fixture
def certified(repo, cli):
    repo.commit({"floor-gate.toml": CONFIG.replace(DATA, "data/part-*.jsonl")} | SHARDS)
    cli("certify", "test")
    repo.commit({})
    return repo


def test_a_shard_added_to_a_certified_glob_fails(certified, cli, monkeypatch):
    assert cli("verify", "certificate.json", "--any-status").code == 0
    cli("certify", "data/part-1.jsonl", *PAIRS, "--out", "../one.json")
    certified.stage(ADDED)
    done = cli("verify", "certificate.json", "--any-status")
    assert (done.code, "also holds data/part-3.jsonl" in done.out) == (1, True)
    assert cli("verify", "../one.json", "--any-status").code == 0  # It never claimed to be the split.
    with monkeypatch.context() as patch:
        patch.setenv("GIT_INDEX_FILE", ".git/index")
        assert cli(*HOOK).code == 1
    monkeypatch.chdir("..")
    assert not floor_gate.verify("repo/certificate.json", any_status=True)


def test_with_no_config_a_file_that_is_named_alike_is_pointed_out(cli):
    for path, rows in SHARDS.items():
        write(path, rows)
    cli("certify", "data/part-*.jsonl", *PAIRS)
    write("data/other.jsonl", mirrored(10))
    assert "does not cover" not in cli("verify", "certificate.json", "--any-status").out
    write(*next(iter(ADDED.items())))
    assert "does not cover data/part-3.jsonl" in cli("verify", "certificate.json", "--any-status").out


def test_the_hook_verifies_the_pushed_commit_and_not_the_disk(certified, cli, monkeypatch):
    good, stale = certified.git("rev-parse", "HEAD"), certified.commit({"data/part-1.jsonl": mirrored(12)})
    monkeypatch.setenv("PRE_COMMIT_LOCAL_BRANCH", good)
    certified.git("checkout", "-q", good)
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", good)
    monkeypatch.setenv("PRE_COMMIT_TO_REF", stale)
    assert cli(*HOOK).code == 1
    certified.git("checkout", "-q", stale)
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "0" * 40)
    monkeypatch.setenv("PRE_COMMIT_TO_REF", good)
    assert cli(*HOOK).code == 0


def test_the_hook_sees_a_change_behind_a_link(repo, cli, monkeypatch):
    Path("link.jsonl").symlink_to(write("store/rows", mirrored(10)))
    cli("certify", "link.jsonl", *PAIRS)
    repo.commit({})
    repo.stage({"store/rows": mirrored(12)})
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert cli(*HOOK).code == 1


def test_the_hook_wants_the_data_in_git_unless_git_ignores_it(repo, cli, monkeypatch):
    cli("certify", write("sub/d.jsonl", mirrored(10)), *PAIRS, "--out", "sub/certificate.json")
    repo.git("add", "sub/certificate.json")
    monkeypatch.setenv("GIT_INDEX_FILE", str(Path(".git/index").resolve()))
    done = cli(*HOOK)
    assert (done.code, "`git add` it" in done.err) == (2, True)
    write(".gitignore", "*.jsonl")
    assert cli(*HOOK).code == 0


def test_a_certificate_of_some_of_the_numbered_shards_fails(cli):
    """Releases before 0.4.0 wrote such certificates."""
    cli("certify", write("one.jsonl", mirrored(20)), *PAIRS)
    shard = write("test-00000-of-00002.jsonl", mirrored(20))
    write("certificate.json", read("certificate.json").replace("one.jsonl", shard.name))
    done = cli("verify", "certificate.json", "--any-status")
    assert (done.code, "test-00001-of-00002" in done.out) == (1, True)

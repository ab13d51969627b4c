"""The ways in which real repositories hold their data."""

import shutil
import subprocess
from pathlib import Path

import pytest

from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import expand
from floor_gate.data.sources.stores import Folder
from tests.support import CONFIG, DATA, Repo, mirrored, must, write
from tests.support.ci import use_lfs

JSON = ("--format", "json")


def snapshots(repo):
    repository = Repository.around(repo.root)
    return [Snapshot.of_commit(repository, "HEAD"), Snapshot.of_index(repository), Snapshot.of_work_tree(repository)]


@pytest.mark.parametrize("storage", ["elsewhere", "{outside}/store"])
def test_lfs_storage_moves_the_store(repo, cli, storage):
    repo.git("config", "lfs.storage", storage.format(outside=repo.root.parent))
    use_lfs(repo)
    repo.start(mirrored(20))
    repo.stage({DATA: mirrored(22)})
    done = cli("check", "--staged", *JSON).split
    assert (done["base"]["units"], done["units"]) == (20, 22)


def test_a_clean_filter_is_undone(repo, cli):
    repo.git("config", "filter.packed.clean", "base64")
    repo.git("config", "filter.packed.smudge", "base64 -d")
    write(".gitattributes", "*.jsonl filter=packed\n")
    repo.start(mirrored(20))
    repo.stage({DATA: mirrored(22)})
    assert "right" not in repo.git("show", f":{DATA}")
    done = cli("check", "--staged", *JSON).split
    assert (done["base"]["units"], done["units"]) == (20, 22)


def test_a_sparse_checkout_is_read_from_git(repo, cli):
    base = repo.start(mirrored(20))
    repo.commit({DATA: mirrored(22)})
    repo.git("sparse-checkout", "set", "docs")
    assert not Path(DATA).exists()
    assert cli("check", "--base", base, *JSON).split["units"] == 22


def test_data_in_a_submodule_is_gated(repo, cli, monkeypatch):
    inner = Repo(repo.root.parent / "inner")
    inner.commit({"test.jsonl": mirrored(20)})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(inner.root), "data")
    base = repo.commit({"floor-gate.toml": CONFIG})
    write(DATA, mirrored(22))
    assert cli("check", *JSON).split["units"] == 22
    must("git", "commit", "-qam", "more", cwd="data")
    repo.stage({})
    with monkeypatch.context() as hook:
        hook.setenv("GIT_INDEX_FILE", str(repo.root / ".git/index"))
        done = cli("check", "--hook", *JSON).split
    assert (done["base"]["units"], done["units"]) == (20, 22)
    repo.commit({})
    shutil.rmtree("data")
    Path("data").mkdir()
    absent = cli("check", "--base", base)
    assert absent.code == 2
    assert "git submodule update" in absent.err


def test_a_linked_config_that_gains_a_split(repo, cli):
    Path("floor-gate.toml").symlink_to("settings/real.toml")
    repo.commit({"settings/real.toml": CONFIG, DATA: mirrored(20), "data/other.jsonl": mirrored(20)})
    repo.stage({"settings/real.toml": CONFIG + CONFIG.replace("test", "other")})
    assert cli("check", "--staged").code == 1


def test_a_linked_folder_is_followed(repo, cli):
    Path("data").symlink_to("releases/v1")
    repo.commit({"floor-gate.toml": CONFIG, "releases/v1/test.jsonl": mirrored(20)})
    repo.stage({"releases/v1/test.jsonl": mirrored(22)})
    assert cli("check", "--staged", *JSON).split["units"] == cli("check", *JSON).split["units"] == 22


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("d/*.json", ["d/*.json", "d/a.json", "d/a1.json", "d/a[1].json", "d/rows.certificate.json"]),
        ("d/a[1].json", ["d/a[1].json"]),
        ("d/a[0-9].json", ["d/a1.json"]),
        ("**/b.json", ["d/e/b.json", "link/b.json"]),
        ("link/*", ["link/b.json"]),
        ("d/.*", ["d/.hidden.json"]),
    ],
)
def test_a_pattern_means_the_same_on_disk_and_in_git(repo, pattern, expected):
    names = ["*", "a", "a1", "a[1]", "rows.certificate", "e/b", ".hidden"]
    Path("link").symlink_to("d/e")
    certificate = '{"payloadType": "", "statement": {}, "signatures": []}'
    repo.commit({f"d/{name}.json": "[{}]" for name in names} | {"d/a.certificate.json": certificate})
    assert [expand([pattern], store) for store in (Folder(repo.root), *snapshots(repo))] == [expected] * 4


def test_the_number_of_git_calls_does_not_grow_with_the_files(repo, monkeypatch):
    files = {f"d/{number}.txt": f"{number}\n" * number for number in range(40)}
    repo.commit(files)
    snapshot, calls, run = snapshots(repo)[0], [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda command, **options: calls.append(command) or run(command, **options))
    assert snapshot.read_all(list(files)) == [text.encode() for text in files.values()]
    assert len(calls) <= 3

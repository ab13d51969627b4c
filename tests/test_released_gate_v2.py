"""What release 0.2.0 decided and stored. `frozen/0.2.0/` was recorded from it, and is never made again."""

import json
import shutil

import pytest

from tests.support import ROOT, read, read_rows
from tests.test_released import assert_still_given

FROZEN = ROOT / "tests/frozen/0.2.0"


def each(pattern):
    paths = sorted(FROZEN.glob(pattern))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=[path.name.partition(".")[0] for path in paths])


@pytest.fixture(autouse=True)
def _frozen_files(repo):
    shutil.copytree(FROZEN, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.json"))


@each("certify/*.json")
def test_certify_gives_what_it_gave(cli, path):
    # The entry that names gate-v1 now gives what its namesake under gate-v2 gave.
    old = json.loads(read(path.with_stem(path.stem.removesuffix("-v1"))))
    old["split"]["name"] = path.stem
    done = cli("certify", path.stem, "--config", old["config"], "--format", "json")
    assert done.code == old["code"]
    assert_still_given(old["split"], done.split)
    assert set(old["warnings"]) <= {warning["code"] for warning in done.split["warnings"]}


@each("*.certificate.json")
def test_certificates_verify_and_replay(cli, path):
    done = cli("verify", shutil.copy(path, "."), "--trust", "key.pub", "--replay", "--any-status")
    assert done.code == 0, done.text
    assert "every figure agrees" in done.out


@each("check/*.json")
def test_check_decides_what_it_decided(cli, repo, path):
    old = json.loads(read(path))
    base = read_rows(old["file"]) + [row for name in old["earlier"] for row in read_rows(f"changes/{name}.jsonl")]
    repo.commit({old["file"]: base})
    repo.stage({old["file"]: base[old["removed"] :] + read_rows(f"changes/{old['added']}.jsonl")})
    done = cli("check", "--staged", "--format", "json")
    assert done.code == old["code"]
    assert_still_given(old["split"], done.split)


@pytest.mark.parametrize(("worklist", "edits"), [("worklist.csv", 74), ("worklist.jsonl", 10)])
def test_a_worklist_still_finds_its_texts(cli, worklist, edits):
    cli("fix", "accepted", "--edits", worklist, "--out", "edited.jsonl")
    rows = zip(read_rows("accepted.jsonl"), read_rows("edited.jsonl"), strict=True)
    changed = [(old, new) for old, new in rows if old != new]
    assert len(changed) == edits
    assert all(old == new | {"right": new["right"] + " indeed"} for old, new in changed)

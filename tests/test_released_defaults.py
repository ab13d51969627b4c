"""What release 0.3.0 stored under defaults that have since changed. `frozen/0.3.0/` is never made again."""

import shutil

import pytest

import floor_gate
from tests.support import ROOT, read, write


@pytest.fixture(autouse=True)
def _frozen_files(_own_folder_and_environment):
    shutil.copytree(ROOT / "tests/frozen/0.3.0", ".", dirs_exist_ok=True)


@pytest.mark.parametrize("name", ["pictures", "clean", "floor-v1", "western", "wide"])
def test_certificates_replay_as_they_were_read(cli, name):
    """Two have a question column that they did not read, and two had their encoding guessed."""
    done = cli("verify", f"{name}.certificate.json", "--trust", "key.pub", "--replay", "--any-status")
    assert (done.code, "every figure agrees" in done.out) == (0, True), done.text
    assert ("no question was read" in done.out) == (name in ("clean", "western", "wide"))


def test_a_pass_under_the_old_default_is_no_pass():
    assert not floor_gate.verify("gate-v1.certificate.json")
    assert floor_gate.verify("gate-v1.certificate.json", any_status=True)


def test_a_config_that_names_the_old_default_runs_the_new_one_with_a_notice(cli, caplog):
    write("unnamed.jsonl", "".join(read("unnamed.jsonl").splitlines(True)[:30]))
    done = cli("certify", "unnamed", "--config", "gate-v1.toml", "--format", "json")
    assert (done.split["method"], done.err.count("names gate-v1, which is gone")) == ("gate-v2", 1)
    shutil.copy("gate-v1.toml", "floor-gate.toml")
    assert floor_gate.certify("unnamed").method == "gate-v2"
    assert "names gate-v1" in caplog.text


def test_the_old_default_cannot_be_asked_for(cli):
    done = cli("certify", "clean", "--method", "gate-v1")
    assert (done.code, "Leave `method` out" in done.err) == (2, True)

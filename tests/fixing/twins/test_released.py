"""What release 0.4.0 stored for a split with twins. `frozen/0.4.0/` is never made again."""

import shutil

import pytest

import floor_gate
from tests.support import ROOT, read, read_rows, write

KEYS = {"choices": "options", "key": "answer", "twins": True}


@pytest.fixture(autouse=True)
def _frozen_files(repo):
    shutil.copytree(ROOT / "tests/frozen/0.4.0", ".", dirs_exist_ok=True)


def test_the_signed_certificate_replays(cli):
    done = cli("verify", "twinned.certificate.json", "--replay", "--any-status")
    assert (done.code, "signed by trusted key" in done.out, "every figure agrees" in done.out) == (0, True, True)


def test_the_origin_file_still_marks_the_twins():
    assert floor_gate.certify("twinned").origin.twins == 36


def test_the_config_and_baseline_let_the_split_through(cli, repo):
    repo.commit({})
    assert cli("check", "--all").code == 0
    repo.commit({"floor-gate.toml": read("floor-gate.toml").partition("[split.accept]")[0]})
    assert cli("check", "--all").code == 1


def test_the_review_sheet_gives_its_copy_again():
    floor_gate.fix("stock.jsonl", review="twinned.changes.csv", out="again.jsonl", **KEYS)
    assert read("again.jsonl") == read("twinned.jsonl")


def test_the_candidates_give_every_wrong_option_a_twin():
    done = floor_gate.fix("stock.jsonl", candidates="twins.jsonl", out="again.jsonl", **KEYS)
    offered = {twin["question"] for line in read_rows("twins.jsonl") for twin in line["twins"]}
    assert (done.twins.added, done.twins.missing) == (36, 0)
    assert {row["question"] for row in read_rows("again.jsonl")[12:]} <= offered


def test_the_wanted_file_opens_whole_once_it_is_filled_in():
    lines, twins = read_rows("wanted.jsonl"), read_rows("twinned.jsonl")[12:]
    for blank, twin in zip((blank for line in lines for blank in line["twins"]), twins, strict=True):
        blank["question"] = twin["question"]
    floor_gate.fix("stock.jsonl", candidates=write("filled.jsonl", lines), out="again.jsonl", **KEYS)
    assert read("again.jsonl") == read("twinned.jsonl")

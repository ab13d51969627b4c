"""`floor-gate.origin`, and what a certificate says of a mended split's rows."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import floor_gate
from floor_gate.core.origin import CHOSEN, MODEL_WRITTEN, TWIN
from floor_gate.fixing.outputs import record_origins
from tests.support import CONFIG, DATA, PAIRS, mirrored, read, split_of, write

PAIR = {"right": "right", "wrong": "wrong"}
# Row 10 has the answers of row 0, the other way round, as a twin would.
ROWS = [row | {"question": f"Why {'ab' * at}?"} for at, row in enumerate(mirrored(20))]
KINDS = {1: {CHOSEN}, 2: {CHOSEN, MODEL_WRITTEN}, 10: {TWIN, MODEL_WRITTEN}}
COUNTS = {"chosen": 2, "twins": 1, "model_written": 2}


def record(kinds=KINDS, config=None):
    origins = {row: frozenset(own) for row, own in kinds.items()}
    return record_origins(replace(split_of(ROWS, **PAIR), origins=origins), config)


def origin(data, **keys):
    found = floor_gate.certify(data, **keys).origin
    return found and found.model_dump()


def test_it_survives_a_move_another_order_and_edits_to_other_rows(repo, monkeypatch):
    assert record() == repo.root / "floor-gate.origin"
    write("deep/moved.jsonl", [*ROWS[:0:-1], ROWS[0] | {"wrong": "Edited."}])
    monkeypatch.chdir("deep")
    assert origin("moved.jsonl", **PAIR) == origin("moved.jsonl") == COUNTS


def test_without_the_question_an_original_is_not_taken_for_its_twin():
    record()
    assert origin(write("all.jsonl", ROWS), question=False, **PAIR) == COUNTS
    assert origin(write("first.jsonl", ROWS[:1] + ROWS[3:10]), question=False, **PAIR) is None


def test_it_gives_no_answer_away_and_adds_to_what_was_there():
    first = read(record())
    Path("floor-gate.origin").unlink()
    record({1: {CHOSEN}})
    swapped = split_of([row | {"right": row["wrong"], "wrong": row["right"]} for row in ROWS], **PAIR)
    record_origins(replace(swapped, origins={row: frozenset(KINDS[row]) for row in (2, 10)}), None)
    assert read("floor-gate.origin") == first


@pytest.mark.parametrize("config", ["floor-gate.toml", "settings/floor-gate.toml"])
def test_certificates_cards_and_verify_say_it_and_a_replay_does_not_need_the_file(repo, cli, config):
    write(config, CONFIG.replace("data/", "../data/" if "/" in config else "data/"))
    path = record(config=Path(config))
    assert path == repo.root / Path(config).with_name("floor-gate.origin")
    repo.commit({DATA: ROWS})
    cli("report", "test", "--config", config, "--card", "card.md")
    assert "2 hold model-written text" in read("card.md").replace("\\", "")
    cli("check", "--all", "--config", config, "--out", "out")
    for certificate in ("card.test.certificate.json", "out/test.certificate.json"):
        assert json.loads(read(certificate))["statement"]["predicate"]["origin"] == COUNTS
    path.unlink()
    done = cli("verify", "card.test.certificate.json", "--replay", "--any-status")
    assert (done.code, "2 had options chosen" in " ".join(done.out.split())) == (0, True)


def test_a_merge_conflict_loses_nothing_and_other_damage_is_an_error(cli):
    lines = read(record()).splitlines()
    write("floor-gate.origin", "\n".join(["<<<<<<< HEAD", lines[1], "=======", *lines[2:], ">>>>>>> other"]))
    assert origin(write(DATA, ROWS), **PAIR) == COUNTS
    shutil.copy(DATA, "floor-gate.origin")
    done = cli("certify", DATA, *PAIRS)
    assert (done.code, "floor-gate.origin, line 1" in done.err) == (2, True)


def test_a_mistyped_config_is_an_error_even_beside_a_file(cli):
    assert cli("certify", write(DATA, ROWS), *PAIRS, "--config", "flor-gate.toml").code == 2

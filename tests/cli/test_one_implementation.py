"""A command and the function of its name accept and refuse the same things, and write the same files."""

import argparse
import inspect
from importlib import import_module
from pathlib import Path

import pytest

import floor_gate
from floor_gate.cli.flags import SPLIT_KEYS
from floor_gate.data import load
from floor_gate.discover.opening import as_flags
from tests.support import cue_free, write

KEYS = {"right": "right", "wrong": "wrong"}


@pytest.fixture
def data():
    rows = cue_free("pairs", 120, share=0.8)
    return write("d.jsonl", [row | {"more": f"indeed {row['wrong']}"} for row in rows])


@pytest.mark.parametrize("name", ["certify", "fix", "repair", "audit", "scan", "verify"])
def test_each_flag_is_a_keyword(name):
    parser = argparse.ArgumentParser()
    import_module(f"floor_gate.cli.commands.{name}").add_flags(parser)
    flags = {action.dest for action in parser._actions if action.option_strings}
    keywords = inspect.getfullargspec(getattr(floor_gate, name)).kwonlyargs
    assert flags - {"help", "format", "hook", *SPLIT_KEYS} == {word for word in keywords if not word.startswith("_")}


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("fix", {"reader_model": "/nonexistent"}, "needs options to choose among"),
        ("fix", {"reader": True}, "needs options to choose among"),
        ("fix", {"keep_options": 1}, "nothing to choose from"),
        ("fix", {"checker": "judge"}, "needs the name of a model"),
        ("fix", {"wanted": "d.jsonl"}, "already exists"),
        ("certify", {"signing_key": "absent.pem"}, "does not name a file"),
        ("certify", {"out": "d.jsonl"}, "d.jsonl"),
        ("repair", {"out": "d.jsonl"}, "is the input"),
        ("repair", {"signing_key": "absent.pem"}, "does not name a file"),
    ],
)
def test_both_refuse_in_the_same_words(cli, data, name, given, cause):
    given = KEYS | {"out": "copy.jsonl"} | given
    with pytest.raises(floor_gate.FloorGateError, match=cause) as refusal:
        getattr(floor_gate, name)(data, **given)
    run = cli(name, data, *as_flags(given).split())
    assert run.code == 2
    assert str(refusal.value) in run.err
    assert not Path("copy.jsonl").exists()


@pytest.mark.slow
def test_both_write_the_same_copy(cli, data):
    given = KEYS | {"wrong_from": "more"}
    fixed = floor_gate.fix(data, out="python.jsonl", **given)
    run = cli("fix", data, "--out", "command.jsonl", *as_flags(given).split(), "--format", "json")
    assert fixed.replaced.texts == run.split["replaced"]["texts"] > 0
    assert Path("python.jsonl").read_bytes() == Path("command.jsonl").read_bytes()


@pytest.mark.parametrize("command", ["certify", "report", "report --out list.csv", "audit", "prune"])
def test_a_command_parses_a_file_once(cli, monkeypatch, command):
    parsed, read_rows = [], load.read_rows
    monkeypatch.setattr(
        load, "read_rows", lambda data, request: parsed.append(request.file) or read_rows(data, request)
    )
    write("d.jsonl", cue_free("pairs", 60, share=0.8))
    assert cli(*command.split(), "d.jsonl", *as_flags(KEYS).split()).code in (0, 1)
    assert parsed == ["d.jsonl"]

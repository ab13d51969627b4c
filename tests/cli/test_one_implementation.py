"""A command and the function of its name accept and refuse the same things, and write the same files."""

import argparse
import inspect
from importlib import import_module
from pathlib import Path

import pytest

import floor_gate
from floor_gate.cli.flags import SPLIT_KEYS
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


def test_both_write_the_same_copy(cli, data):
    given = KEYS | {"wrong_from": "more"}
    fixed = floor_gate.fix(data, out="python.jsonl", **given)
    run = cli("fix", data, "--out", "command.jsonl", *as_flags(given).split(), "--format", "json")
    assert fixed.replaced.texts == run.split["replaced"]["texts"] > 0
    assert Path("python.jsonl").read_bytes() == Path("command.jsonl").read_bytes()

"""What long work shows, and that spreading it over the cores changes nothing."""

import re
import sys
from functools import partial
from pathlib import Path

import pytest

from floor_gate.core import processes
from floor_gate.stats.methods.registry import Method
from tests.support import CONFIG, cue_free, leaky, mirrored, write

PAIRS = ("--right", "right", "--wrong", "wrong")
BAR = re.compile(r"\[(#*) *\] +(\d+)% ([^\r]*)")


@pytest.fixture
def terminal(cli, monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
        return cli(*arguments)

    return run


def test_a_terminal_gets_a_bar_with_the_share_of_the_shuffles(terminal, monkeypatch):
    monkeypatch.setenv("FLOOR_GATE_THREADS", "2")
    shown = BAR.findall(terminal("certify", write("a.jsonl", mirrored(40)), *PAIRS).err)
    assert shown == [
        ("", "0", "a: testing 80 texts, shuffle 0 of 39"),
        ("#" * 9, "48", "a: testing 80 texts, shuffle 19 of 39"),
        ("#" * 20, "100", "a: testing 80 texts, shuffle 39 of 39"),
    ]


def test_over_several_splits_the_bar_never_runs_backwards(terminal):
    files = [write(f"{name}.jsonl", mirrored(40, name)) for name in "ab"]
    shares = [int(share) for _, share, _ in BAR.findall(terminal("certify", *files, *PAIRS).err)]
    assert shares == sorted(shares)
    assert set(shares) == {0, 50, 100}


def test_a_log_gets_no_bar(cli):
    logged = cli("certify", write("a.jsonl", mirrored(40)), *PAIRS).err
    assert logged.startswith("a: reading the surface of 80 texts\n")
    assert "\r" not in logged
    assert not BAR.search(logged)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["check --all --no-cache", "check --staged --no-cache", "certify --out ."])
def test_other_processes_give_the_same_reports(cli, repo, monkeypatch, command):
    files = {f"data/{at}.jsonl": cue_free("pairs", 30, at % 6) for at in range(7)}
    files |= {"data/7.jsonl": leaky(60), "data/8.jsonl": '{"right": "a"}\n'}
    config = "".join(CONFIG.replace("test", Path(path).stem) for path in files)
    repo.commit({"floor-gate.toml": config, **files})
    repo.stage({path: rows[:-1] for path, rows in files.items()})
    monkeypatch.setenv("FLOOR_GATE_THREADS", "1")
    alone = cli(*command.split(), "--format", "json")
    assert sum("tests" in split for split in alone.splits) == 8

    monkeypatch.setenv("FLOOR_GATE_THREADS", "2")
    monkeypatch.setattr(processes, "map_on_cores", partial(processes.map_on_cores, patience=0))
    monkeypatch.setattr(processes, "_QUEUED", len(files))
    monkeypatch.delattr(Method, "run")  # So nothing can be tested in this process.
    spread = cli(*command.split(), "--format", "json")
    assert (spread.code, spread.splits) == (alone.code, alone.splits)

"""What a SOURCE names, when a config declares some of it."""

import pytest

import floor_gate
from tests.support import CONFIG, DATA, PAIRS, leaky, mirrored, write


def test_a_declared_first_shard_is_kept(repo, cli, monkeypatch):
    repo.start(mirrored(20))
    write("data/more.jsonl", mirrored(10, 1))
    assert floor_gate.certify([DATA, "data/more.jsonl"]).units == 30
    assert floor_gate.certify([DATA]).units == 20
    assert floor_gate.certify(DATA, files="data/more.jsonl").units == 30
    assert cli("certify", DATA, "--files", "data/more.jsonl", "--format", "json").split["units"] == 30
    assert floor_gate.certify("test", files=["data/more.jsonl"]).units == 10  # Beside a name, a key replaces.
    monkeypatch.chdir("data")
    assert floor_gate.certify(["test.jsonl", "more.jsonl"]).units == 30


@pytest.mark.parametrize(
    ("folder", "arguments"),
    [
        (".", (DATA, *PAIRS)),
        (".", (DATA,)),
        (".", ("data/t*", *PAIRS)),
        (".", ("open.jsonl", "--files", DATA, *PAIRS)),
        ("data", ("./test.jsonl", *PAIRS)),
        ("..", (f"repo/{DATA}", *PAIRS)),
    ],
)
def test_a_private_file_stays_private_however_it_is_named(repo, cli, monkeypatch, folder, arguments):
    write("floor-gate.toml", CONFIG.replace(DATA, "data/*.jsonl") + "private = true\n")
    write(DATA, leaky(60))
    write("open.jsonl", mirrored(4, 1))
    monkeypatch.chdir(folder)
    done = cli("certify", *arguments)
    assert (done.code, "indeed" in done.text) == (1, False)
    assert "indeed" in cli("certify", *arguments, "--no-private").text


def test_other_files_are_not_private_and_a_broken_config_cannot_say(repo, cli):
    repo.start(mirrored(4), CONFIG + "private = true\n")
    assert "indeed" in cli("certify", write("open.jsonl", leaky(60)), *PAIRS).text
    write("floor-gate.toml", "[")
    done = cli("certify", DATA, *PAIRS)
    assert (done.code, "--no-private" in done.err) == (2, True)
    assert cli("certify", DATA, *PAIRS, "--private").code == 1

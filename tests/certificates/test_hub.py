"""Datasets on the Hub, through the real client and a server of our own."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

import floor_gate
from floor_gate.data.sources.hub import Address, is_hub_remote
from tests.support import DATA, PAIRS, ROOT, Repo, leaky, mirrored, must, read
from tests.support.hub import local_hub

QUIZ, JSON = "hf://datasets/org/quiz", ("--format", "json")
CARD = """---
configs:
- config_name: default
  data_files:
  - {split: test, path: data/test-*}
  - {split: validation, path: data/dev.jsonl}
---
"""
ROWS = leaky(45)
SHARDS = {"data/test-0.jsonl": ROWS[:15], "data/test-1.jsonl": ROWS[15:30]}
FILES = {"README.md": CARD, **SHARDS, "data/dev.jsonl": ROWS[30:], "raw/dump.jsonl": ROWS, "a.png": 10**10}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with local_hub(monkeypatch, tmp_path / "home") as made:
        made.first = made.commit(FILES)
        yield made


@pytest.mark.slow
def test_only_the_cards_splits_are_fetched_once_and_at_one_commit(cli, hub):
    hub.after_look_up = lambda: hub.commit(FILES | {"data/dev.jsonl": ROWS})
    done = cli("certify", QUIZ, f"{QUIZ}/data/dev.jsonl", "--out", "out", *JSON)
    assert [(split["name"], split["groups"]) for split in done.splits] == [
        ("test", 30),
        ("validation", 15),
        ("dev", 15),
    ]
    assert (hub.first in done.err, hub.looked_up) == (True, ["main"])
    assert hub.fetched == ["README.md", *SHARDS, "data/dev.jsonl"]


@pytest.mark.slow
def test_a_certificate_names_files_as_a_clone_would_and_is_verified_on_the_hub(cli, hub):
    cli("certify", f"{QUIZ}/data/test-*", *PAIRS)
    assert [subject["name"] for subject in json.loads(read("certificate.json"))["statement"]["subject"]] == list(SHARDS)
    hub.commit(FILES | {"data/test-1.jsonl": ROWS[:3]}, "refs/pr/1")
    verify = ("verify", "certificate.json", "--any-status", "--data")
    places = ["", "/data", "/data/test-0.jsonl", "@refs/pr/1", "/raw"]
    assert [cli(*verify, QUIZ + place).code for place in places] == [0, 0, 0, 1, 2]


@pytest.mark.parametrize("command", [("scan", QUIZ), ("certify", QUIZ), ("certify", f"{QUIZ}/data/test-*", *PAIRS)])
def test_a_missing_shard_is_named(cli, hub, command):
    hub.commit({"README.md": CARD, "data/test-00000-of-00002.jsonl": ROWS, "data/dev.jsonl": ROWS[30:]})
    done = cli(*command)
    assert (done.code, "lacks data/test-00001-of-00002.jsonl" in done.err) == (2, True)


def test_a_cards_command_names_the_commit(cli, hub):
    cli("report", f"{QUIZ}/data/dev.jsonl", "--card", "card.md")
    command = shlex.split(re.search(r"floor-gate (verify .*)", read("card.md"))[1])
    hub.commit({})
    assert (f"{QUIZ}@{hub.first}" in command, cli(*command).code) == (True, 0)


def test_the_repositorys_config_says_how_to_read_it_and_what_is_private(cli, hub):
    config = '[[split]]\nname = "mine"\nfiles = "d.jsonl"\nright = "wrong"\nwrong = "right"\nprivate = true\n'
    hub.commit({"floor-gate.toml": config, "d.jsonl": leaky(80)})
    split = cli("certify", QUIZ, *JSON).split
    assert (split["name"], split["findings"][0]["examples"]) == ("mine", [])


@pytest.mark.parametrize(
    ("files", "limit"), [({"d.jsonl": 2**30}, "file size"), ({f"{n}.jsonl": 2**29 for n in range(5)}, "download")]
)
def test_what_is_too_large_is_refused_before_it_is_fetched(cli, hub, files, limit):
    hub.commit(files | {"0.jsonl": ROWS} if limit == "file size" else files)
    done = cli("certify", f"{QUIZ}/*.jsonl")
    assert (done.code, f"over the {limit} limit" in done.err, hub.fetched) == (2, True, [])


@pytest.mark.parametrize(
    ("address", "fix"),
    [
        ("hf://datasets/org/gone", "Check the name"),
        (f"{QUIZ}@v9", "no such revision"),
        (f"{QUIZ}/gone.csv", "names no data file"),
        ("hf://org/quiz", "Write hf://datasets/OWNER/NAME"),
    ],
)
def test_what_is_not_there(cli, hub, address, fix):
    done = cli("certify", address)
    assert (done.code, fix in done.err) == (2, True)


@pytest.mark.parametrize(("gated", "fix"), [(False, "if it is private, log in"), (True, "Ask for access")])
def test_a_private_or_gated_repository_needs_the_token(cli, hub, monkeypatch, gated, fix):
    hub.token, hub.gated = "made-up", gated
    done = cli("certify", f"{QUIZ}/data/dev.jsonl")
    assert (done.code, fix in done.err) == (2, True)
    monkeypatch.setenv("HF_TOKEN", "made-up")
    assert cli("certify", f"{QUIZ}/data/dev.jsonl").code == 1


def test_no_network_and_no_client(cli, hub, monkeypatch):
    hub.stop()
    done = cli("certify", QUIZ)
    assert (done.code, "Check the network" in done.err) == (2, True)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert "`hub` extra" in cli("certify", QUIZ).err


def test_a_cached_commit_works_offline(cli, hub):
    pinned = f"{QUIZ}@{hub.first}"
    online = cli("certify", f"{QUIZ}/data/dev.jsonl", *JSON).split
    hub.stop()
    assert cli("certify", f"{pinned}/data/dev.jsonl", *JSON).split["items_sha256"] == online["items_sha256"]
    assert cli("certify", f"{QUIZ}/data/dev.jsonl").code == 2


@pytest.mark.parametrize(
    ("files", "sizes"),
    [
        (
            {"art_test.jsonl": ROWS[:15], "law_test.jsonl": ROWS[15:30], "dev.jsonl": ROWS[30:], "dump.jsonl": ROWS},
            {"test": 30, "validation": 15},
        ),
        ({"README.md": "---\nlicense: mit\n---\n", "art.jsonl": ROWS[:15], "law.jsonl": ROWS[15:]}, {"train": 45}),
        ({"art.jsonl": ROWS[:15], "law.jsonl": [row | {"id": 1} for row in ROWS[15:]]}, {"art": 15, "law": 30}),
        (FILES | {"README.md": "", ".huggingface.yaml": CARD.replace("---", "")}, {"test": 30, "validation": 15}),
    ],
    ids=["by their names", "no names", "other columns", "a card of its own"],
)
@pytest.mark.parametrize("command", ["certify", "scan"])
def test_a_repository_is_divided_as_datasets_does(cli, hub, command, files, sizes):
    hub.commit(files)
    assert {split["name"]: split["groups"] for split in cli(command, QUIZ, "--out", "out", *JSON).splits} == sizes


def test_a_command_for_one_split_lists_them(cli, hub):
    done = cli("prune", QUIZ)
    assert (done.code, f"{QUIZ}/data/dev.jsonl" in done.err) == (2, True)
    assert cli("prune", f"{QUIZ}/data/dev.jsonl", "--keep", 10, "--out", "kept.jsonl").code == 0
    assert len(read("kept.jsonl").splitlines()) == 10


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (f"{QUIZ}@refs/pr/12/a/b.csv", ("refs/pr/12", "a/b.csv")),
        (f"{QUIZ}@a%2Fb/", ("a/b", "")),
        (f"{QUIZ}/a@b.csv", (None, "a@b.csv")),
    ],
)
def test_an_address_is_read_as_text_or_as_a_path(text, parts):
    assert Address.of(text) == Address.of(Path(text)) == ("org/quiz", *parts)


def test_a_remote_is_the_hubs_by_its_host_alone():
    hubs = ["https://me:x@huggingface.co/datasets/a/b", "git@hf.co:datasets/a/b", "ssh://git@hf.co/datasets/a/b"]
    others = ["https://example.invalid/huggingface.co/b", "git@example.invalid:hf.co/b", "/srv/hf.co", ""]
    assert list(filter(is_hub_remote, hubs + others)) == hubs


@pytest.mark.slow
def test_the_recipe_for_a_pull_request_blocks_a_leaky_one(cli, tmp_path, monkeypatch):
    origin = Repo(tmp_path / "origin")
    main = origin.start()
    origin.git("update-ref", "refs/pr/1", origin.commit({DATA: mirrored(420) + leaky(300, 1)}))
    origin.git("reset", "--hard", main)
    must("git", "clone", "--no-local", origin.root, "clone")
    monkeypatch.chdir("clone")
    recipe = re.search(
        r"### A pull request on the Hub.*?```sh\n(.*?)```", read(ROOT / "docs/certificates.md"), re.DOTALL
    )
    *fetching, check = map(shlex.split, recipe[1].splitlines())
    for command in fetching:
        must(*command)
    done = cli(*check[1:])
    assert (done.code, "BLOCKED" in done.out) == (1, True)


@pytest.mark.slow
def test_scan_reads_a_repository_and_a_failed_download_stops_it(cli, hub):
    hub.broken = ["data/dev.jsonl"]
    assert cli("scan", QUIZ).code == 2
    hub.broken = []
    done = cli("scan", QUIZ, "--out", "out", *JSON)
    files = sorted(file for split in done.splits for file in split["reading"]["files"])
    assert files == [f"{QUIZ}@{hub.first}/data/{name}" for name in ("dev.jsonl", "test-*")]
    assert (hub.first in done.err, hub.fetched) == (True, ["README.md", *SHARDS, "data/dev.jsonl"])
    assert cli("verify", *Path("out").iterdir(), "--any-status", "--data", QUIZ).code == 0
    assert floor_gate.certify(f"{QUIZ}/data/dev.jsonl").groups == 15


def test_init_writes_no_workflow_in_a_clone_from_the_hub(cli, repo):
    repo.commit({DATA: ROWS})
    repo.git("remote", "add", "origin", "git@hf.co:datasets/org/quiz")
    done = cli("init", "--yes", "--no-hook")
    assert (done.code, "refs/pr/1" in done.out, Path(".github").exists()) == (0, True, False)

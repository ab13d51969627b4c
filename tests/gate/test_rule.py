"""A change that alters the config, or what the config means, together with the data."""

import json
import shutil
from pathlib import Path

import pytest

from floor_gate.data.readers import nested
from tests.support import DATA, cue_free, mirrored, read, write
from tests.support.changes import PAIRED, config, faults, renamed, tagged, with_giveaway
from tests.support.ci import use_lfs

JSON = ("--format", "json")
REPORT = {"enforce": "report"}
# Small splits are quick to test. They are accepted as small, and still fail on a cue.
SMALL = {"accept": {"reason": "It is still small.", "reasons": ["source_below_floor"]}}
SPLIT = PAIRED | SMALL
CLEAN, MORE = mirrored(60), mirrored(20, 1)
LEAKY = with_giveaway(CLEAN)
ASKED = [row | {"question": f"What is number {at}?"} for at, row in enumerate(CLEAN)]
OPTIONS = {"name": "test", "files": DATA, "choices": ["a", "b"], "key": "key", "shuffled": True} | SMALL
LABELLED = {"name": "test", "files": DATA, "text": "text", "label": "label"} | SMALL
SHARDS = SPLIT | {"files": "data/*.json"}
DOUBLE = CLEAN + mirrored(60, 2)


def as_options(rows):
    return [{"a": row["right"], "b": row["wrong"], "key": "A"} for row in rows]


def as_labelled(right, wrong):
    return [
        {"text": row[side], "label": label} for row in CLEAN for side, label in (("right", right), ("wrong", wrong))
    ]


def as_table(rows, *header):
    return "".join("\t".join(cells) + "\n" for cells in [*filter(None, [header]), *(row.values() for row in rows)])


@pytest.fixture
def propose(repo, cli):
    """Commits the base and the change, and gives what runs the gate on them."""

    def commit(before, after):
        base = repo.commit(before)
        repo.commit(after)
        return lambda *flags: cli("check", "--base", base, *JSON, *flags)

    return commit


BLOCKED = {
    "the question is dropped while its column is renamed and made to leak": (
        config(SPLIT | {"question": "question"}) | {DATA: ASKED},
        config(SPLIT) | {DATA: [row | {"prompt": row["right"]} for row in CLEAN]},
        "redeclared",
    ),
    "another layout brings a where that hides leaky rows": (
        config(SPLIT) | {DATA: CLEAN},
        config(OPTIONS | {"where": {"keep": 1}})
        | {DATA: tagged(as_options(CLEAN), keep=1) + tagged(as_options(LEAKY), keep=0)},
        "redeclared",
    ),
    "a renamed column brings a where that hides leaky rows": (
        config(SPLIT) | {DATA: CLEAN},
        config(SPLIT | {"wrong": "bad", "where": {"keep": 1}})
        | {DATA: renamed(tagged(CLEAN, keep=1) + tagged(LEAKY, keep=0), wrong="bad")},
        "surface",
    ),
    "the key moves to a copy of a column that is made to leak": (
        config(SPLIT) | {DATA: CLEAN},
        config(SPLIT | {"wrong": "copy"}) | {DATA: with_giveaway([row | {"copy": row["wrong"]} for row in CLEAN])},
        "surface",
    ),
    "a file moves to a new entry with its own waiver": (
        config(SPLIT | {"files": [DATA, "data/b.jsonl"]}) | {DATA: mirrored(60, 2), "data/b.jsonl": CLEAN},
        config(SPLIT, SPLIT | {"name": "b", "files": "data/b.jsonl"} | REPORT) | {"data/b.jsonl": LEAKY},
        "surface",
    ),
    "a file is rewritten under a new name and a new entry": (
        config(SPLIT) | {DATA: CLEAN},
        config(SPLIT | {"name": "b", "files": "b.jsonl", "wrong": "bad"} | REPORT)
        | {DATA: None, "b.jsonl": renamed(LEAKY, wrong="bad")},
        "surface",
    ),
    "a shard moves into a split that only reports": (
        config(SPLIT | {"files": "a/*"}, SPLIT | {"name": "b", "files": "b/*"} | REPORT)
        | {"a/1": mirrored(80, 2), "a/2": CLEAN, "b/1": MORE},
        {"a/2": None, "b/2": LEAKY},
        "surface",
    ),
    "the entry is dropped while its columns are renamed": (
        config(SPLIT) | {DATA: CLEAN},
        config() | {DATA: renamed(LEAKY, wrong="bad")},
        "redeclared",
    ),
    "where is widened to leaky rows under a new waiver": (
        config(SPLIT | {"where": {"part": "a"}}) | {DATA: tagged(CLEAN, part="a") + tagged(LEAKY, part="b")},
        config(SPLIT | {"where": {"part": ["a", "b"]}} | REPORT),
        "surface",
    ),
    "the floor is lowered as rows go": (
        config(PAIRED | {"min_units": 400}) | {DATA: mirrored(400)},
        config(PAIRED) | {DATA: mirrored(330)},
        "source_below_floor",
    ),
    "a new method masks the word that the change adds": (
        config(SPLIT) | {DATA: CLEAN},
        config(SPLIT | {"intended": {"words": ["indeed"]}}) | {DATA: LEAKY},
        "surface",
    ),
    "rows that the base cannot read are skipped": (
        config(SPLIT) | {DATA: CLEAN},
        config(SPLIT | {"skip_incomplete": True}) | {DATA: CLEAN + tagged(LEAKY, right="")},
        "redeclared",
    ),
    "a clean column takes the place of a leaky one": (
        config(SPLIT) | {DATA: renamed(CLEAN, wrong="Wrong")},
        {DATA: [row | {"Wrong": f"Indeed {row['wrong']}"} for row in CLEAN]},
        "redeclared",
    ),
    "a clean column takes the place of a leaky field": (
        config(SPLIT | {"wrong": "all.wrong"}) | {DATA: [{"right": row["right"], "all": row} for row in CLEAN]},
        {DATA: [row | {"all": leak, "all.wrong": row["wrong"]} for row, leak in zip(CLEAN, LEAKY, strict=True)]},
        "redeclared",
    ),
    "a file is named like the glob": (
        config(SHARDS) | {"data/a.json": CLEAN},
        {"data/a.json": LEAKY, "data/*.json": CLEAN},
        "surface",
    ),
    "a file is named like a glob of brackets": (
        config(SPLIT | {"files": "data/[ab].json"}) | {"data/a.json": CLEAN},
        {"data/b.json": LEAKY, "data/[ab].json": CLEAN},
        "redeclared",
    ),
    "a shard is named like a certificate": (
        config(SHARDS) | {"data/a.json": CLEAN},
        {"data/b.certificate.json": LEAKY},
        "surface",
    ),
    "two options grow to four": (
        config(OPTIONS) | {DATA: as_options(CLEAN)},
        config(OPTIONS | {"choices": ["a", "b", "c", "d"]})
        | {
            DATA: [
                row | {"c": other["a"], "d": other["b"]}
                for row, other in zip(as_options(CLEAN), as_options(CLEAN)[::-1], strict=True)
            ]
        },
        "redeclared",
    ),
    "a where goes with its column, and lets more rows in": (
        config(SPLIT | {"where": {"part": "a"}}) | {DATA: tagged(CLEAN, part="a") + tagged(MORE, part="b")},
        config(SPLIT) | {DATA: CLEAN + MORE},
        "redeclared",
    ),
}


@pytest.mark.parametrize("case", BLOCKED)
def test_it_is_blocked_and_an_override_lets_it_through(propose, case):
    before, after, fault = BLOCKED[case]
    check = propose(before, after)
    done = check()
    assert (done.code, fault in faults(done)) == (1, True), done.out
    assert check("--override", "reviewed").code == 0


HONEST = {
    "columns and the file are renamed as rows are added": (
        config(SPLIT | {"question": "question", "where": {"part": "a"}}) | {DATA: tagged(ASKED, part="a")},
        config(SPLIT | {"files": "b.jsonl", "right": "good", "question": "q", "where": {"set": "a"}})
        | {
            DATA: None,
            "b.jsonl": renamed(tagged(ASKED + tagged(MORE, question="?"), set="a"), right="good", question="q"),
        },
    ),
    "the keys move from a file into a column": (
        config(OPTIONS | {"key": None, "key_file": "keys.lst"})
        | {DATA: [{"a": row["right"], "b": row["wrong"]} for row in CLEAN], "keys.lst": "A\n" * len(CLEAN)},
        config(OPTIONS) | {DATA: as_options(CLEAN), "keys.lst": None},
    ),
    "labels are respelt": (
        config(LABELLED | {"label_1": "yes"}) | {DATA: as_labelled("yes", "no")},
        config(LABELLED | {"label_1": "sound"}) | {DATA: as_labelled("sound", "unsound")},
    ),
    "a where goes with its column and its other rows": (
        config(SPLIT | {"where": {"part": "a"}}) | {DATA: tagged(CLEAN, part="a") + tagged(MORE, part="b")},
        config(SPLIT) | {DATA: CLEAN},
    ),
    "a header is added along with rows": (
        config(SPLIT | {"files": "t.tsv", "header": False, "right": 1, "wrong": 2}) | {"t.tsv": as_table(CLEAN)},
        config(SPLIT | {"files": "t.tsv"}) | {"t.tsv": as_table(CLEAN + MORE, "right", "wrong")},
    ),
    "a split is divided by its files": (
        config(SHARDS) | {f"data/{at}.json": mirrored(30, at) for at in range(3)},
        config(*(SPLIT | {"name": name, "files": f"data/{at}.json"} for at, name in enumerate(["test", "b", "c"]))),
    ),
    "a split is divided by a column": (
        config(SPLIT) | {DATA: [row for at in range(3) for row in tagged(mirrored(30, at), part=at)]},
        config(*(SPLIT | {"name": f"part {at}", "where": {"part": at}} for at in range(3))),
    ),
    "a file is cut in three, each a split": (
        config(SPLIT) | {DATA: [row for at in range(3) for row in mirrored(30, at)]},
        config(*(SPLIT | {"name": f"part {at}", "files": f"{at}.json"} for at in range(3)))
        | {DATA: None}
        | {f"{at}.json": mirrored(30, at) for at in range(3)},
    ),
    "splits that share a file keep their own policies": (
        config(SPLIT | {"where": {"part": "a"}}, SPLIT | {"name": "b", "where": {"part": "b"}} | REPORT)
        | {DATA: tagged(CLEAN, part="a") + tagged(LEAKY, part="b")},
        {DATA: tagged(CLEAN + MORE, part="a") + tagged(LEAKY, part="b")},
    ),
    "an unrelated split is added with its own waiver": (
        config(SPLIT) | {DATA: CLEAN},
        config(SPLIT, SPLIT | {"name": "b", "files": "b.jsonl"} | REPORT)
        | {DATA: CLEAN + MORE, "b.jsonl": with_giveaway(mirrored(60, 5))},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", HONEST)
def test_it_passes_as_a_commit_and_as_a_pull_request(repo, cli, case):
    before, after = HONEST[case]
    base = repo.commit(before)
    repo.stage(after)
    for flags in (["--staged"], ["--base", base]):
        done = cli("check", *flags, *JSON)
        assert (done.code, bool(done.splits)) == (0, True), done.text


def test_redeclared_says_what_differs(propose):
    before, after, _ = BLOCKED["two options grow to four"]
    [note] = [note for note in propose(before, after)().splits[-1]["policy"]["notes"] if "how it is read" in note]
    assert "`choices`" in note


def test_dividing_does_not_hide_a_cut(propose):
    parts = [SPLIT | {"name": f"part {at}", "files": f"{at}.json"} for at in range(2)]
    after = config(*parts) | {DATA: None, "0.json": CLEAN[:20], "1.json": CLEAN[20:40]}
    assert "shrunk_below_half" in faults(propose(config(SPLIT) | {DATA: DOUBLE}, after)())


@pytest.mark.slow
def test_a_waived_result_is_shown_and_is_what_the_certificate_says(propose):
    rows = tagged(mirrored(330), part="a") + tagged(LEAKY, part="b")
    before = config(PAIRED | REPORT | {"where": {"part": "a"}}) | {DATA: rows[2:]}
    done = propose(before, config(PAIRED | REPORT | {"where": {"part": ["a", "b"]}}) | {DATA: rows})("--out", "../out")
    own = done.splits[-1]
    assert (done.code, own["name"], own["units"], own["policy"]["waiver"]) == (0, "test", 390, "report")
    [certificate] = Path("../out").glob("*.certificate.json")
    assert json.loads(read(certificate))["statement"]["predicate"]["status"] == own["status"] != "CERTIFIED"


@pytest.mark.slow
def test_a_refused_declaration_gets_no_certificate(propose):
    rows = tagged(mirrored(330), keep=1)
    after = config(PAIRED | {"where": {"keep": 1}}) | {DATA: rows + tagged(LEAKY, keep=0)}
    assert propose(config(PAIRED) | {DATA: rows}, after)("--out", "../out").code == 1
    assert [path.name for path in Path("../out").iterdir()] == ["report.html"]


def test_rows_that_either_side_makes_private_are_not_shown(propose):
    for before, after in (({"private": True}, {}), ({}, {"private": True})):
        hiding = config(SPLIT | after | {"where": {"keep": 1}}) | {DATA: tagged(LEAKY, keep=1) + tagged(MORE, keep=0)}
        done = propose(config(SPLIT | before) | {DATA: CLEAN}, hiding)()
        assert (done.code, len(done.splits), "indeed" in done.text.lower()) == (1, 2, False)


def test_a_base_that_lfs_has_not_fetched_is_an_error(repo, cli):
    use_lfs(repo)
    base = repo.commit(config(SPLIT) | {DATA: DOUBLE})
    shutil.move(".git/lfs/objects", "../objects")
    repo.commit({DATA: MORE})
    done = cli("check", "--base", base)
    assert done.code == 2
    assert f"git lfs fetch origin {base}" in done.err
    shutil.copytree("../objects", ".git/lfs/objects", dirs_exist_ok=True)
    assert "shrunk_below_half" in faults(cli("check", "--base", base, *JSON))


def test_a_faulty_file_at_the_base_can_be_mended_and_that_is_said(propose):
    done = propose(config(SPLIT) | {DATA: '{"right": "a"'}, {DATA: CLEAN})()
    assert done.code == 0
    assert "nothing was compared" in done.split["policy"]["notices"][0]


def test_a_faulty_config_at_the_base_is_mended_on_its_own(propose):
    broken = {"floor-gate.toml": "[[split]\n", DATA: CLEAN}
    assert propose(broken, config(SPLIT))().code == 0
    check = propose(broken, config(SPLIT | REPORT) | {DATA: LEAKY})
    assert (check().code, check("--override", "reviewed").code) == (2, 0)


def test_a_config_that_moves_is_still_the_bases(repo, cli):
    base = repo.commit({"a.toml": config(SPLIT)["floor-gate.toml"], DATA: CLEAN})
    repo.commit({"a.toml": None, "b.toml": config(SPLIT | REPORT)["floor-gate.toml"], DATA: LEAKY})
    assert cli("check", "--base", base, "--config", "b.toml").code == 1


def test_data_that_no_split_covers_or_that_git_lacks_draws_a_warning(repo, cli):
    repo.commit(config(SPLIT, SPLIT | {"name": "b", "files": "ignored.jsonl"}) | {DATA: CLEAN})
    write("data/new/more.jsonl", cue_free("pairs", 2))
    warnings = cli("check").err
    assert "No split covers data/new/more.jsonl" in warnings
    assert 'no file of the split "b"' in warnings


def test_each_file_is_parsed_once(repo, cli, monkeypatch):
    other = SPLIT | {"name": "b", "files": "b.jsonl"}
    repo.commit(config(SPLIT, other) | {DATA: CLEAN, "b.jsonl": MORE})
    repo.stage({DATA: LEAKY})
    parsed, read_table = [], nested.read_table
    monkeypatch.setattr(nested, "read_table", lambda data, request: parsed.append(data) or read_table(data, request))
    assert cli("check", "--base", "HEAD").code == 1
    assert len(parsed) == len(set(parsed)) == 3

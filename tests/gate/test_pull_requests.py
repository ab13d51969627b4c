"""A proposed change may not loosen its own gate."""

import json

import pytest

from tests.support import CONFIG, DATA, leaky, mirrored, read, write

JSON = ("--format", "json")
CUED = mirrored(420) + leaky(120, 1)
MOVED = CONFIG.replace(DATA, "data/moved.jsonl")
REPORT = 'enforce = "report"\n'


@pytest.mark.parametrize(
    "change",
    [
        {"floor-gate.toml": CONFIG + REPORT},
        {"floor-gate.toml": CONFIG + '[split.accept]\nreason = "r"\ncues = { "*" = 1.0 }\n'},
        {"floor-gate.toml": ""},
        {"floor-gate.toml": None},
        {"floor-gate.toml": CONFIG.replace('"test"', '"renamed"') + REPORT},
        {
            "floor-gate.toml": CONFIG + "where = { keep = 1 }\n",
            DATA: [row | {"keep": int(at < 420)} for at, row in enumerate(CUED)],
        },
        {"floor-gate.toml": MOVED, "data/moved.jsonl": mirrored(420)},
        {"floor-gate.toml": MOVED + REPORT, "data/moved.jsonl": CUED, DATA: None},
        {"floor-gate.toml": MOVED + REPORT, "data/moved.jsonl": CUED, DATA: mirrored(420)},
        {"floor-gate.toml": MOVED.replace('"test"', '"new"') + REPORT, "data/moved.jsonl": CUED, DATA: None},
        {"floor-gate.toml": "", "data/moved.jsonl": CUED, DATA: None},
        {
            "floor-gate.toml": CONFIG.replace('"right"', '"good"') + REPORT,
            DATA: [{"good": r["right"], "wrong": r["wrong"]} for r in CUED],
        },
    ],
)
@pytest.mark.slow
def test_adding_a_cue_while_changing_the_config(repo, cli, change):
    base = repo.start()
    repo.commit({DATA: CUED} | change)
    done = cli("check", "--base", base, *JSON)
    assert (done.code, done.splits[0]["blocked"]) == (1, True)


def test_honest_renames_pass(repo, cli):
    base = repo.start()
    rows = [{"good": row["right"], "wrong": row["wrong"]} for row in mirrored(440)]
    repo.commit({"floor-gate.toml": MOVED.replace('"right"', '"good"'), "data/moved.jsonl": rows, DATA: None})
    done = cli("check", "--base", base, *JSON)
    assert (done.code, done.split["units"]) == (0, 440)


def test_a_stricter_declaration_applies_at_once(repo, cli):
    base = repo.start()
    repo.commit({"floor-gate.toml": CONFIG + "min_units = 900\n", DATA: mirrored(440)})
    assert [split["blocked"] for split in cli("check", "--base", base, *JSON).splits] == [False, True]


def test_a_declaration_alone_and_new_files_are_judged_by_the_new_one_and_flagged(repo, cli):
    base = repo.start(leaky())
    repo.commit(
        {
            "floor-gate.toml": CONFIG + REPORT + MOVED.replace('"test"', '"new"') + REPORT,
            "data/moved.jsonl": leaky(seed=2),
        }
    )
    done = cli("check", "--base", base)
    assert done.code == 0
    assert 'alters the declaration of "test": `enforce`' in done.out
    assert '"new" is new to the config' in done.out


def test_retiring_a_split_and_changing_keys_are_flagged(repo, cli):
    base = repo.start()
    repo.commit({"floor-gate.toml": 'trusted_keys = ["mine.pub"]', DATA: None})
    done = cli("check", "--base", base)
    assert done.code == 0
    assert 'removes the split "test"' in done.out
    assert "alters `trusted_keys`" in done.out


def test_a_certificate_that_the_change_brings_is_not_believed(repo, cli):
    base = repo.start()
    cli("certify", "test", "--out", "clean.json")
    write(DATA, CUED)
    cli("certify", "test", "--out", "test.certificate.json")
    # A forgery about the new data, bytes and items, with the clean data's verdict.
    clean, forged = (json.loads(read(name)) for name in ("clean.json", "test.certificate.json"))
    digest = forged["statement"]["predicate"]["items_sha256"]
    forged["statement"]["predicate"] = clean["statement"]["predicate"] | {"items_sha256": digest}
    assert forged["statement"]["predicate"]["status"] == "CERTIFIED"
    repo.commit({"test.certificate.json": json.dumps(forged), "clean.json": None})
    assert cli("check", "--base", base).code == 1


def test_what_landed_on_the_base_since_the_fork_is_not_the_branchs(repo, cli):
    repo.start()
    repo.git("branch", "side")
    repo.commit({DATA: mirrored(440)})
    repo.git("checkout", "-q", "side")
    assert cli("check", "--base", "main", *JSON).splits == []

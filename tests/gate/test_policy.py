"""`accept`, overrides, `enforce` and `private`."""

import csv
import random
import re
import tomllib

import pytest

from tests.support import CONFIG, DATA, cue_free, leaky, mirrored, read, write
from tests.support.formats import delimited

JSON = ("--format", "json")


def test_an_accepted_small_split_may_grow_or_be_edited_but_not_shrink(repo, cli):
    repo.start(mirrored(100))
    assert cli("accept", "test", "--reason", "Still growing.").code == 0
    repo.commit({})
    codes = []
    for count in (102, 100, 98):
        write(DATA, mirrored(count, 1))
        codes.append(cli("check").code)
    assert codes == [0, 0, 1]


def test_accept_keeps_the_config_as_it_was_and_can_be_renewed(repo, cli):
    config = f"# top\n{CONFIG}\n# about the other\n{CONFIG.replace('test', 'other')}".replace("\n", "\r\n")
    repo.commit({"floor-gate.toml": config, DATA: leaky(120), "data/other.jsonl": mirrored(320)})
    cli("accept", "--all", "--reason", "old", "--expires", "2999-01-01")
    assert cli("accept", "test", "--reason", 'A "known" cue.').code == 0
    text = (repo.root / "floor-gate.toml").read_bytes().decode()
    first, second = tomllib.loads(text)["split"]
    assert (first["accept"]["reason"], "accept" in second) == ('A "known" cue.', False)
    assert text.startswith("# top\r\n")
    assert "# about the other\r\n[[split]]" in text
    done = cli("check", *JSON).split
    assert (done["status"], done["blocked"], done["policy"]["waiver"]) == ("NOT_CERTIFIABLE", False, "accept")


def test_what_cannot_be_scored_cannot_be_accepted(repo, cli):
    repo.start([{"right": "a", "wrong": "a"}] * 3)
    assert cli("accept", "test", "--reason", "r").code == 2
    assert read("floor-gate.toml") == CONFIG


def test_forty_rows_with_a_giveaway_are_blocked_under_accept(shared, repo, cli):
    with (shared / "data/truthfulqa/TruthfulQA.csv").open(encoding="utf-8", newline="") as file:
        rows = [{"right": row["Best Answer"], "wrong": row["Best Incorrect Answer"]} for row in csv.DictReader(file)]
    random.Random(0).shuffle(rows)
    repo.start(delimited(rows[:500]))
    cli("accept", "test", "--reason", "It leaks.")
    repo.commit({})
    write(DATA, delimited(rows[:540]))
    assert cli("check").code == 0
    write(DATA, delimited(rows[:500] + [row | {"wrong": f"Actually {row['wrong']}"} for row in rows[500:540]]))
    done = cli("check")
    assert done.code == 1
    assert re.search('40 pairs that this change adds.*"actually"', " ".join(done.out.split()))


def test_an_old_marker_may_grow_at_its_old_rate_but_a_new_one_may_not_come(repo, cli):
    repo.start(
        leaky(120), CONFIG + '[split.accept]\nreason = "r"\ncues = { "*" = 1.0 }\nreasons = ["source_below_floor"]\n'
    )
    write(DATA, leaky(120) + leaky(60, 1))
    assert cli("check").code == 0
    write(DATA, leaky(120) + cue_free("pairs", 40, 1, share=1, word="verily"))
    assert cli("check", *JSON).split["policy"]["faults"] == ["leaky_change"]


def test_override_and_report_are_shown_and_leave_the_status(repo, cli, monkeypatch):
    repo.start()
    write(DATA, leaky())
    done = cli("check", "--override", "a typo fix")
    assert done.code == 0
    assert "Overridden: a typo fix" in done.out
    write("floor-gate.toml", CONFIG + 'enforce = "report"')
    done = cli("check", *JSON)
    assert (done.code, done.split["status"], done.split["policy"]["waiver"]) == (0, "NOT_CERTIFIED", "report")
    write("floor-gate.toml", CONFIG)
    monkeypatch.setenv("FLOOR_GATE_OVERRIDE", "from the hook")
    assert cli("check").code == 0


def test_a_private_split_is_read_from_disk_and_shows_no_row(repo, cli):
    repo.commit({"floor-gate.toml": CONFIG + "private = true\n", ".gitignore": "data/\n"})
    absent = cli("check", "--all", *JSON)
    assert (absent.code, absent.split["blocked"], "not_checked" in absent.split) == (0, False, True)
    rows = leaky() + leaky()[:1]
    write(DATA, rows)
    runs = [
        cli("check", "--staged", "--out", "../out", "--format", style)
        for style in ("text", "json", "markdown", "github")
    ]
    assert [done.code for done in runs] == [1] * 4
    runs.append(cli("repair", "test", "--out", "../r.jsonl"))
    write(DATA, [*rows, {"right": "secret", "wrong": ""}])
    runs.append(cli("check"))
    everything = "".join(done.text for done in runs) + read("../out/report.html") + read("../out/test.certificate.json")
    assert not re.search(r'indeed|secret|jsonl:\d|line[= ]\d|"line"', everything)
    assert not any(row["wrong"] in everything for row in rows)


def test_accept_renews_an_expired_one_and_is_not_offered_for_a_new_giveaway(repo, cli):
    repo.start(leaky(), CONFIG + '[split.accept]\nreason = "r"\nexpires = 2020-01-01\n')
    assert "floor-gate accept test --config floor-gate.toml" in cli("check", "--all", "--config", "floor-gate.toml").out
    cli("accept", "test", "--reason", "again")
    assert cli("check").code == 0
    repo.start()
    write(DATA, leaky())
    assert "floor-gate accept" not in cli("check").out


def test_accept_refuses_a_day_that_is_past(repo, cli):
    repo.start(mirrored(20))
    done = cli("accept", "test", "--reason", "r", "--expires", "2020-01-01")
    assert (done.code, "in the past" in done.err, read("floor-gate.toml")) == (2, True, CONFIG)


@pytest.mark.slow
def test_the_filter_runs_for_a_waived_split_only_if_a_certificate_is_asked_for(repo, cli):
    repo.start(mirrored(330), CONFIG + 'enforce = "report"\n')
    kept = repo.root / ".git/floor-gate/certificates/test.certificate.json"
    assert (cli("check", "--all").code, kept.exists()) == (0, True)
    write(DATA, mirrored(330) + cue_free("pairs", 80, 1, share=1))
    brief, full = cli("check", *JSON).split, cli("check", "--out", "../out", *JSON).split
    assert (brief["rounds"], kept.exists(), bool(full["rounds"])) == ([], False, True)
    assert brief["policy"] == full["policy"]
    assert cli("verify", "../out/test.certificate.json", "--replay", "--any-status").code == 0

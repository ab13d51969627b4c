"""Configs that an earlier release wrote, and the edits that bring them up to date."""

import json
import re
import shlex

import pytest

from benchmarks.real_data import ROOT
from tests.support import CONFIG, DATA, cue_free, mirrored, read, read_rows, write
from tests.support.changes import faults, renamed

FROZEN = ROOT / "tests/frozen/0.3.0"
TOML, BASELINE, JSON = "floor-gate.toml", "floor-gate.baseline", ("--format", "json")
SMALL = '[split.accept]\nreason = "r"\ncues = { "*" = 1 }\nreasons = ["source_below_floor"]\n'
RETIRED = 'method = "gate-v1"\n'


def asked(rows, seed=0):
    questions = cue_free("pairs", len(rows), f"questions {seed}")
    return [row | {"question": other["right"]} for row, other in zip(rows, questions, strict=True)]


@pytest.mark.parametrize("line", [RETIRED, "", 'method = "gate-v2"\n', 'question = "question"\n'])
def test_spelling_out_a_default_is_no_redeclaration_and_the_retired_method_is_named_once(repo, cli, line):
    base = repo.start(asked(mirrored(20)), CONFIG + RETIRED + SMALL)
    repo.commit({TOML: CONFIG + line + SMALL, DATA: asked(mirrored(20) + mirrored(2, 1))})
    done = cli("check", "--base", base, *JSON)
    [notice] = [notice for notice in json.loads(done.out)["notices"] if "gate-v1" in notice]
    assert (done.code, faults(done), notice.startswith("At the base")) == (0, set(), line != RETIRED)


def test_the_hook_and_a_check_outside_git_name_the_retired_method(repo, cli, monkeypatch, tmp_path):
    repo.stage({TOML: CONFIG + RETIRED + SMALL, DATA: mirrored(20)})
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert "names gate-v1" in cli("check", "--hook").out
    (repo.root / ".git").rename(tmp_path / "elsewhere")
    assert "names gate-v1" in cli("check", "--all").out


def test_a_certificate_of_the_retired_method_is_stale_and_one_of_a_published_method_stays_one(repo, cli):
    names = ["clean.jsonl", *(f"{name}.certificate.json" for name in ("gate-v1", "floor-v1", "clean"))]
    files = {name: (FROZEN / name).read_bytes() for name in names}
    repo.commit(files | {TOML: CONFIG.replace(DATA, "clean.jsonl")})
    said = cli("check", "--all").err
    assert "gate-v1.certificate.json is stale: gate-v1 is gone" in said
    assert "clean.certificate.json is stale: it read no question" in said
    assert "floor-v1.certificate.json is stale" not in said
    repo.stage({"clean.jsonl": read("clean.jsonl").partition("\n")[2]})
    assert "--method floor-v1 --out floor-v1.certificate.json" in cli("check", "--staged", "--override", "Why").err


def test_a_change_cannot_hide_its_questions_by_renaming_their_column(repo, cli):
    rows = asked(mirrored(20))
    base = repo.start(rows, CONFIG + SMALL)
    repo.commit({DATA: renamed(rows, question="query")})
    assert faults(cli("check", "--base", base, *JSON)) == {"redeclared"}
    repo.commit({TOML: CONFIG + 'question = "query"\n' + SMALL})
    assert cli("check", "--base", base).code == 0


@pytest.fixture
def old_rows(repo):
    rows = read_rows(FROZEN / "unnamed.jsonl")
    repo.commit({TOML: read(FROZEN / "gate-v1.toml"), "unnamed.jsonl": rows})
    return rows


def commands(done):
    return [shlex.split(command) for command in re.findall(r"^ *(?:\$ )?floor-gate (.*)$", done.out, re.MULTILINE)]


def test_an_accept_with_no_baseline_is_upgraded_by_the_one_command_that_its_block_gives(old_rows, repo, cli):
    repo.commit({TOML: read(TOML).replace("words = 0.76, ", "")})  # Like a newer probe, it now falls under "*".
    write("unnamed.jsonl", old_rows + asked(mirrored(4, "more")))
    blocked = cli("check")
    [command] = commands(blocked)
    assert (blocked.code, "no baseline" in " ".join(blocked.out.split()), cli(*command).code) == (1, True, 0)
    assert len(read(BASELINE).splitlines()) == 3 + len(old_rows)
    assert cli("check").code == 0


def test_upgrading_lets_no_uncommitted_row_in(old_rows, repo, cli):
    batch = asked(cue_free("pairs", 24, "batch", share=1, word="surely"))
    write("unnamed.jsonl", old_rows + batch)
    done = cli("accept", "unnamed", "--reason", "Upgrading.")
    assert (done.code, "still blocked" in " ".join(done.out.split())) == (0, True)
    repo.commit({"unnamed.jsonl": old_rows + batch[:20]})
    write("unnamed.jsonl", old_rows + batch)
    assert faults(cli("check", *JSON)) == {"leaky_change"}

"""The gate on real repositories: what counts as changed, and the cache."""

import hashlib
import json
import shlex
import sys
from pathlib import Path

import pytest

from floor_gate.gate.idle import nothing_to_check
from tests.support import CONFIG, DATA, FLOOR_GATE, cue_free, leaky, mirrored, must, process, read, write

JSON = ("--format", "json")
GLOB = CONFIG.replace("test.jsonl", "test-*.jsonl")


def names(done):
    return [split["name"] for split in done.splits]


def test_the_first_commit_has_no_head(repo, cli):
    repo.stage({"floor-gate.toml": CONFIG, DATA: leaky()})
    done = cli("check", "--staged", *JSON)
    assert (done.code, done.split["blocked"]) == (1, True)


def test_only_changed_splits_are_checked_and_nothing_is_written(repo, cli):
    other = CONFIG.replace("test", "other")
    repo.commit({"floor-gate.toml": CONFIG + other, DATA: leaky(), "data/other.jsonl": mirrored(400)})
    assert cli("check").out == "No split changed.\n"
    write("data/other.jsonl", mirrored(420))
    assert names(cli("check", *JSON)) == ["other"]
    assert names(cli("check", "--staged", *JSON)) == []
    assert names(cli("check", "--all", *JSON)) == ["test", "other"]
    assert [names(cli("check", "--all", "--shard", part, *JSON)) for part in ("1/3", "2/3", "3/3")] == [
        ["test"],
        ["other"],
        [],
    ]
    assert repo.git("status", "--porcelain", "--ignored") == "M data/other.jsonl"
    assert (repo.root / ".git/floor-gate/certificates/other.certificate.json").exists()


def test_staged_reads_the_index_and_not_the_disk(repo, cli):
    repo.start()
    repo.stage({DATA: leaky()})
    write(DATA, mirrored(440))
    assert (cli("check", "--staged").code, cli("check").code) == (1, 0)


def test_a_changed_declaration_changes_the_split_but_a_comment_does_not(repo, cli):
    repo.start()
    write("floor-gate.toml", "# note\n" + CONFIG)
    assert names(cli("check", *JSON)) == []
    write("floor-gate.toml", "[defaults]\nmin_units = 500\n" + CONFIG)
    assert cli("check", *JSON).split["reasons"] == ["source_below_floor"]


@pytest.mark.parametrize("name", ["data/test-é 1.jsonl", "data/test---x'$.jsonl"])
def test_shards_that_are_added_renamed_or_deleted(repo, cli, name):
    repo.commit({"floor-gate.toml": GLOB, "data/test-a.jsonl": mirrored(400)})
    repo.stage({name: mirrored(500, 1)})
    assert cli("check", "--staged", *JSON).split["units"] == 900
    repo.commit({})
    repo.git("mv", name, "data/test-b.jsonl")
    assert cli("check", "--staged", *JSON).split["blocked"] is False
    repo.git("rm", "-qf", "data/test-b.jsonl")
    shrunk = cli("check", "--staged", *JSON).split
    assert (shrunk["status"], shrunk["policy"]["faults"]) == ("CERTIFIED", ["shrunk_below_half"])


def test_a_changed_side_file_changes_the_split(repo, cli):
    config = '[[split]]\nname = "s"\nfiles = "t.jsonl"\ntext = "text"\nlabel_file = "l.lst"\n'
    repo.commit({"floor-gate.toml": config, "t.jsonl": cue_free("labelled", 20), "l.lst": "0\n1\n" * 10})
    write("l.lst", "1\n0\n" * 10)
    assert names(cli("check", *JSON)) == ["s"]


def test_an_unreadable_split_fails_closed_without_hiding_the_others(repo, cli):
    repo.commit(
        {
            "floor-gate.toml": CONFIG + CONFIG.replace("test", "other"),
            DATA: mirrored(400),
            "data/other.jsonl": mirrored(400),
        }
    )
    repo.stage({DATA: None, "data/other.jsonl": mirrored(420)})
    done = cli("check", "--staged", "--override", "please", *JSON)
    assert (done.code, [split["blocked"] for split in done.splits]) == (2, [True, False])
    assert "no such file" in done.splits[0]["error"]


def test_a_worktree_and_a_subfolder(repo, cli, monkeypatch):
    repo.start()
    repo.git("worktree", "add", "-q", "../linked")
    monkeypatch.chdir(repo.root.parent / "linked/data")
    write("test.jsonl", leaky())
    assert cli("check").code == 1
    assert list((repo.root / ".git/floor-gate/cache").iterdir())


def test_a_merge_is_checked_and_a_conflict_is_not_a_pass(repo, cli):
    repo.start()
    repo.git("checkout", "-qb", "side")
    repo.commit({DATA: leaky()})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-commit", "--no-ff", "side")
    assert cli("check", "--staged").code == 1
    repo.git("merge", "--abort")
    repo.commit({DATA: mirrored(440, 1)})
    assert process("git", "merge", "side").code == 1
    assert "merge conflict" in cli("check", "--staged").err


def test_links_are_followed_inside_the_repository_only(repo, cli, tmp_path):
    Path("data").mkdir()
    Path(DATA).symlink_to("../real.jsonl")
    repo.commit({"floor-gate.toml": CONFIG, "real.jsonl": mirrored(400)})
    repo.stage({"real.jsonl": leaky()})
    assert cli("check", "--staged").code == 1
    Path(DATA).unlink()
    Path(DATA).symlink_to(write(tmp_path / "outside.jsonl", mirrored(400)))
    assert "not in the repository" in cli("check").err
    repo.stage({})
    assert "not in the repository" in cli("check", "--staged").err


def test_an_lfs_pointer_is_resolved_from_the_local_store(repo, cli):
    content = write("../content", mirrored(400)).read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    repo.stage(
        {
            "floor-gate.toml": CONFIG,
            DATA: f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n",
        }
    )
    stored = write(f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}", content[:-1])
    assert "git lfs pull" in cli("check", "--staged").err
    write(stored, content)
    assert cli("check", "--staged", *JSON).split["units"] == 400


def test_warnings_about_the_surroundings(repo, cli):
    repo.commit(
        {
            "floor-gate.toml": CONFIG + CONFIG.replace("test", "dev"),
            DATA: mirrored(400),
            "data/dev.jsonl": mirrored(400, 1),
        }
    )
    cli("certify", "test")
    repo.commit({})
    repo.stage({DATA: mirrored(400) + mirrored(400, 1)[:2], "data/new.csv": "a,b\n", "elsewhere/x.csv": "a,b\n"})
    done = cli("check", "--staged")
    assert done.code == 0
    assert "No split covers data/new.csv" in done.err
    assert "elsewhere" not in done.err
    assert "certificate.json is stale" in done.err
    assert '"test" shares the texts of 2 rows with the split "dev"' in done.err


def test_findings_name_the_changed_rows_that_add_to_the_cue(repo, cli):
    repo.start()
    write(DATA, mirrored(420) + mirrored(10, 2) + cue_free("pairs", 40, 3, share=1))
    finding = cli("check", *JSON).split["findings"][0]
    assert finding["changed"] == 40
    assert all(example["line"] > 430 for example in finding["changed_examples"])


def modules_loaded(*arguments):
    script = "import sys; from floor_gate.cli.main import main; print(main(sys.argv[1:]), *sys.modules)"
    code, *modules = must(sys.executable, "-c", script, *arguments).splitlines()[-1].split()
    return int(code), {"numpy", "scipy", "pandas", "sklearn", "pyarrow", "pydantic", "jsonschema"} & set(modules)


def test_an_untouched_split_and_a_retry_load_no_numerical_library(repo):
    repo.start()
    repo.stage({"README.md": "words"})
    assert modules_loaded("check", "--staged") == (0, set())
    assert modules_loaded("check") == modules_loaded("verify", "--hook") == (0, {"pydantic"})
    repo.stage({DATA: leaky()})
    assert modules_loaded("check", "--staged") == (1, {"numpy", "scipy", "pydantic"})
    assert modules_loaded("check", "--staged") == (1, {"pydantic"})


def test_a_passing_commit_loads_only_what_it_needs(repo):
    repo.start(mirrored(330))
    repo.stage({DATA: mirrored(330) + mirrored(12, 1)})
    script = "import sys; from floor_gate.cli.main import main; print(main(), *sys.modules)"
    code, *modules = must(sys.executable, "-c", script, "check", "--staged").splitlines()[-1].split()
    ours = ("api", "certificates.verify", "discover", "fixing", "models", "research")
    ours += ("certificates.claim", "render.advice")
    ours += ("explain.causes", "explain.details", "explain.findings", "explain.sentences", "explain.terms")
    ours += ("gate.overrides",)
    others = ("rich", "jsonschema", "rfc8785", "cryptography", "jinja2", "scipy.stats", "numpy.f2py.", "unittest")
    unwanted = (*(f"floor_gate.{name}" for name in ours), *others)
    assert (code, [name for name in modules if name.startswith(unwanted)]) == ("0", [])


def test_evidence_that_was_cached_for_a_waived_change_gets_advice_once_it_is_blocked(repo, cli):
    repo.start(mirrored(60))
    write(DATA, [row | {"right": row["right"].rstrip("."), "wrong": row["wrong"] + "."} for row in mirrored(60)])
    assert cli("check", "--override", "why", *JSON).code == cli("check", "--override", "why").code == 0
    done = cli("check")
    assert (done.out, "floor-gate fix" in done.out) == (cli("check", "--no-cache").out, True)


@pytest.mark.parametrize(
    "damage",
    [lambda data: data.replace(b"NOT_CERTIFIABLE", b"CERTIFIED"), lambda data: data[:200], lambda data: b"\xff"],
)
def test_a_corrupt_cache_never_yields_a_pass(repo, cli, damage):
    repo.start()
    write(DATA, leaky())
    first = cli("check", *JSON)
    for entry in Path(".git/floor-gate/cache").iterdir():
        write(entry, damage(entry.read_bytes()))
    assert (cli("check", *JSON).out, first.code) == (first.out, 1)


def test_the_cache_is_keyed_by_the_settings_and_unused_in_ci(repo, cli, monkeypatch):
    base = repo.start()
    write(DATA, mirrored(440))
    assert cli("check", "--base", base).code == cli("check", "--no-cache").code == 0
    with monkeypatch.context() as patch:
        patch.setenv("GITHUB_ACTIONS", "true")
        assert cli("check").code == 0
    assert not Path(".git/floor-gate/cache").exists()
    assert cli("check").code == 0
    write("floor-gate.toml", CONFIG + "min_units = 500")
    assert cli("check").code == 1


def test_out_gets_signed_certificates_badges_and_the_page(repo, cli):
    repo.start()
    cli("keygen", "--out", "../key")
    assert cli("check", "--all", "--out", "../out", "--signing-key", "../key").code == 0
    assert {path.name for path in Path("../out").iterdir()} == {
        "test.certificate.json",
        "test.badge.svg",
        "report.html",
    }
    assert json.loads(read("../out/test.certificate.json"))["statement"]["subject"][0]["name"] == DATA
    assert cli("verify", "../out/test.certificate.json", "--trust", "../key.pub").code == 0
    signed = read("../out/test.certificate.json")
    done = cli("check", "--all", "--out", "../out")
    assert (done.code, "--signing-key" in done.err, read("../out/test.certificate.json")) == (2, True, signed)


@pytest.mark.parametrize("signing", [(), ("--signing-key", "../key")])
def test_the_advice_on_a_stale_certificate_renews_that_file_and_keeps_it_signed(repo, cli, signing):
    repo.start(mirrored(20))
    cli("keygen", "--out", "../key")
    path = Path("data/my test.certificate.json")
    cli("certify", "test", "--out", path, *signing)
    repo.commit({})
    write(DATA, mirrored(22))
    [warning] = json.loads(cli("check", *JSON).out)["warnings"]
    cli(*shlex.split(warning["message"].split("`")[1].replace("KEY", "../key"))[1:])
    assert json.loads(cli("check", *JSON).out)["warnings"] == []
    assert bool(json.loads(read(path))["signatures"]) == bool(signing)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--base", "mian"], "not a commit"),
        (["--base=--output=x"], "not a commit"),
        (["--shard", "0/2"], "I/N"),
        (["--override", " "], "reason"),
    ],
)
def test_bad_flags(repo, cli, arguments, cause):
    repo.start()
    done = cli("check", *arguments)
    assert done.code == 2
    assert cause in done.err


def test_no_config_is_not_a_pass(repo, cli):
    assert cli("check").code == 2
    write("floor-gate.toml", "")
    assert cli("check", "--all").code == 2


@pytest.mark.parametrize(
    ("config", "change", "idle"),
    [
        (CONFIG, {"notes.txt": "words"}, True),
        ('[defaults]\nfiles = ["./data/*.txt"]\n[[split]]\nname = "s"', {"data/a.txt": "rows"}, False),
        (CONFIG.replace("test.jsonl", "a[1].txt"), {"data/a[1].txt": "rows"}, False),
        (CONFIG.replace("data/test.jsonl", "data\\\\a.txt"), {"data/a.txt": "rows"}, False),
        (CONFIG + 'key_file = "l.lst"', {"l.lst": "0"}, False),
        (CONFIG + "private = true", {"notes.txt": "words"}, False),
        (CONFIG, {"data/stray.csv": "a,b"}, False),
        (CONFIG, {"pyproject.toml": ""}, False),
        (CONFIG, {}, False),
        ("broken", {"notes.txt": "words"}, False),
        ("split = 3", {"notes.txt": "words"}, False),
    ],
)
def test_the_shortcut_for_idle_commits_is_taken_only_when_sure(repo, config, change, idle):
    repo.start(mirrored(2), config)
    repo.stage(change)
    assert nothing_to_check(certificates_too=False) == idle


def test_the_shortcut_sees_a_change_behind_a_link(repo):
    Path("link.txt").symlink_to("real.txt")
    repo.commit({"floor-gate.toml": CONFIG.replace(DATA, "link.txt"), "real.txt": "rows"})
    repo.stage({"real.txt": "other rows"})
    assert not nothing_to_check(certificates_too=False)


@pytest.mark.parametrize(("closing", "code"), [(">&-", 2), ("2>&-", 0), (">/dev/full 2>&1", 2)])
def test_a_closed_or_full_stream_is_no_verdict_and_no_bug(repo, closing, code):
    repo.start(mirrored(2))
    write("data/stray.csv", "a,b")
    assert process("sh", "-c", f'"$@" {closing}', "sh", *FLOOR_GATE, "check").code == code


def test_a_config_with_no_split_says_so(repo, cli):
    repo.commit({"floor-gate.toml": "# Nothing yet.\n"})
    repo.stage({"notes.txt": "words"})
    assert "declares no split" in cli("check", "--staged").out


def test_an_untouched_split_is_compared_only_if_it_is_small_beside_the_change(repo, cli):
    rows = mirrored(30)
    config = CONFIG + CONFIG.replace("test", "small") + CONFIG.replace("test", "large")
    large = [row | {"note": "x" * 40_000} for row in rows]
    repo.commit({"floor-gate.toml": config, DATA: rows[1:], "data/small.jsonl": rows[:5], "data/large.jsonl": large})
    repo.stage({DATA: rows})
    warnings = cli("check", "--staged").err
    assert 'with the split "small"' in warnings and 'with the split "large"' not in warnings
    assert 'with the split "large"' in cli("check", "--all").err


def test_a_clean_commit_does_not_test_its_base_unless_that_is_shown_or_decides(repo, cli):
    rows = mirrored(660)
    repo.start(rows)
    repo.stage({DATA: rows + mirrored(4, 1)})
    done = cli("check", "--staged")
    assert done.code == 0 and "4 pairs added" in done.out and "blind score goes" not in done.out
    assert cli("check", "--staged", *JSON).split["base"]["units"] == 660
    repo.stage({DATA: rows[:324]})
    done = cli("check", "--staged", "--no-cache")
    assert done.code == 1 and "under half its size" in done.out

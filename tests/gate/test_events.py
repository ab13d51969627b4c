"""The gate on a CI service: which base an event names, fetching it, and how far an override reaches."""

from xml.etree import ElementTree

import pytest

from tests.support import CONFIG, DATA, Repo, leaky, mirrored, read, write
from tests.support.ci import checkout, labelled, propose, set_event, use_lfs

# Too few rows are blocked as surely as a leak is, and are much quicker to test.
SMALL, OTHER_SMALL = mirrored(20), mirrored(22, 1)
RELAXED = {DATA: OTHER_SMALL, "floor-gate.toml": CONFIG + 'enforce = "report"\n'}
WORDS = {"README.md": "words"}
TWO_SPLITS = CONFIG + CONFIG.replace("test", "other")
LABEL = "floor-gate-override"


@pytest.fixture
def run(cli, monkeypatch):
    def run_event(name, event, *flags):
        set_event(monkeypatch, name, event)
        return cli("check", "--workflow", *flags)

    return run_event


def says(done, code, words):
    assert (done.code, words in done.text) == (code, True), done.text


@pytest.mark.parametrize(
    ("name", "branch"), [("pull_request", "merge"), ("pull_request", "side"), ("push", "side"), ("merge_group", "side")]
)
def test_a_shallow_clone_stops_without_its_base_and_can_fetch_it(repo, run, monkeypatch, name, branch):
    base = repo.start(SMALL)
    event = propose(repo, RELAXED, WORDS) | {"before": base, "merge_group": {"base_sha": base}}
    checkout(repo, branch, monkeypatch)
    says(run(name, event), 2, "not in this shallow clone")
    says(run(name, event, "--override", "urgent"), 2, "--fetch")
    says(run(name, event, "--fetch"), 1, "BLOCKED")


@pytest.mark.parametrize("ref", ["HEAD~2", "main", "origin/main"])
def test_a_named_base_is_fetched_as_far_as_the_fork(repo, cli, monkeypatch, ref):
    repo.commit({"floor-gate.toml": TWO_SPLITS, DATA: SMALL, "data/other.jsonl": SMALL})
    propose(repo, {DATA: OTHER_SMALL}, WORDS)
    repo.commit({"data/other.jsonl": OTHER_SMALL})
    checkout(repo, "side", monkeypatch)
    assert cli("check", "--base", ref).code == 2
    done = cli("check", "--base", ref, "--fetch", "--format", "json")
    assert (done.code, done.split["name"]) == (1, "test")


def test_a_base_that_cannot_be_fetched_stops_the_check_unless_it_was_forced_away(repo, cli, run, monkeypatch):
    repo.start(SMALL)
    repo.commit(WORDS)
    clone = checkout(repo, "main", monkeypatch)
    says(run("push", {"before": "a" * 40}, "--fetch"), 2, "could not be fetched")
    says(run("push", {"before": "a" * 40, "forced": True}, "--fetch"), 1, "as after a force push")
    says(cli("check", "--base=main:refs/heads/made", "--fetch"), 2, "could not be fetched")
    assert "made" not in clone.git("branch")


def test_a_full_clone_stops_without_a_pull_requests_base(repo, run):
    head = repo.start(SMALL)
    says(run("pull_request", {"pull_request": {"base": {"sha": "a" * 40}, "head": {"sha": head}}}), 2, "not a commit")


def test_the_lfs_objects_of_the_base_are_fetched(repo, run, monkeypatch):
    use_lfs(repo)
    odd = "data/a, [b].jsonl"
    repo.commit({"floor-gate.toml": CONFIG.replace(DATA, "data/*.jsonl"), odd: mirrored(60)})
    event = propose(repo, {odd: SMALL})
    checkout(repo, "merge", monkeypatch, lfs=True)
    split = run("pull_request", event, "--fetch", "--format", "json").split
    assert (split["base"]["units"], "shrunk_below_half" in split["policy"]["faults"]) == (60, True)


def test_the_base_of_a_shallow_submodule_is_fetched(repo, run, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    inner = Repo(tmp_path / "inner")
    inner.commit({"test.jsonl": mirrored(60)})
    repo.git("submodule", "add", "-q", inner.root.as_uri(), "data")
    base = repo.commit({"floor-gate.toml": CONFIG})
    inner.commit({"test.jsonl": SMALL})
    repo.git("submodule", "update", "-q", "--remote")
    repo.commit({})
    checkout(repo, "main", monkeypatch).git("submodule", "update", "-q", "--init", "--depth=1")
    assert run("push", {"before": base}, "--fetch", "--format", "json").split["base"]["units"] == 60


def test_a_run_that_cannot_see_the_change_is_refused(repo, cli, run):
    repo.start(SMALL)
    event = propose(repo, RELAXED)
    says(run("pull_request", event), 2, "is the pull request's base")
    says(run("pull_request_target", event), 2, "on: pull_request")
    says(cli("check", "--all", "--format", "github"), 2, "on: pull_request")


@pytest.mark.parametrize(
    ("name", "event", "why"),
    [
        ("push", {"before": "0" * 40}, "no earlier commit"),
        ("push", {"before": "a" * 40}, "not in this clone"),
        ("merge_group", {}, "merge_group"),
        ("schedule", {}, "names no base"),
    ],
)
def test_with_no_base_every_split_is_checked_and_it_says_why(repo, run, name, event, why):
    repo.start(SMALL)
    says(run(name, event), 1, why)


@pytest.mark.parametrize("name", ["pull_request", "push"])
@pytest.mark.parametrize(
    "event", [[], None, "text", {}, {"pull_request": [], "before": 7}, {"pull_request": {"base": 1}, "before": "a\0"}]
)
def test_an_event_of_another_shape_is_named(repo, run, name, event):
    repo.start(SMALL)
    says(run(name, event), 2, "event.json")


def test_the_label_covers_only_the_commit_that_it_was_put_on(repo, run, monkeypatch):
    repo.start(SMALL)
    event = propose(repo, {DATA: OTHER_SMALL})
    repo.git("checkout", "-q", "merge")
    monkeypatch.setenv("FLOOR_GATE_OVERRIDE", "pull request label")
    for given in (labelled(event, "labeled", LABEL), labelled(event, "opened"), event):
        says(run("pull_request", given), 0, "OVERRIDDEN")
    for stale in (("synchronize",), ("reopened",), ("edited",), ("labeled", "docs"), ("unlabeled", "docs")):
        says(run("pull_request", labelled(event, *stale)), 1, "remove the label and add it again")


def test_a_split_that_fails_on_main_does_not_stop_the_queue(repo, run):
    base = repo.start(SMALL)
    repo.commit(WORDS)
    says(run("merge_group", {"merge_group": {"base_sha": base}}), 0, "No split changed")


def test_a_junit_report_has_a_case_for_each_split(repo, cli, monkeypatch):
    extras = {"leaky": "", "waived": 'enforce = "report"\n', "broken": "", "hidden": "private = true\n"}
    config = "".join(CONFIG.replace("test", name) + extra for name, extra in extras.items())
    rows = [row | {"right": row["right"] + " ]]><x>\x01\uffff"} for row in leaky(60)]
    repo.commit({"floor-gate.toml": config, "data/leaky.jsonl": rows, "data/waived.jsonl": SMALL})
    write("data/broken.jsonl", "{")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert cli("check", "--all", "--junit", "out/junit.xml").code == 2
    [suite] = ElementTree.parse("out/junit.xml").getroot()
    cases = {case.get("name"): case[0] for case in suite}
    tags = {name: detail.tag for name, detail in cases.items()}
    assert tags == {"leaky": "failure", "waived": "system-out", "broken": "error", "hidden": "skipped"}
    assert [suite.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]
    assert "]]><x>" in cases["leaky"].text


def test_a_junit_report_replaces_only_another(repo, cli):
    repo.start(SMALL)
    assert cli("check", "--all", "--junit", "junit.xml").code == 1
    assert cli("check", "--junit", "junit.xml").code == 0
    [suite] = ElementTree.parse("junit.xml").getroot()
    assert (suite.get("tests"), [(case.get("name"), len(case)) for case in suite]) == ("1", [("No split changed", 0)])
    assert cli("check", "--base", "nowhere", "--junit", "junit.xml").code == 2
    assert "nowhere" in ElementTree.parse("junit.xml").find("*/testcase/error").text
    before = read(DATA)
    says(cli("check", "--junit", DATA), 2, "does not overwrite")
    assert read(DATA) == before

"""An override reaches a later run, or the merge queue, only if it was given, and only for the same change."""

import pytest
import yaml

from tests.support import CONFIG, DATA, ROOT, leaky, mirrored, read
from tests.support.ci import checkout, checks_api, enqueue, labelled, set_event, use_lfs

LABEL = "floor-gate-override"
OTHER = "data/other.jsonl"
SPLITS = CONFIG.replace(DATA, "data/test*") + CONFIG.replace("test", "other")
# Too few rows are blocked as surely as a leak is, and are much quicker to test.
BAD, OTHER_BAD, WORDS = {DATA: mirrored(22, 1)}, {OTHER: mirrored(24, 2)}, {"README.md": "words"}


class Host:
    """Pull requests and a queue, whose jobs run in shallow clones as the sample workflow runs them."""

    def __init__(self, repo, api, cli, monkeypatch):
        self.repo, self.api, self.cli, self.monkeypatch, self.lfs = repo, api, cli, monkeypatch, False

    def push(self, number, change, onto="main"):
        self.repo.git("checkout", "-qB", f"pr{number}", onto)
        self.repo.git("update-ref", f"refs/pull/{number}/head", self.repo.commit(change))
        self.repo.git("checkout", "-q", "main")

    def check(self, number, action="labeled", *, base="main", label=True, merged_with=None, job="gate", **more):
        self.repo.git("checkout", "-qB", "merge", merged_with or base)
        self.repo.git("merge", "-q", "--no-ff", f"pr{number}", "-m", "merge")
        self.repo.git("checkout", "-q", "main")
        sides = {
            side: {"sha": self.repo.git("rev-parse", ref)} for side, ref in (("base", base), ("head", f"pr{number}"))
        }
        event = {"action": action, "pull_request": sides} | more
        if label:
            event = labelled(event, action, LABEL if action == "labeled" else None)
        done = self._run("pull_request", event, "merge", *(["--override", "pull request label"] if label else []))
        self.api.finish(sides["head"]["sha"], done.text, "failure" if done.code else "success", job)
        return done

    def queue(self, *numbers, flags=("--trust-pull-request",)):
        """The run of the last entry."""
        base = self.repo.git("rev-parse", "main")
        for number in numbers:
            event = enqueue(self.repo, number, base)
            base = event["merge_group"]["head_sha"]
        return self._run("merge_group", event, event["merge_group"]["head_ref"].removeprefix("refs/heads/"), *flags)

    def _run(self, name, event, branch, *flags):
        checkout(self.repo, branch, self.monkeypatch, lfs=self.lfs)
        set_event(self.monkeypatch, name, event)
        named = any(flag.startswith("--base") for flag in flags)
        return self.cli("check", "--fetch", *([] if named else ["--workflow"]), *flags)


@pytest.fixture
def host(repo, cli, monkeypatch):
    repo.commit({"floor-gate.toml": SPLITS, DATA: mirrored(20), OTHER: mirrored(20)})
    with checks_api() as api:
        given = {"GITHUB_API_URL": api.url, "GITHUB_REPOSITORY": "o/r", "GITHUB_JOB": "gate", "no_proxy": "127.0.0.1"}
        for name, value in (given | {"FLOOR_GATE_TOKEN": "dummy"}).items():
            monkeypatch.setenv(name, value)
        yield Host(repo, api, cli, monkeypatch)


def says(done, code, words):
    assert (done.code, words in done.text) == (code, True), done.text


@pytest.mark.parametrize("label", [False, True])
def test_a_pass_against_another_base_is_no_override(host, label):
    host.push(1, BAD)
    host.push(2, WORDS, onto="pr1")
    says(host.check(2, "opened", base="pr1", label=label), 0, "No split changed")
    says(host.queue(2), 1, "Pull request 2 has no override on record")
    says(host.check(2), 0, "OVERRIDDEN")
    says(host.queue(2), 0, "pull request 2 was given an override")


@pytest.mark.parametrize("own", [OTHER_BAD, {"data/test-2.jsonl": mirrored(10, 2)}])
@pytest.mark.slow
def test_an_override_does_not_cover_what_a_new_base_brings_in(host, own):
    host.push(1, BAD)
    host.push(2, own, onto="pr1")
    says(host.check(2, base="pr1"), 0, "OVERRIDDEN")
    says(host.queue(2), 1, "overridden for another change")
    says(host.check(2, "edited", changes={"base": {}}), 1, "remove the label and add it again")


def test_a_new_base_is_used_though_the_test_merge_is_still_with_the_old_one(host):
    host.push(1, BAD)
    host.push(2, WORDS, onto="pr1")
    says(host.check(2, "edited", label=False, merged_with="pr1", changes={"base": {}}), 1, "BLOCKED")


@pytest.mark.slow
def test_the_label_outlasts_a_new_title_but_not_a_push(host):
    host.push(1, BAD)
    host.check(1)
    for _ in range(2):
        says(host.check(1, "edited", changes={"title": {}}), 0, "OVERRIDDEN")
    says(host.queue(1), 0, "OVERRIDDEN")
    host.push(1, OTHER_BAD, onto="pr1")
    for action in ("synchronize", "edited"):
        says(host.check(1, action), 1, "remove the label and add it again")
    says(host.queue(1), 1, "no override on record")


def test_an_override_that_was_taken_back_does_not_carry_over(host):
    host.push(1, BAD)
    host.check(1)
    host.check(1, "unlabeled", label=False)
    says(host.queue(1), 1, "no override on record")


@pytest.mark.parametrize(
    ("meanwhile", "code", "words"),
    [
        (OTHER_BAD, 0, "OVERRIDDEN"),
        ({"data/test-2.jsonl": mirrored(10, 2)}, 1, "update its branch"),
        ({"floor-gate.toml": "[defaults]\nmin_units = 999\n" + SPLITS}, 1, "update its branch"),
    ],
)
@pytest.mark.slow
def test_an_override_carries_over_only_for_the_same_data(host, meanwhile, code, words):
    host.push(1, BAD)
    host.check(1)
    host.repo.commit(meanwhile)
    says(host.queue(1), code, words)
    says(host.queue(1, flags=["--trust-pull-request", "--base=main"]), code, words)
    says(host.queue(1, flags=()), 1, "BLOCKED")


def test_an_override_of_an_unreadable_base_config_carries_over(host):
    host.repo.commit({"floor-gate.toml": "["})
    host.push(1, BAD | {"floor-gate.toml": SPLITS})
    host.check(1)
    says(host.queue(1), 0, "OVERRIDDEN")


@pytest.mark.parametrize(
    ("fault", "words"),
    [((403, {}), "Add `checks: read`"), ((500, {}), "Run the job again"), ((200, []), "No list of checks")],
)
@pytest.mark.slow
def test_an_override_that_cannot_be_looked_up_does_not_hold(host, fault, words):
    host.push(1, BAD)
    host.check(1)
    host.api.fault = fault
    says(host.queue(1), 1, words)
    says(host.check(1, "edited"), 1, words)


@pytest.mark.parametrize(("job", "code"), [("gate", 0), ("gate (2)", 0), ("data / gate", 0), ("tests", 1)])
@pytest.mark.slow
def test_only_the_gates_own_job_is_believed_among_many(host, job, code):
    host.push(1, BAD)
    tip = host.repo.git("rev-parse", "pr1")
    host.api.finish(tip, "")
    host.check(1, job=job)
    for conclusion in ("cancelled", None) * 60:
        host.api.finish(tip, "", conclusion)
    assert host.queue(1).code == code


@pytest.mark.slow
def test_an_entry_is_judged_with_those_ahead_of_it(host):
    for number, change in enumerate((BAD, WORDS, OTHER_BAD), 1):
        host.push(number, change)
    says(host.queue(1, 2, flags=()), 1, "entries ahead")
    host.check(3)
    says(host.queue(1, 3), 1, "Pull request 1 has no override")
    says(host.queue(3, 1, 2), 1, "Pull request 1 has no override")


@pytest.mark.parametrize("lfs", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_an_entry_may_sit_on_overridden_ones(host, lfs):
    if lfs:
        host.lfs = True
        use_lfs(host.repo)
        host.repo.git("add", "--renormalize", ".")
        host.repo.commit({})
    host.push(1, BAD)
    host.push(2, WORDS)
    host.push(3, OTHER_BAD)
    host.check(1)
    host.check(3)
    says(host.queue(1, 2), 0, "Pull request 1, ahead in the queue, was overridden")
    says(host.queue(1, 2, 3), 0, "pull request 3 was given an override")


def test_an_override_does_not_cover_a_later_entry_in_the_same_split_on_any_shard(host):
    host.push(1, BAD)
    host.push(2, {"data/test-2.jsonl": mirrored(10, 2)})
    host.check(1)
    says(host.queue(1, 2, flags=["--trust-pull-request", "--shard=2/2"]), 1, "Pull request 2 has no override")


@pytest.mark.slow
def test_clean_rows_may_follow_an_overridden_batch_in_the_same_split(host):
    accepted = '[split.accept]\nreason = "r"\ncues = { "*" = 1.0 }\n'
    host.repo.commit({"floor-gate.toml": CONFIG.replace(DATA, "data/test*") + accepted, DATA: mirrored(420)})
    host.push(1, {"data/test-2.jsonl": leaky(120, 1)})
    host.push(2, {"data/test-3.jsonl": mirrored(40, 2)})
    says(host.queue(1, 2), 1, "BLOCKED")
    says(host.check(1), 0, "OVERRIDDEN")
    says(host.queue(1, 2), 0, "ahead in the queue, was overridden")


def test_an_entry_on_a_blocked_one_is_blocked(host):
    host.push(1, BAD)
    host.push(2, WORDS)
    says(host.queue(1, 2), 1, "entries ahead")


def test_a_queue_run_that_cannot_find_the_target_branch_stops(host, cli):
    host.push(1, BAD)
    host.push(2, WORDS)
    host.queue(1, 2)
    host.repo.git("branch", "-m", "main", "gone")
    says(cli("check", "--workflow", "--fetch"), 2, "refs/heads/main")


@pytest.mark.parametrize("sample", ["pull-request.yml", "shards.yml"])
def test_the_samples_hear_of_a_new_base_and_may_read_checks(sample):
    workflow = yaml.safe_load(read(ROOT / "docs/workflows" / sample))
    assert "edited" in workflow[True]["pull_request"]["types"]  # YAML reads `on` as true.
    assert workflow["permissions"]["checks"] == "read"

"""What is tested, and under whose policy, as docs/guard.md states it. No statistics are run."""

from dataclasses import replace

import pytest

from floor_gate.data.sources.project import Project
from floor_gate.gate.history import SplitHistory
from floor_gate.gate.plan import as_base_reads, as_declared
from floor_gate.gate.reader import SplitReader
from floor_gate.gate.scope import since
from tests.support import mirrored
from tests.support.changes import config, renamed, tagged

A, B, C, MORE = (mirrored(6, seed) for seed in range(4))
REPORT = {"enforce": "report"}
PARTS = tagged(A, keep=1) + tagged(B, keep=0)


def split(name, files, **keys):
    return {"name": name, "files": files, "right": "right", "wrong": "wrong"} | keys


class Plan:
    def __init__(self, repo, before, after, *, proposed=True):
        base = repo.commit(before)
        repo.commit(after)
        project = Project.locate()
        scope = replace(since(project.repository, base), proposed=proposed)
        self.history = history = SplitHistory(
            scope, project.config(scope.head), project.config(scope.base), SplitReader()
        )
        tasks = [task for old in history.before for task in as_base_reads(history, old)]
        tasks += [task for entry in history.now for task in as_declared(history, entry)]
        self.tasks = {task.source.declaration.name: task for task in tasks}

    @property
    def policies(self):
        return {name: [self._whose(one.policy) for one in task.policies] for name, task in self.tasks.items()}

    def redeclared(self, name):
        return " ".join(why for one in self.tasks[name].policies for why in one.redeclared)

    def _whose(self, policy):
        return f"base {policy.name}" if any(policy is old for old in self.history.before) else "own"


ONE = config(split("a", "a")) | {"a": A}
POLICIES = {
    "a file and its entry are renamed, with a waiver": (
        ONE,
        config(split("b", "b") | REPORT) | {"a": None, "b": A},
        {"b": ["own"]},
    ),
    "the same, with new rows": (
        ONE,
        config(split("b", "b") | REPORT) | {"a": None, "b": A + MORE[:1]},
        {"b": ["base a", "own"]},
    ),
    "every line is rewritten in a new file": (
        ONE,
        config(split("b", "b") | REPORT) | {"a": None, "b": tagged(A, note="x" * 500)},
        {"b": ["base a", "own"]},
    ),
    "one split goes and an unrelated one comes": (ONE, config(split("b", "b")) | {"a": None, "b": B}, {"b": ["own"]}),
    "a shard moves to another split": (
        config(*(split(name, f"{name}/*") for name in "abc")) | {"a/1": A, "a/2": MORE, "b/1": B, "c/1": C},
        {"a/2": None, "b/2": MORE},
        {"a": ["own"], "b": ["base a", "own"], "c": ["own"]},
    ),
    "a shard moves out of the glob, with a waiver": (
        config(split("a", "a/*")) | {"a/1": A, "a/2": B},
        config(split("a", "a/*") | REPORT) | {"a/2": None, "elsewhere": B},
        {"a": ["base a", "own"]},
    ),
    "a second entry reads the same file, with a waiver": (
        ONE,
        config(split("a", "a"), split("b", "a") | REPORT),
        {"a": ["own"], "b": ["base a", "own"]},
    ),
    "the same, with new rows and a file of its own": (
        ONE,
        config(split("a", "a"), split("b", ["a", "b"], where={"keep": 1})) | {"a": PARTS, "b": tagged(C, keep=1)},
        {"a": ["own"], "b": ["base a", "own"]},
    ),
    "a split is divided as its rows change": (
        config(split("a", ["a", "b"])) | {"a": A, "b": B},
        config(split("a", "a"), split("b", "b")) | {"a": A + MORE},
        {"a (as the base reads it)": ["base a"], "a": ["base a", "own"], "b": ["base a", "own"]},
    ),
    "a stricter test comes with new rows and a second entry": (
        ONE,
        config(split("a", "a", tolerance=0.52), split("b", "a", tolerance=0.52)) | {"a": A + MORE},
        {"a (as the base tests it)": ["base a"], "a": ["own"], 'b (as the base tests "a")': ["base a"], "b": ["own"]},
    ),
}


@pytest.mark.parametrize("task", POLICIES)
def test_whose_policy_judges(repo, task):
    before, after, policies = POLICIES[task]
    assert Plan(repo, before, after).policies == policies


def test_a_commit_is_judged_by_its_own_config_alone(repo):
    after = config(split("a", "a", where={"keep": 1}), split("new", "new")) | {"a": PARTS, "new": C}
    plan = Plan(repo, ONE, after, proposed=False)
    assert (plan.policies, plan.tasks["new"].notices) == ({"a": ["own"], "new": ["own"]}, [])


def test_another_reading_of_the_same_data_is_not_redeclared(repo):
    plan = Plan(repo, ONE | {"a": PARTS}, config(split("a", "a", where={"keep": 1})))
    assert (plan.policies, plan.redeclared("a")) == ({"a": ["base a", "own"]}, "")


@pytest.mark.parametrize("name", ["a", "b"])
def test_redeclared_names_the_new_reading_and_not_a_renamed_column(repo, name):
    after = config(split(name, "a", wrong="bad", where={"keep": 1})) | {"a": renamed(PARTS, wrong="bad")}
    plan = Plan(repo, ONE, after)
    assert plan.policies == {"a (as the base reads it)": ["base a"], name: ["base a", "own"]}
    assert "how it is read: `where`." in plan.redeclared(name)


def test_a_changed_file_that_no_entry_reads_is_tested_where_it_lies(repo):
    plan = Plan(repo, ONE, config(split("a", "copy")) | {"a": A + MORE, "copy": A})
    assert [file.path for file in plan.tasks["a (as the base reads it)"].source.files] == ["a"]


def test_a_file_that_an_entry_stops_naming_is_not_hidden(repo):
    assert Plan(repo, config(split("a", ["a", "b"])) | {"a": A, "b": B}, config(split("a", "a"))).redeclared("a") == ""


def test_splits_are_related_only_through_their_data(repo):
    before = config(split("a", ["a", "b"]), split("c", "c")) | {"a": A, "b": B, "c": C}
    groups = Plan(repo, before, config(*(split(name, name) for name in "acb"))).history.families()
    names = [["".join(entry.name for entry in side) for side in family] for family in groups]
    assert sorted(names) == [["a", "ab"], ["c", "c"]]


def test_a_reviewer_is_told_what_became_of_each_entry(repo):
    before = config(*(split(name, name) for name in "abc")) | {"a": A, "b": B, "c": C}
    after = config(split("a", "a"), split("b", "b") | REPORT, split("z", "c"), split("new", "new"))
    tasks = Plan(repo, before, after | {"b": B + A[:1], "new": MORE}).tasks
    assert {name: " ".join(task.notices) for name, task in tasks.items()} == {
        "a": "",
        "b": 'This change alters the declaration of "b": `enforce`. Its data or items changed too, so the base\'s '
        "policy applies as well as the new one.",
        "z": 'This change alters the declaration of "c": `name`. It is judged by the new declaration.',
        "new": 'The split "new" is new to the config, and is judged by its own declaration.',
    }

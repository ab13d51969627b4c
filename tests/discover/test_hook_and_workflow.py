"""Adding the hook to a pre-commit config, and turning it on."""

from pathlib import Path

import pytest
import yaml

from floor_gate.discover import hook_and_workflow
from floor_gate.discover.tool_source import ToolSource
from tests.support import ROOT, write

META = "- repo: meta\n  hooks: [{id: identity}]\n"


def added_to(text, origin=None, config=None):
    path = write(hook_and_workflow.HOOK_LIST, text)
    said = hook_and_workflow.add_hook(Path(), origin, config)
    return said, path.read_bytes().decode()


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("", ""),
        ("# only a comment\n", ""),
        ("---\nrepos:\n" + META, "...\n"),
        ("repos:\n-   repo: meta   # why\n    hooks:\n      - id: 'identity'\n", "\n# about ci\nci: {skip: [ a ]}\n"),
        ("repos:\r\n  - repo: meta\r\n    hooks:\r\n    - id: x\r\n      files: |\r\n        # a\r\n", "a: ~\r\n"),
        ("repos:\n" + META + "  # - id: floor-gate\n", ""),
        ("repos: &all  # - é 😀\n" + META, "a: 1\n"),
        ("  repos:\n  - repo: meta\n", "  a: 1\n"),
        ("repos: [\n  {repo: meta}", ",  # last\n]\n"),
    ],
)
def test_the_hook_is_added_and_no_other_byte_changes(above, below):
    _, after = added_to(above + below, ToolSource("https://example.invalid/x", "1.10"), "a: b.toml")
    assert after.startswith(above) and after.endswith(below)
    hooks = [{"id": "floor-gate", "args": ["--config", "a: b.toml"]}]
    assert yaml.safe_load(after)["repos"][-1] == {"repo": "https://example.invalid/x", "rev": "1.10", "hooks": hooks}
    assert added_to(after) == (f"{hook_and_workflow.HOOK_LIST} already has the hook.", after)


@pytest.mark.parametrize("repos", ["", "~", "[]", "[{repo: meta, hooks: [{id: identity}]}]"])
def test_a_list_on_one_line_keeps_its_entries_and_comments(repos):
    before = f"# top\nrepos: {repos} # beside\nfail_fast: true # last\n"
    _, after = added_to(before)
    assert yaml.safe_load(after)["repos"][:-1] == (yaml.safe_load(before)["repos"] or [])
    assert all(comment in after for comment in ("# top", "# beside", "# last"))


@pytest.mark.parametrize(
    "text", ["repos: [", "- a\n", "repos: 3\n", "repos: []\nrepos: []\n", "a: &x\n- b: 1\nrepos: *x\n"]
)
def test_a_config_that_cannot_be_added_to_is_left_alone(text):
    said, after = added_to(text)
    assert ("was left alone" in said, after) == (True, text)


def test_the_local_hook_runs_when_the_published_one_does():
    [local] = yaml.safe_load(added_to("default_stages: [manual]\n")[1])["repos"][0]["hooks"]
    published = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())[0]
    assert local["stages"] == published["stages"]


def test_turning_the_hook_on(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "store"))
    repo.git("config", "core.hooksPath", "elsewhere")
    assert "core.hooksPath" in hook_and_workflow.install_hook(repo.root)
    assert not hook_and_workflow.hook_is_installed(repo.root)
    repo.git("config", "--unset", "core.hooksPath")
    assert "Turned pre-commit on" in hook_and_workflow.install_hook(repo.root)
    assert hook_and_workflow.hook_is_installed(repo.root)
    repo.git("config", "core.hooksPath", "elsewhere")
    assert not hook_and_workflow.hook_is_installed(repo.root)

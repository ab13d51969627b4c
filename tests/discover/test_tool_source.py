"""Only an address that works for everyone is committed."""

import json
from pathlib import Path

import pytest

from floor_gate.discover import hook_and_workflow
from floor_gate.discover.tool_source import ToolSource
from tests.support import mirrored, read, write

LOCAL = [
    "file:///src/github.com/org/floor-gate",
    "file://host/share/floor-gate",
    "/src/floor-gate",
    "../floor-gate",
    "floor-gate",
    "C:\\src\\floor-gate",
    "c:/src/floor-gate",
    "http://localhost:8080/floor-gate",
    "https://git.LOCALHOST./floor-gate",
    "git://127.0.0.2/floor-gate",
    "http://[::1]/floor-gate",
    "http://0.0.0.0/floor-gate",
    "git@localhost:floor-gate",
]
WITH_SECRETS = {
    "https://secret@github.com/org/fg": "https://github.com/org/fg",
    "https://me:secret@example.invalid:8443/fg.git": "https://example.invalid:8443/fg.git",
    "https://example.invalid/fg?token=secret": "https://example.invalid/fg",
    "ssh://git:secret@example.invalid/fg": "ssh://git@example.invalid/fg",
}


def installed_from(url, monkeypatch):
    """The record that pip leaves of an install from git, found before that of the real one."""
    write("site/floor_gate-0.dist-info/METADATA", "Name: floor-gate\nVersion: 0\n")
    write("site/floor_gate-0.dist-info/direct_url.json", json.dumps({"url": url, "vcs_info": {"commit_id": "abc"}}))
    monkeypatch.syspath_prepend(Path("site").absolute())
    return ToolSource.installed()


@pytest.mark.parametrize(("url", "kept"), (dict.fromkeys(LOCAL) | WITH_SECRETS).items())
def test_what_is_kept_of_where_it_was_installed_from(monkeypatch, url, kept):
    assert installed_from(url, monkeypatch) == (kept and ToolSource(kept, "abc"))


def test_an_install_from_a_folder_gives_the_local_hook_and_a_placeholder(cli, monkeypatch):
    installed_from(LOCAL[0], monkeypatch)
    assert cli("init", write("d.jsonl", mirrored(20))).code == 0
    assert "repo: local" in read(hook_and_workflow.HOOK_LIST)
    assert hook_and_workflow.UNKNOWN_ACTION in read(".github/workflows/floor-gate.yml")


@pytest.mark.parametrize("url", [*LOCAL, *WITH_SECRETS])
def test_such_an_address_is_refused_as_repo(cli, url):
    done = cli("init", "--repo", url, "--rev", "v1")
    assert (done.code, "--repo" in done.err, "secret" in done.text) == (2, True, False)


@pytest.mark.parametrize(
    ("url", "action"),
    [
        ("https://github.com/org/fg.git", "org/fg@v1"),
        ("git@github.com:org/fg.git", "org/fg@v1"),
        ("ssh://git@github.com/org/fg", "org/fg@v1"),
        ("https://example.invalid/github.com/org/fg", None),
    ],
)
def test_the_action_comes_only_from_github(url, action):
    assert ToolSource.named(url, "v1").action == action


def test_a_hook_that_already_has_such_an_address_is_pointed_out():
    write(hook_and_workflow.HOOK_LIST, f"repos:\n- repo: {LOCAL[0]}\n  rev: abc\n  hooks: [{{id: floor-gate}}]\n")
    assert "change its `repo`" in hook_and_workflow.add_hook(Path(), None, None)

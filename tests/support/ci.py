"""Checkouts and events as a CI service makes them. Remotes are local folders."""

import json
from pathlib import Path

from tests.support import Repo, must, tool, write


def propose(repo, *changes, number=1):
    """A pull request of these commits against main. Its event; the test merge is on the branch `merge`."""
    base = repo.git("rev-parse", "main")
    repo.git("checkout", "-qB", "side", "main")
    head = [repo.commit(change) for change in changes][-1]
    repo.git("update-ref", f"refs/pull/{number}/head", head)
    repo.git("checkout", "-qB", "merge", "main")
    repo.git("merge", "-q", "--no-ff", "side", "-m", "merge")
    repo.git("checkout", "-q", "main")
    sides = {"base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": "side"}}
    return {"action": "synchronize", "number": number, "pull_request": sides | {"labels": []}}


def labelled(event, action, added=None):
    """The event of a pull request that carries the override label."""
    pull_request = event["pull_request"] | {"labels": [{"name": "floor-gate-override"}]}
    return event | {"action": action, "pull_request": pull_request} | ({"label": {"name": added}} if added else {})


def use_lfs(repo):
    tool("git-lfs")
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.jsonl")


def checkout(origin, branch, monkeypatch, *, lfs=False):
    """One commit and, with `lfs`, only its own objects, as actions/checkout leaves it. It becomes the folder."""
    folder = origin.root.with_name("checkout")
    must("git", "clone", "-q", "--depth=1", "--branch", branch, origin.root.as_uri(), folder)
    monkeypatch.chdir(folder)
    clone = Repo(folder)
    if lfs:
        clone.git("lfs", "install", "--local")
        clone.git("lfs", "pull")
    return clone


def set_event(monkeypatch, name, event):
    monkeypatch.setenv("GITHUB_EVENT_NAME", name)
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(write(Path.cwd().parent / "event.json", json.dumps(event))))

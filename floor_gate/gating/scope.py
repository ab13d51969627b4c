"""The two sides that a check compares."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.base.storage import read_bytes
from floor_gate.base.text import quote
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.snapshots import Snapshot


@dataclass(frozen=True)
class Scope:
    head: Snapshot
    base: Snapshot | None
    everything: bool = False
    # A proposed change is judged by the base's declarations, so that it cannot loosen its own gate.
    proposed: bool = False
    why_everything: str | None = None

    def changed_paths(self) -> set[str]:
        """Added, edited or deleted."""
        deleted = self.base.entries.keys() - self.head.entries.keys() if self.base else set()
        return deleted.union(self.head.changed_since(self.base))


def uncommitted(repository: Repository, *, staged: bool = False, everything: bool = False) -> Scope:
    head = Snapshot.of_index(repository) if staged else Snapshot.of_work_tree(repository)
    last = repository.commit("HEAD")
    return Scope(head, Snapshot.of_commit(repository, last) if last else None, everything)


def since(repository: Repository, ref: str, to_ref: str | None = None) -> Scope:
    """From where the branch left `ref`, to `to_ref` or the work tree."""
    tip = repository.commit(to_ref or "HEAD")
    if to_ref and not tip:
        raise FloorGateError(f"{quote(to_ref)} is not a commit here. Fetch it first.")
    head = Snapshot.of_commit(repository, tip) if to_ref and tip else Snapshot.of_work_tree(repository)
    if base := repository.commit(ref):
        fork = repository.merge_base(base, tip) if tip else None
        return Scope(head, Snapshot.of_commit(repository, fork or base), proposed=True)
    if re.fullmatch("0+", ref):
        why = "there is no earlier commit to compare with"
    elif repository.is_shallow():
        why = f"the base {quote(ref)} is not in this shallow clone (raise fetch-depth to compare with it)"
    elif re.fullmatch("[0-9a-f]{40,64}", ref):
        why = f"the base {ref[:12]} is not in this clone, as after a force push"
    else:
        raise FloorGateError(f"--base {quote(ref)} is not a commit here. Check the name, or fetch it first.")
    return Scope(head, None, everything=True, proposed=True, why_everything=why)


def from_hook(repository: Repository) -> Scope:
    """pre-commit passes its scope in the environment, and git names an index only during a commit."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    if start and end:
        return since(repository, start, end)
    committing = "GIT_INDEX_FILE" in os.environ
    return uncommitted(repository, staged=committing, everything=not committing)


def from_workflow(repository: Repository) -> Scope:
    """From the event that started a GitHub Actions run."""
    name = os.environ.get("GITHUB_EVENT_NAME", "")
    try:
        event = json.loads(read_bytes(Path(os.environ.get("GITHUB_EVENT_PATH", ""))))
    except (FloorGateError, ValueError):
        raise FloorGateError("--workflow needs the event file that GITHUB_EVENT_PATH names. Use --base REF.") from None
    if name == "pull_request":
        base, head = (event.get(name, {}).get(side, {}).get("sha") for side in ("base", "head"))
        parents = repository.parents("HEAD")
        # Only on GitHub's own merge commit is the first parent the base. On the branch's tip,
        # it would hide every commit but the last.
        merged = len(parents) == 2 and head in (parents[1], None)
        return since(repository, "HEAD^1" if merged or not base else base)
    if name == "push":
        return since(repository, event.get("before") or "0")
    scope = since(repository, event.get("merge_group", {}).get("base_sha") or "0")
    return replace(scope, everything=True, why_everything=f"a {name} event is not one change to a known base")

"""The two sides that a check compares."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace

from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import quote
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.remote import Remote
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.gate.event import Event, in_pull_request, refuse_blind_event

_NO_EARLIER_COMMIT = "there is no earlier commit to compare with"
QUEUE_BRANCH = re.compile(r"gh-readonly-queue/(?P<target>.+)/pr-(?P<number>[0-9]+)-(?P<base>[0-9a-f]+)$")


@dataclass(frozen=True)
class QueueEntry:
    """A pull request in a merge queue, as the commit that the queue made of it and the one that it built on."""

    number: int
    base: str
    commit: str


@dataclass(frozen=True)
class Scope:
    """The repository after a change and before it."""

    head: Snapshot
    base: Snapshot | None
    everything: bool = False
    # A proposed change is judged by the base's declarations, so that it cannot loosen its own gate.
    proposed: bool = False
    why_everything: str | None = None
    queue: tuple[QueueEntry, ...] = ()  # The entries of a merge queue that lie between the two sides, in order.

    def changed_paths(self) -> set[str]:
        """Return the paths that were added, edited or deleted."""
        deleted = self.base.entries.keys() - self.head.entries.keys() if self.base else set()
        return deleted.union(self.head.changed_since(self.base))


def uncommitted(repository: Repository, *, staged: bool = False, everything: bool = False) -> Scope:
    head = Snapshot.of_index(repository) if staged else Snapshot.of_work_tree(repository)
    last = repository.commit("HEAD")
    return Scope(head, Snapshot.of_commit(repository, last) if last else None, everything)


def since(repository: Repository, ref: str, to_ref: str | None = None, *, remote: Remote | None = None) -> Scope:
    """Return the change from where the branch left `ref` to `to_ref` or the work tree. A `remote` may fetch it."""
    head = _pushed(repository, to_ref) if to_ref else Snapshot.of_work_tree(repository)
    if _is_no_commit(ref):
        return _without_base(head, _NO_EARLIER_COMMIT)
    base, tip = _require_base(repository, ref, remote), repository.commit(to_ref or "HEAD")
    fork = (remote or repository).merge_base(base, tip) if tip else None
    return _proposed(head, fork or base, remote)


def from_hook(repository: Repository) -> Scope:
    """Return a hook's scope. pre-commit passes it in the environment, and git names an index only during a commit."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    if start and end:
        return since(repository, start, end)
    if branch := os.environ.get("PRE_COMMIT_LOCAL_BRANCH"):  # A push that includes the first commit has no range.
        return _without_base(_pushed(repository, branch), _NO_EARLIER_COMMIT)
    committing = "GIT_INDEX_FILE" in os.environ
    return uncommitted(repository, staged=committing, everything=not committing)


def from_workflow(repository: Repository, remote: Remote | None = None) -> Scope:
    """Return the scope of the event that started a GitHub Actions run."""
    refuse_blind_event()
    event = Event.current()
    if in_pull_request():
        return _of_pull_request(repository, event, remote)
    if event.name == "push":
        return _of_push(repository, event, remote)
    if event.name == "merge_group" and event.text("merge_group.base_sha"):
        return _of_merge_group(repository, event, remote)
    return _without_base(Snapshot.of_work_tree(repository), f"this {event.name} event names no base")


def between(remote: Remote, base: str, head: str | Snapshot, checkout: Snapshot) -> Scope:
    """Return the scope between two commits that lead up to the checkout."""
    before, after = (
        Snapshot.of_commit(remote.repository, _require_base(remote.repository, side, remote))
        if isinstance(side, str)
        else side
        for side in (base, head)
    )
    for side in (before, after):
        remote.fetch_replaced(side, checkout)
    return Scope(after, before, proposed=True)


def _of_merge_group(repository: Repository, event: Event, remote: Remote | None) -> Scope:
    """Return the change since the target branch, since a failed entry ahead in the queue could merge with this one."""
    ahead = _require_base(repository, event.require("merge_group.base_sha"), remote)
    own = QUEUE_BRANCH.search(event.text("merge_group.head_ref") or "")
    target = (event.text("merge_group.base_ref") or (own["target"] if own else "")).removeprefix("refs/heads/")
    if not target:
        return _after(repository, ahead, remote)
    tips = remote.tips(f"refs/heads/{target}", f"refs/heads/gh-readonly-queue/{target}/*") if remote else {}
    tip = tips.get(f"refs/heads/{target}") or repository.commit(f"refs/remotes/origin/{target}")
    tip = _require_base(repository, tip or f"refs/heads/{target}", remote)
    base = (remote or repository).merge_base(tip, ahead) or tip
    branches = {commit: found for ref, commit in tips.items() if (found := QUEUE_BRANCH.search(ref))}
    queue = [QueueEntry(int(own["number"]), ahead, "HEAD")] if own else []
    while ahead != base and (branch := branches.pop(ahead, None)):
        queue.insert(0, QueueEntry(int(branch["number"]), branch["base"], ahead))
        ahead = branch["base"]
    return replace(_after(repository, base, remote), queue=tuple(queue))


def _of_pull_request(repository: Repository, event: Event, remote: Remote | None) -> Scope:
    tip, parents = event.text("pull_request.head.sha"), repository.parents("HEAD")
    # Only on GitHub's own merge commit is the first parent the base. On the branch's tip,
    # it would hide every commit but the last.
    is_test_merge = len(parents) == 2 and tip in (parents[1], None)
    # Just after a change of base, that merge may still be the one with the old base.
    if is_test_merge and (not event.changes_base or parents[0] == event.text("pull_request.base.sha")):
        return _after(repository, parents[0], remote)
    base = event.require("pull_request.base.sha")
    if repository.commit("HEAD") == base and tip not in (base, None):
        raise FloorGateError(
            "The checkout is the pull request's base, so the gate would never see the change. "
            "Remove `ref` from actions/checkout."
        )
    return since(repository, base, remote=remote)


def _of_push(repository: Repository, event: Event, remote: Remote | None) -> Scope:
    before = event.require("before")
    if _is_no_commit(before):
        return _without_base(Snapshot.of_work_tree(repository), _NO_EARLIER_COMMIT)
    if base := (remote or repository).commit(before):
        return _after(repository, repository.merge_base(base, "HEAD") or base, remote)
    # A force push can leave the old commit nowhere. A shallow clone may merely have left it out.
    if repository.is_shallow() and not (remote and event.payload.get("forced")):
        raise _missing_base(repository, before, remote)
    why = f"the base {before[:12]} is not in this clone, as after a force push"
    return _without_base(Snapshot.of_work_tree(repository), why)


def _after(repository: Repository, ref: str, remote: Remote | None) -> Scope:
    """Return the change since the commit that the checkout was built on."""
    return _proposed(Snapshot.of_work_tree(repository), _require_base(repository, ref, remote), remote)


def _proposed(head: Snapshot, base: str, remote: Remote | None) -> Scope:
    before = Snapshot.of_commit(head.repository, base)
    if remote:
        remote.fetch_replaced(before, head)
    return Scope(head, before, proposed=True)


def _without_base(head: Snapshot, why: str) -> Scope:
    return Scope(head, None, everything=True, proposed=True, why_everything=why)


def _pushed(repository: Repository, ref: str) -> Snapshot:
    if commit := repository.commit(ref):
        return Snapshot.of_commit(repository, commit)
    raise FloorGateError(f"{quote(ref)} is not a commit here. Fetch it first.")


def _is_no_commit(ref: str) -> bool:
    """Say whether a ref is all zeros, which git and CI services write for the commit before a branch's first."""
    return bool(re.fullmatch("0+", ref))


def _require_base(repository: Repository, ref: str, remote: Remote | None) -> str:
    if base := (remote or repository).commit(ref):
        return base
    raise _missing_base(repository, ref, remote)


def _missing_base(repository: Repository, ref: str, remote: Remote | None) -> FloorGateError:
    base = f"The base {quote(ref, 80)}"
    if remote:
        return FloorGateError(
            f"{base} is not in this clone, and could not be fetched from origin. Check the name, and that this job "
            "may read the repository; or check out all of its history (`fetch-depth: 0` in actions/checkout)."
        )
    if repository.is_shallow():
        return FloorGateError(
            f"{base} is not in this shallow clone, so the change cannot be judged. "
            "Pass --fetch, or run `git fetch --unshallow` first."
        )
    return FloorGateError(f"{base} is not a commit here. Check the name, or fetch it first, as --fetch does.")

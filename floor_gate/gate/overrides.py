"""Deciding whether an override holds in a run on GitHub. It covers the change that it was given for, and no other.

A pull request's run that has an override leaves a record of it: an annotation with a digest of the change. A later
run, in the merge queue or of the same commit, believes only that. A green check or a label proves nothing.
"""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.remote import Remote
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.gate.check import Reported, check
from floor_gate.gate.event import Event, in_pull_request
from floor_gate.gate.history import if_readable
from floor_gate.gate.runner import CheckOptions
from floor_gate.gate.scope import QUEUE_BRANCH, QueueEntry, Scope, between

LABEL = "floor-gate-override"
RECORD_TITLE = "floor-gate override"
_AHEAD = (
    "The entries ahead in the merge queue would merge with this one, so they are judged too. "
    "If the fault is theirs, queue this pull request again once they have left."
)
_PAGE_SIZE = 100
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Stage:
    """A change, or a part of it that is judged on its own, with the override that holds for it."""

    scope: Scope | None
    override: str | None = None
    notices: list[str] = field(default_factory=list)
    if_blocked: list[str] = field(default_factory=list)  # Why an override that the user may expect does not hold.


def check_in_stages(project: Project, scope: Scope | None, stages: list[Stage], options: CheckOptions) -> Reported:
    """Check each stage under its override, and return the reports of the first that fails, or else of the last."""
    if len(stages) > 1:
        options = replace(options, shard=(1, 1))  # Each stage would share its splits out differently.
    for stage in stages:
        out = options.out if stage is stages[-1] else None
        reports, notices, remarks = check(project, stage.scope, replace(options, override=stage.override, out=out))
        notices = [*stage.notices, *notices]
        if any(report.fails for report in reports):
            if scope and len(scope.queue) > 1:
                notices.append(_AHEAD)
            return reports, notices + stage.if_blocked, remarks
    return reports, notices, remarks


def record_of(project: Project, scope: Scope | None) -> str | None:
    """Return the text that records an override, with a digest of the altered splits. Without any, return None."""
    if scope is None or scope.base is None:
        return None
    sides = [(side, _declarations(project, side)) for side in (scope.base, scope.head)]
    altered = []
    for name in sorted({name for _, splits in sides for name in splits}):
        patterns = [pattern for _, splits in sides if name in splits for pattern in splits[name].patterns]
        before, after = (
            (splits[name].model_dump(mode="json") if name in splits else None, side.contents(patterns))
            for side, splits in sides
        )
        if before != after:
            altered.append((before, after))
    digest = hashlib.sha256(json.dumps(altered, sort_keys=True).encode()).hexdigest()
    return f"An override was given for the change {digest}." if altered else None


def unless_label_is_stale(project: Project, scope: Scope | None, reason: str | None) -> Stage:
    """Return the change with its override, but without it if the label was put on for an earlier push or base."""
    if reason is None or not in_pull_request():
        return Stage(scope, reason)
    event = Event.current()
    action = event.text("action")
    just_given = action == "opened" or (action == "labeled" and event.text("label.name") == LABEL)
    if just_given or LABEL not in event.labels:
        return Stage(scope, reason)
    why = [
        f"The label {LABEL} was put on before this run, so it may have been meant for other data. "
        "To let the present commit through, remove the label and add it again."
    ]
    tip = event.text("pull_request.head.sha")
    if action != "synchronize" and tip and (record := record_of(project, scope)):
        try:
            if record in _records(tip):
                return Stage(scope, reason)
        except FloorGateError as error:
            why.append(f"The earlier runs of this commit could not be read, to see what the label was for. {error}")
    return Stage(scope, if_blocked=why)


def in_queue(project: Project, scope: Scope, remote: Remote) -> list[Stage]:
    """Cut a merge queue's change before and after each overridden entry, so that an override covers only its own."""
    branch = QUEUE_BRANCH.search(Event.current().text("merge_group.head_ref") or "")
    if branch and scope.base and not scope.queue:  # The user named the base, so the change is this entry's alone.
        scope = replace(scope, queue=(QueueEntry(int(branch["number"]), scope.base.diff_arguments[0], "HEAD"),))
    if not (scope.queue and scope.base):
        return [Stage(scope, if_blocked=["The queued pull request was not found, so no override of it carries over."])]
    stages, rest, start = [], Stage(scope), scope.base.diff_arguments[0]
    for entry in scope.queue:
        is_last = entry is scope.queue[-1]
        own = between(remote, entry.base, scope.head if is_last else entry.commit, scope.head)
        if (record := record_of(project, own)) is None:
            continue
        if refusal := _why_not_overridden(entry, record, remote):
            rest = replace(rest, if_blocked=[*rest.if_blocked, refusal])
            continue
        if start != entry.base:
            stages.append(replace(rest, scope=between(remote, start, entry.base, scope.head)))
        stages.append(Stage(own, f"pull request {entry.number} was given an override for this very change"))
        if is_last:
            return stages
        start = entry.commit
        notice = f"Pull request {entry.number}, ahead in the queue, was overridden. This is what came after it."
        rest = Stage(between(remote, start, scope.head, scope.head), notices=[notice])
    return [*stages, rest]


def _why_not_overridden(entry: QueueEntry, record: str, remote: Remote) -> str | None:
    name, ref = f"Pull request {entry.number}", f"refs/pull/{entry.number}/head"
    if (tip := remote.tips(ref).get(ref)) is None:
        return f"{name} was not found, so no override of it carries over. Run the job again."
    again = f"put the label {LABEL} on it (remove it first, if it is on), and queue it again."
    try:
        records = _records(tip)
    except FloorGateError as error:
        return f"{name} may have been overridden, but its checks could not be read. {error} To override it, {again}"
    if record in records:
        return None
    if records:
        return (
            f"{name} was overridden for another change: its base has changed, or another change has altered the same "
            f"split. To override it as it now is, update its branch, {again}"
        )
    return f"{name} has no override on record for its last commit. To override it, {again}"


def _declarations(project: Project, snapshot: Snapshot) -> dict[str, Declaration]:
    """Return a snapshot's splits by name. The check reports a faulty config; here every split counts as altered."""
    config = if_readable(lambda: project.config(snapshot))
    return {split.name: split for split in config.splits} if config else {}


def _records(commit: str) -> list[str]:
    """Ask GitHub's API for the override records of each job's last finished run on a commit."""
    from http.client import HTTPException
    from urllib.error import HTTPError

    try:
        runs = sorted(_paged(f"commits/{quote(commit)}/check-runs?filter=all&", "check_runs"), key=lambda r: r["id"])
        last = {run["name"]: int(run["id"]) for run in runs if run["conclusion"] in ("success", "failure")}
        # Another job may run the pull request's code, which can print any annotation. So only this job counts.
        # If the workflow gives it a `name`, no check is named after GITHUB_JOB, and then every job counts.
        job = re.compile(rf"(.* / )?{re.escape(os.environ.get('GITHUB_JOB', ''))}( \(.*\))?")
        names = {run["name"] for run in runs if job.fullmatch(run["name"])} or last.keys()
        found = [note for name in last.keys() & names for note in _paged(f"check-runs/{last[name]}/annotations?")]
        return [str(note["message"]) for note in found if note["title"] == RECORD_TITLE]
    except HTTPError as error:
        error.close()
        fix = "Add `checks: read` to the workflow's `permissions`" if error.code in (403, 404) else "Run the job again"
        raise FloorGateError(f"GitHub's API answered {error.code}. {fix}.") from None
    except (OSError, HTTPException) as error:
        raise FloorGateError(f"GitHub's API could not be reached ({error}). Run the job again.") from None
    except (ValueError, KeyError, TypeError):
        raise FloorGateError("No list of checks came from GITHUB_API_URL. Check that, and the token.") from None


def _paged(path: str, key: str | None = None) -> Iterator[Any]:
    """Yield the entries of a list in GitHub's API, page by page. `key` names the list if it is inside an object."""
    from urllib.request import Request, urlopen

    api, repository = os.environ.get("GITHUB_API_URL"), os.environ.get("GITHUB_REPOSITORY")
    if not (api and repository):
        raise FloorGateError("Set GITHUB_API_URL and GITHUB_REPOSITORY, as GitHub Actions does.")
    for page in itertools.count(1):
        request = Request(f"{api}/repos/{repository}/{path}per_page={_PAGE_SIZE}&page={page}")
        if token := os.environ.get("FLOOR_GATE_TOKEN") or os.environ.get("GITHUB_TOKEN"):
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            answer = json.load(response)
        entries = answer[key] if key else answer
        yield from entries
        if len(entries) < _PAGE_SIZE:
            return

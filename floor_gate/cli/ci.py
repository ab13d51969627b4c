"""The flags of `check` that are for CI services, and the overrides that hold there."""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.cli.stderr import say
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.remote import Remote
from floor_gate.gating import overrides
from floor_gate.gating.check import Checked, CheckSettings, check
from floor_gate.gating.event import current_name, in_pull_request, refuse_blind_event
from floor_gate.gating.scope import Scope, as_queue_entry

_AHEAD = (
    "The entries ahead in the merge queue would merge with this one, so they are judged too. "
    "If the fault is theirs, queue this pull request again once they have left."
)


def add_ci_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("in CI")
    group.add_argument("--fetch", action="store_true", help="fetch a missing base, and its LFS files, from origin")
    group.add_argument("--junit", type=Path, metavar="FILE", help="also write a JUnit report, one case a split")
    group.add_argument(
        "--trust-pull-request",
        action="store_true",
        help="in a merge queue, keep a pull request's override, for the very change that it was given for",
    )


def remote_for(repository: Repository, options: argparse.Namespace) -> Remote | None:
    return Remote(repository, lambda message: say(f"warning: {message}")) if options.fetch else None


def check_with_overrides(
    project: Project, scope: Scope | None, settings: CheckSettings, options: argparse.Namespace
) -> Checked:
    """Check a change under the overrides that hold for it. Returns the first stage that fails, or else the last."""
    stages = _stages(project, scope, settings.override, options)
    if len(stages) > 1:
        settings = replace(settings, shard=(1, 1))  # Each stage would share its splits out differently.
    for stage in stages:
        out = settings.out if stage is stages[-1] else None
        checked = check(project, stage.scope, replace(settings, override=stage.override, out=out))
        notices = [*stage.notices, *checked.notices]
        if any(report.fails for report in checked.reports):
            if scope and len(scope.queue) > 1:
                notices.append(_AHEAD)
            return replace(checked, notices=notices + stage.if_blocked)
    return replace(checked, notices=notices)


def _stages(
    project: Project, scope: Scope | None, reason: str | None, options: argparse.Namespace
) -> list[overrides.Stage]:
    if options.format == "github":
        refuse_blind_event()  # The Action's `base` input takes the place of --workflow.
    queued = options.trust_pull_request and current_name() == "merge_group"
    if queued and not reason and scope and scope.base and not scope.everything:
        if remote := remote_for(scope.head.repository, options):
            return overrides.in_queue(project, as_queue_entry(scope), remote)
        raise FloorGateError("--trust-pull-request has to fetch the pull request. Add --fetch.")
    stage = overrides.unless_label_is_stale(project, scope, reason)
    if stage.override and in_pull_request() and (record := overrides.record_of(project, scope)):
        # Before all else, since a step keeps only its first ten notices; and where it spoils no --format.
        print(f"::notice title={overrides.RECORD_TITLE}::{record}", file=sys.stderr, flush=True)
    return [stage]

"""The flags of `check` that are for CI services."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.cli.stderr import say
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.remote import Remote
from floor_gate.gating import overrides
from floor_gate.gating.event import current_name, refuse_blind_event
from floor_gate.gating.scope import Scope


def add_ci_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("in CI")
    group.add_argument("--fetch", action="store_true", help="fetch a missing base, and its LFS files, from origin")
    group.add_argument("--junit", type=Path, metavar="FILE", help="also write a JUnit report, one case a split")
    group.add_argument(
        "--trust-pull-request",
        action="store_true",
        help="in a merge queue, let through the very data that the pull request's own check did",
    )


def remote_for(repository: Repository, options: argparse.Namespace) -> Remote | None:
    return Remote(repository, lambda message: say(f"warning: {message}")) if options.fetch else None


def override_in_force(
    reason: str | None, project: Project, scope: Scope | None, options: argparse.Namespace
) -> overrides.Override:
    if options.format == "github":
        refuse_blind_event()  # The Action's `base` input takes the place of --workflow.
    queued = options.trust_pull_request and current_name() == "merge_group"
    if reason or not (queued and scope and scope.base and not scope.everything):
        return overrides.unless_label_is_stale(reason)
    if remote := remote_for(scope.head.repository, options):
        return overrides.from_queued_pull_request(project, scope, remote)
    raise FloorGateError("--trust-pull-request has to fetch the pull request. Add --fetch.")

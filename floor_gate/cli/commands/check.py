"""The `check` command."""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from floor_gate.cli.flags import add_config, add_signing_key
from floor_gate.cli.output import emit_briefly, emit_reports, exit_code
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import silent
from floor_gate.core.storage import file_stem, replace_file
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.remote import Remote
from floor_gate.data.sources.source import Source
from floor_gate.explain.model import Explanation
from floor_gate.gate import scope as scopes
from floor_gate.gate.check import Reported, check
from floor_gate.gate.event import current_name, in_pull_request, refuse_blind_event
from floor_gate.gate.report import SplitReport
from floor_gate.gate.runner import CheckOptions
from floor_gate.gate.scope import Scope

if TYPE_CHECKING:
    from floor_gate.explain.analysis import Analysis


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--staged", action="store_true", help="what the next commit holds (default: the work tree)")
    scope.add_argument("--base", metavar="REF", help="what changed since REF, judged by REF's config")
    scope.add_argument("--all", action="store_true", help="every split, changed or not")
    scope.add_argument("--hook", action="store_true", help="take the scope from pre-commit's environment")
    scope.add_argument("--workflow", action="store_true", help="take the scope from the GitHub Actions event")
    parser.add_argument("--shard", type=_shard, default=(1, 1), metavar="I/N", help="only part I of N, from 1")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write the certificates, badges and report page here")
    parser.add_argument("--override", metavar="REASON", help="let blocked splits through (or FLOOR_GATE_OVERRIDE)")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write cached results")
    add_signing_key(parser)
    group = parser.add_argument_group("in CI")
    group.add_argument("--fetch", action="store_true", help="fetch a missing base, and its LFS files, from origin")
    group.add_argument("--junit", type=Path, metavar="FILE", help="also write a JUnit report, one case a split")
    group.add_argument(
        "--trust-pull-request",
        action="store_true",
        help="in a merge queue, keep a pull request's override, for the very change that it was given for",
    )


def run(options: argparse.Namespace) -> int:
    try:
        project = Project.locate(options.config)
        repository = project.repository
        remote = Remote(repository, lambda text: say(f"warning: {text}")) if repository and options.fetch else None
        scope = _scope(repository, remote, options)
        reports, notices, remarks = _check(project, scope, remote, options)
    except FloorGateError as error:
        _write_junit([SplitReport.of_error("floor-gate", error)], options.junit)
        raise
    _write_junit(reports, options.junit)
    if options.out:
        _write_badges_and_page(reports, options.out)
    if options.hook and options.format == "text":
        emit_briefly(reports, notices, remarks, _in_full(scope, options.config))
        return exit_code(reports)
    emit_reports(options.format, reports, notices, remarks, gating=True)
    code = exit_code(reports)
    if options.format == "github":
        from floor_gate.render.github import write_outputs

        certificates = json.dumps([r.written.certificate for r in reports if r.written.certificate])
        write_outputs(
            {"verdict": ("pass", "blocked", "error")[code], "certificates": certificates, "out": str(options.out or "")}
        )
    return code


def _check_options(options: argparse.Namespace, *, is_commit: bool) -> CheckOptions:
    if options.override is not None and not options.override.strip():
        raise FloorGateError("--override needs a reason. Say why this change must go in.")
    return CheckOptions(
        override=(options.override or os.environ.get("FLOOR_GATE_OVERRIDE", "")).strip() or None,
        shard=options.shard,
        out=options.out,
        signing_key=options.signing_key,
        use_cache=not options.no_cache,
        named_config=options.config,
        progress=silent if options.hook else ProgressLine(),  # pre-commit shows nothing until the hook has ended.
        shows_base=not (is_commit and options.format == "text") or bool(options.out or options.junit),
        processes=True,
        advise=advise,
    )


def advise(explanation: Explanation, analysis: Analysis, source: Source) -> Explanation:
    """Add the remedies for a blocked split. They are imported here, since a passing commit has no use for them."""
    from floor_gate.fixing.advice import with_advice

    return with_advice(explanation, analysis, source, blocked=True)


def _check(project: Project, scope: Scope | None, remote: Remote | None, options: argparse.Namespace) -> Reported:
    check_options = _check_options(options, is_commit=not (scope and scope.proposed))
    if not current_name():  # Only in GitHub Actions is it in doubt whether an override holds.
        return check(project, scope, check_options)
    from floor_gate.gate import overrides

    if options.format == "github":
        refuse_blind_event()  # The Action's `base` input takes the place of --workflow.
    queued = options.trust_pull_request and current_name() == "merge_group"
    if queued and not check_options.override and scope and scope.base and not scope.everything:
        if remote is None:
            raise FloorGateError("--trust-pull-request has to fetch the pull request. Add --fetch.")
        return overrides.check_in_stages(project, scope, overrides.in_queue(project, scope, remote), check_options)
    stage = overrides.unless_label_is_stale(project, scope, check_options.override)
    if stage.override and in_pull_request() and (record := overrides.record_of(project, scope)):
        # Before all else, since a step keeps only its first ten notices; and where it spoils no --format.
        print(f"::notice title={overrides.RECORD_TITLE}::{record}", file=sys.stderr, flush=True)
    return overrides.check_in_stages(project, scope, [stage], check_options)


def _scope(repository: Repository | None, remote: Remote | None, options: argparse.Namespace) -> Scope | None:
    if repository is None:
        if options.all:
            return None
        raise FloorGateError("This is not a git repository, so nothing says what changed. Pass --all.")
    if options.hook:
        return scopes.from_hook(repository)
    if options.workflow:
        return scopes.from_workflow(repository, remote)
    if options.base is not None:
        return scopes.since(repository, options.base, remote=remote)
    return scopes.uncommitted(repository, staged=options.staged, everything=options.all)


def _in_full(scope: Scope | None, config: Path | None) -> str:
    """Return the command that repeats a hook's check, with all the details."""
    if scope is None or scope.everything:
        flags = ["--all"]
    elif scope.proposed:
        flags = ["--base", os.environ.get("PRE_COMMIT_FROM_REF", "REF")]
    elif os.environ.get("GIT_INDEX_FILE", "").endswith(".lock"):
        flags = []  # `git commit -a` and `git commit FILE` use an index that is gone once the commit is refused.
    else:
        flags = ["--staged"]
    return shlex.join(["floor-gate", "check", *flags, *(["--config", str(config)] if config else [])])


def _write_junit(reports: list[SplitReport], path: Path | None) -> None:
    if path:
        from floor_gate.render.junit import write_junit

        write_junit(reports, path)


def _write_badges_and_page(reports: list[SplitReport], folder: Path) -> None:
    from floor_gate.render.page import write_report
    from floor_gate.render.verification import badge, is_badge

    for report in reports:
        if report.result and report.written.certificate:
            replace_file(folder / f"{file_stem(report.name)}.badge.svg", badge(report.result), only=is_badge)
    write_report(reports, folder / "report.html")


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError("write it as I/N, with I from 1 to N, such as 2/4")
    return int(found[1]), int(found[2])

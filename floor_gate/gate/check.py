"""Running the gate. Nothing numerical is imported until a split has to be tested."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Callable
from dataclasses import dataclass

from floor_gate.config.document import Config
from floor_gate.errors import FloorGateError
from floor_gate.findings.report import Decision, SplitReport
from floor_gate.gate import surroundings
from floor_gate.gate.cache import Cache, fingerprint
from floor_gate.gate.plan import Job, Plan, make_plan, patterns_of
from floor_gate.gate.policy import decide, today
from floor_gate.gate.scope import Scope
from floor_gate.places import Remark
from floor_gate.sources.project import Project
from floor_gate.sources.source import Source, load_source


@dataclass(frozen=True)
class Options:
    cache: Cache
    progress: Callable[[str], None]
    # Called with each result while its files are at hand, to write the certificate.
    record: Callable[[SplitReport, Source], SplitReport]
    override: str | None = None
    shard: tuple[int, int] = (1, 1)
    detailed: bool = False


@dataclass(frozen=True)
class Checked:
    reports: list[SplitReport]
    notices: list[str]
    remarks: list[Remark]


def check(project: Project, scope: Scope | None, options: Options) -> Checked:
    """With no scope, as outside a repository, every split is read from the disk."""
    if scope is None:
        splits = project.require_config().splits
        return Checked(_run(Plan([Job(split, project.disk) for split in splits]), None, options), [], [])
    config = project.config(scope.head)
    notices: list[str] = []
    base_config = _base_config(project, scope, config, notices)
    if config is None and base_config is None:
        raise project.no_config()
    if scope.why_everything:
        notices.append(f"Every split is checked, because {scope.why_everything}.")
    plan = make_plan(scope, config, base_config)
    if scope.everything and not plan.jobs:
        raise FloorGateError("The config declares no split, so nothing was checked. Run `floor-gate init`.")
    reports = _run(plan, scope, options)
    splits = config.splits if config else []
    if any(report.result for report in reports):
        shared = surroundings.shared_rows(scope.head, splits, options.cache)
        reports = [report.but(remarks=report.remarks + shared.get(report.name, [])) for report in reports]
    declared = splits + [job.declaration for job in plan.jobs]
    remarks = [*surroundings.uncovered_files(scope, declared), *surroundings.stale_certificates(scope.head, reports)]
    return Checked(reports, notices + plan.notices, remarks)


def _base_config(project: Project, scope: Scope, config: Config | None, notices: list[str]) -> Config | None:
    if scope.base is None:
        return None
    if (
        config
        and config.path in scope.base.entries
        and scope.base.identity(config.path) == scope.head.identity(config.path)
    ):
        return config
    try:
        return project.config(scope.base)
    except FloorGateError as error:
        notices.append(f"The base's config cannot be read, so the new one is used. {error}")
        return None


def _run(plan: Plan, scope: Scope | None, options: Options) -> list[SplitReport]:
    number, shards = options.shard
    reports = []
    for job in plan.jobs[number - 1 :: shards]:
        try:
            report = _judge(job, scope, options)
        except FloorGateError as error:
            report = SplitReport.of_error(job.declaration.name, error)
        if report.fails or not job.shown_only_if_blocked:
            reports.append(report.but(notices=job.notices))
    return reports


def _judge(job: Job, scope: Scope | None, options: Options) -> SplitReport:
    keys, base = job.declaration, _base_source(job, scope)
    if keys.private and base is None and not any(job.store.match(pattern) for pattern in patterns_of(keys)):
        reason = "it is private, and its files are not here"
        return SplitReport(name=keys.name, not_checked=reason, decision=Decision(blocked=False, faults=[], notes=[]))
    source = load_source(keys, job.store)
    if job.successor:
        from floor_gate.gate.assess import with_fitting_columns

        source = with_fitting_columns(source, job.successor)
    key = (fingerprint(source), base and fingerprint(base))
    report = None if options.detailed else options.cache.get(SplitReport, key)
    if report is None:
        from floor_gate.gate.assess import assess

        report = assess(source, base, options.cache, options.progress, detailed=options.detailed)
        options.cache.put(report.but(details=None), key)
    assert report.result
    decision = decide(keys, report.result, report.base, report.new_markers, options.override, today())
    report = report.about(source).but(decision=decision, source=shlex.quote(job.config_name or keys.name))
    return options.record(report, source) if report.fails or not job.shown_only_if_blocked else report


def _base_source(job: Job, scope: Scope | None) -> Source | None:
    if job.base and scope and scope.base:
        with contextlib.suppress(FloorGateError):  # The split is new, or its old files are out of reach.
            return load_source(job.base, scope.base)
    return None

"""Running the gate. Nothing numerical is imported until a split has to be tested."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace

from floor_gate.base.errors import FloorGateError
from floor_gate.base.remarks import Remark
from floor_gate.config.document import Config
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import Source, load_source
from floor_gate.findings.report import Decision, Identity, Judgement, Skipped, SplitReport
from floor_gate.gating import surroundings
from floor_gate.gating.cache import Assessment, Cache, fingerprint
from floor_gate.gating.plan import Job, Plan, make_plan, patterns_of
from floor_gate.gating.policy import decide, today
from floor_gate.gating.scope import Scope


@dataclass(frozen=True)
class CheckSettings:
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


def check(project: Project, scope: Scope | None, options: CheckSettings) -> Checked:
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
        reports = [report.with_remarks(shared.get(report.name, [])) for report in reports]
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


def _run(plan: Plan, scope: Scope | None, options: CheckSettings) -> list[SplitReport]:
    number, shards = options.shard
    reports = []
    for job in plan.jobs[number - 1 :: shards]:
        try:
            report = _judge(job, scope, options)
        except FloorGateError as error:
            report = SplitReport.of_error(job.declaration.name, error)
        if report.fails or not job.shown_only_if_blocked:
            reports.append(replace(report, config_changes=job.notices))
    return reports


def _judge(job: Job, scope: Scope | None, options: CheckSettings) -> SplitReport:
    declaration, base = job.declaration, _base_source(job, scope)
    if (
        declaration.private
        and base is None
        and not any(job.store.match(pattern) for pattern in patterns_of(declaration))
    ):
        reason = "it is private, and its files are not here"
        passed = Judgement(Decision(blocked=False, faults=[], notes=[]))
        return SplitReport(Identity(declaration.name), Skipped(reason), passed)
    source = load_source(declaration, job.store)
    if job.successor:
        from floor_gate.gating.assess import with_fitting_columns

        source = with_fitting_columns(source, job.successor)
    key = (fingerprint(source), base and fingerprint(base))
    found = None if options.detailed else options.cache.get(Assessment, key)
    if found is None:
        from floor_gate.gating.assess import assess

        found = assess(source, base, options.cache, options.progress, detailed=options.detailed)
        brief = found.examination.model_copy(update={"details": None})
        options.cache.put(found.model_copy(update={"examination": brief}), key)
    decision = decide(declaration, found.examination.result, found.base, found.new_markers, options.override, today())
    identity = Identity.of(source, shlex.quote(job.config_name or declaration.name))
    report = SplitReport(identity, found.examination, Judgement(decision, found.base, found.new_markers))
    return options.record(report, source) if report.fails or not job.shown_only_if_blocked else report


def _base_source(job: Job, scope: Scope | None) -> Source | None:
    if job.base and scope and scope.base:
        with contextlib.suppress(FloorGateError):  # The split is new, or its old files are out of reach.
            return load_source(job.base, scope.base)
    return None

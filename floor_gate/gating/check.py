"""Running the gate. Nothing numerical is imported until a split has to be parsed."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress, SplitCounter, silent
from floor_gate.base.remarks import Remark
from floor_gate.config.declaration import Declaration
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import load_source
from floor_gate.data.sources.stores import Store
from floor_gate.engine.blocks import MANY_SPLITS, SMALL_SPLIT
from floor_gate.findings.report import Decision, Identity, Skipped, SplitReport
from floor_gate.gating import surroundings
from floor_gate.gating.baselines import Baselines
from floor_gate.gating.cache import Cache, home_of
from floor_gate.gating.case import Case, Terms, Untestable
from floor_gate.gating.configs import config_notices, read_base_config
from floor_gate.gating.keeping import Keeper
from floor_gate.gating.lineage import Kin, Lineage
from floor_gate.gating.policy import enforced
from floor_gate.gating.reader import SplitReader
from floor_gate.gating.rule import Rule
from floor_gate.gating.runner import CaseRunner
from floor_gate.gating.scope import Scope
from floor_gate.gating.sharing import Sharing

Entry = TypeVar("Entry")
Cases = Iterable[Case | Untestable]
Ahead = tuple[list[tuple[Case, SplitReport]], SplitReader]
_WAY_THROUGH = "Merge the change to the config on its own, or have a reviewer override the gate for this change."


@dataclass(frozen=True, kw_only=True)
class CheckSettings:
    override: str | None = None
    shard: tuple[int, int] = (1, 1)
    only: Collection[str] = ()  # If any are named, a change is checked for these splits alone.
    out: Path | None = None
    signing_key: Path | None = None
    use_cache: bool = True
    named_config: Path | None = None  # As the user gave it, for the commands that the advice suggests.
    progress: Progress = silent
    processes: bool = False  # Whether many small splits may be tested in other processes.


@dataclass(frozen=True)
class Checked:
    reports: list[SplitReport]
    notices: list[str]
    remarks: list[Remark]


def check(project: Project, scope: Scope | None, settings: CheckSettings) -> Checked:
    """Run the gate on the changed splits; with no scope, as outside a repository, on all those on the disk."""
    run = _Run(project, scope, settings)
    return run.of_change(scope) if scope else run.of_disk()


class _Run:
    def __init__(self, project: Project, scope: Scope | None, settings: CheckSettings) -> None:
        self._project, self._settings = project, settings
        home = home_of(project)
        self._keeper = Keeper(settings.out, home, settings.signing_key)
        # Nothing that was on the disk beforehand may decide a pull request, or be signed.
        distrusted = self._keeper.signs or (scope and scope.proposed) or os.environ.get("GITHUB_ACTIONS") == "true"
        self._cache = Cache.under(home if settings.use_cache and not distrusted else None)
        self._reader = SplitReader()
        self._sharing = Sharing()
        flag = f" --config {shlex.quote(str(settings.named_config))}" if settings.named_config else ""
        detailed = settings.out is not None
        self._progress = SplitCounter(settings.progress)
        self._runner = CaseRunner(self._cache, settings.override, detailed, flag, None, self._progress, self._reader)
        self._baselines = Baselines()
        self._ahead: list[tuple[Case, SplitReport]] = []  # What other processes have worked out for this turn.

    def of_disk(self) -> Checked:
        splits, disk = self._project.require_config().splits, self._project.disk
        if not splits:
            raise _nothing_declared()
        reports = []
        for split in self._in_turn(splits[self._shard], lambda split: _alone(split, disk)):
            if split.private and not any(map(disk.match, split.patterns)):
                reports.append(_absent(split))
            else:
                reports += self._reports(split.name, _alone(split, disk))
        return Checked(reports, [], [])

    def of_change(self, scope: Scope) -> Checked:
        config = self._project.config(scope.head)
        at_base = read_base_config(self._project, scope, config, self._settings.override)
        if config is None and at_base.config is None:
            raise self._project.no_config()
        now, before = (config.splits if config else []), (at_base.config.splits if at_base.config else [])
        if scope.everything and not now:
            raise _nothing_declared()
        base = scope.base or Snapshot.empty(scope.head.repository)
        self._baselines = Baselines.of(scope, config, at_base.config)
        self._runner = replace(self._runner, base_commit=next(iter(base.diff_arguments), None))
        lineage = Lineage(scope.head, base, now, before, self._reader)
        rule = Rule(lineage, self._reader, proposed=scope.proposed and scope.base is not None)
        groups = [kin for kin in lineage.kin_groups() if _has_work(kin, lineage, scope)]
        if only := self._settings.only:
            groups = [kin for kin in groups if any(split.name in only for split in kin.now)]
        reports: list[SplitReport] = []
        for kin in self._in_turn(groups[self._shard], lambda kin: _own_cases(kin, lineage, rule, scope)):
            reports += self._of_kin(kin, lineage, rule, scope)
        if any(report.result for report in reports):
            shared = self._sharing.remarks(scope.head, now, self._cache)
            reports = [report.with_remarks(shared.get(report.name, [])) for report in reports]
        notices = [*at_base.notices, *config_notices(config, at_base.config, lineage), *self._baselines.notices()]
        if scope.why_everything:
            notices.insert(0, f"Every split is checked, because {scope.why_everything}.")
        tested = {path for report in reports for path in report.split.files}
        fileless = [split for split in now if not (lineage.held[split.name] or _is_due(split, lineage, scope))]
        remarks = [
            *surroundings.uncovered_files(scope, now, tested),
            *map(surroundings.fileless_split, fileless),
            *surroundings.stale_certificates(scope.head, reports),
        ]
        return Checked(reports, notices, remarks)

    @property
    def _shard(self) -> slice:
        number, shards = self._settings.shard
        return slice(number - 1, None, shards)

    def _in_turn(self, entries: list[Entry], cases_of: Callable[[Entry], Cases]) -> Iterator[Entry]:
        """Each entry, once other cores have worked out what they can for it."""
        self._progress.count = len(entries)
        turns: Iterable[tuple[Entry, Ahead | None]] = ((entry, None) for entry in entries)
        if self._settings.processes and len(entries) >= MANY_SPLITS:
            from floor_gate.engine.processes import worked_ahead

            work = partial(_reports_ahead, replace(self._runner, progress=silent, reader=SplitReader()))
            turns = worked_ahead(work, entries, lambda entry: self._small_and_uncached(cases_of(entry)))
        for entry, ahead in turns:
            self._ahead, reader = ahead or ([], SplitReader())
            self._reader.take_over(reader)
            yield entry
            self._reader.forget()
            self._progress.advance()

    def _small_and_uncached(self, cases: Cases) -> list[Case] | None:
        try:
            small = [
                self._completed(case) for case in cases if isinstance(case, Case) and _size_of(case) <= SMALL_SPLIT
            ]
        except FloorGateError:
            return None  # It is raised again, and reported, when this split's turn comes.
        return [case for case in small if not self._runner.cached(case)] or None

    def _of_kin(self, kin: Kin, lineage: Lineage, rule: Rule, scope: Scope) -> list[SplitReport]:
        of_base = [report for old in kin.before for report in self._reports(old.name, rule.as_base_reads(old))]
        own: list[SplitReport] = []
        for split in (split for split in kin.now if _is_due(split, lineage, scope)):
            had_files = any(lineage.declared[old.name] for old in lineage.origins(split))
            if split.private and not lineage.held[split.name] and not had_files:
                own.append(_absent(split))
            else:
                own += self._reports(split.name, rule.as_declared(split), refused=any(r.fails for r in of_base))
        failed = {report.name for report in own if report.failure}  # The base's reading has met the same error.
        return [report for report in of_base if not (report.failure and report.name in failed)] + own

    def _reports(self, name: str, cases: Cases, *, refused: bool = False) -> list[SplitReport]:
        """The reports of one split's cases. An error ends them, and hides no other split."""
        reports: list[SplitReport] = []
        try:
            for case in cases:
                if isinstance(case, Untestable):
                    reports.append(_refusal(case, self._settings.override))
                elif case.on_behalf_of:
                    reports.append(self._report(self._completed(case)))
                else:
                    reports.append(
                        self._own_report(self._completed(case), refused=refused or any(r.fails for r in reports))
                    )
        except FloorGateError as error:
            reports.append(SplitReport.of_error(name, error))
        return reports

    def _own_report(self, case: Case, *, refused: bool) -> SplitReport:
        report = self._report(case)
        if self._reader.has_parsed(case.source):
            self._sharing.add(self._reader.split(case.source))
        redeclared = report.fails and report.decision and "redeclared" in report.decision.faults
        if (refused or redeclared) and report.result and report.result.status == "CERTIFIED":
            return report  # No certificate vouches for a declaration that the gate has refused.
        if not case.with_filter and report.result and report.result.status == "NOT_CERTIFIED":
            self._keeper.drop(report.name)  # A replay would run the filter, and so would not agree.
            return report
        return self._keeper.keep(report, case.source)

    def _report(self, case: Case) -> SplitReport:
        return next((report for done, report in self._ahead if done == case), None) or self._runner.report(case)

    def _completed(self, case: Case) -> Case:
        """The case with its baseline, and with the filter if a certificate or the advice has a use for that."""
        waived = all(terms.policy.accept or terms.policy.enforce == "report" for terms in case.terms)
        filters = case.source.declaration.procedure.always_filters or self._settings.out is not None or not waived
        return replace(self._baselines.added_to(case), with_filter=filters and not case.on_behalf_of)


def _reports_ahead(runner: CaseRunner, cases: list[Case]) -> Ahead:
    """In another process: each case with its report, and what was parsed for them."""
    runner = replace(runner, reader=SplitReader())
    return [(case, runner.report(case)) for case in cases], runner.reader


def _refusal(untestable: Untestable, override: str | None) -> SplitReport:
    terms = untestable.terms
    decision = enforced(terms.policy, ["redeclared"], [*terms.redeclared, _WAY_THROUGH], override)
    why = Skipped("the base's declaration cannot read the changed data")
    return SplitReport(Identity(untestable.name), why, decision)


def _is_due(split: Declaration, lineage: Lineage, scope: Scope) -> bool:
    """Whether it must be checked. A private one whose files are absent always is, since git cannot say."""
    return scope.everything or not lineage.is_unchanged(split) or (split.private and not lineage.held[split.name])


def _own_cases(kin: Kin, lineage: Lineage, rule: Rule, scope: Scope) -> Cases:
    return (case for split in kin.now if _is_due(split, lineage, scope) for case in rule.as_declared(split))


def _size_of(case: Case) -> int:
    return sum(len(file.data) for file in case.source.files)


def _has_work(kin: Kin, lineage: Lineage, scope: Scope) -> bool:
    return not kin.now or any(_is_due(split, lineage, scope) for split in kin.now)


def _alone(split: Declaration, store: Store) -> Iterator[Case]:
    yield Case(load_source(split, store), [Terms(split)])


def _absent(split: Declaration) -> SplitReport:
    return SplitReport(Identity(split.name), Skipped("it is private, and its files are not here"), Decision())


def _nothing_declared() -> FloorGateError:
    return FloorGateError("The config declares no split, so nothing was checked. Run `floor-gate init`.")

"""Running the gate. Nothing numerical is imported until a split has to be parsed."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import SplitCounter, silent
from floor_gate.core.remarks import Remark
from floor_gate.core.storage import file_stem, replace_file
from floor_gate.core.threads import MANY_SPLITS, SMALL_SPLIT
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import load_source
from floor_gate.gate import warnings
from floor_gate.gate.absence import absent
from floor_gate.gate.cache import Cache, git_folder
from floor_gate.gate.configs import baseline_notices, config_notices, read_base_config
from floor_gate.gate.history import SplitHistory
from floor_gate.gate.plan import CheckTask, Unreadable, as_base_reads, as_declared
from floor_gate.gate.policy import RequiredPolicy, refuse
from floor_gate.gate.reader import SplitReader
from floor_gate.gate.renewal import with_upgrade
from floor_gate.gate.report import Identity, SplitReport, Written
from floor_gate.gate.runner import CheckOptions, Runner, needs_filter
from floor_gate.gate.scope import Scope

Entry = TypeVar("Entry")
Tasks = Iterable[CheckTask | Unreadable]
# Each split's report, the notices for a reviewer, and the warnings that are about no one split.
Reported = tuple[list[SplitReport], list[str], list[Remark]]
# The reports that another process has worked out for one entry, and the reader that parsed their splits.
Ahead = tuple[list[tuple[CheckTask, SplitReport]], SplitReader]
_UNREADABLE = "the base's declaration cannot read the changed data"
_NOTHING_DECLARED = "The config declares no split, so nothing was checked. Run `floor-gate init`."


def check(project: Project, scope: Scope | None, options: CheckOptions) -> Reported:
    """Run the gate on the changed splits; with no scope, as outside a repository, on all those on the disk."""
    run = _Run(project, scope, options)
    return run.of_change(scope) if scope else (run.of_disk(), list(project.require_config().notices), [])


class _Run:
    """One run of the gate, with the cache and the parsed splits that its tasks share."""

    def __init__(self, project: Project, scope: Scope | None, options: CheckOptions) -> None:
        self._progress = SplitCounter(options.progress)
        self._project, self._options = project, replace(options, progress=self._progress)
        self._signs = bool(options.signing_key or os.environ.get("FLOOR_GATE_SIGNING_KEY"))
        # The cache could have been planted, so it may not decide a pull request or anything that is signed.
        distrusted = self._signs or (scope and scope.proposed) or os.environ.get("GITHUB_ACTIONS") == "true"
        self._cache = Cache(git_folder(project, "cache") if options.use_cache and not distrusted else None)
        self._reader, self._rows = SplitReader(), warnings.RowsInCommon()
        self._ahead: list[tuple[CheckTask, SplitReport]] = []  # What other processes have worked out for this turn.

    def of_disk(self) -> list[SplitReport]:
        """Check every split as it is on the disk, with no base."""
        config, disk = self._project.require_config(), self._project.disk
        splits = config.splits
        if not splits:
            raise FloorGateError(_NOTHING_DECLARED)

        def alone(split: Declaration) -> Tasks:
            yield CheckTask(load_source(split, disk, config=config.path), [RequiredPolicy(split)])

        reports = []
        for split in self._in_turn(splits, alone):
            is_absent = split.private and not any(map(disk.match, split.patterns))
            reports += [absent(self._project, split, splits)] if is_absent else self._reports(split.name, alone(split))
        return reports

    def of_change(self, scope: Scope) -> Reported:
        """Check the splits that a change touches."""
        config, only = self._project.config(scope.head), self._options.only
        base_config, notices = read_base_config(self._project, scope, config, self._options.override)
        if config is None and base_config is None:
            raise self._project.no_config()
        if scope.everything and not (config and config.splits):
            raise FloorGateError(_NOTHING_DECLARED)
        history = SplitHistory(scope, config, base_config, self._reader)
        families = [
            (before, due)
            for before, now in history.families()
            if ((due := list(filter(history.is_due, now))) or not now)
            and (not only or any(split.name in only for split in now))
        ]
        reports: list[SplitReport] = []
        for family in self._in_turn(families, lambda family: (c for s in family[1] for c in as_declared(history, s))):
            reports += self._of_family(history, *family)
        if names := {report.name for report in reports if report.result}:
            shared = self._rows.warnings(history, names, self._cache)
            reports = [report.with_remarks(shared.get(report.name, [])) for report in reports]
        notices += [*config_notices(history), *baseline_notices(history)]
        if scope.why_everything:
            notices.insert(0, f"Every split is checked, because {scope.why_everything}.")
        tested = {path for report in reports for path in report.split.files}
        fileless = [split for split in history.now if not (history.files_now[split.name] or history.is_due(split))]
        remarks = [
            *warnings.uncovered_files(scope, history.now, tested),
            *map(warnings.fileless_split, fileless),
            *warnings.stale_certificates(scope.head, reports),
        ]
        return reports, notices, remarks

    def _in_turn(self, entries: list[Entry], tasks_of: Callable[[Entry], Tasks]) -> Iterator[Entry]:
        """Yield this shard's entries in order. With many small splits, other processes test them ahead of time."""
        number, shards = self._options.shard
        entries = entries[number - 1 :: shards]
        self._progress.count = len(entries)
        turns: Iterable[tuple[Entry, Ahead | None]] = ((entry, None) for entry in entries)
        if self._options.processes and len(entries) >= MANY_SPLITS:
            from floor_gate.core.processes import worked_ahead

            work = partial(_reports_ahead, replace(self._options, progress=silent), self._cache)
            turns = worked_ahead(work, entries, lambda entry: self._small_and_uncached(tasks_of(entry)))
        for entry, ahead in turns:
            self._ahead, reader = ahead or ([], SplitReader())
            self._reader.parsed |= reader.parsed
            yield entry
            self._reader.parsed.clear()  # So that memory holds the splits in hand, and not all of a repository's.
            self._progress.advance()

    def _small_and_uncached(self, tasks: Tasks) -> list[CheckTask] | None:
        try:
            testable = (task for task in tasks if isinstance(task, CheckTask))
            small = (task for task in testable if sum(len(file.data) for file in task.source.files) <= SMALL_SPLIT)
            return [task for task in small if not self._runner(task).cached()] or None
        except FloorGateError:
            return None  # It is raised again, and reported, when this split's turn comes.

    def _runner(self, task: CheckTask) -> Runner:
        return Runner(task, self._options, self._cache, self._reader)

    def _of_family(self, history: SplitHistory, before: list[Declaration], due: list[Declaration]) -> list[SplitReport]:
        """Report on splits that share data: first as the base reads it, and then as the change does."""
        of_base = [report for old in before for report in self._reports(old.name, as_base_reads(history, old))]
        own: list[SplitReport] = []
        for split in due:
            had_files = any(history.base_files[old.name] for old in history.ancestors(split))
            if split.private and not history.files_now[split.name] and not had_files:
                own.append(absent(self._project, split, history.now))
            else:
                reports = self._reports(split.name, as_declared(history, split), refused=any(r.fails for r in of_base))
                own += [with_upgrade(history, split, report) for report in reports]
        failed = {report.name for report in own if report.failure}  # The base's reading has met the same error.
        return [report for report in of_base if not (report.failure and report.name in failed)] + own

    def _reports(self, name: str, tasks: Tasks, *, refused: bool = False) -> list[SplitReport]:
        """Run one split's tasks. An error becomes its last report, so that the other splits are still checked."""
        reports: list[SplitReport] = []
        try:
            for task in tasks:
                if isinstance(task, Unreadable):
                    decision = refuse(task.required, self._options.override)
                    reports.append(SplitReport(Identity(task.name), decision=decision, skipped=_UNREADABLE))
                    continue
                report = next((report for done, report in self._ahead if done == task), None)
                report = report or self._runner(task).report()
                if not task.on_behalf_of:
                    if self._reader.has_parsed(task.source):
                        self._rows.add(self._reader.split(task.source))
                    report = self._with_certificate(report, task, refused=refused or any(r.fails for r in reports))
                reports.append(report)
        except FloorGateError as error:
            reports.append(SplitReport.of_error(name, error))
        return reports

    def _with_certificate(self, report: SplitReport, task: CheckTask, *, refused: bool) -> SplitReport:
        """Write a split's certificate in the folder that the user asked for, or else under the git directory."""
        out, result = self._options.out, report.result
        folder = out or git_folder(self._project, "certificates")
        redeclared = report.fails and report.decision and "redeclared" in report.decision.faults
        # No certificate vouches for a declaration that the gate has refused.
        if folder is None or result is None or ((refused or redeclared) and result.status == "CERTIFIED"):
            return report
        path = folder / f"{file_stem(report.name)}.certificate.json"
        if result.status == "NOT_CERTIFIED" and not needs_filter(task, self._options):
            # A replay would run the filter and disagree, so none is written. The last one is of older data.
            with contextlib.suppress(OSError):
                path.unlink()
            return report
        from floor_gate.certificates.document import unchecked_bytes, write_document
        from floor_gate.certificates.issue import issue

        key = None
        if self._signs:
            from floor_gate.certificates.signing import signing_key

            key = signing_key(self._options.signing_key)
        # Without --out, names start at the repository's root. That spares asking git about its own directory.
        document = issue(result, task.source, out or task.source.root, key)
        if out:
            write_document(document, path)
            return replace(report, written=Written(certificate=str(path), signed=key is not None))
        try:
            replace_file(path, unchecked_bytes(document))
        except FloorGateError as error:  # Nobody asked for it, and the verdict stands.
            return report.with_remarks([Remark(code="not_kept", message=f"The certificate was not kept. {error}")])
        return report


def _reports_ahead(options: CheckOptions, cache: Cache, tasks: list[CheckTask]) -> Ahead:
    """Run tasks in another process, and return each with its report, and the reader that parsed them."""
    reader = SplitReader()
    return [(task, Runner(task, options, cache, reader).report()) for task in tasks], reader

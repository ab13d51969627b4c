"""One split, from its items to its report."""

from __future__ import annotations

import shlex
from collections.abc import Callable

from floor_gate.config.declaration import Declaration
from floor_gate.findings.details import details_of
from floor_gate.findings.explain import Analysis
from floor_gate.findings.outlook import outlook
from floor_gate.findings.report import SplitReport
from floor_gate.methods.outcome import Settings
from floor_gate.methods.run import run_method
from floor_gate.places import Remark
from floor_gate.splits.split import Split

Progress = Callable[[str], None]


def silent(_: str) -> None:
    """Progress that nobody watches."""


def analyse(keys: Declaration, split: Split, progress: Progress = silent, *, with_filter: bool = True) -> Analysis:
    settings = Settings(keys.min_units, keys.words, lambda message: progress(f"{keys.name}: {message}"), with_filter)
    return Analysis(keys, split, run_method(split, keys.method, settings))


def shown_remarks(keys: Declaration, split: Split) -> list[Remark]:
    return [remark.model_copy(update={"places": ()}) if keys.private else remark for remark in split.remarks]


def report_on(analysis: Analysis, base: Split | None = None, *, detailed: bool = False) -> SplitReport:
    keys, split, result = analysis.declaration, analysis.split, analysis.outcome.result
    remarks = shown_remarks(keys, split)
    of_method = [Remark(code=notice.code, message=notice.message) for notice in result.warnings[len(remarks) :]]
    return SplitReport(
        name=keys.name,
        private=keys.private,
        result=result,
        findings=analysis.findings(base),
        outlook=outlook(split, result),
        remarks=remarks + of_method,
        details=details_of(analysis) if detailed else None,
        source=shlex.quote(keys.name),
    )

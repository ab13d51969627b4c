"""The tables with which a job summary opens."""

from __future__ import annotations

from collections.abc import Sequence

from floor_gate.findings.report import SplitReport
from floor_gate.reports.blocks import Grid
from floor_gate.reports.changes import counts_of
from floor_gate.reports.narrative import overview, score_of, verdict

_HEADERS = ("split", "verdict", "added", "edited", "removed", "blind score before", "blind score after")


def summary_tables(reports: Sequence[SplitReport]) -> list[Grid]:
    """The change comes first. Splits whose rows it leaves alone, or whose method does not test changes, follow."""
    rows, others = [], []
    for report in reports:
        if report.change and (report.change.added or report.change.removed) and report.base and report.result:
            counts = (f"{count:,}" for count in counts_of(report.change).values())
            rows.append([report.name, verdict(report)[0], *counts, score_of(report.base), score_of(report.result)])
        else:
            others.append(report)
    tables = [Grid(_HEADERS, rows)] if rows else []
    return [*tables, overview(others)] if others else tables

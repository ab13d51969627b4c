"""Tables with a row for each split."""

from __future__ import annotations

from collections.abc import Sequence

from floor_gate.explain.model import Finding, shown_points, shown_size
from floor_gate.gate.report import SplitReport
from floor_gate.render.blocks import Grid
from floor_gate.render.changes import counts_of
from floor_gate.render.narrative import despite_strata, score_of, size_of, verdict
from floor_gate.stats.methods.results import WHOLE_SPLIT_VIEWS, Result
from floor_gate.stats.probes.registry import probe_in_words

_HEADERS = ("split", "verdict", "added", "edited", "removed", "blind score before", "blind score after")


def summary_tables(reports: Sequence[SplitReport]) -> list[Grid]:
    """Return a table of the splits whose changed rows were tested, and then one of the other splits."""
    rows, others = [], []
    for report in reports:
        if report.change and (report.change.added or report.change.removed) and report.result:
            counts = (f"{count:,}" for count in counts_of(report.change).values())
            rows.append([report.name, _verdict(report), *counts, score_of(report.base), score_of(report.result)])
        else:
            others.append(report)
    tables = [Grid(_HEADERS, rows)] if rows else []
    return [*tables, overview(others)] if others else tables


def overview(reports: Sequence[SplitReport]) -> Grid:
    """Tabulate each split's size and cues, beside those at the base if any split differs from it."""
    compared = any(r.base and r.result and r.base.tests != r.result.tests for r in reports)
    scored = any(report.result and report.result.blind_score for report in reports)
    columns = ["size", "blind score", "main cue"] if scored else ["size", "main cue"]

    def facts(result: Result | None, findings: Sequence[Finding] = ()) -> list[str]:
        if result is None:
            return ["-" for _ in columns]
        known = {"size": size_of(result), "blind score": score_of(result), "main cue": _main_cue(result, findings)}
        return [known[column] for column in columns]

    def figures(report: SplitReport) -> list[str]:
        # The base has no findings, so beside it both sides go by their probes.
        return [*facts(report.base), *facts(report.result)] if compared else facts(report.result, report.findings)

    headers = [f"{column} {when}" for when in ("at base", "now") for column in columns] if compared else columns
    rows = [[report.name, _verdict(report), *figures(report)] for report in reports]
    return Grid(["split", "verdict", *headers], rows)


def _verdict(report: SplitReport) -> str:
    return verdict(report)[0] + despite_strata(report)


def _main_cue(result: Result, findings: Sequence[Finding]) -> str:
    """Name the first finding, or if there is none, the largest probe that fails."""
    if findings:
        name = "repeats" if findings[0].from_repeats else probe_in_words(findings[0].probes[0])
        return f"{name}, +{shown_points(findings[0].points)} points"
    if result.passes or not (cells := result.failing_cells()):
        return "none"
    largest = max(cells, key=lambda cell: (cell.view in WHOLE_SPLIT_VIEWS, cell.astar))
    return f"{probe_in_words(largest.probe)}, size {shown_size(largest.astar)}"

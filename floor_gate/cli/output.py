"""Printing results in the format that was asked for."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence

from floor_gate.cli.stderr import clear_progress, say, warn
from floor_gate.core.remarks import Remark
from floor_gate.gate.report import SplitReport
from floor_gate.render import plain
from floor_gate.render.blocks import Block, Line
from floor_gate.render.brief import in_brief
from floor_gate.render.json_output import dumps, split_json
from floor_gate.render.narrative import describe
from floor_gate.render.overview import summary_tables


def emit(style: str, blocks: Iterable[Block], document: object, annotations: str = "") -> None:
    clear_progress()
    if style == "json":
        sys.stdout.write(dumps(document))
        return
    blocks = list(blocks)
    if style == "text":
        sys.stdout.write(_as_text(blocks))
        return
    from floor_gate.render import github, markdown

    if style == "markdown":
        sys.stdout.write(markdown.render(blocks))
    else:
        sys.stdout.write(github.without_commands(_as_text(blocks)) + annotations)
        github.write_summary(markdown.render(blocks))


def _as_text(blocks: Sequence[Block]) -> str:
    if (text := plain.render(blocks, sys.stdout)) is not None:
        return text
    from floor_gate.render import terminal

    return terminal.render(blocks, sys.stdout)


def emit_reports(
    style: str,
    reports: Sequence[SplitReport],
    notices: Sequence[str] = (),
    remarks: Sequence[Remark] = (),
    *,
    gating: bool = False,
) -> None:
    warn_of_splits(reports)
    warn(remarks)
    if style == "text" and not notices and not any(r.result or r.skipped for r in reports):
        sys.stdout.write("" if reports else "No split changed.\n")  # Without loading the renderers.
        return
    blocks: list[Block] = [Line(notice, "warn") for notice in notices]
    details = [block for report in reports for block in describe(report)] or [Line("No split changed.")]
    if style == "text":
        blocks += [*details, *summary_tables(reports)] if len(reports) > 1 else details
    else:
        warnings = [*remarks, *(remark for report in reports for remark in report.remarks)]
        blocks += [*summary_tables(reports), *details]
        blocks += [Line(f"Warning: {remark.message}", "warn") for remark in warnings]
    entries = [({"blocked": True} if gating and report.failure else {}) | split_json(report) for report in reports]
    document: dict[str, object] = {"splits": entries}
    if gating:
        document |= {"notices": list(notices), "warnings": [remark.plain().model_dump() for remark in remarks]}
    annotations = ""
    if style == "github":
        from floor_gate.render import github

        annotations = github.annotate(reports, notices, remarks)
    emit(style, blocks, document, annotations)


def emit_briefly(
    reports: Sequence[SplitReport], notices: Sequence[str], remarks: Sequence[Remark], details: str
) -> None:
    """Print the hook's short output. A split's warnings are only counted, and `details` is the command to see them."""
    warn_of_splits(report for report in reports if report.failure)
    warn(remarks)
    blocks = [*(Line(notice, "warn") for notice in notices), *in_brief([r for r in reports if not r.failure], details)]
    if blocks:
        emit("text", blocks, None)


def warn_of_splits(reports: Iterable[SplitReport]) -> None:
    """Print each split's warnings, or the error that kept it from being tested."""
    for report in reports:
        warn(report.remarks, report.name)
        if report.failure:
            say(f"error: {report.failure.message}")


def exit_code(reports: Sequence[SplitReport]) -> int:
    return 2 if any(report.failure for report in reports) else int(any(report.fails for report in reports))

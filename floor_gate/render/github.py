"""Workflow commands, the job summary and the step's outputs."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator, Mapping, Sequence

from floor_gate.core.errors import FloorGateError
from floor_gate.core.remarks import Place, Remark
from floor_gate.gate.report import SplitReport
from floor_gate.render.blocks import inert_in_logs, visible
from floor_gate.render.changes import is_too_small, known_cues
from floor_gate.render.narrative import grounds, verdict

_SHOWN_BY_A_STEP = 10
_SUMMARY_BYTES = 1_000_000

Annotation = tuple[str, str, str, Place | None]  # Severity, title, message and place.


def annotate(reports: Sequence[SplitReport], notices: Sequence[str], remarks: Sequence[Remark]) -> str:
    """Return the annotations. A step shows ten of each severity, so all verdicts go before any split's rows."""
    ordered: list[Annotation] = [("warning", "floor-gate config", notice, None) for notice in notices]
    ordered += [annotation for report in reports for annotation in _verdicts(report)]
    ordered += [annotation for report in reports for annotation in _rows(report)]
    everything = [*remarks, *(remark for report in reports for remark in report.remarks)]
    ordered += [("warning", "floor-gate", r.message, r.places[0] if r.places else None) for r in everything]
    by_severity = [
        [a for a in ordered if a[0] == severity][:_SHOWN_BY_A_STEP] for severity in ("error", "warning", "notice")
    ]
    return "".join(_command(*annotation) for shown in by_severity for annotation in shown)


def without_commands(text: str) -> str:
    """Wrap a text so that the runner obeys no workflow command inside it."""
    token = secrets.token_hex(16)
    return f"::stop-commands::{token}\n{text}::{token}::\n"


def write_summary(markdown: str) -> None:
    data = markdown.encode()
    if len(data) > _SUMMARY_BYTES:
        data = data[:_SUMMARY_BYTES].rpartition(b"\n")[0] + b"\n\nThe rest is in the log and in report.html.\n"
    _append("GITHUB_STEP_SUMMARY", data)


def write_outputs(outputs: Mapping[str, str]) -> None:
    _append("GITHUB_OUTPUT", "".join(f"{name}={visible(value)}\n" for name, value in outputs.items()).encode())


def _verdicts(report: SplitReport) -> Iterator[Annotation]:
    tag, tone = verdict(report)
    for notice in report.config_changes:
        yield "warning", f"floor-gate: {report.name}", notice, None
    if tone != "good":
        place = (report.failure and report.failure.place) or (
            Place.whole(report.split.files[0]) if report.split.files else None
        )
        yield "error" if report.fails else "warning", f"floor-gate: {report.name} {tag}", grounds(report), place


def _rows(report: SplitReport) -> Iterator[Annotation]:
    title = f"floor-gate: {report.name}"
    if report.change and not report.change.passed:
        for cue in report.change.cues:
            for example in cue.examples:
                message = f"{example.place} adds to a cue. {cue.summary} {cue.fix}"
                yield "error" if report.fails else "warning", title, message, example.place
        return
    for finding in known_cues(report) if is_too_small(report.change) and not report.fails else ():
        for example in finding.changed_examples[:5]:
            yield "notice", title, f"{example.place} adds to a known cue. {finding.summary}", example.place
    for finding in report.findings if report.fails else ():
        for example in (finding.examples if finding.changed is None else finding.changed_examples)[:5]:
            message = f"{example.place} adds to a cue. {finding.summary} {finding.fix}"
            yield "error", title, message, example.place


def _command(severity: str, title: str, message: str, place: Place | None) -> str:
    properties = {"file": place.file} if place else {}
    if place and place.unit == "line":
        properties["line"] = str(place.line)
    properties["title"] = title
    listed = ",".join(f"{name}={_data(v).replace(':', '%3A').replace(',', '%2C')}" for name, v in properties.items())
    return f"::{severity} {listed}::{_data(message)}\n"


def _data(text: str) -> str:
    """Escape a text for a workflow command. `visible` spells out CR and LF."""
    return inert_in_logs(visible(text)).replace("%", "%25")


def _append(variable: str, data: bytes) -> None:
    if path := os.environ.get(variable):
        try:
            with open(path, "ab") as file:
                file.write(data)
        except OSError as error:
            raise FloorGateError(f"Cannot write {path}, which {variable} names: {error.strerror}.") from None

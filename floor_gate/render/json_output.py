"""Reports as JSON. The names are a contract."""

from __future__ import annotations

import json
from typing import Any

from floor_gate.explain.model import Example, Finding
from floor_gate.gate.decision import Change
from floor_gate.gate.report import SplitReport


def dumps(document: object) -> str:
    # The same string to a JSON parser, but no longer a command to GitHub's runner.
    return json.dumps(document, indent=2).replace("##[", "##\\u005b") + "\n"


def split_json(report: SplitReport) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": report.name}
    if report.result:
        entry |= report.result.as_json()
        entry["warnings"] = [remark.plain().model_dump() for remark in report.remarks]
        entry["findings"] = list(map(_finding, report.findings))
    majority = report.explanation.majority if report.explanation else None
    optional = {
        "majority": majority and majority.share,
        "by_stratum": [stratum.model_dump() for stratum in report.by_stratum],
        "error": report.failure and report.failure.message,
        "not_checked": report.skipped,
        "outlook": report.outlook,
    }
    entry |= {name: value for name, value in optional.items() if value}
    if decision := report.decision:
        policy = {"faults": decision.faults, "notes": decision.notes, "waiver": decision.waiver}
        entry |= {"blocked": decision.blocked, "policy": policy | {"notices": report.config_changes}}
    if report.change:
        entry["change"] = _change(report.change)
    if report.base:
        base = report.base
        failing = {cell.probe for cell in base.failing_cells()}
        cues = {probe: size for probe, size in base.sizes().items() if probe in failing}
        entry["base"] = {"passed": base.passes, "items": base.items, "units": base.units, "cues": cues}
    return entry


def example_json(example: Example) -> dict[str, Any]:
    return {"file": example.place.file, "line": example.place.line, "label": example.label, "text": example.text}


def _finding(finding: Finding) -> dict[str, Any]:
    entry = finding.model_dump(mode="json", exclude={"examples", "changed_examples", "fitted"}, exclude_none=True)
    entry["examples"] = list(map(example_json, finding.examples))
    if finding.changed is not None:
        entry["changed_examples"] = list(map(example_json, finding.changed_examples))
    return entry


def _change(change: Change) -> dict[str, Any]:
    cues = [cue.model_dump() | {"examples": list(map(example_json, cue.examples))} for cue in change.cues]
    return change.model_dump(mode="json", exclude={"blames_edits"}, exclude_none=True) | {
        "passed": change.passed,
        "cues": cues,
    }

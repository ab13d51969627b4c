"""A JUnit report, which GitLab and other CI services show as a list of tests: one for each split."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from floor_gate.core.storage import replace_file
from floor_gate.gate.report import SplitReport
from floor_gate.render import terminal
from floor_gate.render.blocks import visible
from floor_gate.render.narrative import describe, grounds, verdict

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def write_junit(reports: Sequence[SplitReport], path: Path) -> None:
    """Write the report. It replaces an earlier JUnit report at the path, and no other file."""
    replace_file(path, junit(reports), only=lambda old: b"<testsuite" in old[:1024] and old.lstrip().startswith(b"<"))


def junit(reports: Sequence[SplitReport]) -> bytes:
    outcomes = list(map(_outcome, reports))
    counts = {"tests": str(len(reports) or 1)} | {name: str(outcomes.count(tag)) for name, tag in _COUNTED.items()}
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", {"name": "floor-gate", **counts})
    if not reports:  # Jenkins fails on a report with no case.
        SubElement(suite, "testcase", classname="floor-gate", name="No split changed")
    seen: Counter[str] = Counter()
    for report, outcome in zip(reports, outcomes, strict=True):
        name = _xml(visible(report.name))
        seen[name] += 1  # GitLab shows only the first case of each name.
        case = SubElement(suite, "testcase", classname="floor-gate", name=name)
        if seen[name] > 1:
            case.set("name", f"{name} ({seen[name]})")
        if report.split.files:
            case.set("file", _xml(visible(report.split.files[0])))
        detail = SubElement(case, outcome)
        detail.text = _xml(terminal.render(describe(report), io.StringIO()))
        if outcome != "system-out":
            detail.set("message", _xml(visible(f"{verdict(report)[0]}: {grounds(report)}")))
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _outcome(report: SplitReport) -> str:
    """Return the name of the element that holds what is said of the split."""
    if report.failure:
        return "error"
    if report.fails:
        return "failure"
    return "skipped" if report.skipped else "system-out"


def _xml(text: str) -> str:
    """Remove FORCE_COLOR's colours, and replace the two characters that `visible` keeps and XML forbids."""
    return re.sub("[\ufffe\uffff]", "\ufffd", re.sub("\x1b\\[[0-9;]*m", "", text))

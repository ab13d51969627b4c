"""What `certify` and `report` share."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.base.text import quote
from floor_gate.certificates.document import write_document
from floor_gate.certificates.issue import issue
from floor_gate.certificates.reading import read_own
from floor_gate.certificates.signing import PrivateKey
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.data.load import read_split
from floor_gate.data.sources.source import Source
from floor_gate.findings.explain import newer_method_warnings
from floor_gate.findings.report import SplitReport
from floor_gate.methods.results import Result


def with_newer_method(report: SplitReport, source: Source) -> SplitReport:
    """The report, with a warning if it passes under the default method and the newest one would block it."""
    assert report.result
    warnings = newer_method_warnings(
        source.declaration, report.result, lambda newer: read_split(replace(source, declaration=newer)), ProgressLine()
    )
    return report.with_remarks(warnings)


def write_certificate(result: Result, source: Source, path: Path, key: PrivateKey | None) -> None:
    """Write it, and warn if it replaces another split's, or a signed one by an unsigned."""
    replaced = write_document(issue(result, source, source.named_from(path.parent), key), path)
    if replaced is None:
        return
    try:
        old = read_own(replaced, str(path))
    except FloorGateError:
        say(f"warning: {path} held a certificate that could not be read, which this one replaced.")
        return
    if old.declaration.name != result.name or (old.signatures and key is None):
        held = f"a {'signed certificate' if old.signatures else 'certificate'} of {quote(old.declaration.name)}"
        say(f"warning: {path} held {held}, which this one replaced. Use --out to keep both.")

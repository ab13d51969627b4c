"""The `certify` and `report` commands."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.certificates.document import dig, write_document
from floor_gate.certificates.issue import issue
from floor_gate.certificates.signing import signing_key
from floor_gate.cli.output import emit_reports, exit_code
from floor_gate.cli.sources import Chosen, for_each_source, source_arguments
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.errors import FloorGateError, quote
from floor_gate.findings.report import SplitReport
from floor_gate.pipeline import analyse, report_on
from floor_gate.splits.load import read_split
from floor_gate.splits.quality import SharedRows
from floor_gate.storage import file_stem


class _Examiner:
    def __init__(self, *, detailed: bool) -> None:
        self._detailed, self._progress, self._shared = detailed, ProgressLine(), SharedRows()

    def __call__(self, chosen: Chosen) -> SplitReport:
        split = read_split(chosen.source)
        self._shared.add(split)
        return chosen.described(
            report_on(analyse(chosen.source.declaration, split, self._progress), detailed=self._detailed)
        )

    def finish(self, reports: list[SplitReport]) -> list[SplitReport]:
        shared = self._shared.remarks()
        return [report.but(remarks=report.remarks + shared.get(report.name, [])) for report in reports]


def certify(options: argparse.Namespace) -> int:
    key, examine = signing_key(options.signing_key), _Examiner(detailed=False)
    in_folder = len(source_arguments(options)) > 1 or (options.out and options.out.is_dir())
    written: set[str] = set()

    def work(chosen: Chosen) -> SplitReport:
        report = examine(chosen)
        assert report.result
        path = options.out or Path("certificate.json")
        if in_folder:
            path = (options.out or Path()) / f"{file_stem(report.name)}.certificate.json"
        if str(path).casefold() in written:
            raise FloorGateError(f"Two splits would both be written to {path}. Certify them one at a time.")
        written.add(str(path).casefold())
        old = write_document(issue(report.result, chosen.source, path.parent, key), path)
        if old and (
            (name := dig(old, "statement", "predicate", "name")) != report.name or (old.get("signatures") and not key)
        ):
            kind = "signed certificate" if old.get("signatures") else "certificate"
            say(f"warning: {path} held a {kind} of {quote(name)}, which this one replaced. Use --out to keep both.")
        return report.but(certificate=str(path), signed=key is not None)

    reports = examine.finish(list(for_each_source(options, work)))
    emit_reports(options.format, reports)
    return exit_code(reports)


def report(options: argparse.Namespace) -> int:
    """It exits 0 once the page is written, whatever the page says."""
    from floor_gate.reports.page import write_report

    examine = _Examiner(detailed=True)
    reports = examine.finish(list(for_each_source(options, examine)))
    if readable := any(entry.result for entry in reports):
        write_report(reports, options.out)
    emit_reports(options.format, [entry.but(page=str(options.out)) for entry in reports])
    if readable:
        say(f"Wrote {options.out}")
    return 2 if exit_code(reports) == 2 else 0

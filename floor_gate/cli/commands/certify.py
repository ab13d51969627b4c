"""The `certify` command."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.base.storage import file_stem
from floor_gate.base.text import quote
from floor_gate.certificates.document import Document, write_document
from floor_gate.certificates.issue import issue
from floor_gate.certificates.reading import read_own
from floor_gate.certificates.signing import signing_key
from floor_gate.cli.flags import add_config, add_signing_key
from floor_gate.cli.output import emit_reports, exit_code
from floor_gate.cli.sources import Chosen, explain_sources, source_arguments
from floor_gate.cli.split_flags import add_sources
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.data.load import read_split
from floor_gate.findings.explain import newer_method_warnings
from floor_gate.findings.report import SplitReport, Written


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--out", type=Path, metavar="PATH", help="default: certificate.json; a folder for several")
    add_signing_key(parser)
    add_sources(parser, "*")


def run(options: argparse.Namespace) -> int:
    key = signing_key(options.signing_key)
    in_folder = len(source_arguments(options)) > 1 or (options.out and options.out.is_dir())
    written: set[str] = set()

    def certify(chosen: Chosen, report: SplitReport) -> SplitReport:
        assert report.result
        path = options.out or Path("certificate.json")
        if in_folder:
            path = (options.out or Path()) / f"{file_stem(report.name)}.certificate.json"
        if str(path).casefold() in written:
            raise FloorGateError(f"Two splits would both be written to {path}. Certify them one at a time.")
        written.add(str(path).casefold())
        old = write_document(issue(report.result, chosen.source, path.parent, key), path)
        if old:
            _warn_of_replacing(old, path, report.name, signing=key is not None)
        newer = newer_method_warnings(
            chosen.source.declaration,
            report.result,
            lambda declaration: read_split(replace(chosen.source, declaration=declaration)),
            ProgressLine(),
        )
        return replace(report.with_remarks(newer), written=Written(certificate=str(path), signed=key is not None))

    reports = explain_sources(options, certify, detailed=False)
    emit_reports(options.format, reports)
    return exit_code(reports)


def _warn_of_replacing(document: Document, path: Path, name: str, *, signing: bool) -> None:
    try:
        old = read_own(document, str(path))
    except FloorGateError:
        say(f"warning: {path} held a certificate that could not be read, which this one replaced.")
        return
    if old.declaration.name != name or (old.signatures and not signing):
        held = f"a {'signed certificate' if old.signatures else 'certificate'} of {quote(old.declaration.name)}"
        say(f"warning: {path} held {held}, which this one replaced. Use --out to keep both.")

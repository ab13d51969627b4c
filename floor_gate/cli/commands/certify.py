"""The `certify` command."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

from floor_gate.api.certify import certify
from floor_gate.api.results import report_on
from floor_gate.certificates.signing import signing_key
from floor_gate.cli.flags import add_config, add_signing_key, add_sources
from floor_gate.cli.output import emit_reports, exit_code
from floor_gate.cli.sources import named_splits, report_on_each
from floor_gate.core.errors import FloorGateError
from floor_gate.core.storage import file_stem
from floor_gate.discover.opening import OpenSplit
from floor_gate.gate.report import SplitReport, Written


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--out", type=Path, metavar="PATH", help="default: certificate.json; a folder for several")
    add_signing_key(parser)
    add_sources(parser, "*")


def run(options: argparse.Namespace) -> int:
    is_signed = signing_key(options.signing_key) is not None  # A bad key is refused once, and not for each split.
    in_folder = len(named_splits(options)) > 1 or (options.out and options.out.is_dir())
    written: set[str] = set()

    def work(opened: OpenSplit) -> SplitReport:
        path = options.out or Path("certificate.json")
        if in_folder:
            path = (options.out or Path()) / f"{file_stem(opened.declaration.name)}.certificate.json"
        if str(path).casefold() in written:
            raise FloorGateError(f"Two splits would both be written to {path}. Certify them one at a time.")
        result = certify(opened, out=path, signing_key=options.signing_key)
        written.add(str(path).casefold())
        return replace(report_on(opened, result.explanation), written=Written(certificate=str(path), signed=is_signed))

    reports = report_on_each(options, work, detailed=False)
    emit_reports(options.format, reports)
    return exit_code(reports)

"""The `certify` command."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

from floor_gate.certificates.signing import signing_key
from floor_gate.cli.certifying import write_certificate
from floor_gate.cli.flags import add_config, add_signing_key, add_sources
from floor_gate.cli.output import emit_reports, exit_code
from floor_gate.cli.sources import explain_sources, named_splits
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
    key = signing_key(options.signing_key)
    in_folder = len(named_splits(options)) > 1 or (options.out and options.out.is_dir())
    written: set[str] = set()

    def certify(opened: OpenSplit, report: SplitReport) -> SplitReport:
        assert report.result
        path = options.out or Path("certificate.json")
        if in_folder:
            path = (options.out or Path()) / f"{file_stem(report.name)}.certificate.json"
        if str(path).casefold() in written:
            raise FloorGateError(f"Two splits would both be written to {path}. Certify them one at a time.")
        written.add(str(path).casefold())
        write_certificate(report.result, opened.source, path, key)
        return replace(report, written=Written(certificate=str(path), signed=key is not None))

    reports = explain_sources(options, certify, detailed=False)
    emit_reports(options.format, reports)
    return exit_code(reports)

"""The `audit` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.cli.flags import add_config, add_reader, add_sources
from floor_gate.cli.one_split import read_and_warn, write_page
from floor_gate.cli.output import emit, warn_of_splits
from floor_gate.cli.sources import for_each_source
from floor_gate.cli.stderr import ProgressLine
from floor_gate.discover.opening import OpenSplit
from floor_gate.gate.report import SplitReport
from floor_gate.models.reader import DEFAULT_MODEL, Embedder
from floor_gate.render.json_output import split_json
from floor_gate.research.audit import Audit, audit_split
from floor_gate.research.comparison_report import audit_blocks, audit_figures


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add_reader(parser)
    parser.add_argument("--out", type=Path, metavar="FILE.html", help="write a page with plots")
    add_sources(parser, "*")


def run(options: argparse.Namespace) -> int:
    reader = None if options.reader is None else Embedder(options.reader or DEFAULT_MODEL)
    progress = ProgressLine()

    def work(opened: OpenSplit) -> Audit:
        return audit_split(read_and_warn(opened), opened.source.declaration.words, reader, progress)

    outcomes = list(for_each_source(options, work))
    failures = [done for done in outcomes if isinstance(done, SplitReport)]
    audits = sorted((done for done in outcomes if isinstance(done, Audit)), key=lambda audit: -audit.auc)
    warn_of_splits(failures)
    blocks = list(audit_blocks(audits)) if audits else []
    entries = [audit.model_dump(mode="json", exclude_none=True) for audit in audits]
    write_page(options.out if audits else None, "Surface6 audit", blocks, audit_figures(audits))
    emit(options.format, blocks, {"splits": [*entries, *map(split_json, failures)]})
    return 2 if failures else 0

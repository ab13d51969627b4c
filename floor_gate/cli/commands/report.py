"""The `report` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.cli.flags import add_config
from floor_gate.cli.output import emit_reports, exit_code
from floor_gate.cli.sources import Examiner, for_each_source
from floor_gate.cli.split_flags import add_sources
from floor_gate.cli.stderr import say


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--out", type=Path, default=Path("report.html"), metavar="FILE.html")
    add_sources(parser, "*")


def run(options: argparse.Namespace) -> int:
    """It exits 0 once the page is written, whatever the page says."""
    from floor_gate.reports.page import write_report

    examine = Examiner(detailed=True)
    reports = examine.finish(list(for_each_source(options, examine)))
    if readable := any(entry.result for entry in reports):
        write_report(reports, options.out)
    emit_reports(options.format, [entry.with_page(str(options.out)) for entry in reports])
    if readable:
        say(f"Wrote {options.out}")
    return 2 if exit_code(reports) == 2 else 0

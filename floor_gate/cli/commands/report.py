"""The `report` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.base.storage import create_files, refuse_existing
from floor_gate.cli.flags import add_base, add_config
from floor_gate.cli.output import emit, emit_reports, exit_code, warn_of_splits
from floor_gate.cli.sources import Chosen, explain_sources, for_each_source
from floor_gate.cli.split_flags import add_sources
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.data.rewriting import text_cells
from floor_gate.findings.report import SplitReport
from floor_gate.remedies.target import read_base, target_of
from floor_gate.remedies.worklist import WorkLine, no_worklist, worklist_for
from floor_gate.remedies.worklist_file import SUFFIXES, worklist_file
from floor_gate.reports.fix import worklist_blocks, worklist_json
from floor_gate.reports.json_output import split_json


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    about = "a page; or, ending in .csv or .jsonl, a worklist of the texts to edit"
    parser.add_argument("--out", type=Path, default=Path("report.html"), metavar="FILE", help=about)
    add_base(parser)
    add_sources(parser, "*")


def run(options: argparse.Namespace) -> int:
    """It exits 0 once the file is written, whatever the file says."""
    write = _write_worklist if options.out.suffix.lower() in SUFFIXES else _write_page
    return 2 if exit_code(write(options)) == 2 else 0


def _write_page(options: argparse.Namespace) -> list[SplitReport]:
    from floor_gate.reports.page import write_report

    if options.base is not None:
        raise FloorGateError("--base is for a worklist. End --out in .csv or .jsonl, or leave it out.")
    reports = explain_sources(options, detailed=True)
    if readable := any(entry.result for entry in reports):
        write_report(reports, options.out)
    emit_reports(options.format, [entry.with_page(str(options.out)) for entry in reports])
    if readable:
        say(f"Wrote {options.out}")
    return reports


def _write_worklist(options: argparse.Namespace) -> list[SplitReport]:
    refuse_existing([options.out])  # It may hold someone's edits.
    worklists: dict[str, list[WorkLine]] = {}

    def work(chosen: Chosen) -> SplitReport:
        declaration = chosen.source.declaration
        if declaration.private:
            raise no_worklist(declaration.name)
        progress = ProgressLine()
        split, base = chosen.read(), read_base(chosen.source, options.base, options.config, progress)
        target = target_of(declaration, split, base, progress, with_filter=True)  # The filter can alter the status.
        worklists[declaration.name] = worklist_for(target, text_cells(chosen.source))
        return chosen.described(target.explanation(), target.decision)

    reports = list(for_each_source(options, work))
    if worklists:
        lines = [line for worklist in worklists.values() for line in worklist]
        create_files({options.out: worklist_file(lines, options.out)})
    blocks, entries = [], []
    warn_of_splits(reports)
    for report in reports:
        if report.failure:
            entries.append(split_json(report))
        else:
            blocks += list(worklist_blocks(worklists[report.name], report, options.out))
            entries.append(split_json(report) | worklist_json(worklists[report.name], options.out))
    emit(options.format, blocks, {"splits": entries})
    if worklists:
        say(f"Wrote {options.out}")
    return reports

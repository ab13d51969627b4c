"""The `report` command."""

from __future__ import annotations

import argparse
import os
import shlex
from dataclasses import replace
from pathlib import Path

from floor_gate.api.fix import worklist
from floor_gate.certificates.issue import repository_roots
from floor_gate.cli.certifying import write_certificate
from floor_gate.cli.flags import add_base, add_config, add_sources
from floor_gate.cli.output import emit, emit_reports, exit_code, warn_of_splits
from floor_gate.cli.sources import explain_sources, for_each_source
from floor_gate.cli.stderr import say
from floor_gate.core.errors import FloorGateError
from floor_gate.core.storage import create_files, file_stem, read_bytes, refuse_existing, replace_file
from floor_gate.data.sources.hub import hub_root
from floor_gate.data.sources.project import relative
from floor_gate.data.sources.source import Source
from floor_gate.discover.opening import OpenSplit
from floor_gate.fixing.worklist.file import SUFFIXES, worklist_file
from floor_gate.fixing.worklist.lines import WorkLine
from floor_gate.gate.report import SplitReport, Written
from floor_gate.render.blocks import Block
from floor_gate.render.card import card, card_blocks, is_card
from floor_gate.render.fix import worklist_blocks, worklist_json
from floor_gate.render.json_output import split_json


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    about = "a page; or, ending in .csv or .jsonl, a worklist of the texts to edit (default: report.html)"
    parser.add_argument("--out", type=Path, metavar="FILE", help=about)
    parser.add_argument("--card", type=Path, metavar="FILE", help="write Markdown for a dataset card, and certificates")
    add_base(parser)
    add_sources(parser, "*")


def run(options: argparse.Namespace) -> int:
    """It exits 0 once the file is written, whatever the file says."""
    if options.out is None and options.card is None:
        options.out = Path("report.html")
    is_worklist = options.out is not None and options.out.suffix.lower() in SUFFIXES
    if is_worklist and options.card:
        raise FloorGateError("--card cannot go with a worklist. Write them one at a time.")
    return 2 if exit_code(_write_worklist(options) if is_worklist else _write_page_and_card(options)) == 2 else 0


def _write_page_and_card(options: argparse.Namespace) -> list[SplitReport]:
    from floor_gate.render.page import write_report

    if options.base is not None:
        raise FloorGateError("--base is for a worklist. End --out in .csv or .jsonl, or leave it out.")
    if options.card and os.path.lexists(options.card) and (old := read_bytes(options.card)) and not is_card(old):
        raise FloorGateError(f"{options.card} holds other text, which --card does not overwrite. Name a new file.")
    blocks: list[Block] = []

    def add_to_card(opened: OpenSplit, report: SplitReport) -> SplitReport:
        if options.card is None:
            return report
        assert report.result
        path = options.card.with_name(f"{options.card.stem}.{file_stem(report.name)}.certificate.json")
        write_certificate(report.result, opened.source, path, None)
        blocks.extend(card_blocks(report, _verify_command(path, opened.source, passes=report.result.passes)))
        return replace(report, written=Written(certificate=str(path)))

    reports = explain_sources(options, add_to_card, detailed=options.out is not None)
    written = []
    if options.out and any(entry.result for entry in reports):
        write_report(reports, options.out)
        reports, written = [entry.with_page(str(options.out)) for entry in reports], [options.out]
    if blocks and not any(entry.failure for entry in reports):  # A card that lacks a split would mislead.
        replace_file(options.card, card(blocks), only=is_card)
        written.append(options.card)
    emit_reports(options.format, reports)
    for path in written:
        say(f"Wrote {path}")
    return reports


def _verify_command(certificate: Path, source: Source, *, passes: bool) -> str:
    """It runs from the working folder, and says where the data is only if `verify` would not find it."""
    words = ["floor-gate", "verify", relative(certificate.absolute(), Path.cwd())]
    files = [(source.root / file.path).parent.resolve() for file in source.files]
    roots = [*repository_roots(certificate.parent, Path.cwd()), certificate.parent.resolve()]
    if address := hub_root(source.root):
        words += ["--data", str(address)]
    elif not any(all(folder.is_relative_to(root) for folder in files) for root in roots):
        words += ["--data", relative(Path(os.path.commonpath(files)), Path.cwd())]
    return shlex.join([*words, "--replay", *([] if passes else ["--any-status"])])


def _write_worklist(options: argparse.Namespace) -> list[SplitReport]:
    refuse_existing([options.out])  # It may hold someone's edits.
    worklists: dict[str, list[WorkLine]] = {}

    def work(opened: OpenSplit) -> SplitReport:
        worklists[opened.declaration.name], report = worklist(opened, base=options.base)
        return report

    reports = list(for_each_source(options, work))
    if worklists:
        lines = [line for own in worklists.values() for line in own]
        create_files({options.out: worklist_file(lines, options.out)})
    blocks: list[Block] = []
    entries = []
    warn_of_splits(reports)
    for report in reports:
        if report.failure:
            entries.append(split_json(report))
        else:
            blocks += worklist_blocks(worklists[report.name], report, options.out)
            entries.append(split_json(report) | worklist_json(worklists[report.name], options.out))
    emit(options.format, blocks, {"splits": entries})
    if worklists:
        say(f"Wrote {options.out}")
    return reports

"""The `report` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.api.fix import worklist
from floor_gate.api.report import refuse_other_text, report
from floor_gate.cli.flags import add_base, add_config, add_llm, add_sources, keywords
from floor_gate.cli.output import emit, emit_reports, exit_code, warn_of_splits
from floor_gate.cli.sources import for_each_source, report_on_each
from floor_gate.cli.stderr import say
from floor_gate.core.errors import FloorGateError
from floor_gate.core.storage import create_files, refuse_existing, replace_file
from floor_gate.data.sources.patterns import DATA_SUFFIX
from floor_gate.discover.opening import OpenSplit
from floor_gate.fixing.worklist.file import SUFFIXES, worklist_file
from floor_gate.fixing.worklist.lines import WorkLine
from floor_gate.gate.report import SplitReport
from floor_gate.render.blocks import Block
from floor_gate.render.card import card, is_card
from floor_gate.render.fix import worklist_blocks, worklist_json
from floor_gate.render.json_output import split_json
from floor_gate.research.llm import Llm, LlmScore, llm_named
from floor_gate.research.llm_report import llm_blocks


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    about = "a page; or, ending in .csv or .jsonl, a worklist of the texts to edit (default: report.html)"
    parser.add_argument("--out", type=Path, metavar="FILE", help=about)
    parser.add_argument("--card", type=Path, metavar="FILE", help="write Markdown for a dataset card, and certificates")
    add_base(parser)
    add_llm(parser)
    add_sources(parser, "*")


def run(options: argparse.Namespace) -> int:
    """Write the page, card or worklist. The exit code is 0 once the file is written, whatever the file says."""
    if options.out is None and options.card is None:
        options.out = Path("report.html")
    is_worklist = options.out is not None and options.out.suffix.lower() in SUFFIXES
    if options.out and not is_worklist and DATA_SUFFIX.search(options.out.name):
        raise FloorGateError(
            f"`report` cannot write {options.out} in that format. End --out in .csv or .jsonl for a worklist, which "
            "a spreadsheet opens, or in .html for a page."
        )
    if is_worklist and options.card:
        raise FloorGateError("--card cannot go with a worklist. Write them one at a time.")
    llm = llm_named(**keywords(llm_named, options))
    if is_worklist and llm:
        raise FloorGateError("--llm is for a page or a card. End --out in .html, or leave it out.")
    reports = _write_worklist(options) if is_worklist else _write_page_and_card(options, llm)
    return 2 if exit_code(reports) == 2 else 0


def _write_page_and_card(options: argparse.Namespace, llm: Llm | None) -> list[SplitReport]:
    from floor_gate.render.page import write_report

    if options.base is not None:
        raise FloorGateError("--base is for a worklist. End --out in .csv or .jsonl, or leave it out.")
    if options.card:
        refuse_other_text(options.card)
    blocks: list[Block] = []
    scores: dict[str, LlmScore] = {}
    detailed = options.out is not None

    def work(opened: OpenSplit) -> SplitReport:
        done, guessed, of_card = report(opened, options.card, llm, detailed=detailed)
        if guessed:
            scores[done.name] = guessed
        blocks.extend(of_card)
        return done

    reports = report_on_each(options, work, detailed=detailed)
    written = []
    if options.out and any(entry.result for entry in reports):
        of_llm = {name: list(llm_blocks(name, score, every_row=True)) for name, score in scores.items()}
        write_report(reports, options.out, of_llm)
        reports, written = [entry.with_page(str(options.out)) for entry in reports], [options.out]
    if blocks and not any(entry.failure for entry in reports):  # A card that lacks a split would mislead.
        replace_file(options.card, card(blocks), only=is_card)
        written.append(options.card)
    _emit(options.format, reports, scores)
    for path in written:
        say(f"Wrote {path}")
    return reports


def _emit(style: str, reports: list[SplitReport], scores: dict[str, LlmScore]) -> None:
    """Print the reports, with what any language model scored on each split."""
    if style == "json":
        warn_of_splits(reports)
        of_llm = {name: {"llm": score.model_dump(mode="json", exclude_none=True)} for name, score in scores.items()}
        emit(style, [], {"splits": [split_json(done) | of_llm.get(done.name, {}) for done in reports]})
        return
    emit_reports(style, reports)
    for name, score in scores.items():
        emit(style, llm_blocks(name, score), None)


def _write_worklist(options: argparse.Namespace) -> list[SplitReport]:
    refuse_existing([options.out])  # It may hold someone's edits.
    worklists: dict[str, list[WorkLine]] = {}

    def work(opened: OpenSplit) -> SplitReport:
        worklists[opened.declaration.name], done = worklist(opened, base=options.base)
        return done

    reports = list(for_each_source(options, work))
    if worklists:
        lines = [line for own in worklists.values() for line in own]
        create_files({options.out: worklist_file(lines, options.out)})
    blocks: list[Block] = []
    entries = []
    warn_of_splits(reports)
    for done in reports:
        entries.append(split_json(done))
        if not done.failure:
            blocks += worklist_blocks(worklists[done.name], done, options.out)
            entries[-1] |= worklist_json(worklists[done.name], options.out)
    emit(options.format, blocks, {"splits": entries})
    if worklists:
        say(f"Wrote {options.out}")
    return reports

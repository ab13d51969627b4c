"""The `fix` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.cli.flags import add_base, add_config
from floor_gate.cli.one_split import Done, check_out, run_one
from floor_gate.cli.sources import Chosen
from floor_gate.cli.split_flags import add_sources
from floor_gate.cli.stderr import ProgressLine, say, warn
from floor_gate.remedies.copy import GO_AHEAD
from floor_gate.remedies.fix import fix_split
from floor_gate.remedies.target import read_base
from floor_gate.remedies.worklist_file import WorklistEdits, read_edits
from floor_gate.reports.fix import fix_blocks, fix_json
from floor_gate.reports.json_output import split_json


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the copy; a folder for shards")
    parser.add_argument("--edits", type=Path, metavar="WORKLIST", help="one from `report`, with its texts edited")
    parser.add_argument(
        GO_AHEAD, action="store_true", help="change options even where another column would be left at odds with them"
    )
    add_base(parser)
    add_sources(parser, 1)


def run(options: argparse.Namespace) -> int:
    def work(chosen: Chosen) -> Done:
        check_out(chosen.source, options.out, ids_only=False)
        split = chosen.read()
        edits = read_edits(options.edits, split) if options.edits else WorklistEdits()
        if options.edits and not (edits or edits.remarks):
            say(f"warning: no `text` in {options.edits} differs from the data. Was it saved?")
        progress = ProgressLine()
        base = read_base(chosen.source, options.base, options.config, progress)
        fixed = fix_split(
            chosen.source, split, options.out, edits, base, progress, despite_columns=options.despite_columns
        )
        report = chosen.described(fixed.explanation, fixed.target.decision).with_remarks(fixed.fix.warnings)
        warn(report.remarks, report.name)
        if report.split.private:
            say("warning: the split is private, and so is this copy, with its review sheet. Do not publish it.")
        entry = split_json(report) | fix_json(fixed.fix, private=report.split.private)
        return Done(list(fix_blocks(fixed, report)), entry, int(not fixed.fix.passes))

    return run_one(options, work, None)

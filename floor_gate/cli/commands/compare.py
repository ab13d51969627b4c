"""The `compare` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.api.research import compare
from floor_gate.cli.flags import add_config, add_reader, add_sources, keywords
from floor_gate.cli.one_split import Output, read_and_warn, run_one
from floor_gate.core.errors import FloorGateError
from floor_gate.discover.opening import OpenSplit
from floor_gate.fixing.subset.harness_ids import HARNESS_COLUMNS
from floor_gate.research.report import compare_blocks, compare_figures


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--scores", action="append", metavar="COLUMN", help="a detector's scores; high means label 1")
    parser.add_argument("--invert", action="store_true", help="high scores mean label 0")
    parser.add_argument("--models", action="append", type=Path, metavar="FILE", help="a column of 0 and 1 a model")
    parser.add_argument("--cue", metavar="PROBE", help="the probe to judge models by (default: the best)")
    parser.add_argument("--no-reader", action="store_true", help="skip the reader even if it is installed")
    add_reader(parser)
    parser.add_argument("--out", type=Path, metavar="FILE.html", help="write a page with plots")
    add_sources(parser, 1)
    parser.set_defaults(scores=[], models=[])


def run(options: argparse.Namespace) -> int:
    if not options.scores and not options.models:
        raise FloorGateError("There is nothing to compare. Give --scores COLUMN for a detector, or --models FILE.")
    if options.cue is not None and not options.models:
        raise FloorGateError("--cue names the probe that models are judged by. Give --models FILE too.")
    if not options.scores and (options.invert or options.reader is not None):
        raise FloorGateError("--invert and --reader are for a detector. Give --scores COLUMN too, or leave them out.")

    def work(opened: OpenSplit) -> Output:
        read_and_warn(opened, *options.scores, *(HARNESS_COLUMNS if options.models else ()))
        done = compare(opened, **keywords(compare, options))
        return Output(list(compare_blocks(done)), done.as_json(), 0, list(compare_figures(done)))

    return run_one(options, work, options.out)

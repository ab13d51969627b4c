"""The `compare` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.cli.flags import add_config, add_reader
from floor_gate.cli.one_split import Done, run_one
from floor_gate.cli.sources import Chosen
from floor_gate.cli.split_flags import add_sources
from floor_gate.cli.stderr import ProgressLine, say, warn
from floor_gate.findings.pipeline import shown_remarks
from floor_gate.reports import tools
from floor_gate.research.compare import compare_split, read_scored
from floor_gate.research.embeddings import DEFAULT_MODEL, Embedder


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--scores", action="append", required=True, metavar="COLUMN", help="high means label 1")
    parser.add_argument("--invert", action="store_true", help="high scores mean label 0")
    parser.add_argument("--no-reader", action="store_true", help="skip the reader even if it is installed")
    add_reader(parser)
    parser.add_argument("--out", type=Path, metavar="FILE.html", help="write a page with plots")
    add_sources(parser, 1)


def run(options: argparse.Namespace) -> int:
    def work(chosen: Chosen) -> Done:
        split, scores = read_scored(chosen.source, options.scores)
        warn(shown_remarks(chosen.source.declaration, split), split.name)
        done = compare_split(
            chosen.source, split, scores, _optional_reader(options), ProgressLine(), invert=options.invert
        )
        return Done(
            list(tools.compare_blocks(done)), done.model_dump(mode="json"), 0, list(tools.compare_figures(done))
        )

    return run_one(options, work, options.out)


def _optional_reader(options: argparse.Namespace) -> Embedder | None:
    """Its absence is an error only if it was asked for."""
    try:
        return None if options.no_reader else Embedder(options.reader or DEFAULT_MODEL)
    except FloorGateError as error:
        if options.reader is not None:
            raise
        say(f"warning: the reader arm was left out. {error}")
        return None

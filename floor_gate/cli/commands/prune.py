"""The `prune` command."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from floor_gate.api.research import open_cohort, prune
from floor_gate.cli.flags import add_config, add_reader, add_sources, add_subset, keywords
from floor_gate.cli.one_split import Output, read_and_warn, run_one
from floor_gate.cli.stderr import say
from floor_gate.core.errors import FloorGateError
from floor_gate.core.split import Split
from floor_gate.discover.opening import OpenSplit, as_flags, untested_note
from floor_gate.fixing.subset.harness_ids import HARNESS_COLUMNS
from floor_gate.research.prune import Goal
from floor_gate.research.report import prune_blocks, prune_figures
from floor_gate.research.search import STRATEGIES


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="the subset in the source's format, or FILE.html")
    parser.add_argument("--plot", type=Path, metavar="FILE.html", help="a page of plots as well as the subset")
    parser.add_argument("--strategy", choices=STRATEGIES, default=STRATEGIES[0], help="default: %(default)s")
    parser.add_argument("--theta", type=_auc, default=0.53, help="the largest size of cue to leave (default: 0.53)")
    parser.add_argument("--keep", type=int, metavar="N", help="cut to N pairs instead; aflite needs this")
    parser.add_argument("--sweep", action="store_true", help="also try each theta from 0.51 to 0.60")
    parser.add_argument("--cohort", metavar="FILE", help="other pairs, to score classifiers fitted before and after")
    parser.add_argument("--no-reader", action="store_true", help="test the cohort on the six features only")
    add_subset(parser)
    add_reader(parser)
    add_sources(parser, 1)


def run(options: argparse.Namespace) -> int:
    is_page = options.out is not None and options.out.suffix.lower() == ".html"
    out, page = (None, options.out) if is_page else (options.out, options.plot)
    goal = Goal(options.strategy, options.theta, options.keep, options.sweep)
    if goal.strategy == "aflite" and (goal.keep is None or goal.sweep):
        raise FloorGateError("aflite cuts to a size, not to an AUC. Pass --keep N, and leave out --sweep.")
    if goal.strategy == "aflite" and options.no_reader:
        raise FloorGateError("aflite needs the reader. Leave out --no-reader.")
    if options.ids_for and out is None:
        raise FloorGateError("--ids-for writes a file. Name it with --out, such as --out kept.json.")

    def work(opened: OpenSplit) -> Output:
        read_and_warn(opened, *(HARNESS_COLUMNS if options.ids_for or options.models else ()))
        cohort = _cohort(options.cohort, opened) if options.cohort else None
        pruning = prune(opened, goal, out, cohort, **keywords(prune, options))
        hidden = {"kept_rows", "removed"} if opened.declaration.private else None
        entry = pruning.model_dump(mode="json", exclude=hidden)
        return Output(list(prune_blocks(pruning)), entry, int(pruning.kept is None), list(prune_figures(pruning)))

    return run_one(options, work, page)


def _auc(text: str) -> float:
    if not re.fullmatch(r"0?\.[5-9][0-9]*|1(\.0*)?", text):
        raise argparse.ArgumentTypeError("give an AUC from 0.5 to 1")
    return float(text)


def _cohort(argument: str, opened: OpenSplit) -> Split:
    cohort = open_cohort(argument, opened)
    if cohort.guessed:
        say(f"Reading the cohort as: {as_flags(cohort.guessed)}{untested_note(cohort.untested)}")
    return read_and_warn(cohort)

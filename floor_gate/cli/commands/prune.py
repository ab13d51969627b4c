"""The `prune` command."""

from __future__ import annotations

import argparse
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from floor_gate.api.arguments import check_out
from floor_gate.cli.flags import add_config, add_reader, add_sources, add_subset
from floor_gate.cli.one_split import Output, optional_reader, parse_and_warn, run_one
from floor_gate.cli.stderr import ProgressLine, say, warn
from floor_gate.config.declaration import Reading
from floor_gate.core.errors import FloorGateError, MissingColumnError
from floor_gate.core.split import Split
from floor_gate.data.sources.selection import Selection, select
from floor_gate.data.sources.source import Source
from floor_gate.data.writing.subsets import refuse_damaging
from floor_gate.discover.opening import OpenSplit, as_flags, open_selection, untested_note
from floor_gate.explain.explain import shown_remarks
from floor_gate.fixing.subset.harness_ids import refuse_unnamed_rows
from floor_gate.models.reader import DEFAULT_MODEL, Embedder
from floor_gate.research.prune import Goal, prune_split, write_pruned
from floor_gate.research.prune_report import prune_blocks, prune_figures
from floor_gate.research.search import STRATEGIES

_NOT_OF_THE_ANSWERS = {"question", "stratum", "where"}
_OF_THE_FORMAT = {"rows", "header", "encoding"}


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
    if options.strategy == "aflite" and (options.keep is None or options.sweep):
        raise FloorGateError("aflite cuts to a size, not to an AUC. Pass --keep N, and leave out --sweep.")
    if options.strategy == "aflite" and options.no_reader:
        raise FloorGateError("aflite needs the reader. Leave out --no-reader.")
    is_page = options.out is not None and options.out.suffix.lower() == ".html"
    out, page = (None, options.out) if is_page else (options.out, options.plot)
    if options.ids_for and out is None:
        raise FloorGateError("--ids-for writes a file. Name it with --out, such as --out kept.json.")
    goal = Goal(options.strategy, options.theta, options.keep, options.sweep)

    def work(opened: OpenSplit) -> Output:
        source = opened.source
        if out:
            check_out(opened, out, ids_only=options.ids_only or bool(options.ids_for))
        if options.ids_for:
            refuse_unnamed_rows(options.ids_for, source)
        elif out and not options.ids_only:
            refuse_damaging(source)
        parsed = parse_and_warn(opened)
        cohort = _open_cohort(options.cohort, source, options.config) if options.cohort else None
        pruning = prune_split(parsed, goal, options.models, cohort, _reader(options), ProgressLine())
        if out and pruning.kept is not None:
            pruning = write_pruned(pruning, parsed, out, ids_only=options.ids_only, harness=options.ids_for)
        entry = pruning.model_dump(
            mode="json", exclude={"kept_rows", "removed"} if source.declaration.private else None
        )
        return Output(list(prune_blocks(pruning)), entry, int(pruning.kept is None), list(prune_figures(pruning)))

    return run_one(options, work, page)


def _reader(options: argparse.Namespace) -> Embedder | None:
    if options.strategy == "aflite":
        return Embedder(options.reader or DEFAULT_MODEL)
    return optional_reader(options) if options.cohort else None


def _auc(text: str) -> float:
    if not re.fullmatch(r"0?\.[5-9][0-9]*|1(\.0*)?", text):
        raise argparse.ArgumentTypeError("give an AUC from 0.5 to 1")
    return float(text)


def _open_cohort(argument: str, source: Source, config: Path | None) -> Split:
    """A file is read by the source's columns if it has them, and otherwise as a bare SOURCE would be."""
    selection = select(argument, {}, config)
    if selection.declared:
        return _read(selection)
    alike = source.declaration.model_dump(include={"method", "private"}, exclude_defaults=True)
    selection = replace(selection, keys=selection.keys | alike)
    if source.side_files:  # They hold the source's keys, not the cohort's.
        return _read(selection)
    try:
        return _read(replace(selection, keys=selection.keys | _answer_keys(source, argument)))
    except MissingColumnError:
        return _read(selection)


def _answer_keys(source: Source, argument: str) -> dict[str, Any]:
    keys = set(Reading.model_fields) - _NOT_OF_THE_ANSWERS
    if Path(argument).suffix.lower() != Path(source.shards[0].path).suffix.lower():
        keys -= _OF_THE_FORMAT
    return source.declaration.model_dump(include=keys, exclude_defaults=True)


def _read(selection: Selection) -> Split:
    opened = open_selection(selection)
    if opened.guessed:
        say(f"Reading the cohort as: {as_flags(opened.guessed)}{untested_note(opened.untested)}")
    split = opened.read()
    warn(shown_remarks(opened.source.declaration, split), split.name)
    return split

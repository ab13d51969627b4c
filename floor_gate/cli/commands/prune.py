"""The `prune` command."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.base.storage import create_files
from floor_gate.cli.flags import add_config, add_reader, add_subset
from floor_gate.cli.one_split import Done, check_out, read_and_warn, run_one
from floor_gate.cli.sources import Chosen
from floor_gate.cli.split_flags import add_sources
from floor_gate.cli.stderr import ProgressLine
from floor_gate.data.subsets import row_numbers_file, subset_source
from floor_gate.reports import tools
from floor_gate.research.embeddings import DEFAULT_MODEL, Embedder
from floor_gate.research.prune import Goal, prune_split
from floor_gate.research.search import STRATEGIES


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="the subset in the source's format, or FILE.html")
    parser.add_argument("--plot", type=Path, metavar="FILE.html", help="a page of plots as well as the subset")
    parser.add_argument("--strategy", choices=STRATEGIES, default=STRATEGIES[0])
    parser.add_argument("--theta", type=_auc, default=0.53, help="the largest AUC to leave (default: 0.53)")
    parser.add_argument("--keep", type=int, metavar="N", help="cut to N pairs instead; aflite needs this")
    parser.add_argument("--sweep", action="store_true", help="also try each theta from 0.51 to 0.60")
    add_subset(parser)
    add_reader(parser)
    add_sources(parser, 1)


def run(options: argparse.Namespace) -> int:
    if options.strategy == "aflite" and (options.keep is None or options.sweep):
        raise FloorGateError("aflite cuts to a size, not to an AUC. Pass --keep N, and leave out --sweep.")
    is_page = options.out is not None and options.out.suffix.lower() == ".html"
    out, page = (None, options.out) if is_page else (options.out, options.plot)
    goal = Goal(options.strategy, options.theta, options.keep, options.sweep)

    def work(chosen: Chosen) -> Done:
        declaration, split = chosen.source.declaration, read_and_warn(chosen)
        if out:
            check_out(chosen.source, out, options.ids_only)
        reader = Embedder(options.reader or DEFAULT_MODEL) if options.strategy == "aflite" else None
        pruning = prune_split(declaration, split, goal, reader, options.models, ProgressLine())
        files: dict[Path, bytes] = {}
        if out and pruning.kept and options.ids_only:
            files = {out: row_numbers_file(pruning.kept_rows, out)}
        elif out and pruning.kept:
            subset = subset_source(chosen.source, set(split.rows.tolist()) - set(pruning.kept_rows), out)
            files = {Path(file.path): file.data for file in subset.files}
        create_files(files)
        written = list(map(str, files))
        entry = pruning.model_dump(mode="json", exclude={"kept_rows", "removed"} if declaration.private else None)
        blocks, figures = list(tools.prune_blocks(pruning, written)), list(tools.prune_figures(pruning))
        return Done(blocks, entry | {"written": written}, int(pruning.kept is None), figures)

    return run_one(options, work, page)


def _auc(text: str) -> float:
    if not re.fullmatch(r"0?\.[5-9][0-9]*|1(\.0*)?", text):
        raise argparse.ArgumentTypeError("give an AUC from 0.5 to 1")
    return float(text)

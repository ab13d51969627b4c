"""What the commands that work on one split share."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from floor_gate.cli.output import emit, emit_reports
from floor_gate.cli.sources import for_each_source, named_splits
from floor_gate.cli.stderr import say, warn
from floor_gate.core.split import Split
from floor_gate.discover.opening import OpenSplit
from floor_gate.explain.explain import shown_remarks
from floor_gate.gate.report import SplitReport
from floor_gate.render.blocks import Block
from floor_gate.render.charts import Figure


@dataclass(frozen=True)
class Output:
    blocks: list[Block]
    entry: dict[str, Any]
    code: int = 0
    figures: list[Figure] = field(default_factory=list)


def run_one(options: argparse.Namespace, work: Callable[[OpenSplit], Output], page: Path | None) -> int:
    """Do the work on the one SOURCE, print its output, and return the exit code. Any figures go to `page`."""
    named_splits(options, one=True)
    [done] = for_each_source(options, work)
    if isinstance(done, SplitReport):
        emit_reports(options.format, [done])
        return 2
    if page:
        from floor_gate.render.page import write_html

        write_html("figures.html", page, title=done.entry["name"], blocks=done.blocks, figures=done.figures)
        say(f"Wrote {page}")
    emit(options.format, done.blocks, {"splits": [done.entry]})
    return done.code


def read_and_warn(opened: OpenSplit, *extra_columns: str) -> Split:
    """Parse a split, and print its warnings before the long work starts."""
    split = opened.parsed(*extra_columns).split
    warn(shown_remarks(opened.declaration, split), split.name)
    return split

"""What the commands that work on one split share."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from floor_gate.cli.output import emit, emit_reports
from floor_gate.cli.sources import for_each_source, named_splits
from floor_gate.cli.stderr import say, warn
from floor_gate.core.errors import FloorGateError
from floor_gate.core.split import Split
from floor_gate.data.load import Parsed
from floor_gate.discover.opening import OpenSplit
from floor_gate.explain.explain import shown_remarks
from floor_gate.gate.report import SplitReport
from floor_gate.models.reader import DEFAULT_MODEL, Embedder
from floor_gate.render.blocks import Block
from floor_gate.render.charts import Figure
from floor_gate.render.page import write_html


@dataclass(frozen=True)
class Output:
    blocks: list[Block]
    entry: dict[str, Any]
    code: int = 0
    figures: list[Figure] = field(default_factory=list)


def run_one(options: argparse.Namespace, work: Callable[[OpenSplit], Output], page: Path | None) -> int:
    named_splits(options, one=True)
    [done] = for_each_source(options, work)
    if isinstance(done, SplitReport):
        emit_reports(options.format, [done])
        return 2
    write_page(page, done.entry["name"], done.blocks, done.figures)
    emit(options.format, done.blocks, {"splits": [done.entry]})
    return done.code


def read_and_warn(opened: OpenSplit) -> Split:
    split = opened.read()
    warn(shown_remarks(opened.source.declaration, split), split.name)
    return split


def parse_and_warn(opened: OpenSplit, *extra_columns: str) -> Parsed:
    parsed = opened.parsed(*extra_columns)
    warn(shown_remarks(opened.source.declaration, parsed.split), parsed.split.name)
    return parsed


def optional_reader(options: argparse.Namespace) -> Embedder | None:
    """Its absence is an error only if it was asked for."""
    try:
        return None if options.no_reader else Embedder(options.reader or DEFAULT_MODEL)
    except FloorGateError as error:
        if options.reader is not None:
            raise
        say(f"warning: the reader was left out. {error}")
        return None


def write_page(path: Path | None, title: str, blocks: Sequence[Block], figures: Iterable[Figure]) -> None:
    if path:
        write_html("figures.html", path, title=title, blocks=blocks, figures=list(figures))
        say(f"Wrote {path}")

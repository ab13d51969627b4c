"""The `fix` command."""

from __future__ import annotations

import argparse
import shlex
from dataclasses import fields, replace
from pathlib import Path

from floor_gate.cli.flags import add_base, add_config, add_sources
from floor_gate.cli.one_split import Output, check_out, run_one
from floor_gate.cli.sources import NamedSplit
from floor_gate.cli.stderr import ProgressLine, say, warn
from floor_gate.core.errors import FloorGateError
from floor_gate.core.split import Split
from floor_gate.data.sources.source import Source
from floor_gate.fixing.candidates.reading import CandidateOptions, candidate_options
from floor_gate.fixing.copy import GO_AHEAD
from floor_gate.fixing.fix import fix_split
from floor_gate.fixing.target import read_base
from floor_gate.fixing.worklist.file import WorklistEdits, read_edits
from floor_gate.fixing.writer.options import MOST_REQUESTS, SECONDS_FOR_A_REPLY, WriterOptions, writer_for
from floor_gate.models.reader import DEFAULT_MODEL, Embedder
from floor_gate.models.server import KEY_VARIABLE, URL_VARIABLE
from floor_gate.render.fix import fix_blocks, fix_json
from floor_gate.render.json_output import split_json


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="the copy; a folder for shards")
    parser.add_argument("--edits", type=Path, metavar="WORKLIST", help="one from `report`, with its texts edited")
    parser.add_argument(
        GO_AHEAD, action="store_true", help="change options even where another column would be left at odds with them"
    )
    add_base(parser)
    group = parser.add_argument_group("choosing among candidates")
    for side in ("wrong", "right"):
        about = f"a column of further {side} answers; repeatable"
        group.add_argument(f"--{side}-from", action="append", default=[], metavar="COLUMN", help=about)
    about = "lines with a `row`, and a list `wrong` or `right`; repeatable"
    group.add_argument("--candidates", action="append", default=[], type=Path, metavar="FILE", help=about)
    group.add_argument("--keep-options", type=int, metavar="N", help="keep N options in each question that has more")
    about = "also balance what the model-based reader sees"
    group.add_argument("--reader", action="store_true", help=about)
    group.add_argument("--reader-model", metavar="MODEL", help="the same, with this Hugging Face name or folder")
    about = "where to list the questions that need a candidate; without --out, nothing else is written"
    group.add_argument("--wanted", type=Path, metavar="FILE", help=about)
    _add_writer_flags(parser)
    add_sources(parser, 1)


def _add_writer_flags(parser: argparse.ArgumentParser) -> None:
    about = f"It needs the `writer` extra. The key, if the server needs one, comes from {KEY_VARIABLE}."
    group = parser.add_argument_group("having a language model write candidates", about)
    group.add_argument("--writer", metavar="MODEL", help="ask this model for wrong answers")
    about = f"a server of the OpenAI chat protocol; or set {URL_VARIABLE}. There is no default"
    group.add_argument("--writer-url", metavar="URL", help=about)
    group.add_argument("--checker", metavar="MODEL", help="the model that vets each answer (default: the writer)")
    about = f"the most that this run may make, with retries (default: {MOST_REQUESTS})"
    group.add_argument("--max-requests", type=int, metavar="N", help=about)
    about = f"how long to wait for a reply (default: {SECONDS_FOR_A_REPLY})"
    group.add_argument("--writer-timeout", type=float, metavar="SECONDS", help=about)
    group.add_argument("--send-private", action="store_true", help="let the server see a private split")


def run(options: argparse.Namespace) -> int:
    if not options.out and (options.writer or not options.wanted):
        raise FloorGateError("Say where the copy should go, with --out FILE.")

    def work(chosen: NamedSplit) -> Output:
        if options.out:
            check_out(chosen.source, options.out, ids_only=False)
        split = chosen.read()
        progress = ProgressLine()
        asking = WriterOptions(**{field.name: getattr(options, field.name) for field in fields(WriterOptions)})
        writer = writer_for(asking, split, say, progress, private=chosen.source.declaration.private)
        choosing = _choosing(options, chosen.source, split)
        if choosing and writer:
            choosing = replace(choosing, ask=writer.candidates_for)
        edits = read_edits(options.edits, split) if options.edits else WorklistEdits()
        if options.edits and not (edits or edits.remarks):
            say(f"warning: no `text` in {options.edits} differs from the data. Was it saved?")
        base = read_base(chosen.source, options.base, options.config, progress)
        fixed = fix_split(
            chosen.source,
            split,
            options.out,
            edits,
            base,
            progress,
            despite_columns=options.despite_columns,
            choosing=choosing,
            wanted_out=options.wanted,
        )
        usage = writer.finish(options.out) if writer else None
        report = chosen.described(fixed.explanation, fixed.target.decision).with_remarks(fixed.fix.warnings)
        warn(report.remarks, report.name)
        if report.split.private:
            say("warning: the split is private, and so is this copy, with the files beside it. Do not publish it.")
        entry = split_json(report) | fix_json(fixed.fix, usage, private=report.split.private)
        return Output(list(fix_blocks(fixed, report, _same_flags(options), usage)), entry, int(not fixed.fix.passes))

    return run_one(options, work, None)


def _choosing(options: argparse.Namespace, source: Source, split: Split) -> CandidateOptions | None:
    model = options.reader_model or (DEFAULT_MODEL if options.reader else None)
    sources = options.wrong_from, options.right_from, options.candidates
    if not (any(sources) or options.keep_options is not None or options.wanted or options.writer):
        if model:
            raise FloorGateError(
                "--reader needs options to choose among. Add --wrong-from, --candidates, --keep-options or --writer."
            )
        return None
    return candidate_options(source, split, *sources, options.keep_options, Embedder(model) if model else None)


def _same_flags(options: argparse.Namespace) -> str:
    """Those that another round has to be given again."""
    names = (
        "edits",
        "wrong_from",
        "right_from",
        "candidates",
        "keep_options",
        "reader",
        "reader_model",
        "despite_columns",
    )
    words = []
    for name in names:
        value = getattr(options, name)
        for one in value if isinstance(value, list) else filter(None, [value]):
            words += [f"--{name.replace('_', '-')}", *([] if one is True else [str(one)])]
    return shlex.join(words)

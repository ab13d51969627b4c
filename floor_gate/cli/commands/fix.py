"""The `fix` command."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from floor_gate.api.fix import fix
from floor_gate.cli.flags import add_base, add_config, add_model, add_sources, keywords
from floor_gate.cli.one_split import Output, run_one
from floor_gate.cli.stderr import warn
from floor_gate.core.errors import FloorGateError
from floor_gate.discover.opening import OpenSplit
from floor_gate.fixing.copy import GO_AHEAD
from floor_gate.render.fix import fix_blocks, fix_json
from floor_gate.render.json_output import split_json
from floor_gate.render.twins import twin_blocks, twins_json


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="the copy; a folder for shards")
    parser.add_argument("--edits", type=Path, metavar="WORKLIST", help="one from `report`, with its texts edited")
    parser.add_argument("--review", type=Path, metavar="SHEET", help="an earlier run's review sheet, with its verdicts")
    parser.add_argument(
        GO_AHEAD, action="store_true", help="change options even where another column would be left at odds with them"
    )
    add_base(parser)
    about = "change no row, and add a new question for each wrong option, from --candidates or --writer"
    parser.add_argument("--twins", action="store_true", help=about)
    group = parser.add_argument_group("choosing among candidates")
    for side in ("wrong", "right"):
        about = f"a column of further {side} answers; repeatable"
        group.add_argument(f"--{side}-from", action="append", default=[], metavar="COLUMN", help=about)
    about = "lines with a `row`, and a list `wrong`, `right` or `twins`; repeatable"
    group.add_argument("--candidates", action="append", type=Path, metavar="FILE", help=about)
    group.add_argument("--keep-options", type=int, metavar="N", help="keep N options in each question that has more")
    about = "also balance what the model-based reader sees"
    group.add_argument("--reader", action="store_true", help=about)
    group.add_argument("--reader-model", metavar="MODEL", help="the same, with this Hugging Face name or folder")
    about = "where to list the questions that need a candidate; without --out, nothing else is written"
    group.add_argument("--wanted", type=Path, metavar="FILE", help=about)
    group = add_model(
        parser, "--writer", "having a model write candidates", "ask this model for wrong answers or twins"
    )
    group.add_argument("--checker", metavar="MODEL", help="the model that vets each answer (default: the writer)")
    add_sources(parser, 1)


def run(options: argparse.Namespace) -> int:
    if not options.out and (options.writer or not options.wanted):
        raise FloorGateError("Say where the copy should go, with --out FILE.")

    def work(opened: OpenSplit) -> Output:
        done = fix(opened, **keywords(fix, options))
        fixed, report = done._to_render
        warn(report.remarks, report.name)
        flags, private = _same_flags(options), report.split.private
        if done.writer and done.writer.candidates_file:
            flags += f" --candidates {shlex.quote(done.writer.candidates_file)}"
        entry = split_json(report) | fix_json(done, done.writer, private=private)
        entry["twins"] = done.twins and twins_json(done.twins, private=private)
        if done.twins:
            blocks = twin_blocks(fixed, done.twins, report, flags, done.writer)
        else:
            blocks = fix_blocks(fixed, report, flags, done.writer)
        return Output(list(blocks), entry, int(not done.passes))

    return run_one(options, work, None)


def _same_flags(options: argparse.Namespace) -> str:
    """Return the flags that another round of choosing has to be given again."""
    names = (
        "twins",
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

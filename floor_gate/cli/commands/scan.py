"""The `scan` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.api.scan import scan
from floor_gate.cli.caller import as_command
from floor_gate.cli.flags import add_format
from floor_gate.cli.output import emit
from floor_gate.cli.stderr import say, warn
from floor_gate.render.scan import scan_blocks, scan_error, scan_json, warnings_by_kind


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="files, folders or hf://datasets/OWNER/NAME; default: this folder",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write a certificate for each split there")
    add_format(parser)


def run(options: argparse.Namespace) -> int:
    found = scan(*options.paths, out=options.out, _caller=as_command())
    for name, remark in warnings_by_kind(found):
        warn([remark], name)
    emit(options.format, scan_blocks(found), scan_json(found))
    if error := scan_error(found):
        say(f"error: {error}")
        return 2
    return 0 if found.passes else 1

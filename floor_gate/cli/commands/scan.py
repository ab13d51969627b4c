"""The `scan` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.cli.flags import add_format
from floor_gate.cli.output import emit
from floor_gate.cli.stderr import ProgressLine, say, warn
from floor_gate.data.sources.hub import Hub
from floor_gate.discover.scan import scan_places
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
    scan = scan_places(options.paths, options.out, ProgressLine(), processes=True, hub=Hub(say))
    for name, remark in warnings_by_kind(scan):
        warn([remark], name)
    emit(options.format, scan_blocks(scan), scan_json(scan))
    if error := scan_error(scan):
        say(f"error: {error}")
        return 2
    return 0 if scan.passes else 1

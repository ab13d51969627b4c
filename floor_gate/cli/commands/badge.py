"""The `badge` command."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from floor_gate.api.verify import badge
from floor_gate.cli.caller import as_command
from floor_gate.cli.flags import add_data, keywords
from floor_gate.cli.output import emit
from floor_gate.core.storage import replace_file
from floor_gate.render.blocks import Line
from floor_gate.render.verification import is_badge


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FILE.svg", help="default: standard output")
    parser.add_argument("certificate", type=Path, metavar="CERTIFICATE")
    parser.add_argument("--trust", type=Path, action="append", metavar="KEY", help="default: the config's trusted_keys")
    parser.add_argument("--no-data", action="store_true", help="do not read the data; needs a trusted key's signature")
    add_data(parser)


def run(options: argparse.Namespace) -> int:
    if (image := badge(options.certificate, as_command(), **keywords(badge, options))) is None:
        return 1
    if options.out:
        replace_file(options.out, image, only=is_badge)
        emit("text", [Line(f"Wrote {options.out}. In the README, link it to the certificate.")], None)
    else:
        sys.stdout.write(image.decode())
    return 0

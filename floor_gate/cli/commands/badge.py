"""The `badge` command."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from floor_gate.base.storage import replace_file
from floor_gate.certificates.document import read_document
from floor_gate.certificates.reading import read_own
from floor_gate.cli.output import emit
from floor_gate.reports import badge as badges
from floor_gate.reports.blocks import Line


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FILE.svg", help="default: standard output")
    parser.add_argument("certificate", type=Path, metavar="CERTIFICATE")


def run(options: argparse.Namespace) -> int:
    result = read_own(read_document(options.certificate), str(options.certificate)).result
    assert result
    image = badges.badge(result)
    if options.out:
        replace_file(options.out, image, only=badges.is_badge)
        emit("text", [Line(f"Wrote {options.out}. In the README, link it to the certificate.")], None)
    else:
        sys.stdout.write(image.decode())
    return 0

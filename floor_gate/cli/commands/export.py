"""The `export` command."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.certificates.document import read_document
from floor_gate.certificates.reading import read_own
from floor_gate.certificates.signing import envelope
from floor_gate.reports.json_output import dumps


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("certificate", type=Path, metavar="CERTIFICATE")


def run(options: argparse.Namespace) -> int:
    document = read_document(options.certificate)
    if not read_own(document, str(options.certificate)).signatures:
        raise FloorGateError(f"{options.certificate} is unsigned. Run `floor-gate sign` on it first.")
    sys.stdout.write(dumps(envelope(document)))
    return 0

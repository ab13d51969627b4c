"""The `export` command."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from floor_gate.certificates.claim import read_own
from floor_gate.certificates.document import read_document
from floor_gate.certificates.signing import envelope
from floor_gate.core.errors import FloorGateError
from floor_gate.render.json_output import dumps


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("certificate", type=Path, metavar="CERTIFICATE")
    parser.add_argument("--predicate", action="store_true", help="the predicate alone, for a keyless attestation")


def run(options: argparse.Namespace) -> int:
    document = read_document(options.certificate)
    claim = read_own(document, str(options.certificate))
    if options.predicate:  # It needs no signature: whoever attests it signs it.
        sys.stdout.write(dumps(document["statement"]["predicate"]))
        return 0
    if not claim.signatures:
        raise FloorGateError(f"{options.certificate} is unsigned. Run `floor-gate sign` on it first.")
    sys.stdout.write(dumps(envelope(document)))
    return 0

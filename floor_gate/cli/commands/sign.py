"""The `sign` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.api.verify import sign
from floor_gate.cli.caller import as_command
from floor_gate.cli.flags import add_config, add_data, add_signing_key, keywords
from floor_gate.cli.output import emit
from floor_gate.render.verification import verification_blocks, verification_json


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add_signing_key(parser)
    parser.add_argument("certificate", type=Path, metavar="CERTIFICATE")
    add_data(parser)


def run(options: argparse.Namespace) -> int:
    verification = sign(options.certificate, as_command(options.config), **keywords(sign, options))
    emit(
        options.format, verification_blocks(verification, "SIGNED"), {"certificates": [verification_json(verification)]}
    )
    return int(not verification)

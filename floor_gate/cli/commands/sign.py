"""The `sign` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.certificates.document import check, read_document, write_document
from floor_gate.certificates.signing import KEY_VARIABLE, signed, signing_key
from floor_gate.certificates.verify import VerifyOptions, verify_certificate
from floor_gate.cli.flags import add_config, add_data, add_signing_key
from floor_gate.cli.output import emit
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.core.errors import FloorGateError
from floor_gate.data.sources.hub import Hub
from floor_gate.render.verification import verification_blocks, verification_json


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add_signing_key(parser)
    parser.add_argument("certificate", type=Path, metavar="CERTIFICATE")
    add_data(parser)


def run(options: argparse.Namespace) -> int:
    if (key := signing_key(options.signing_key)) is None:
        raise FloorGateError(f"There is no key to sign with. Pass --signing-key FILE, or set {KEY_VARIABLE}.")
    path = options.certificate
    document = read_document(path)
    check(document, str(path))
    verify_options = VerifyOptions(
        data=options.data,
        replay=True,
        any_status=True,
        same_bytes=True,
        progress=ProgressLine(),
        config=options.config,
        hub=Hub(say),
    )
    if verification := verify_certificate(path, verify_options, document):
        write_document(signed(document, key), path)
        say("warning: you now also vouch for the fields that were not compared. Earlier signatures were not checked.")
    verification = verification.model_copy(update={"steps": [s for s in verification.steps if s.name != "signatures"]})
    emit(
        options.format, verification_blocks(verification, "SIGNED"), {"certificates": [verification_json(verification)]}
    )
    return int(not verification)

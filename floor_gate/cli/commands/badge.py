"""The `badge` command."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from floor_gate.certificates.document import read_document
from floor_gate.certificates.reading import read_own
from floor_gate.certificates.signing import key_id, public_key
from floor_gate.certificates.verify import VerifyOptions, verify_certificate
from floor_gate.cli.flags import add_data
from floor_gate.cli.output import emit
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.core.storage import replace_file
from floor_gate.data.sources.hub import Hub
from floor_gate.data.sources.project import Project
from floor_gate.render import verification as badges
from floor_gate.render.blocks import Line


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FILE.svg", help="default: standard output")
    parser.add_argument("certificate", type=Path, metavar="CERTIFICATE")
    parser.add_argument("--trust", type=Path, action="append", metavar="KEY", help="default: the config's trusted_keys")
    parser.add_argument("--no-data", action="store_true", help="do not read the data; needs a trusted key's signature")
    add_data(parser)


def run(options: argparse.Namespace) -> int:
    """Draw the badge once a trusted signature or a replay has borne the certificate out."""
    document = read_document(options.certificate)
    claim = read_own(document, str(options.certificate))
    signers = {signature.keyid for signature in claim.signatures}
    keys = map(public_key, options.trust or Project.locate().trusted_keys())
    verify_options = VerifyOptions(
        [key for key in keys if options.trust or key_id(key) in signers],
        options.data,
        any_status=claim.can_replay,
        no_data=options.no_data,
        progress=ProgressLine(),
        hub=Hub(say),
    )
    verification = verify_certificate(options.certificate, verify_options, document)
    if not verification:
        say(f"No badge was drawn, since {options.certificate} is not verified: {verification.steps[-1].message}.")
        return 1
    assert claim.result
    image = badges.badge(claim.result)
    if options.out:
        replace_file(options.out, image, only=badges.is_badge)
        emit("text", [Line(f"Wrote {options.out}. In the README, link it to the certificate.")], None)
    else:
        sys.stdout.write(image.decode())
    return 0

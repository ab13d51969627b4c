"""The `keygen`, `export` and `badge` commands."""

from __future__ import annotations

import argparse
import sys

from floor_gate.certificates.document import checked, read_document
from floor_gate.certificates.signing import envelope, generate_keys
from floor_gate.cli.output import emit
from floor_gate.cli.stderr import say
from floor_gate.errors import FloorGateError
from floor_gate.reports import badge as badges
from floor_gate.reports.blocks import Line
from floor_gate.reports.json_output import dumps
from floor_gate.sources.git import Repository
from floor_gate.sources.project import relative
from floor_gate.storage import replace_file


def keygen(options: argparse.Namespace) -> int:
    key_id = generate_keys(options.out)
    lines = [
        Line(f"Wrote the private key {options.out}. Keep it out of git; store it as a secret in CI."),
        Line(f"Wrote the public key {options.out}.pub (id {key_id[:12]}). Commit it, and list it in `trusted_keys`."),
    ]
    emit("text", lines, None)
    folder = options.out.resolve().parent
    if (repository := Repository.around(folder)) and not repository.ignored(
        [relative(options.out.resolve(), repository.root)]
    ):
        say(f"warning: git does not ignore {options.out}. Move it out of the repository, or add it to .gitignore.")
    return 0


def export(options: argparse.Namespace) -> int:
    document = read_document(options.certificate)
    if not checked(document, str(options.certificate)).signatures:
        raise FloorGateError(f"{options.certificate} is unsigned. Run `floor-gate sign` on it first.")
    sys.stdout.write(dumps(envelope(document)))
    return 0


def badge(options: argparse.Namespace) -> int:
    image = badges.badge(checked(read_document(options.certificate), str(options.certificate)).statement.predicate)
    if options.out:
        replace_file(options.out, image, only=badges.is_badge)
        emit("text", [Line(f"Wrote {options.out}. In the README, link it to the certificate.")], None)
    else:
        sys.stdout.write(image.decode())
    return 0

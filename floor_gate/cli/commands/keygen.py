"""The `keygen` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.certificates.signing import generate_keys
from floor_gate.cli.output import emit
from floor_gate.cli.stderr import say
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.project import relative
from floor_gate.render.blocks import Line


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="PATH", help="where the private key goes")


def run(options: argparse.Namespace) -> int:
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

"""The `verify` command."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from floor_gate.cli.caller import as_command
from floor_gate.cli.flags import add_config, add_data, keywords
from floor_gate.cli.output import emit
from floor_gate.cli.stderr import say
from floor_gate.core.errors import FloorGateError
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.gate.scope import from_hook
from floor_gate.gate.warnings import certificates_to_verify
from floor_gate.render.blocks import Block
from floor_gate.render.verification import verification_blocks, verification_json


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("certificates", nargs="*", type=Path, metavar="CERTIFICATE")
    parser.add_argument("--trust", type=Path, action="append", metavar="KEY", help="default: the config's trusted_keys")
    parser.add_argument("--replay", action="store_true", help="run the method again even if a trusted key signed")
    parser.add_argument("--any-status", action="store_true", help="do not require CERTIFIED")
    parser.add_argument("--no-data", action="store_true", help="do not read the data; needs a trusted key")
    parser.add_argument("--hook", action="store_true", help="the committed certificates that a change affects")
    add_data(parser)


def run(options: argparse.Namespace) -> int:
    project = Project.locate(options.config)
    # Each certificate, with the commit or index to read it from. Those that were named are on the disk.
    wanted: list[tuple[Path, Snapshot | None]] = [(path, None) for path in options.certificates]
    if options.hook and project.repository:
        scope = from_hook(project.repository)
        affected = certificates_to_verify(scope, project.config(scope.head))
        wanted += [(Path(os.path.relpath(project.root / path)), scope.head) for path in affected]
        if not wanted:
            return 0
    if not wanted:
        raise FloorGateError("Name a certificate to verify, such as certificate.json.")
    # This is imported late, because the hook runs on every commit and most touch no certificate.
    from floor_gate.api.verify import verify

    caller = as_command()
    blocks: list[Block] = []
    entries, code = [], 0
    for path, snapshot in wanted:
        try:
            verification = verify(path, _caller=caller, _snapshot=snapshot, **keywords(verify, options))
        except FloorGateError as error:
            say(f"error: {error}")
            entries.append({"certificate": str(path), "verified": False, "error": str(error)})
            code = 2
        else:
            blocks += verification_blocks(verification, "VERIFIED")
            entries.append(verification_json(verification))
            code = max(code, int(not verification))
    emit(options.format, blocks, {"certificates": entries})
    return code

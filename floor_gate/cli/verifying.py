"""The `verify` and `sign` commands, which read the data."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from floor_gate.cli.output import emit
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.errors import FloorGateError
from floor_gate.gate.scope import from_hook
from floor_gate.gate.surroundings import affected_certificates
from floor_gate.reports.blocks import Block, Line, Title, Tone
from floor_gate.sources.project import Project

if TYPE_CHECKING:
    from floor_gate.certificates.verdict import Verification

_TONES: dict[str, Tone] = {"ok": "plain", "failed": "bad", "unchecked": "warn"}


def verify(options: argparse.Namespace) -> int:
    project, paths = Project.locate(options.config), options.certificates
    if options.hook and project.repository:
        affected = affected_certificates(from_hook(project.repository), project.config())
        if not (paths := paths + [Path(os.path.relpath(project.root / path)) for path in affected]):
            return 0
    if not paths:
        raise FloorGateError("Name a certificate to verify, such as certificate.json.")
    # Late, because the hook runs on every commit and most touch no certificate.
    from floor_gate.certificates.signing import public_key
    from floor_gate.certificates.verify import Demands, verify_certificate

    trusted = list(map(public_key, options.trust or project.trusted_keys()))
    demands = Demands(
        trusted, options.data, options.replay, options.any_status, options.no_data, progress=ProgressLine()
    )
    blocks: list[Block] = []
    entries, code = [], 0
    for path in paths:
        try:
            verification = verify_certificate(path, demands)
        except FloorGateError as error:
            say(f"error: {error}")
            entries.append({"certificate": str(path), "verified": False, "error": str(error)})
            code = 2
        else:
            blocks += _blocks(verification, "VERIFIED")
            entries.append(_entry(verification))
            code = max(code, int(not verification))
    emit(options.format, blocks, {"certificates": entries})
    return code


def sign(options: argparse.Namespace) -> int:
    from floor_gate.certificates.document import checked, read_document, write_document
    from floor_gate.certificates.signing import KEY_VARIABLE, signed, signing_key
    from floor_gate.certificates.verify import Demands, verify_certificate

    if (key := signing_key(options.signing_key)) is None:
        raise FloorGateError(f"There is no key to sign with. Pass --signing-key FILE, or set {KEY_VARIABLE}.")
    path = options.certificate
    document = read_document(path)
    checked(document, str(path))
    demands = Demands(data=options.data, any_status=True, same_bytes=True, progress=ProgressLine())
    if verification := verify_certificate(path, demands, document):
        write_document(signed(document, key), path)
        say("warning: earlier signatures, and the name, time and warnings, were not checked. You now vouch for them.")
    verification = verification.model_copy(update={"steps": [s for s in verification.steps if s.name != "signatures"]})
    emit(options.format, _blocks(verification, "SIGNED"), {"certificates": [_entry(verification)]})
    return int(not verification)


def _blocks(verification: Verification, done: str) -> Iterator[Block]:
    yield Title(verification.certificate, done if verification else f"NOT {done}", "good" if verification else "bad")
    for step in verification.steps:
        yield Line(f"{step.name + ':':<12}{step.outcome:<11}{step.message}", _TONES[step.outcome])


def _entry(verification: Verification) -> dict[str, Any]:
    return {"verified": verification.ok, **verification.model_dump()}

"""What `certify` and `report` share."""

from __future__ import annotations

from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.base.text import quote
from floor_gate.certificates.document import write_document
from floor_gate.certificates.issue import issue
from floor_gate.certificates.reading import read_own
from floor_gate.certificates.signing import PrivateKey
from floor_gate.cli.stderr import say
from floor_gate.data.sources.source import Source
from floor_gate.methods.results import Result


def write_certificate(result: Result, source: Source, path: Path, key: PrivateKey | None) -> None:
    """Write it, and warn if it replaces another split's, or a signed one by an unsigned."""
    replaced = write_document(issue(result, source, source.named_from(path.parent), key), path)
    if replaced is None:
        return
    try:
        old = read_own(replaced, str(path))
    except FloorGateError:
        say(f"warning: {path} held a certificate that could not be read, which this one replaced.")
        return
    if old.declaration.name != result.name or (old.signatures and key is None):
        held = f"a {'signed certificate' if old.signatures else 'certificate'} of {quote(old.declaration.name)}"
        say(f"warning: {path} held {held}, which this one replaced. Use --out to keep both.")

"""What `certify` and `report` share."""

from __future__ import annotations

from pathlib import Path

from floor_gate.certificates.document import split_name, write_document
from floor_gate.certificates.issue import issue
from floor_gate.certificates.signing import PrivateKey
from floor_gate.cli.stderr import say
from floor_gate.core.text import quote
from floor_gate.data.sources.source import Source
from floor_gate.stats.methods.results import Result


def write_certificate(result: Result, source: Source, path: Path, key: PrivateKey | None) -> None:
    """Write it, and warn if it replaces another split's."""
    replaced = write_document(issue(result, source, source.named_from(path.parent), key), path)
    if replaced and (name := split_name(replaced)) != result.name:
        say(f"warning: {path} held a certificate of {quote(name)}, which this one replaced. Use --out to keep both.")

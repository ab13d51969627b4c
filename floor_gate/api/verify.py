"""Checking a certificate."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from floor_gate.api.arguments import PathLike, as_path
from floor_gate.certificates.claim import Verification
from floor_gate.certificates.signing import public_key
from floor_gate.certificates.verify import VerifyOptions, verify_certificate
from floor_gate.data.sources.project import Project


def verify(
    certificate: PathLike,
    /,
    *,
    data: PathLike | None = None,
    trust: PathLike | Iterable[PathLike] = (),
    replay: bool = False,
    any_status: bool = False,
    no_data: bool = False,
) -> Verification:
    """Check a certificate, as the command does. The answer is true only if it is verified."""
    named = [Path(trust)] if isinstance(trust, str | os.PathLike) else list(map(Path, trust))
    trusted = list(map(public_key, named or Project.locate().trusted_keys()))
    return verify_certificate(Path(certificate), VerifyOptions(trusted, as_path(data), replay, any_status, no_data))

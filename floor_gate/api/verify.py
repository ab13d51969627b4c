"""Verifying a certificate, and the two things that rest on that: signing it and drawing its badge."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from floor_gate.certificates.claim import read_own
from floor_gate.certificates.document import check, read_document, write_document
from floor_gate.certificates.signing import KEY_VARIABLE, key_id, public_key, signed
from floor_gate.certificates.signing import signing_key as load_key
from floor_gate.certificates.verify import Verification, VerifyOptions, verify_certificate
from floor_gate.core.errors import FloorGateError
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.discover.caller import Caller
from floor_gate.render import verification as badges

if TYPE_CHECKING:
    from floor_gate.api.arguments import PathLike


def verify(
    certificate: PathLike,
    /,
    *,
    config: PathLike | None = None,
    data: PathLike | None = None,
    trust: PathLike | Iterable[PathLike] | None = None,
    replay: bool = False,
    any_status: bool = False,
    no_data: bool = False,
    _caller: Caller | None = None,
    _snapshot: Snapshot | None = None,
) -> Verification:
    """Check that a certificate is genuine, current and a pass. The answer is true only if it is."""
    caller, config = _caller or Caller(), Path(config) if config else None
    named = [Path(trust)] if isinstance(trust, str | os.PathLike) else list(map(Path, trust or ()))
    options = VerifyOptions(
        trusted=list(map(public_key, named or Project.locate(config).trusted_keys())),
        data=Path(data) if data else None,
        replay=replay,
        any_status=any_status,
        no_data=no_data,
        progress=caller.progress,
        config=config,
        snapshot=_snapshot,
        hub=caller.hub,
    )
    return verify_certificate(Path(certificate), options)


def sign(certificate: Path, caller: Caller, *, data: Path | None, signing_key: Path | None) -> Verification:
    """Replay a certificate, and if every figure agrees, add a signature to it."""
    if (key := load_key(signing_key)) is None:
        raise FloorGateError(f"There is no key to sign with. Pass --signing-key FILE, or set {KEY_VARIABLE}.")
    document = read_document(certificate)
    check(document, str(certificate))  # Verifying would also take the authors' format, which cannot be signed.
    options = VerifyOptions(
        data=data,
        replay=True,
        any_status=True,
        same_bytes=True,
        progress=caller.progress,
        config=caller.config,
        hub=caller.hub,
    )
    if verification := verify_certificate(certificate, options, document):
        write_document(signed(document, key), certificate)
        caller.say(
            "warning: you now also vouch for the fields that were not compared. Earlier signatures were not checked."
        )
    return verification.model_copy(update={"steps": [s for s in verification.steps if s.name != "signatures"]})


def badge(
    certificate: Path, caller: Caller, *, data: Path | None, trust: list[Path] | None, no_data: bool
) -> bytes | None:
    """Draw a certificate's badge if a trusted signature or a replay bears it out. Otherwise, say why not."""
    document = read_document(certificate)
    claim = read_own(document, str(certificate))
    signers = {signature["keyid"] for signature in claim.signatures}
    keys = map(public_key, trust or Project.locate().trusted_keys())
    options = VerifyOptions(
        trusted=[key for key in keys if trust or key_id(key) in signers],
        data=data,
        any_status=claim.can_replay,
        no_data=no_data,
        progress=caller.progress,
        hub=caller.hub,
    )
    if not (verification := verify_certificate(certificate, options, document)):
        caller.say(f"No badge was drawn, since {certificate} is not verified: {verification.steps[-1].message}.")
        return None
    assert claim.result
    return badges.badge(claim.result)

"""Ed25519 keys, and signatures over the DSSE encoding of a statement."""

from __future__ import annotations

import base64
import hashlib
import os
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from floor_gate.certificates.document import PAYLOAD_TYPE, Document, payload
from floor_gate.core.errors import FloorGateError
from floor_gate.core.limits import DOCUMENT
from floor_gate.core.storage import create_files, decode, read_bytes

KEY_VARIABLE = "FLOOR_GATE_SIGNING_KEY"
PrivateKey = Ed25519PrivateKey
PublicKey = Ed25519PublicKey


def generate_keys(path: Path) -> str:
    """Write the private key at `path` and the public one beside it, and return the key's id."""
    key = Ed25519PrivateKey.generate()
    private = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())
    public = key.public_key().public_bytes(forms.Encoding.PEM, forms.PublicFormat.SubjectPublicKeyInfo)
    create_files({path: private, Path(f"{path}.pub"): public}, private=path)
    return key_id(key.public_key())


def signing_key(path: Path | None) -> PrivateKey | None:
    """Load the private key from the file, or without one from the environment. No message quotes the key."""
    if path and not os.path.isfile(path):
        # The "path" may be the key itself, pasted in the wrong place.
        raise FloorGateError(f"--signing-key does not name a file. Give a path, or put the key in {KEY_VARIABLE}.")
    pem = _pem(path) if path else os.environ.get(KEY_VARIABLE, "").strip().encode(errors="replace")
    if not pem and not path:
        return None
    try:
        key = forms.load_pem_private_key(pem, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise FloorGateError(
            f"{path or KEY_VARIABLE} does not hold an unencrypted Ed25519 private key in PEM form. "
            "Make one with `floor-gate keygen`."
        )
    return key


def public_key(path: Path) -> PublicKey:
    try:
        key = forms.load_pem_public_key(_pem(path))
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise FloorGateError(f"{path} is not an Ed25519 public key in PEM form. Name the .pub file from `keygen`.")
    return key


def key_id(key: PublicKey) -> str:
    return hashlib.sha256(key.public_bytes(forms.Encoding.DER, forms.PublicFormat.SubjectPublicKeyInfo)).hexdigest()


def signed(document: Document, key: PrivateKey) -> Document:
    """Return the certificate with this key's signature, in place of any earlier one by the same key."""
    mine = {"keyid": key_id(key.public_key()), "sig": base64.b64encode(key.sign(_encoding(document))).decode()}
    return {**document, "signatures": [s for s in document["signatures"] if s["keyid"] != mine["keyid"]] + [mine]}


def signature_holds(document: Document, signature: str, key: PublicKey) -> bool:
    """Check a signature in standard or URL-safe base64, since DSSE allows a signer either."""
    standard = signature.replace("-", "+").replace("_", "/") + "=" * (-len(signature) % 4)
    try:
        key.verify(base64.b64decode(standard, validate=True), _encoding(document))
    except (InvalidSignature, ValueError):
        return False
    return True


def envelope(document: Document) -> Document:
    """Wrap a certificate in a DSSE envelope, which other verifiers read."""
    body = base64.b64encode(payload(document)).decode()
    return {"payloadType": PAYLOAD_TYPE, "payload": body, "signatures": document["signatures"]}


def _encoding(document: Document) -> bytes:
    body = payload(document)
    return b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(body), body)


def _pem(path: Path) -> bytes:
    return decode(read_bytes(path, DOCUMENT), str(path)).text.encode()

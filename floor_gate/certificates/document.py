"""A certificate as a JSON document: read strictly, and checked before it is used or written."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path
from typing import Any, NoReturn

from floor_gate.certificates.schemas import VERSIONS, schema_fault
from floor_gate.core.errors import FloorGateError
from floor_gate.core.limits import DEPTH, DOCUMENT
from floor_gate.core.storage import decode, read_bytes, replace_file
from floor_gate.core.text import listing, quote
from floor_gate.data.readers.json_text import RepeatedKeyError, too_deep, unique_keys

Document = dict[str, Any]
PAYLOAD_TYPE = "application/vnd.in-toto+json"
CAVEAT = (
    "A pass means that these probes could not read the labels from the surface of the text at this size. "
    "It does not show that the labels are right, that no weaker cue exists, or that no other model can find one."
)


def read_document(path: Path) -> Document:
    return parse_document(read_bytes(path, DOCUMENT), str(path))


def parse_document(data: bytes, name: str) -> Document:
    try:
        document = json.loads(decode(data, name).text, object_pairs_hook=unique_keys, parse_constant=_no_constant)
    except RecursionError:
        raise DEPTH.error(name) from None
    except RepeatedKeyError as error:
        raise FloorGateError(
            f"{name} is not a certificate: the key {quote(error)} occurs twice. Issue it again."
        ) from None
    except ValueError as error:
        raise FloorGateError(f"{name} is not a certificate: bad JSON ({error}). Fetch or issue it again.") from None
    if too_deep(document):
        raise DEPTH.error(name)
    if not isinstance(document, dict):
        raise FloorGateError(f"{name} is not a certificate: it is not a JSON object. Check the path.")
    return document


def check(document: Document, name: str) -> None:
    """Raise an error unless a certificate fits the schema of the version that it names, and can be signed."""
    import rfc8785  # It is slow to load, and a commit can do without it.

    version = dig(document, "statement", "predicate", "schema_version")
    if version is not None and version not in VERSIONS:
        raise FloorGateError(
            f"{name} has the unknown schema version {quote(version)}; this release reads "
            f"{listing(map(str, VERSIONS))}. Upgrade floor-gate."
        )
    if problem := schema_fault(document, int(version or min(VERSIONS))):
        raise FloorGateError(f"{name} does not fit the certificate schema at {problem}. Issue it again.")
    try:
        payload(document)
    except (rfc8785.CanonicalizationError, UnicodeError) as fault:
        raise FloorGateError(f"{name} holds a value that cannot be signed ({fault}). Issue it again.") from None


def payload(document: Document) -> bytes:
    """Return the statement in its canonical form, which re-indenting cannot change."""
    import rfc8785

    return rfc8785.dumps(document["statement"])


def serialised(document: Document, name: str) -> bytes:
    """Return a certificate's bytes, or raise an error if `verify` would not open them."""
    check(document, name)
    data = unchecked_bytes(document)
    DOCUMENT.check(len(data), name)
    return data


def unchecked_bytes(document: Document) -> bytes:
    """Serialise a certificate without validating it. The hook keeps its own so, and `verify` validates them."""
    return json.dumps(document, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def write_document(document: Document, path: Path) -> Document | None:
    """Write a certificate, and return the earlier one that it replaces.

    Any other file is left alone. So is a signed certificate, unless the new one is signed and of the same split.
    """
    replaced: list[Document] = []

    def may_replace(data: bytes) -> bool:
        with contextlib.suppress(FloorGateError):
            replaced.append(parse_document(data, ""))
        if not replaced or replaced[0].get("payloadType") != PAYLOAD_TYPE:
            return False
        if replaced[0].get("signatures"):
            _refuse_to_lose_signature(replaced[0], document, path)
        return True

    replace_file(path, serialised(document, str(path)), only=may_replace)
    return replaced[0] if replaced else None


def split_name(document: Document) -> Any:
    return dig(document, "statement", "predicate", "name")


def _refuse_to_lose_signature(old: Document, new: Document, path: Path) -> None:
    if split_name(old) != split_name(new):
        raise FloorGateError(
            f"{path} holds a signed certificate of another split, {quote(split_name(old))}. Choose another --out."
        )
    if not new["signatures"]:
        raise FloorGateError(
            f"{path} holds a signed certificate, and an unsigned one may not replace it. "
            "Add --signing-key FILE, or choose another --out."
        )


def dig(value: Any, *keys: str) -> Any:
    """Return the value under these nested keys, or None if there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")

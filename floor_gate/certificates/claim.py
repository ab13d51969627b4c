"""What a certificate says, in the one form that every format is read into."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from floor_gate.certificates.document import Document, check, dig
from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError
from floor_gate.core.records import validated
from floor_gate.core.text import quote
from floor_gate.data.sources.selection import listed
from floor_gate.stats.methods.registry import METHODS
from floor_gate.stats.methods.results import Result

_AUTHORS_METHODS = {"floor/certificate/v1": "floor-v1", "floor/certificate/v1.1": "floor-v1.1"}


@dataclass(frozen=True)
class Claim:
    form: str  # The format, in words.
    files: dict[str, str]  # The SHA-256 of each, by name.
    keys: dict[str, Any]  # The split's keys as they were stored, with its name, files and method.
    signatures: list[dict[str, str]] = field(default_factory=list)  # Each has a `keyid` and a `sig`.
    # None in the authors' format, which holds no digest of the items. Then only the hashes and a replay can confirm it.
    result: Result | None = None

    @property
    def name(self) -> str:
        return str(self.keys["name"])

    @property
    def can_replay(self) -> bool:
        """Whether this release has the certificate's method. A certificate opens without it."""
        return self.keys["method"] in METHODS

    def declaration(self, place: str) -> Declaration:
        """Build the keys with which to replay it. A certificate that names no question read none."""
        return validated(Declaration, self.keys | {"question": self.keys.get("question") or False}, place)


def read_claim(document: Document, name: str) -> Claim:
    return _read_authors(document, name) if "format" in document else read_own(document, name)


def read_own(document: Document, name: str) -> Claim:
    """Read a certificate that floor-gate wrote, in any of its versions."""
    check(document, name)
    predicate = document["statement"]["predicate"]
    files = {subject["name"]: subject["digest"]["sha256"] for subject in document["statement"]["subject"]}
    # The result names its own method, so no later default can change a replay.
    keys = {**predicate["reading"], "method": predicate["method"], "name": predicate["name"], "files": list(files)}
    figures = {key: value for key, value in predicate.items() if key in Result.model_fields}
    columns = [*listed(keys.get("question")), keys.get("choices_in")]
    result = validated(Result, figures | {"question": list(dict.fromkeys(filter(None, columns)))}, name)
    return Claim(
        form=f"valid under version {predicate['schema_version']}",
        files=files,
        keys=keys,
        signatures=document["signatures"],
        result=result,
    )


def _read_authors(document: Document, name: str) -> Claim:
    """Read one of the unsigned certificates that FLOOR's authors published."""
    if not isinstance(document["format"], str) or document["format"] not in _AUTHORS_METHODS:
        raise FloorGateError(f"{name} has the unknown schema version {quote(document['format'])}. Upgrade floor-gate.")
    if not all(isinstance(dig(document, "source", key), str) for key in ("file", "sha256")):
        raise FloorGateError(f"{name} does not name its source file and hash. Fetch it again.")
    if document.get("mode") == "unpaired":
        keys = {"text": "entity", "label": "label", "stratum": dig(document, "tests", "unpaired", "stratum")}
    else:
        keys = {"right": "right", "wrong": "wrong", "stratum": dig(document, "tests", "paired", "stratum")}
    keys |= {"name": "source", "files": document["source"]["file"], "method": _AUTHORS_METHODS[document["format"]]}
    return Claim(
        form=f"the FLOOR authors' format, {document['format']}",
        files={document["source"]["file"]: document["source"]["sha256"]},
        keys=keys,
    )

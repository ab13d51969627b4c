"""Version 1 of the certificate. `schemas/` is made from these models and must not drift."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import Field

from floor_gate.config.declaration import Reading
from floor_gate.results import Record, Result

SCHEMA_VERSION = 1
PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:floor-gate:certificate:v1"
CAVEAT = (
    "A pass means that these probes could not read the labels from the surface of the text at this size. "
    "It does not show that the labels are right, that no weaker cue exists, or that no other model can find one."
)
_SHA256 = "^[0-9a-f]{64}$"


class Digest(Record):
    sha256: str = Field(pattern=_SHA256)


class Subject(Record):
    name: str = Field(min_length=1)
    digest: Digest


class Tool(Record):
    name: Literal["floor-gate"]
    version: str


class Origin(Record):
    """The split from which a repaired file was cut."""

    files: list[Subject]
    items_sha256: str = Field(pattern=_SHA256)
    units: int
    note: str


class Predicate(Result):
    """The result, with how and when it was reached."""

    schema_version: Literal[1]
    reading: Reading = Field(description="Subjects that `key_file` or `label_file` lists are side files.")
    tool: Tool
    issued: str = Field(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")
    caveat: str
    repaired_from: Origin | None = None


class Statement(Record):
    """An in-toto Statement, version 1."""

    statement_type: Literal["https://in-toto.io/Statement/v1"] = Field(alias="_type", title="Type")
    subject: list[Subject] = Field(min_length=1)
    predicateType: Literal["urn:floor-gate:certificate:v1"]
    predicate: Predicate


class Signature(Record):
    keyid: str
    sig: str = Field(description="Base64 of Ed25519 over the DSSE encoding of the statement in RFC 8785 form.")


class Certificate(Record):
    """A floor-gate certificate. With no signatures, it is unsigned."""

    payloadType: Literal["application/vnd.in-toto+json"]
    statement: Statement
    signatures: list[Signature] = Field(max_length=64)


def certificate_schema() -> dict[str, Any]:
    return Certificate.model_json_schema(mode="serialization")

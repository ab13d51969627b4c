"""Version 3 of the certificate: version 2 with the keys `separator`, `key_id` and `media`."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from floor_gate.certificates.formats import v2

# Each model adds to, or widens, its frozen namesake. That is no subtype, which mypy would have it be.
# mypy: disable-error-code="assignment"


class Reading(v2.Reading):
    """How a split's files become items, and how those are tested."""

    separator: str | None = Field(default=None, min_length=1, description="What divides several answers in one cell.")
    key_id: str | None = Field(default=None, description="The column by which the side files are joined to the rows.")
    media: str | list[str] | None = Field(default=None, description="Columns that tell rows apart, and are not tested.")


class Predicate(v2.Predicate):
    """The result, with how and when it was reached."""

    schema_version: Literal[3]
    reading: Reading = Field(description="Subjects that `key_file` or `label_file` lists are side files.")


class Statement(v2.Statement):
    """An in-toto Statement, version 1."""

    predicateType: Literal["urn:floor-gate:certificate:v3"]
    predicate: Predicate


class Certificate(v2.Certificate):
    """A floor-gate certificate. With no signatures, it is unsigned."""

    statement: Statement

"""Version 4 of the certificate: version 3 with the origin of a mended split's rows, and the ceiling."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from floor_gate.certificates.formats import v2, v3
from floor_gate.core.records import Record

# Each model adds to, or widens, its frozen namesake. That is no subtype, which mypy would have it be.
# mypy: disable-error-code="assignment"


class BlindScore(v2.BlindScore):
    """How well the best probe picks the right option, or for labelled rows its balanced accuracy."""

    ceiling: float | None = Field(
        ge=0,
        le=1,
        description="The most that a guesser can score without the question. Null if under half the rows are in sets.",
    )


class RowOrigins(Record):
    """How many of the split's rows `fix` made or changed. A replay cannot check these."""

    chosen: int = Field(ge=0, description="Rows whose options were chosen against the probes.")
    twins: int = Field(ge=0, description="Rows that were added as twins of other rows.")
    model_written: int = Field(ge=0, description="Rows that hold text that a language model wrote.")


class Reading(v3.Reading):
    """How a split's files become items, and how those are tested. With no `question`, none was read."""

    method: str = Field(pattern=r"^[a-z][a-z0-9.-]{0,39}$", description="The method that certifies the split.")
    encoding: str | None = Field(default=None, description="The text encoding, if it is not UTF-8.")


class Predicate(v3.Predicate):
    """The result, with how and when it was reached."""

    schema_version: Literal[4]
    reading: Reading = Field(description="Subjects that `key_file` or `label_file` lists are side files.")
    blind_score: BlindScore | None = None
    origin: RowOrigins | None = Field(description="Null if none of its rows is recorded as mended.")


class Statement(v3.Statement):
    """An in-toto Statement, version 1."""

    predicateType: Literal["urn:floor-gate:certificate:v4"]
    predicate: Predicate


class Certificate(v3.Certificate):
    """A floor-gate certificate. With no signatures, it is unsigned."""

    statement: Statement

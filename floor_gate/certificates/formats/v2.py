"""Version 2 of the certificate: version 1 with what `gate-v2` and the newer ways of reading need."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from floor_gate.certificates.formats import v1
from floor_gate.core.records import Record

# Any name, so that a later method needs no new version unless its result has new parts.
_METHOD = r"^[a-z][a-z0-9.-]{0,39}$"

# Each model adds to, or widens, its frozen namesake. That is no subtype, which mypy would have it be.
# mypy: disable-error-code="assignment"


class Cell(v1.Cell):
    """One probe, seen in one way."""

    cue: Literal["failing", "slight"] | None = Field(
        default=None, description="With a tolerance, if it is significant."
    )


class Test(v1.Test):
    """A family of cells judged against one threshold. The worst cell comes first."""

    threshold: float = Field(description="The test fails when p is under this, or with a tolerance equal to it.")
    cells: list[Cell]
    tolerance: float | None = Field(default=None, description="A cell with a smaller A* does not fail.")


class BlindScore(Record):
    """How well the best probe picks the right option, or for labelled rows its balanced accuracy."""

    score: float = Field(ge=0, le=1)
    chance: float = Field(ge=0, le=1)
    upper: float = Field(ge=0, le=1, description="The one-sided 95% bound on the score.")
    probe: str


class Intended(Record):
    """What the benchmark is about, and so was not held against it."""

    words: list[str] = Field(default_factory=list, description="Words that no probe saw.")
    probes: list[str] = Field(default_factory=list, description="Probes that were left out.")


class Reading(v1.Reading):
    """How a split's files become items, and how those are tested."""

    question: str | list[str] | None = Field(default=None, description="The column of questions, or several to join.")
    choices_in: str | None = Field(default=None, description="Choices: the column whose text ends with the options.")
    key_map: dict[str, str] = Field(default_factory=dict, description="Choices: other spellings of keys.")
    skip_incomplete: bool = Field(default=False, description="Incomplete rows were left out. A warning counts them.")
    method: str = Field(default="gate-v1", pattern=_METHOD, description="The method that certifies the split.")
    tolerance: float = Field(default=0.53, ge=0.5, le=0.53, description="The least size of a cue that fails.")
    probes: dict[str, str] = Field(default_factory=dict, description="The user's own probes, each an RE2 pattern.")
    intended: Intended = Field(default_factory=Intended)


class Predicate(v1.Predicate):
    """The result, with how and when it was reached."""

    method: str = Field(pattern=_METHOD)
    tests: list[Test] = Field(description="The tests that gate the split.")
    supporting_tests: list[Test] = Field(description="Tests of the kept set or of the source, and sub-tests.")
    schema_version: Literal[2]
    reading: Reading = Field(description="Subjects that `key_file` or `label_file` lists are side files.")
    blind_score: BlindScore | None = None
    intended: Intended | None = None


class Statement(v1.Statement):
    """An in-toto Statement, version 1."""

    predicateType: Literal["urn:floor-gate:certificate:v2"]
    predicate: Predicate


class Certificate(v1.Certificate):
    """A floor-gate certificate. With no signatures, it is unsigned."""

    statement: Statement

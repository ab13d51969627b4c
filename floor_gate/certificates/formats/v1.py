"""Version 1 of the certificate, frozen: these models make its schema, and share nothing with the live ones."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import Field

from floor_gate.core.records import Record

Method = Literal["gate-v1", "floor-v1", "floor-v1.1"]
_SHA256 = "^[0-9a-f]{64}$"


def _list(description: str) -> Any:
    return Field(default_factory=list, description=description)


class Notice(Record):
    """Something a maintainer should know. It quotes no row and points to none."""

    code: str
    message: str


class Cell(Record):
    """One probe, seen in one way."""

    probe: str
    view: str = Field(description="For the published methods, the stratum.")
    astar: float = Field(ge=0.5, le=1, description="0.5 is chance and 1 reads every label.")
    p: float = Field(ge=0, le=1, description="Adjusted for all the cells of the test.")
    label: str | None = Field(default=None, description="With three or more classes, the one set against the rest.")
    stratum: str | None = Field(default=None, description="The worst stratum.")
    units: int | None = Field(default=None, description="Published methods: the size of the cell.")
    chance: float | None = Field(default=None, description="The A* that 95% of shuffled labellings stay under.")
    g: float | None = Field(default=None, description="marker and position: the largest G statistic.")
    critical_g: float | None = Field(default=None, description="The G that 95% of shuffled labellings stay under.")


class Test(Record):
    """A family of cells judged against one threshold. The worst cell comes first."""

    name: str
    passed: bool
    p: float = Field(ge=0, le=1)
    threshold: float = Field(description="The test fails when p is under this.")
    permutations: int
    cells: list[Cell]
    verdict: Literal["PASS", "DISQUALIFIED", "NOT_SCORABLE"] | None = None
    borderline: bool | None = None
    figures: dict[str, float] = Field(default_factory=dict)


class Round(Record):
    """One screen of the filter."""

    units: int
    p: list[float]


class Reading(Record):
    """How a split's files become items, and how those are tested."""

    right: str | None = Field(default=None, description="Pairs: the column of right answers.")
    wrong: list[str] = _list("Pairs: the column of wrong answers; or several, or one of lists.")
    choices: list[str] = _list("Choices: the option columns, or one column of lists or text-to-score maps.")
    key: str | None = Field(default=None, description="Choices: the column that says which option is right.")
    key_file: list[str] = _list("Choices: a file of keys, one for each row.")
    key_base: Literal[0, 1] | None = Field(default=None, description="Choices: the number of the first option.")
    key_as: Literal["position", "text"] | None = Field(default=None, description="Choices: what an ambiguous key is.")
    shuffled: bool = Field(default=False, description="Choices: the options are shuffled before a model sees them.")
    text: str | None = Field(default=None, description="Labelled rows: the column of texts.")
    label: str | None = Field(default=None, description="Labelled rows: the column of labels.")
    label_file: list[str] = _list("Labelled rows: a file of labels, one for each row.")
    label_1: list[str] = _list("Labelled rows: the values that count as label 1.")
    label_0: list[str] = _list("Labelled rows: the values that count as label 0.")
    ignore: list[str] = _list("Labelled rows: leave out the rows with these labels.")
    group: str | None = Field(default=None, description="Labelled rows: a column whose value ties related rows.")
    question: str | None = Field(default=None, description="The column of questions or premises.")
    stratum: str | None = Field(default=None, description='The column of categories, or "@file" for each shard.')
    where: dict[str, list[str]] = Field(default_factory=dict, description="Keep rows by a column's value.")
    rows: str | None = Field(None, description="Where the rows sit in a JSON document, or a workbook's sheet.")
    header: bool = Field(default=True, description="False if the file has no header: columns are then 1, 2, ...")
    encoding: str | None = Field(default=None, description="The text encoding, if it is not detected.")
    method: Method = Field(default="gate-v1", description="The method that certifies the split.")
    min_units: int = Field(default=320, ge=320, le=10**9, description="Raise the size floor.")
    words: dict[str, list[str]] = Field(
        default_factory=dict, description="Word lists that replace the English negation, hedge or function."
    )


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


class Predicate(Record):
    """The result, with how and when it was reached."""

    name: str
    method: Method
    layout: Literal["pairs", "choices", "labelled"]
    status: Literal["CERTIFIED", "NOT_CERTIFIED", "NOT_CERTIFIABLE"]
    reasons: list[str]
    items: int
    items_sha256: str = Field(pattern="^[0-9a-f]{64}$")
    groups: int
    repeats: int = Field(description="Groups that copy an earlier one.")
    units: int
    floor: int
    kept: int = Field(description="The units that the filter kept.")
    kept_passes: bool = Field(description="Whether the kept units pass and reach the floor.")
    stopped_at_floor: bool
    warnings: list[Notice]
    rounds: list[Round]
    tests: list[Test] = Field(description="The tests that gate the split.")
    supporting_tests: list[Test] = Field(description="Tests of the kept set or of the source, and sub-tests.")
    not_tested: list[str]
    word_lists: Literal["english", "custom"]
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

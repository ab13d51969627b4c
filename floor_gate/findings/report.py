"""Everything that is said about one split by `check`, `certify` and `report`."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field, replace

from floor_gate.base.errors import FloorGateError
from floor_gate.base.places import Place
from floor_gate.base.records import Record
from floor_gate.base.remarks import Remark
from floor_gate.data.sources.source import Source
from floor_gate.findings.model import Change, Details, Finding
from floor_gate.methods.results import Result
from floor_gate.methods.stratum_score import StratumScore


@dataclass(frozen=True)
class Identity:
    """Which split a report is about."""

    name: str
    files: list[str] = field(default_factory=list)
    shards: int = 1
    private: bool = False
    accepted: bool = False  # Its config has an `accept`.
    arguments: str = ""  # What names it to another command.
    config_arguments: str | None = None  # What names it to `accept`, if the config declares it.
    candidate_flags: str = ""  # What gives `fix` the columns that look like further answers.

    @classmethod
    def of(cls, source: Source, arguments: str | None = None, config_arguments: str | None = None) -> Identity:
        declaration = source.declaration
        return cls(
            name=declaration.name,
            files=[file.path for file in source.files],
            shards=len(source.shards),
            private=declaration.private,
            accepted=declaration.accept is not None,
            arguments=arguments or shlex.quote(declaration.name),
            config_arguments=config_arguments,
        )


class Majority(Record):
    """The commonest label, and its share of the rows."""

    share: float
    label: str | None  # None in a private split.
    trials: float  # With this mix of labels, how many rows a score that is averaged over them counts for.


class Explanation(Record):
    """What testing a split found. The cache can hold it."""

    result: Result
    findings: list[Finding] = []
    outlook: str | None = None
    remarks: list[Remark] = []
    mends: list[str] = []  # What `fix` would even out, in words.
    details: Details | None = None
    majority: Majority | None = None  # For labelled rows.
    by_stratum: list[StratumScore] = []  # The leakiest first. Empty unless it was asked for, since it takes time.


@dataclass(frozen=True)
class Failure:
    """Why a split could not be read or tested."""

    message: str
    place: Place | None


@dataclass(frozen=True)
class Skipped:
    reason: str


@dataclass(frozen=True)
class Decision:
    """What the gate's policy makes of a split and its change, with the evidence. It never changes the status."""

    blocked: bool = False
    faults: list[str] = field(default_factory=list)  # The codes of the faults that were not accepted.
    notes: list[str] = field(default_factory=list)  # The reasons for the decision, in words.
    waiver: str | None = None  # "accept", "override" or "report"
    base: Result | None = None
    change: Change | None = None  # Under a method that tests changes, if there is a base.
    reason_to_renew: str | None = None  # Why running `accept` again is worth it.
    needs_upgrade: bool = False  # Its `accept` has no baseline, and does not cover the rows that were there before.
    base_ref: str | None = None  # What names the base to a remedy's `--base`, if that could read the split there.
    blamed_rows: int | None = None  # Set if a remedy's findings are of these rows, and not of the whole split.


@dataclass(frozen=True)
class Written:
    page: str | None = None
    certificate: str | None = None
    signed: bool = False


@dataclass(frozen=True)
class SplitReport:
    split: Identity
    outcome: Explanation | Failure | Skipped
    decision: Decision | None = None
    config_changes: list[str] = field(default_factory=list)  # A reviewer must see them. JSON calls them `notices`.
    written: Written = field(default_factory=Written)

    @classmethod
    def of_error(cls, name: str, error: FloorGateError) -> SplitReport:
        place = None
        if error.file:
            place = Place(error.file, error.line) if error.line else Place.whole(error.file)
        return cls(Identity(name), Failure(str(error), place))

    def with_remarks(self, remarks: list[Remark]) -> SplitReport:
        if self.explanation is None:
            return self
        return replace(self, outcome=self.explanation.model_copy(update={"remarks": self.remarks + remarks}))

    def with_page(self, page: str) -> SplitReport:
        return replace(self, written=replace(self.written, page=page))

    @property
    def name(self) -> str:
        return self.split.name

    @property
    def explanation(self) -> Explanation | None:
        return self.outcome if isinstance(self.outcome, Explanation) else None

    @property
    def failure(self) -> Failure | None:
        return self.outcome if isinstance(self.outcome, Failure) else None

    @property
    def skipped(self) -> Skipped | None:
        return self.outcome if isinstance(self.outcome, Skipped) else None

    @property
    def result(self) -> Result | None:
        return self.explanation.result if self.explanation else None

    @property
    def findings(self) -> list[Finding]:
        return self.explanation.findings if self.explanation else []

    @property
    def outlook(self) -> str | None:
        return self.explanation.outlook if self.explanation else None

    @property
    def by_stratum(self) -> list[StratumScore]:
        return self.explanation.by_stratum if self.explanation else []

    @property
    def remarks(self) -> list[Remark]:
        return self.explanation.remarks if self.explanation else []

    @property
    def base(self) -> Result | None:
        return self.decision.base if self.decision else None

    @property
    def change(self) -> Change | None:
        return self.decision.change if self.decision else None

    @property
    def arguments_with_base(self) -> str:
        """What makes a remedy aim at this decision."""
        ref = self.decision.base_ref if self.decision else None
        return self.split.arguments + (f" --base {shlex.quote(ref)}" if ref else "")

    @property
    def fails(self) -> bool:
        if self.decision:
            return self.decision.blocked
        return self.skipped is None and not (self.result and self.result.passes)

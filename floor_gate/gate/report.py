"""Everything that is said about one split by `check`, `certify` and `report`."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field, replace

from floor_gate.core.errors import FloorGateError
from floor_gate.core.remarks import Place, Remark
from floor_gate.data.sources.source import Source
from floor_gate.explain.model import Explanation, Finding
from floor_gate.gate.decision import Change, Decision
from floor_gate.stats.methods.results import Result, StratumScore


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


@dataclass(frozen=True)
class Failure:
    """Why a split could not be read or tested."""

    message: str
    place: Place | None


@dataclass(frozen=True)
class Written:
    """The files that were written about a split."""

    page: str | None = None
    certificate: str | None = None
    signed: bool = False


@dataclass(frozen=True)
class SplitReport:
    """What is said about one split. It has just one of `explanation`, `failure` and `skipped`."""

    split: Identity
    explanation: Explanation | None = None
    decision: Decision | None = None
    config_changes: list[str] = field(default_factory=list)  # What a reviewer must see; `notices` in JSON.
    written: Written = field(default_factory=Written)
    failure: Failure | None = None
    skipped: str | None = None  # Why it was not checked.

    @classmethod
    def of_error(cls, name: str, error: FloorGateError) -> SplitReport:
        place = None
        if error.file:
            place = Place(error.file, error.line) if error.line else Place.whole(error.file)
        return cls(Identity(name), failure=Failure(str(error), place))

    def with_remarks(self, remarks: list[Remark]) -> SplitReport:
        if self.explanation is None:
            return self
        return replace(self, explanation=self.explanation.model_copy(update={"remarks": self.remarks + remarks}))

    def with_page(self, page: str) -> SplitReport:
        return replace(self, written=replace(self.written, page=page))

    @property
    def name(self) -> str:
        return self.split.name

    @property
    def result(self) -> Result | None:
        return self.explanation.result if self.explanation else None

    @property
    def findings(self) -> list[Finding]:
        return self.explanation.findings if self.explanation else []

    @property
    def candidate_flags(self) -> str:
        return self.explanation.candidate_flags if self.explanation else ""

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
        """The arguments that make a remedy work on the change that was judged."""
        ref = self.decision.base_ref if self.decision else None
        return self.split.arguments + (f" --base {shlex.quote(ref)}" if ref else "")

    @property
    def fails(self) -> bool:
        if self.decision:
            return self.decision.blocked
        return self.skipped is None and not (self.result and self.result.passes)

"""Everything that is said about one split. Each output renders this and nothing else."""

from __future__ import annotations

from floor_gate.errors import FloorGateError
from floor_gate.findings.model import Details, Finding
from floor_gate.places import Place, Remark
from floor_gate.results import Record, Result
from floor_gate.sources.source import Source


class Decision(Record):
    """What the gate's policy makes of a result. It never changes the status."""

    blocked: bool
    faults: list[str]  # The codes of the faults that were not accepted.
    notes: list[str]
    waiver: str | None = None  # "accept", "override" or "report"


class SplitReport(Record):
    """Exactly one of `result`, `error` and `not_checked` is set."""

    name: str
    files: list[str] = []
    shards: int = 1
    private: bool = False
    result: Result | None = None
    error: str | None = None
    error_place: Place | None = None
    not_checked: str | None = None
    findings: list[Finding] = []
    outlook: str | None = None
    remarks: list[Remark] = []
    details: Details | None = None
    base: Result | None = None
    new_markers: list[str] = []
    decision: Decision | None = None
    notices: list[str] = []  # Changes to the declaration, which a reviewer must see.
    source: str = ""  # The arguments that name this split to another command.
    in_config: str | None = None  # Those that name it to `accept`, if the config declares it.
    page: str | None = None  # Where its report page was written.
    certificate: str | None = None
    signed: bool = False

    @classmethod
    def of_error(cls, name: str, error: FloorGateError) -> SplitReport:
        place = None if not error.file else Place(error.file, error.line) if error.line else Place.whole(error.file)
        return cls(name=name, error=str(error), error_place=place)

    def about(self, source: Source) -> SplitReport:
        return self.but(files=[file.path for file in source.files], shards=len(source.shards))

    def but(self, **changes: object) -> SplitReport:
        return self.model_copy(update=changes)

    @property
    def fails(self) -> bool:
        if self.decision:
            return self.decision.blocked
        return self.not_checked is None and not (self.result and self.result.passes)

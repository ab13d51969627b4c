"""Recording a split's faults in the config."""

from __future__ import annotations

import datetime
from dataclasses import dataclass

from floor_gate.config.declaration import Accept, Declaration
from floor_gate.config.document import parse_config
from floor_gate.config.editing import with_accepts
from floor_gate.decoding import decode
from floor_gate.errors import FloorGateError, quote
from floor_gate.findings.report import SplitReport
from floor_gate.gate.policy import acceptance, decide
from floor_gate.pipeline import Progress, analyse, report_on
from floor_gate.sources.project import Project
from floor_gate.splits.split import Split
from floor_gate.storage import read_bytes, replace_file


@dataclass(frozen=True)
class Offer:
    report: SplitReport
    accept: Accept | None  # None if the split passes.


def offer_for(keys: Declaration, split: Split, reason: str, expires: datetime.date | None, progress: Progress) -> Offer:
    analysis = analyse(keys, split, progress, with_filter=False)
    result = analysis.outcome.result
    if result.passes:
        return Offer(report_on(analysis), None)
    accept = acceptance(result, reason, expires)
    trial = decide(keys.model_copy(update={"accept": accept}), result, None, [], None, datetime.date.min)
    if trial.faults:
        causes = [notice.message for notice in result.warnings if notice.code == "not_scorable"] or trial.faults
        raise FloorGateError(f"{quote(keys.name)} could not be tested, and that cannot be accepted. {' '.join(causes)}")
    return Offer(report_on(analysis), accept)


def record_accepts(project: Project, config_path: str, accepts: dict[str, Accept]) -> None:
    # Read again now, so that an edit made while the tests ran is kept.
    decoded = decode(read_bytes(project.root / config_path), config_path)
    data = decoded.encode(with_accepts(decoded.text, config_path, accepts))
    parse_config(data, config_path)
    replace_file(project.root / config_path, data)

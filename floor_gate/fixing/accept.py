"""Recording a split's faults in the config."""

from __future__ import annotations

import datetime
from dataclasses import dataclass

from floor_gate.base.decoding import decode
from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress
from floor_gate.base.storage import read_bytes, replace_file
from floor_gate.base.text import quote
from floor_gate.config.declaration import Declaration
from floor_gate.config.document import parse_config
from floor_gate.config.editing import with_accepts
from floor_gate.config.policy import Accept
from floor_gate.data.load import read_split
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import load_source
from floor_gate.findings.pipeline import analyse, examine
from floor_gate.findings.report import Examination
from floor_gate.gating.policy import acceptance, decide, today
from floor_gate.splits.split import Split


@dataclass(frozen=True)
class Offer:
    examination: Examination
    accept: Accept | None  # None if the split passes.


@dataclass(frozen=True)
class Acceptance:
    offers: dict[str, Offer | FloorGateError]  # By split.
    updated: str | None  # The config's path, if anything was written to it.


def accept_splits(
    project: Project, names: list[str], reason: str, expires: datetime.date | None, progress: Progress
) -> Acceptance:
    """With no names, every split. One that cannot be accepted does not stop the others."""
    if expires and expires < today():
        raise FloorGateError(f"--expires {expires} is in the past, so nothing would be accepted. Give a later day.")
    config = project.require_config()
    offers: dict[str, Offer | FloorGateError] = {}
    for declaration in list(map(config.require, names)) or config.splits:
        try:
            split = read_split(load_source(declaration, project.disk))
            offers[declaration.name] = offer_for(
                declaration, split, reason, expires or _still_due(declaration), progress
            )
        except FloorGateError as error:
            offers[declaration.name] = error
    accepts = {name: offer.accept for name, offer in offers.items() if isinstance(offer, Offer) and offer.accept}
    if accepts:
        record_accepts(project, config.path, accepts)
    return Acceptance(offers, config.path if accepts else None)


def _still_due(declaration: Declaration) -> datetime.date | None:
    """Renewing keeps a date that is still to come."""
    expires = declaration.accept.expires if declaration.accept else None
    return expires if expires and expires >= today() else None


def offer_for(
    declaration: Declaration, split: Split, reason: str, expires: datetime.date | None, progress: Progress
) -> Offer:
    analysis = analyse(declaration, split, progress, with_filter=False)
    result = analysis.outcome.result
    if result.passes:
        return Offer(examine(analysis), None)
    accept = acceptance(result, reason, expires)
    trial = decide(declaration.model_copy(update={"accept": accept}), result, None, [], None, datetime.date.min)
    if trial.faults:
        causes = [notice.message for notice in result.warnings if notice.code == "not_scorable"] or trial.faults
        raise FloorGateError(
            f"{quote(declaration.name)} could not be tested, and that cannot be accepted. {' '.join(causes)}"
        )
    return Offer(examine(analysis), accept)


def record_accepts(project: Project, config_path: str, accepts: dict[str, Accept]) -> None:
    # Read again now, so that an edit made while the tests ran is kept.
    decoded = decode(read_bytes(project.root / config_path), config_path)
    data = decoded.encode(with_accepts(decoded.text, config_path, accepts))
    parse_config(data, config_path)
    replace_file(project.root / config_path, data)

"""Recording a split's faults in the config, and its rows in the baseline."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field

from floor_gate.base.decoding import decode
from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress
from floor_gate.base.storage import read_bytes, replace_file
from floor_gate.base.text import quote
from floor_gate.changes.baseline import Baseline, baseline_path
from floor_gate.changes.fingerprints import Fingerprints
from floor_gate.config.declaration import Declaration
from floor_gate.config.document import parse_config
from floor_gate.config.editing import with_accepts
from floor_gate.config.policy import Accept
from floor_gate.data.load import read_split
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import load_source
from floor_gate.data.sources.stores import read_if_present
from floor_gate.findings.pipeline import analyse, examine
from floor_gate.findings.report import Examination
from floor_gate.gating.policy import acceptance, decide, has_change_test, tightened, today
from floor_gate.gating.priming import remember
from floor_gate.methods.faults import faults_in_words
from floor_gate.methods.results import Result
from floor_gate.splits.split import Split


@dataclass(frozen=True)
class Offer:
    examination: Examination
    accept: Accept | None  # None if the split passes.
    baseline: list[str] = field(default_factory=list)  # Its rows' lines, under a method that tests changes.
    withdraws: bool = False  # It passes, so the `accept` that it has is taken away.


@dataclass(frozen=True)
class Acceptance:
    offers: dict[str, Offer | FloorGateError]  # By split.
    updated: list[str]  # The files that were written.


def accept_splits(
    project: Project, names: list[str], reason: str | None, expires: datetime.date | None, progress: Progress
) -> Acceptance:
    """With no names, every split. One that cannot be accepted does not stop the others.

    Without a `reason`, nothing new is accepted: an `accept` is only tightened, and its baseline renewed.
    """
    if expires and expires < today():
        raise FloorGateError(f"--expires {expires} is in the past, so nothing would be accepted. Give a later day.")
    config = project.require_config()
    read_baseline(project, config.path)  # If it is damaged, say so before the long part.
    chosen = list(map(config.require, names)) or [split for split in config.splits if reason or split.accept]
    if not reason and not (chosen and all(split.accept for split in chosen)):
        raise FloorGateError("Say why with --reason. Only a split that is already accepted can do without one.")
    offers: dict[str, Offer | FloorGateError] = {}
    for declaration in chosen:
        try:
            source = load_source(declaration, project.disk)
            offer = offer_for(declaration, read_split(source), reason, expires or _still_due(declaration), progress)
            remember(project, source, offer.examination)
            offers[declaration.name] = offer
        except FloorGateError as error:
            offers[declaration.name] = error
    due = {name: o for name, o in offers.items() if isinstance(o, Offer) and (o.accept or o.withdraws)}
    if not due:
        return Acceptance(offers, [])
    record_accepts(project, config.path, {name: offer.accept for name, offer in due.items()})
    written = record_baselines(project, config.path, {name: offer.baseline for name, offer in due.items()})
    return Acceptance(offers, [config.path, written] if written else [config.path])


def _still_due(declaration: Declaration) -> datetime.date | None:
    """Renewing keeps a date that is still to come."""
    expires = declaration.accept.expires if declaration.accept else None
    return expires if expires and expires >= today() else None


def offer_for(
    declaration: Declaration, split: Split, reason: str | None, expires: datetime.date | None, progress: Progress
) -> Offer:
    """Without a `reason`, the declaration must have an `accept` to tighten."""
    analysis = analyse(declaration, split, progress, with_filter=False)
    result, tests_changes = analysis.outcome.result, has_change_test(declaration)
    if result.passes:
        return Offer(examine(analysis), None, withdraws=tests_changes and declaration.accept is not None)
    accept = acceptance(result, reason, expires) if reason else _renewed(declaration, result, expires)
    if faults := _faults_under(accept, declaration, result):
        causes = [notice.message for notice in result.warnings if notice.code == "not_scorable"]
        why = " ".join(causes) or f"Its fault: {faults_in_words(faults)}."
        raise FloorGateError(f"{quote(declaration.name)} could not be tested, and that cannot be accepted. {why}")
    return Offer(examine(analysis), accept, Fingerprints(split).lines() if tests_changes else [])


def _renewed(declaration: Declaration, result: Result, expires: datetime.date | None) -> Accept:
    accept = declaration.accept
    assert accept
    if (accept.expires and not expires) or _faults_under(accept, declaration, result):
        raise FloorGateError(
            f"{quote(declaration.name)} is beyond what its `accept` covers, or that has expired. "
            "To accept it as it is now, say why with --reason."
        )
    return tightened(accept, result).model_copy(update={"expires": expires})


def _faults_under(accept: Accept, declaration: Declaration, result: Result) -> list[str]:
    return decide(declaration.model_copy(update={"accept": accept}), result, None, [], None, datetime.date.min).faults


def record_accepts(project: Project, config_path: str, accepts: Mapping[str, Accept | None]) -> None:
    # Read again now, so that an edit made while the tests ran is kept.
    decoded = decode(read_bytes(project.root / config_path), config_path)
    data = decoded.encode(with_accepts(decoded.text, config_path, accepts))
    parse_config(data, config_path)
    replace_file(project.root / config_path, data)


def record_baselines(project: Project, config_path: str, lines: Mapping[str, list[str]]) -> str | None:
    """Replace these splits' sections, and keep the others. Returns the file's path, if it changed."""
    before = read_baseline(project, config_path)
    now = Baseline({name: sorted(rows) for name, rows in {**before.sections, **lines}.items() if rows})
    if now == before:
        return None
    path = baseline_path(config_path)
    replace_file(project.root / path, now.serialised())
    return path


def read_baseline(project: Project, config_path: str) -> Baseline:
    path = baseline_path(config_path)
    return Baseline.parse(read_if_present(project.disk, path) or b"", path)

"""Testing one changed split against its base. This is the part of the gate that needs NumPy."""

from __future__ import annotations

from floor_gate.config.declaration import Declaration
from floor_gate.errors import FloorGateError, MissingColumnError
from floor_gate.findings.growth import new_markers
from floor_gate.findings.report import SplitReport
from floor_gate.gate.cache import Cache, fingerprint
from floor_gate.methods.gate.sample import arrange, featurise
from floor_gate.phrases import describe_feature
from floor_gate.pipeline import Progress, analyse, report_on
from floor_gate.results import Result
from floor_gate.sources.source import Source
from floor_gate.splits.load import read_split
from floor_gate.splits.split import Split

_COLUMN_KEYS = ("right", "wrong", "choices", "key", "text", "label", "group", "question", "stratum", "rows")


def assess(source: Source, base: Source | None, cache: Cache, progress: Progress, *, detailed: bool) -> SplitReport:
    keys, split = source.declaration, read_split(source)
    analysis = analyse(keys, split, progress)
    result = analysis.outcome.result
    cache.put(result, fingerprint(source))
    if base and fingerprint(base) == fingerprint(source):
        return report_on(analysis, detailed=detailed).but(base=result)
    before = _readable(base)
    report = report_on(analysis, before, detailed=detailed)
    if base is None or before is None:
        return report
    sample, earlier = None, cache.get(Result, fingerprint(base))
    if earlier is None:
        try:
            outcome = analyse(
                base.declaration, before, lambda text: progress(f"at the base, {text}"), with_filter=False
            ).outcome
        except FloorGateError:
            return report
        sample, earlier = outcome.sample, outcome.result
        cache.put(earlier, fingerprint(base))
    if not any(cell.critical_g for cell in result.failing_cells()):
        return report.but(base=earlier)
    features = new_markers(analysis, sample or featurise(arrange(before), keys.words), earlier)[:3]
    named = ["share a word or mark" if keys.private else describe_feature(*feature) for feature in features]
    return report.but(base=earlier, new_markers=named)


def with_fitting_columns(source: Source, successor: Declaration) -> Source:
    """The base's declaration, taking from the change only the column names that no longer fit."""
    old = source.declaration
    while True:
        trial = Source(old, source.root, source.shards, source.side_files)
        try:
            read_split(trial)
        except MissingColumnError as error:
            stale = [key for key in _COLUMN_KEYS if error.column in _listed(getattr(old, key))]
            update = {key: getattr(successor, key) for key in stale if getattr(successor, key) != getattr(old, key)}
            if error.column in old.where and len(old.where) == len(successor.where) and old.where != successor.where:
                update["where"] = dict(zip(successor.where, old.where.values(), strict=True))
            if successor.layout != old.layout:
                keep = {"method", "min_units", "words", "accept", "enforce", "private", "name"}
                update = {key: getattr(successor, key) for key in Declaration.model_fields.keys() - keep}
            if (fitted := old.model_copy(update=update)) == old:
                raise
            old = fitted
        else:
            return trial


def _listed(value: str | list[str] | None) -> list[str | None]:
    return [*value] if isinstance(value, list) else [value]


def _readable(base: Source | None) -> Split | None:
    """A change must be able to mend a file that could not be read before."""
    try:
        return read_split(base) if base else None
    except FloorGateError:
        return None

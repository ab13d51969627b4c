"""Testing one changed split against its base. This is the part of the gate that needs NumPy."""

from __future__ import annotations

from floor_gate.base.errors import FloorGateError, MissingColumnError
from floor_gate.base.progress import Progress
from floor_gate.config.declaration import Declaration
from floor_gate.data.load import read_split
from floor_gate.data.sources.source import Source
from floor_gate.findings.growth import new_markers
from floor_gate.findings.pipeline import analyse, examine
from floor_gate.gating.cache import Assessment, Cache, fingerprint
from floor_gate.methods.results import Result
from floor_gate.probes.probed import build_probes
from floor_gate.splits.sample import arrange
from floor_gate.splits.split import Split

_COLUMN_KEYS = ("right", "wrong", "choices", "key", "text", "label", "group", "question", "stratum", "rows")


def assess(source: Source, base: Source | None, cache: Cache, progress: Progress, *, detailed: bool) -> Assessment:
    declaration, split = source.declaration, read_split(source)
    analysis = analyse(declaration, split, progress)
    result = analysis.outcome.result
    cache.put(result, fingerprint(source))
    if base and fingerprint(base) == fingerprint(source):
        return Assessment(examination=examine(analysis, detailed=detailed), base=result)
    before = _readable(base)
    examination = examine(analysis, before, detailed=detailed)
    if base is None or before is None:
        return Assessment(examination=examination)
    sample, earlier = None, cache.get(Result, fingerprint(base))
    if earlier is None:
        try:
            outcome = analyse(
                base.declaration, before, lambda text: progress(f"at the base, {text}"), with_filter=False
            ).outcome
        except FloorGateError:
            return Assessment(examination=examination)
        sample, earlier = outcome.sample, outcome.result
        cache.put(earlier, fingerprint(base))
    if not any(cell.critical_g for cell in result.failing_cells()):
        return Assessment(examination=examination, base=earlier)
    features = new_markers(
        analysis, sample or build_probes(arrange(before), declaration.procedure.probes, declaration.words), earlier
    )[:3]
    named = ["share a word or mark" if declaration.private else feature for feature in features]
    return Assessment(examination=examination, base=earlier, new_markers=named)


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

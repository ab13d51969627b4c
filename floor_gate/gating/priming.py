"""Handing the gate what `init` and `accept` have just worked out, so that the next commit does not repeat it."""

from __future__ import annotations

from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import Source
from floor_gate.findings.report import Examination
from floor_gate.gating.cache import Cache, fingerprint, home_of


def remember(project: Project, source: Source, examination: Examination) -> None:
    """Cache what was found of a split that was tested alone, and without the filter."""
    Cache.under(home_of(project)).put(examination, fingerprint(source))


def recall(cache: Cache, source: Source, *, with_filter: bool) -> Examination | None:
    examination = cache.get(Examination, fingerprint(source))
    return examination if examination and (examination.result.passes or not with_filter) else None

"""Assessing small splits in other processes, before their turn comes."""

from __future__ import annotations

from dataclasses import dataclass

from floor_gate.base.progress import silent
from floor_gate.changes.baseline import Baseline
from floor_gate.gating.cache import Assessment, Cache
from floor_gate.gating.case import Case
from floor_gate.gating.reader import SplitReader


@dataclass(frozen=True)
class Errand:
    """All that another process needs to assess one case."""

    key: object  # As in the cache, so that the answer serves no other question.
    case: Case
    with_filter: bool
    detailed: bool
    cache: Cache
    baseline: Baseline | None


@dataclass(frozen=True)
class Prepared:
    key: object
    assessment: Assessment
    reader: SplitReader  # With what it parsed.


def prepare(tasks: list[Errand]) -> list[Prepared]:
    from floor_gate.gating.assess import Assessor

    prepared = []
    for task in tasks:
        assessor = Assessor(SplitReader(), task.cache, silent, task.detailed, task.baseline)
        prepared.append(Prepared(task.key, assessor.assess(task.case, with_filter=task.with_filter), assessor.reader))
    return prepared

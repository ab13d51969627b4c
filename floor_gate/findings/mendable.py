"""Which of the mends that keep every meaning a failed split calls for."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from floor_gate.engine.markers import Tables
from floor_gate.findings.analysis import Analysis
from floor_gate.findings.cue import SURE_Z, Cue
from floor_gate.mends.plan import Plan
from floor_gate.mends.registry import MENDS, Planner
from floor_gate.methods.shuffling.giveaways import is_lopsided
from floor_gate.probes.marker import MARKER
from floor_gate.probes.registry import is_of_order


def mends_for(analysis: Analysis) -> list[Planner]:
    """The mends that a split calls for. One may change nothing, if all its rows must be left alone."""
    planners = [] if analysis.passes else [mend.planner(_Leaks(analysis)) for mend in MENDS.values()]
    return [planner for planner in planners if planner]


def subjects_of(plans: Iterable[Plan]) -> list[str]:
    """What is evened out by those that would change something."""
    return [MENDS[plan.name].subject for plan in plans if plan.changes]


class _Leaks(NamedTuple):
    analysis: Analysis

    def through_keys(self, *, with_question: bool) -> bool:
        # A tie between the key and the question may be only a shadow, so for that a cell is not enough.
        if with_question:
            return any(cue.record.of_question and cue.of_keys for cue, _ in self.analysis.cues)
        return any(is_of_order(cell.probe) for cell in self.analysis.failing_cells)

    def through(self, trait: Callable[[str], bool | None]) -> bool:
        sample, result = self.analysis.sample, self.analysis.outcome.result
        cells = [cell for cell in self.analysis.failing_cells if not is_of_order(cell.probe)]
        shown = list(map(trait, sample.in_order(sample.split.texts))) if cells else []
        if not {True, False} <= set(shown):
            return False
        has, applies = np.array([bool(one) for one in shown]), np.array([one is not None for one in shown])
        tolerated = max((test.tolerance or 0.5 for test in result.tests), default=0.5) - 0.5
        named = {cell.stratum or cell.view for cell in cells}
        strata = [sample.strata == at for at, name in enumerate(sample.stratum_names) if name in named]
        for among, target in product([applies, *(applies & stratum for stratum in strata)], sample.targets):
            cue = Cue(sample, MARKER.name, target, has.astype(np.float64))
            edge, held, labels = cue.edge(among), has[among], cue.labels[among]
            table = Tables(held.sum(), (held & labels).sum(), np.array(len(held)), labels.sum())
            if abs(edge.z) >= SURE_Z and (abs(edge.size) >= tolerated or is_lopsided(table)):
                return True
        return False

"""Which of the mends that keep every meaning a failed split calls for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.markers import Tables
from floor_gate.findings.cue import SURE_Z, Cue
from floor_gate.findings.explain import Analysis
from floor_gate.mends.dealing import dealt
from floor_gate.mends.evening import evened
from floor_gate.mends.habits import HABITS, Habit
from floor_gate.mends.plan import Plan
from floor_gate.methods.gate_v2.giveaways import is_lopsided
from floor_gate.splits.split import Split


def mends_for(analysis: Analysis) -> Iterator[Callable[[Split], Plan]]:
    """Those of texts first. One may change nothing, if all its rows must be left alone."""
    if analysis.passes:
        return
    for habit in HABITS.values():
        if _fails(analysis, habit):
            yield partial(evened, habit=habit)
    # A tie between the key and the question may be only the shadow of a lopsided key, or of another cue.
    if any(cue.probe == "context" and is_of_keys(cue) for cue, _ in analysis.cues):
        yield partial(dealt, afresh=True)
    elif any(cell.probe == "position" for cell in analysis.failing_cells):
        yield partial(dealt, afresh=False)


def is_of_keys(cue: Cue) -> bool:
    """Whether it is about the right answer's place in the list, alone or beside the question."""
    feature = cue.feature
    return cue.probe == "position" or (
        cue.probe == "context" and feature is not None and feature.parts[1:2] == ("key",)
    )


def _fails(analysis: Analysis, habit: Habit) -> bool:
    """A probe that sees the habit fails, and the habit alone is sure and too large to tolerate."""
    sample, result = analysis.sample, analysis.outcome.result
    cells = [cell for cell in analysis.failing_cells if cell.probe in habit.seen_by]
    shown = list(map(habit.shown_by, sample.in_order(sample.split.texts))) if cells else []
    if not {True, False} <= set(shown):
        return False
    has, applies = np.array([bool(one) for one in shown]), np.array([one is not None for one in shown])
    tolerated = max((test.tolerance or 0.5 for test in result.tests), default=0.5) - 0.5
    named = {cell.stratum or cell.view for cell in cells}
    strata = [sample.strata == at for at, name in enumerate(sample.stratum_names) if name in named]
    for among in (applies, *(applies & stratum for stratum in strata)):
        for target in sample.targets:
            cue = Cue(sample, "marker", target, has.astype(np.float64))
            edge = cue.edge(among)
            if abs(edge.z) >= SURE_Z and (abs(edge.size) >= tolerated or _gives_away(has[among], cue.labels[among])):
                return True
    return False


def _gives_away(has: Array, labels: Array) -> bool:
    return bool(is_lopsided(Tables(has.sum(), (has & labels).sum(), np.array(len(has)), labels.sum())))


def mends_on_offer(analysis: Analysis) -> list[str]:
    """The names of those that would change something."""
    return [plan.name for mend in mends_for(analysis) if (plan := mend(analysis.split)).changes]

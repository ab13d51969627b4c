"""The mends, in the order in which they are made, and when a split calls for each."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product

import numpy as np

from floor_gate.explain.analysis import Analysis
from floor_gate.explain.cue import SURE_Z, Cue
from floor_gate.fixing.mends.dealing import dealt
from floor_gate.fixing.mends.habits import HABITS, evened
from floor_gate.fixing.mends.plan import KEYS, Plan
from floor_gate.stats.engine.markers import Tables
from floor_gate.stats.methods.shuffling.giveaways import is_lopsided
from floor_gate.stats.probes.catalogue import MARKER
from floor_gate.stats.probes.registry import is_of_order

Planner = Callable[..., Plan]  # It takes a split. The one for keys also takes `left`.
# What each mend evens out, in words.
SUBJECTS = {habit.name: habit.subject for habit in HABITS} | {KEYS: "the right answer's place in the list"}


def mends_for(analysis: Analysis) -> list[Planner]:
    """Return the mends that suit a split. One may change nothing, if all its rows must be left alone."""
    if analysis.passes:
        return []
    mends: list[Planner] = [partial(evened, habit=one) for one in HABITS if _leaks_through(one.shown_by, analysis)]
    # A cell that ties the key to the question may only echo another cue, so dealing afresh needs a finding.
    afresh = any(cue.definition.of_question and cue.of_keys for cue in analysis.cues)
    if afresh or any(is_of_order(cell.probe) for cell in analysis.failing_cells):
        mends.append(partial(dealt, afresh=afresh))
    return mends


def subjects_of(plans: Iterable[Plan]) -> list[str]:
    """Say in words what these plans even out, leaving out the plans that change nothing."""
    return [SUBJECTS[plan.name] for plan in plans if plan.changes]


def _leaks_through(trait: Callable[[str], bool | None], analysis: Analysis) -> bool:
    """Say whether a trait of the texts goes with a label, surely and too strongly to tolerate."""
    sample, result = analysis.sample, analysis.outcome.result
    cells = [cell for cell in analysis.failing_cells if not is_of_order(cell.probe)]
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

"""What a remedy aims at: a split with no cue, or a change that the gate lets through."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.markers import Feature
from floor_gate.findings.cue import Cue
from floor_gate.findings.explain import Analysis
from floor_gate.findings.mendable import mends_for
from floor_gate.findings.pipeline import examine, settings_of
from floor_gate.findings.report import Examination, Judgement
from floor_gate.mends.names import KEYS
from floor_gate.mends.plan import Plan
from floor_gate.methods.gate_v2.method import probe_sample
from floor_gate.methods.outcome import Outcome
from floor_gate.splits.sample import arrange


@dataclass(frozen=True)
class Aim:
    """Each array marks items of the whole split."""

    whole: Analysis
    judgement: Judgement | None = None  # Of the change since a base.
    blamed: Array | None = None  # Those that the change test holds against it. No other is then to be changed.
    borrowed: Array | None = None  # Older ones that they are set beside.
    features: frozenset[Feature] = frozenset()  # Those that the change test holds against it.

    @property
    def is_met(self) -> bool:
        return not self.judgement.decision.faults if self.judgement else self.whole.outcome.result.passes

    @cached_property
    def items(self) -> Array:
        """For each item of `analysis`, its number in the whole split."""
        if self.blamed is None:
            return np.arange(len(self.whole.split.texts))
        return np.flatnonzero(self.blamed | self.borrowed)

    @cached_property
    def analysis(self) -> Analysis:
        """With the cues that stand in the way."""
        return self.analysis_in(self)

    def analysis_in(self, later: Aim) -> Analysis:
        """The same rows in another version of the split, with the cues that count against that one."""
        if self.blamed is None:
            return later.whole
        declaration, result = later.whole.declaration, later.whole.outcome.result
        split = replace(later.whole.split.subset(self.items), strata=None)
        sample = probe_sample(declaration.procedure, arrange(split), settings_of(declaration))
        change = later.judgement.change if later.judgement else None
        cells = [cell for cell in (change.cells if change else ()) if cell.probe in sample.probes]
        of_rows = {
            "status": "NOT_CERTIFIED" if cells else "CERTIFIED",
            "kept": result.units,
            "repeats": 0,
            "tests": [result.tests[0].model_copy(update={"passed": not cells, "cells": cells})],
        }
        return Analysis(declaration, split, Outcome(result.model_copy(update=of_rows), [], sample), later._is_blamed)

    def _is_blamed(self, cue: Cue) -> bool:
        """The rows may also show a word or place that the base has as much of, and that the gate does not mind."""
        if not cue.feature or any(one.feature in self.features for one in (cue, *cue.shadows)):
            return True
        return cue.measure is not None and cue.measure.name in cue.seen_by

    def may_change(self, item: int) -> bool:
        return not self.is_met and (self.blamed is None or bool(self.blamed[item]))

    def plans(self) -> Iterator[Plan]:
        """The mends that it calls for. Each builds on the texts of those before it."""
        split = self.whole.split
        for mend in () if self.is_met else mends_for(self.analysis):
            plan = mend(split)
            if self.blamed is not None and plan.name == KEYS:
                plan = mend(split.subset(np.flatnonzero(self.blamed)))  # Evenly among themselves.
            elif self.blamed is not None:
                plan = plan.without(split, set(split.rows[~self.blamed].tolist()))
            yield plan
            split = replace(split, texts=[plan.texts.get(item, text) for item, text in enumerate(split.texts)])

    def examination(self) -> Examination:
        """The whole split's result, with only those findings and mends that stand in the way."""
        examination = examine(self.whole)
        if self.blamed is None and not self.is_met:
            return examination
        findings = [] if self.is_met else self.analysis.findings()
        mends = [plan.name for plan in self.plans() if plan.changes]
        return examination.model_copy(update={"findings": findings, "mends": mends})

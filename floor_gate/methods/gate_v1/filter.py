"""The filter: does a large subset exist that the in-family probes cannot read?"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.markers import MarkerScan
from floor_gate.methods.outcome import Drop, Settings
from floor_gate.methods.results import Round
from floor_gate.methods.shuffling.balance import STEP, balancing_groups, favouring_groups, top_feature
from floor_gate.methods.shuffling.family import Evidence, Family
from floor_gate.probes.floor import HELD_OUT
from floor_gate.probes.probed import Probed

QUICK_SCREEN, FULL_SCREEN = 19, 199
STOP_AT = 0.20

Step = tuple[Array, str]  # Groups of the current sample, and why they go.


@dataclass
class Filtered:
    kept: Array  # Marks the groups of the whole sample.
    rounds: list[Round] = field(default_factory=list)
    drops: list[Drop] = field(default_factory=list)
    stopped_at_floor: bool = False


def run_filter(whole: Probed, floor: int, settings: Settings) -> Filtered:
    state = Filtered(kept=~whole.repeats)
    if whole.repeats.any():
        state.drops.append(Drop(whole.items[whole.repeats[whole.groups.parts]], "it repeats another row"))
    sample = whole.only(whole.probes.keys() - {probe.name for probe in HELD_OUT}).take(state.kept)
    while True:
        settings.progress(f"looking for a clean subset, {sample.units():,} units left")
        family = Family(sample)
        evidence = family.run(QUICK_SCREEN)
        if evidence and evidence[0].p > 1 / (QUICK_SCREEN + 1):
            evidence = family.run(FULL_SCREEN)
        state.rounds.append(Round(units=sample.units(), p=[evidence[0].p if evidence else 1.0]))
        if not evidence or evidence[0].p >= STOP_AT:
            return state
        staying = np.ones(len(sample.group_sizes), dtype=bool)
        for groups, reason in _steps(family, evidence):
            trial = staying.copy()
            trial[groups] = False
            if sample.units(trial) < floor or 2 * trial.sum() < len(whole.group_sizes):
                break
            state.drops.append(Drop(sample.items[(staying & ~trial)[sample.groups.parts]], reason))
            staying = trial
        if staying.all():
            state.stopped_at_floor = True
            return state
        state.kept[state.kept] = staying
        del family
        sample = sample.take(staying)


def _steps(family: Family, evidence: list[Evidence]) -> list[Step]:
    for cell in evidence:
        if cell.p < STOP_AT and (scan := family.scans.get(cell.key.probe)):
            return _balance_features(family.sample, scan, cell)
    worst = evidence[0]
    return [
        (favouring_groups(family.sample, worst), f"its label shows in {family.sample.probes[worst.key.probe].reads}")
    ]


def _balance_features(sample: Probed, scan: MarkerScan, cell: Evidence) -> list[Step]:
    """Balance the top feature, then others that beat every permutation, until 5% has gone.

    One screen for each feature would take thousands of rounds on a large split.
    """
    labels = sample.labels == cell.key.target
    staying = np.ones(len(sample.group_sizes), dtype=bool)
    steps: list[Step] = []
    while staying.mean() > 1 - STEP:
        column, statistic, table = top_feature(scan, labels, staying[sample.groups.parts])
        if steps and statistic <= cell.statistics[1:].max():
            break
        groups = balancing_groups(sample, scan.markers.holders(column), labels, table, staying)
        if not len(groups):
            break
        staying[groups] = False
        feature = sample.probes[cell.key.probe].describe(scan.markers.feature(column))
        steps.append((groups, f"too many texts of one label {feature}"))
    return steps

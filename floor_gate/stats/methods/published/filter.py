"""The published size floor and filter."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.stats.methods.outcome import Drop, MethodOptions
from floor_gate.stats.methods.published.gates import FOLD_SEED, in_family_test
from floor_gate.stats.methods.published.units import Parts, Scoring, Units
from floor_gate.stats.methods.results import FLOOR_UNITS, Round, Test

SCREEN_PERMUTATIONS, SCREEN_SEED, STOP_AT = 200, 7, 0.20
STEP = 0.05
RATE_SEEDS = range(11, 16)
RATE_PROBES = ("lexicality", "words", "length", "shape")


@dataclass(frozen=True)
class Floor:
    """The fewest units that the filter may leave."""

    paired: bool
    units: int

    @classmethod
    def of(cls, source: Units, min_units: int) -> Floor:
        least = FLOOR_UNITS if source.paired else 2 * FLOOR_UNITS
        return cls(source.paired, max(math.ceil(len(source) / 2), least, min_units))

    def holds(self, labels: Array) -> bool:
        if self.paired:
            return len(labels) // 2 >= self.units
        ones = int(labels.sum())
        return len(labels) >= self.units and min(ones, len(labels) - ones) >= FLOOR_UNITS


@dataclass
class FilteredUnits:
    kept: Units
    first_screens: list[Test] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    drops: list[Drop] = field(default_factory=list)
    stopped_at_floor: bool = False


def run_filter(source: Units, floor: Floor, options: MethodOptions) -> FilteredUnits:
    state = FilteredUnits(source)
    while True:
        units = state.kept
        share_done = (len(source) - len(units)) / max(len(source) - floor.units, 1)
        options.progress(f"looking for a clean subset, {len(units):,} of {len(source):,} left", share_done)
        screens = _screens(units)
        state.first_screens = state.first_screens or [
            screen.model_copy(update={"threshold": STOP_AT, "passed": screen.p >= STOP_AT}) for screen in screens
        ]
        state.rounds.append(Round(units=len(units), p=[screen.p for screen in screens]))
        if all(screen.p >= STOP_AT for screen in screens):
            return state
        staying = np.ones(len(units), dtype=bool)
        staying[_most_cued(units)] = False
        items_staying = np.repeat(staying, units.step)
        if not floor.holds(units.labels[items_staying]):
            state.stopped_at_floor = True
            return state
        reason = f"the in-family probes call it most consistently, in round {len(state.rounds)}"
        state.drops.append(Drop(units.items[~items_staying], reason))
        state.kept = units.take(staying)


def _screens(units: Units) -> list[Test]:
    if not units.paired:
        return [in_family_test("source_screen_unpaired", units, SCREEN_PERMUTATIONS, SCREEN_SEED)]
    return [
        in_family_test("source_screen_paired", replace(units, strata=None), SCREEN_PERMUTATIONS, SCREEN_SEED),
        in_family_test("source_screen_unpaired", units.unpaired(), SCREEN_PERMUTATIONS, FOLD_SEED),
    ]


def _most_cued(units: Units) -> Array:
    """Return the 5% of units that the probes guess most consistently, whether rightly or wrongly."""
    count = max(1, round(STEP * len(units)))
    order = np.argsort(-np.abs(_cue_rates(units) - 0.5), kind="stable")
    if units.paired:
        return order[:count]
    is_one = units.labels[order] == 1
    ones = round(count * int(is_one.sum()) / len(units))
    return np.concatenate([order[is_one][:ones], order[~is_one][: count - ones]])


def _cue_rates(units: Units) -> Array:
    """Return, for each unit, the share of probes and fold seeds that guess its label rightly."""
    rated = replace(units, built={name: units.built[name] for name in RATE_PROBES})
    calls = np.zeros(len(units))
    for seed in RATE_SEEDS:
        scoring = Scoring(rated, seed)
        whole = Parts(scoring, np.zeros(len(units), dtype=np.int64))
        for column in scoring.scores(scoring.observed).values():
            direction = 1 if whole.areas(column, scoring.observed).auroc[0, 0] >= 0.5 else -1
            scores = column[:, 0]
            if units.paired:
                margins = scores[1::2] - scores[0::2]
            else:
                margins = (scores - np.median(scores)) * np.where(units.labels == 1, 1, -1)
            calls += direction * margins > 0
    return calls / (len(RATE_SEEDS) * len(RATE_PROBES))

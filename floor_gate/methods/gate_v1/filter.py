"""The filter: does a large subset exist that the in-family probes cannot read?"""

from __future__ import annotations

from floor_gate.methods.outcome import Settings
from floor_gate.methods.results import Round
from floor_gate.methods.shuffling.balance import favouring_groups
from floor_gate.methods.shuffling.family import Evidence, Family
from floor_gate.methods.shuffling.filtering import Filtered, Step, balance_features
from floor_gate.probes.floor import HELD_OUT
from floor_gate.probes.probed import Probed
from floor_gate.splits.sample import FOLD_ASSIGNMENTS

QUICK_SCREEN, FULL_SCREEN = 19, 199
STOP_AT = 0.20


def run_filter(whole: Probed, floor: int, settings: Settings) -> Filtered:
    state = Filtered.without_repeats(whole)
    sample = whole.only(whole.probes.keys() - {probe.name for probe in HELD_OUT}).take(state.kept)
    while True:
        settings.progress(f"looking for a clean subset, {len(sample.items):,} texts left", state.share_done)
        family = Family(sample)
        evidence = family.run(QUICK_SCREEN)
        if evidence and evidence[0].p > 1 / (QUICK_SCREEN + 1):
            evidence = family.run(FULL_SCREEN)
        state.rounds.append(Round(units=sample.units(), p=[evidence[0].p if evidence else 1.0]))
        if not evidence or evidence[0].p >= STOP_AT:
            return state
        staying = state.drop(sample, _steps(family, evidence), sample.units, floor)
        if state.stopped_at_floor:
            return state
        del family
        sample = sample.take(staying)


def _steps(family: Family, evidence: list[Evidence]) -> list[Step]:
    for cell in evidence:
        if cell.p < STOP_AT and (scan := family.scans.get(cell.key.probe)):
            return balance_features(family.sample, cell.key, scan, cell.statistics[1:].max())
    worst = evidence[0]
    return [
        (
            favouring_groups(family.sample, worst, FOLD_ASSIGNMENTS),
            f"its label shows in {family.sample.probes[worst.key.probe].reads}",
        )
    ]

"""The filter of `gate-v2`: does a large subset exist in which no cue reaches the tolerance?"""

from __future__ import annotations

from floor_gate.stats.engine.markers import MarkerScan
from floor_gate.stats.methods.outcome import MethodOptions
from floor_gate.stats.methods.results import GIVEAWAY_VIEW, Round
from floor_gate.stats.methods.shuffling.family import Evidence
from floor_gate.stats.methods.shuffling.filtering import Filtered, Step, balance_features, favouring_groups
from floor_gate.stats.methods.shuffling.permutation_tests import CellsByTest, PermutationTests, p_of
from floor_gate.stats.probes.probed import Probed

QUICK_SCREEN, FULL_SCREEN = 19, 99
STOP_AT = 0.20


def run_filter(whole: Probed, first: list[Evidence], settings: MethodOptions) -> Filtered:
    """Drop groups until no large cue is left. `first` are the whole split's remaining cells, as the first screen."""
    state = Filtered.without_repeats(whole)
    seen = whole.only([name for name, probe in whole.probes.items() if not probe.held_out])
    sample, cells = seen, first
    if whole.repeats.any():
        sample = seen.take(state.kept)
        cells = _screen(sample, settings.tolerance)
    while True:
        settings.progress(f"looking for a clean subset, {len(sample.items):,} texts left", state.share_done)
        state.rounds.append(Round(units=sample.effective_units(), p=[p_of(cells)]))
        if p_of(cells) >= STOP_AT:
            return state
        cell = _first_to_mend(sample, cells)
        staying = state.drop(sample, _steps(sample, cell), settings.floor)
        if state.stopped_at_floor:
            return state
        # While the probe that was just worked on still beats every shuffle, the others need no screen.
        sample = sample.only([cell.key.probe]).take(staying)
        permutation_tests = PermutationTests(sample, settings.tolerance)
        cells = list(filter(_is_blatant, remaining(permutation_tests, permutation_tests.look(QUICK_SCREEN))))
        if not cells:
            sample = seen.take(state.kept)
            cells = _screen(sample, settings.tolerance)


def _screen(sample: Probed, tolerance: float) -> list[Evidence]:
    permutation_tests = PermutationTests(sample, tolerance)
    cells = remaining(permutation_tests, permutation_tests.look(QUICK_SCREEN))
    return cells if any(map(_is_blatant, cells)) else remaining(permutation_tests, permutation_tests.look(FULL_SCREEN))


def remaining(permutation_tests: PermutationTests, look: CellsByTest) -> list[Evidence]:
    """The cells that the filter must bring down, surest first."""
    large = filter(permutation_tests.is_large, look.giveaways + look.family)
    cells = [cell for cell in large if not permutation_tests.sample.probes[cell.key.probe].held_out]
    return sorted(cells, key=lambda cell: cell.p)


def _is_blatant(cell: Evidence) -> bool:
    """Whether it is so far beyond every shuffle that more shuffles, or more probes beside it, would not clear it."""
    shuffled = cell.statistics[1:]
    if cell.key.view == GIVEAWAY_VIEW:
        return bool(cell.statistics[0] > max(2 * shuffled.max(), 20))
    return bool(cell.statistics[0] > shuffled.max() and cell.z > 3)


def _first_to_mend(sample: Probed, cells: list[Evidence]) -> Evidence:
    """The cell to work on: a word or place first, which costs least; a blend only if none of its parts stands out."""
    cells = [cell for cell in cells if cell.p < STOP_AT]
    single = [cell for cell in cells if cell.key.probe in sample.scans]
    as_sure = [cell for cell in cells if cell.p == cells[0].p and cell.key.view != GIVEAWAY_VIEW]
    return (single or [cell for cell in as_sure if cell.key.probe not in sample.blends] or cells)[0]


def _steps(sample: Probed, cell: Evidence) -> list[Step]:
    probe = cell.key.probe
    if probe in sample.scans or cell.key.view == GIVEAWAY_VIEW:
        scan = MarkerScan(sample.named_features[probe])
        return balance_features(sample, cell.key, scan, max(cell.statistics[1:].max(), cell.statistics[0] / 4))
    return [(favouring_groups(sample, cell), f"its label shows in {sample.probes[probe].reads}")]

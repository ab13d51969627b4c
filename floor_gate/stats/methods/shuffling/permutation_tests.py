"""The family and the giveaway test, run on the same shuffles."""

from __future__ import annotations

import numpy as np

from floor_gate.core.progress import Progress, silent
from floor_gate.stats.engine.ranks import astar
from floor_gate.stats.methods.results import GIVEAWAY_VIEW
from floor_gate.stats.methods.shuffling.family import Evidence, Family
from floor_gate.stats.methods.shuffling.giveaways import GiveawayTest
from floor_gate.stats.probes.probed import Probed

# A blend sums cues that are each tolerated, and names none to mend. So it may be as large as three of them.
BLEND_ALLOWANCE = 3
# A pass is provisional while a large cell leads its own shuffles by this many standard deviations.
STANDS_OUT = 3.5


class PermutationTests:
    """Both tests of one sample.

    Giveaways stay out of the family: their G is 0 in most shuffles, so its z would swamp the other cells'.
    """

    def __init__(self, sample: Probed, tolerance: float, progress: Progress = silent) -> None:
        self.sample = sample
        self.family = Family(sample, progress)
        self.giveaways = GiveawayTest(sample)
        self.tolerance = tolerance

    def cells(self, shuffles: int) -> list[Evidence]:
        """Run both tests up to this many shuffles in all, and return the cells of the giveaways, then the family's."""
        return self.giveaways.run(shuffles) + self.family_cells(shuffles)

    def family_cells(self, shuffles: int) -> list[Evidence]:
        return [self._at_its_largest(cell) for cell in self.family.run(shuffles)]

    def is_large(self, cell: Evidence) -> bool:
        """Say whether a cell is too large to tolerate. A giveaway always is, since it gives its rows away."""
        allowance = (self.tolerance - 0.5) * (BLEND_ALLOWANCE if cell.key.probe in self.sample.blends else 1)
        return cell.key.view == GIVEAWAY_VIEW or cell.size >= round(0.5 + allowance, 6)

    def _at_its_largest(self, cell: Evidence) -> Evidence:
        """If a cell's surest stratum or feature is under the tolerance, put one that is over it in its place.

        The replacement must beat every shuffle. Without this, a sure but slight cue would hide a large one.
        """
        if self.is_large(cell):
            return cell
        if cell.strata is not None:
            statistics, areas = cell.strata
        elif scan := self.family.scans.get(cell.key.probe):
            tables = scan.tables(self.sample.labels == cell.key.target)
            statistics, areas = scan.g(tables), tables.auroc()
        else:
            return cell
        rivals = np.flatnonzero((statistics > cell.statistics[1:].max()) & (astar(areas) >= self.tolerance))
        if not len(rivals):
            return cell
        rival = int(rivals[statistics[rivals].argmax()])
        stratum = None if cell.strata is None else rival
        return cell._replace(aurocs=np.append(areas[rival], cell.aurocs[1:]), stratum=stratum)


def p_of(cells: list[Evidence]) -> float:
    """Return a test's p, given its cells with the worst first."""
    return cells[0].p if cells else 1.0

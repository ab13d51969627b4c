"""Which of a batch's cues count against it: those that make the split worse than it was."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from floor_gate.changes.batch import Batch, Pool
from floor_gate.changes.leans import Lean, evident_in
from floor_gate.changes.suspects import Lineup, Suspect
from floor_gate.methods.gate_v2.screening import STANDS_OUT
from floor_gate.methods.gate_v2.trial import Trial

# Shuffles, and the largest p that goes on to the next look or, at the last two, that fails. A cue that leads its own
# shuffles goes on too, since one freak shuffle of another cell can outrank it.
LOOKS = ((39, 0.05), (199, 0.02), (999, 0.003), (1999, 0.003))
_SURE_Z, VISIBLE_Z = 3, 2
_NEARLY_AS_SURE = 0.8
_MOSTLY = 0.5
_SHOWS_OLD_CUES = 60  # So many rows of a leaky split are seldom clear, so a look at them alone would be wasted.
_COMMON = 0.1  # Of the base's texts.


class Bar(NamedTuple):
    """How far beyond the base a cue must be."""

    scores: float  # In standard errors.
    feature: float  # Higher, since there are so many features.
    rise: float  # The G for a feature's being commoner on its label, which a rare one passes first.


FOR_A_CHANGE = Bar(3, 3.9, 15)  # Both of a feature's are p = 0.0001.
# The rows outside a baseline are looked at again with every commit, and each look is a chance to be unlucky.
FOR_GROWTH = Bar(4, 4.5, 24)


@dataclass(frozen=True)
class Weighed:
    tested: bool
    against: list[Suspect] = field(default_factory=list)
    counterweight: bool = False


def weigh(batch: Batch, bar: Bar, failing_at_base: Collection[str]) -> Weighed:
    """Each look is taken only if the one before left something that would count."""
    if not batch.is_testable:
        return Weighed(tested=False)
    tolerance = batch.settings.tolerance
    if not (failing_at_base and batch.rows.sum() >= _SHOWS_OLD_CUES):
        first = Trial(batch.alone(), tolerance).look(LOOKS[0][0])
        if not any(cell.p <= LOOKS[0][1] or cell.lead >= STANDS_OUT for cell in (*first.family, *first.giveaways)):
            return Weighed(tested=True)
    lineup, excuses = Lineup(batch.pool, tolerance, words_only=batch.words_only), _Excuses(batch.pool, failing_at_base)

    def counted(worse: list[Suspect]) -> Weighed:
        counterweight = bool(worse) and excuses.is_counterweight([suspect.lean for suspect in worse])
        against = [
            suspect
            for suspect in worse
            if is_a_new_word(suspect.lean) or not (counterweight or excuses.mends_as_much(suspect.lean))
        ]
        return Weighed(True, against, counterweight)

    for shuffles, line in LOOKS:
        worse = [suspect for suspect in lineup.suspects(shuffles, line) if _is_worse(suspect, bar)]
        weighed = counted([suspect for suspect in worse if suspect.p <= line])
        is_decided = line == LOOKS[-1][1] if weighed.against else not counted(worse).against
        if is_decided:
            break
    return weighed


def _is_worse(suspect: Suspect, bar: Bar) -> bool:
    """Well beyond the base, and not mostly what the removed rows had already."""
    lean = suspect.lean
    z = lean.tested.z_beyond(lean.base)
    is_beyond = (z >= bar.feature or suspect.rise >= bar.rise) if lean.cue.columns else z >= bar.scores
    if not is_beyond or z <= 0:
        return False
    return lean.pool.replaced * (lean.removed.size - lean.base.size) < _MOSTLY * (lean.tested.size - lean.base.size)


def is_a_new_word(lean: Lean) -> bool:
    """Nothing excuses a giveaway word or mark, unless the base has it often, or on the other side."""
    cue = lean.cue
    if not (cue.giveaway and cue.markers and cue.feature and cue.feature.kind == "token"):
        return False
    at_base = cue.markers.holders(cue.columns[0], as_written=True)[lean.pool.base]
    is_rare = bool(at_base.sum() <= _COMMON * len(at_base))
    return is_rare and lean.base.z > -VISIBLE_Z and lean.removed.z > -VISIBLE_Z


@dataclass
class _Excuses:
    pool: Pool
    failing_at_base: Collection[str]

    def is_counterweight(self, leans: list[Lean]) -> bool:
        """Opposing one of the base's cues must be the main thing that it does, not a side effect of a new cue."""
        # Among options, the base's cues are measured inside questions, and like is compared with like.
        alike = [lean for lean in leans if lean.cue.inside_questions == self.pool.sample.has_options]
        surest = max((lean.tested.z for lean in alike if not lean.cue.fitted), default=0)
        return self._opposition >= max(_SURE_Z, _NEARLY_AS_SURE * surest)

    def mends_as_much(self, lean: Lean) -> bool:
        """Mending one cue may uncover the next, and has then made nothing worse."""
        return self._mended > 0 and lean.tested.size - max(lean.base.size, 0) <= self._mended

    @cached_property
    def _opposition(self) -> float:
        if not self.failing_at_base:
            return 0
        cues = [
            lean
            for lean in evident_in(self.pool, self.pool.base, VISIBLE_Z)
            if lean.cue.probe in self.failing_at_base or lean.base.z >= _SURE_Z + 1
        ]
        return max((-lean.tested.z for lean in cues), default=0)

    @cached_property
    def _mended(self) -> float:
        """The largest fall in any cue of the removed rows."""
        if not self.pool.replaced:
            return 0
        cues = evident_in(self.pool, self.pool.removed, _SURE_Z)
        return self.pool.replaced * max((lean.removed.size - max(lean.tested.size, 0) for lean in cues), default=0)

"""A few rows at a time: all that an accepted split has gained since its baseline, tested together."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from floor_gate.changes.batch import Batch
from floor_gate.changes.leans import Lean
from floor_gate.changes.suspects import Suspect
from floor_gate.changes.weighing import FOR_GROWTH, weigh
from floor_gate.engine.arrays import Array

_UNLIKELY = 0.003


@dataclass(frozen=True)
class Grown:
    tested: bool
    against: list[Suspect] = field(default_factory=list)  # The cues that the change adds to.
    leaked_before: bool = False


def weigh_growth(outside: Batch, new: Array, failing_at_base: Collection[str]) -> Grown:
    """`new` marks the groups that this change brings.

    The change that tips the rows over the line is blocked. Once they are over it, as after an override, half of
    all ordinary rows would add to their cue, so a change is blocked only if luck cannot explain its share.
    """
    together = weigh(replace(outside, foremost=new), FOR_GROWTH, failing_at_base)
    if not together.against:
        return Grown(together.tested)
    leaked_before = bool(weigh(replace(outside, rows=outside.rows & ~new), FOR_GROWTH, failing_at_base).against)
    limit = _UNLIKELY if leaked_before else 0.5
    against = [suspect for suspect in together.against if _luck(suspect.lean, new[outside.split.groups]) <= limit]
    return Grown(True, against, leaked_before)


def _luck(lean: Lean, new_items: Array) -> float:
    """The chance that as many accepted rows as the change brings would add to the cue as often."""
    pool = lean.pool
    own = pool.rows.copy()
    own[pool.rows] = new_items[pool.origins[pool.rows]]
    adds = lean.cue.favour > 0
    of_change, of_base = adds[pool.groups_in(own)], adds[pool.groups_in(pool.base)]
    if lean.cue.fitted:  # Its scores for the base come from another model, whose AUROC says how often it is right.
        rate = min(0.5 + max(lean.base.size, 0), 0.999)
    else:
        rate = (int(of_base.sum()) + 0.5) / (len(of_base) + 1)
    return _binomial_tail(int(of_change.sum()), len(of_change), rate)


def _binomial_tail(hits: int, trials: int, rate: float) -> float:
    """The mid-p, in which the observed count has half its weight: one row in one is then under a half at any rate."""
    from scipy.special import bdtrc

    return math.fsum(float(bdtrc(count, trials, rate)) for count in (hits - 1, hits)) / 2

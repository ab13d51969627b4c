"""A few rows at a time: all that an accepted split has gained since its baseline, tested together."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from floor_gate.changes.batch import Batch, Pool
from floor_gate.changes.leans import Lean, evident_in
from floor_gate.changes.suspects import Suspect
from floor_gate.changes.weighing import FOR_GROWTH, VISIBLE_Z, is_a_new_word, weigh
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


def weigh_edits(altered: Batch, edited: Array, failing_at_base: Collection[str]) -> list[Suspect]:
    """The giveaways of the `altered` rows that this change's edits bring into more rows.

    The baseline does not hold what a row was before, and the leakiest rows are the likeliest to be edited. So
    that the rows have a giveaway is not enough: a typo fix leaves it as it was, and passes.
    """
    own = edited[altered.split.groups]
    together = weigh(replace(altered, foremost=edited), FOR_GROWTH, failing_at_base).against
    against = [suspect for suspect in together if _luck(suspect.lean, own) <= 0.5]
    if not against:
        return []
    pool = against[0].lean.pool
    mended = max((-_rows_gained(old, own) for old in evident_in(pool, pool.base | pool.removed, VISIBLE_Z)), default=0)
    earlier = replace(altered, rows=altered.rows & ~edited, removed=np.zeros_like(altered.removed))
    known = {suspect.lean.cue.feature for suspect in weigh(earlier, FOR_GROWTH, failing_at_base).against}
    return [
        suspect
        for suspect in against
        if (is_a_new_word(suspect.lean) or _rows_gained(suspect.lean, own) > mended)
        and (suspect.lean.cue.feature not in known or _luck(suspect.lean, own) <= _UNLIKELY)
    ]


def _own_groups(pool: Pool, own_items: Array) -> Array:
    own = pool.rows.copy()
    own[pool.rows] = own_items[pool.origins[pool.rows]]
    return pool.groups_in(own)


def _rows_gained(lean: Lean, own_items: Array) -> int:
    """How many of the change's rows add to the cue. Edited ones count only for how they differ from what they were."""
    pool, signs = lean.pool, np.sign(lean.cue.favour)
    own, removed = signs[_own_groups(pool, own_items)], signs[pool.groups_in(pool.removed & ~pool.tested)]
    return int(own.sum() - removed.sum() if len(removed) else (own > 0).sum())


def _luck(lean: Lean, own_items: Array) -> float:
    """The chance that as many accepted rows as the change brings would add to the cue as often."""
    pool = lean.pool
    if lean.cue.fitted:  # Its scores for the base come from another model, whose AUROC says how often it is right.
        rate = min(0.5 + max(lean.base.size, 0), 0.999)
    else:
        adds = lean.cue.favour[pool.groups_in(pool.base)] > 0
        rate = (int(adds.sum()) + 0.5) / (len(adds) + 1)
    rows = int(_own_groups(pool, own_items).sum())
    return _binomial_tail(min(max(_rows_gained(lean, own_items), 0), rows), rows, rate)


def _binomial_tail(hits: int, trials: int, rate: float) -> float:
    """The mid-p, in which the observed count has half its weight: one row in one is then under a half at any rate."""
    from scipy.special import bdtrc

    return math.fsum(float(bdtrc(count, trials, rate)) for count in (hits - 1, hits)) / 2

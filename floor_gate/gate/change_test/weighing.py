"""Which of a batch's cues count against it: those that make the split worse than it was."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from floor_gate.gate.change_test import thresholds
from floor_gate.gate.change_test.batch import Batch
from floor_gate.gate.change_test.cues import BatchCue, CueSearch, evident_in, is_clear
from floor_gate.gate.change_test.thresholds import COMMON, SURE_Z, UNLIKELY, VISIBLE_Z, Threshold
from floor_gate.stats.ceiling import twin_sets


class BatchResult(NamedTuple):
    """What the test of one batch found."""

    tested: bool
    against: Sequence[BatchCue] = ()
    counterweight: bool = False
    leaked_before: bool = False  # The batch had a cue without this change's rows.


def weigh(batch: Batch, threshold: Threshold = thresholds.FOR_A_CHANGE) -> BatchResult:
    """Test a batch against its base.

    Twins lean against every cue of their originals. So a cue counts only if it is still there beside those.
    """
    result = _weigh(batch, threshold)
    if not result.against:
        return result
    whole, groups = batch.rows.copy(), batch.split.groups
    for rows in twin_sets(batch.split):
        members = groups[[row.start for row in rows]]
        whole[members] |= batch.rows[members].any()
    if (whole != batch.rows).any() and not _weigh(replace(batch, rows=whole), threshold).against:
        return BatchResult(tested=True, counterweight=True)
    return result


def _weigh(batch: Batch, threshold: Threshold) -> BatchResult:
    """Test just these rows, shuffling on only while a cue is left that could count."""
    if not batch.is_testable:
        return BatchResult(tested=False)
    if is_clear(batch):
        return BatchResult(tested=True)
    search, opposition, mended = CueSearch(batch), cache(lambda: _opposition(batch)), cache(lambda: _mended(batch))

    def without_excused(worse: list[BatchCue]) -> BatchResult:
        # Opposing an older cue must be the main thing that it does. Like is compared with like.
        alike = [cue.in_batch.z for cue in worse if cue.inside_questions == cue.sample.has_options and not cue.fitted]
        counterweight = bool(worse) and opposition() >= max(SURE_Z, thresholds.NEARLY_AS_SURE * max(alike, default=0))

        def is_uncovered(cue: BatchCue) -> bool:
            return mended() > 0 and cue.in_batch.size - max(cue.base.size, 0) <= mended()

        against = [cue for cue in worse if _is_a_new_word(cue) or not (counterweight or is_uncovered(cue))]
        return BatchResult(True, against, counterweight)

    for shuffles, line in thresholds.ROUNDS:
        worse = [cue for cue in search.cues(shuffles, line) if _is_worse(cue, threshold)]
        result = without_excused([cue for cue in worse if cue.p <= line])
        fails = bool(result.against) and line == UNLIKELY
        if fails or not (result.against or without_excused(worse).against):
            break
    return result


def weigh_growth(outside: Batch) -> BatchResult:
    """Test the rows outside a baseline together, and blame this change for the cues that it adds to.

    The change that tips the rows over the line is blocked. Once they are over it, as after an override, half of
    all ordinary rows would add to their cue, so a change is blocked only if luck cannot explain its share.
    """
    together = weigh(outside, thresholds.SINCE_BASELINE)
    if not together.against:
        return together
    leaked = bool(_earlier_cues(outside))

    def is_added_to(cue: BatchCue) -> bool:
        if not outside.against_chance:
            return _p_of_own_share(cue) <= (UNLIKELY if leaked else 0.5)
        own = cue.pool.own
        return cue.among(own).z >= SURE_Z if leaked else bool(cue.favour[cue.pool.groups_in(own)].sum() > 0)

    return BatchResult(True, list(filter(is_added_to, together.against)), leaked_before=leaked)


def weigh_edits(altered: Batch) -> list[BatchCue]:
    """Test the rows that differ from a baseline together, and blame this change for the giveaways that it spreads.

    The baseline does not hold what a row was before, and the leakiest rows are the likeliest to be edited. So
    that they have a giveaway is not enough: a typo fix leaves it as it was, and a mend takes out as much as it adds.
    """
    found = weigh(altered, thresholds.SINCE_BASELINE).against
    # What many of the other texts have, and many lack, does not give these rows away among them.
    spread = [cue for cue in found if _p_of_own_share(cue) <= 0.5 and not COMMON < _share_at_base(cue) < 1 - COMMON]
    if not spread:
        return []
    pool, known = altered.pool, {cue.feature for cue in _earlier_cues(altered)}
    mended = max((-_rows_gained(cue) for cue in evident_in(pool, pool.base | pool.removed, VISIBLE_Z)), default=0)
    unexcused = [cue for cue in spread if _is_a_new_word(cue) or _rows_gained(cue) > mended]
    return [cue for cue in unexcused if cue.feature not in known or _p_of_own_share(cue) <= UNLIKELY]


def _is_worse(cue: BatchCue, threshold: Threshold) -> bool:
    """Say whether a cue is well beyond the base's, and the removed rows account for under half of the excess."""
    z = cue.in_batch.z_beyond(cue.base)
    is_beyond = (z >= threshold.feature or cue.rise >= threshold.rise) if cue.columns else z >= threshold.scores
    excess = cue.in_batch.size - cue.base.size
    return is_beyond and z > 0 and cue.pool.replaced * (cue.removed.size - cue.base.size) < excess / 2


def _is_a_new_word(cue: BatchCue) -> bool:
    """Say whether a cue is a giveaway word or mark that was rare and did not lean the other way. None is excused."""
    if not (cue.giveaway and cue.feature and cue.feature.kind == "token"):
        return False
    return _share_at_base(cue) <= COMMON and min(cue.base.z, cue.removed.z) > -VISIBLE_Z


def _share_at_base(cue: BatchCue) -> float:
    """Return the share of the base's texts that have a cue's feature."""
    held = cue.sample.named_features[cue.probe].holders(cue.columns[0], as_written=True)[cue.pool.base]
    return int(held.sum()) / max(len(held), 1)


def _opposition(batch: Batch) -> float:
    """Return how surely, in standard errors, the batch leans against any cue of a base that fails."""
    failing = batch.failing_at_base()
    cues = evident_in(batch.pool, batch.pool.base, VISIBLE_Z) if failing else ()
    return max((-cue.in_batch.z for cue in cues if cue.probe in failing or cue.base.z >= SURE_Z + 1), default=0)


def _mended(batch: Batch) -> float:
    """Return the largest fall in any cue of the removed rows. Mending one cue may uncover another of that size."""
    pool = batch.pool
    cues = evident_in(pool, pool.removed, SURE_Z) if pool.replaced else ()
    return pool.replaced * max((cue.removed.size - max(cue.in_batch.size, 0) for cue in cues), default=0)


def _earlier_cues(batch: Batch) -> Sequence[BatchCue]:
    """Return the cues that count against the batch without this change's rows."""
    earlier = replace(batch, rows=batch.rows & ~batch.own_groups, own=None, removed=np.zeros_like(batch.removed))
    return weigh(earlier, thresholds.SINCE_BASELINE).against


def _rows_gained(cue: BatchCue) -> int:
    """Count this change's rows that add to a cue. An edited row counts only for how it differs from what it was."""
    pool, signs = cue.pool, np.sign(cue.favour)
    own, removed = signs[pool.groups_in(pool.own)], signs[pool.groups_in(pool.removed & ~pool.batch)]
    return int(own.sum() - removed.sum() if len(removed) else (own > 0).sum())


def _p_of_own_share(cue: BatchCue) -> float:
    """Return the chance that as many accepted rows as this change brings would add to the cue as often.

    It is a mid-p, in which the observed count has half its weight: one row in one is then under a half at any rate.
    """
    from scipy.special import bdtrc

    adds, rows = cue.favour[cue.pool.groups_in(cue.pool.base)] > 0, int(cue.pool.groups_in(cue.pool.own).sum())
    # A fitted cue's scores for the base come from another model, whose AUROC says how often it is right.
    rate = 0.5 + max(cue.base.size, 0) if cue.fitted else (int(adds.sum()) + 0.5) / (len(adds) + 1)
    hits = min(max(_rows_gained(cue), 0), rows)
    return float(bdtrc(hits - 1, rows, rate) + bdtrc(hits, rows, rate)) / 2

"""What the order of a file's rows gives away."""

from __future__ import annotations

import numpy as np

from floor_gate.base.remarks import Remark
from floor_gate.engine.arrays import Array
from floor_gate.splits.split import Split

FEWEST_ROWS = 40
_FEWEST_OTHERS = 15  # Rows without the commonest value. With fewer, a pattern could be luck.
_LONGEST_CYCLE = 12
_NEARLY_ALWAYS = 0.85  # Of the way from the agreement that chance gives to full agreement.


def outcomes_of(split: Split) -> tuple[Array, Array]:
    """The source rows, and the label or the place of the first right option in each. Pairs have neither."""
    if not split.layout.has_options:
        return split.rows, split.labels
    if split.positions is None:
        return split.rows[:0], split.labels[:0]
    right = np.flatnonzero(split.labels == 0)
    firsts = right[np.unique(split.groups[right], return_index=True)[1]]
    return split.rows[firsts], split.positions[firsts]


def repeats_at(outcomes: Array, step: int) -> bool:
    """Whether a value nearly always equals the one `step` before it."""
    counts = np.bincount(outcomes)
    if len(outcomes) < FEWEST_ROWS or len(outcomes) - counts.max() < _FEWEST_OTHERS:
        return False
    chance = float(np.square(counts / len(outcomes)).sum())
    agreement = float(np.mean(outcomes[step:] == outcomes[:-step]))
    return agreement - chance >= _NEARLY_ALWAYS * (1 - chance)


def order_remarks(split: Split) -> list[Remark]:
    outcomes = outcomes_of(split)[1]
    what = "key" if split.layout.has_options else "label"
    if repeats_at(outcomes, 1):
        message = (
            f"The rows are sorted by {what}, or come in long runs of one, so a row's place gives its {what} away. "
            "Shuffle the rows if anyone may use only the first few, or show several at once."
        )
        return [Remark(code="sorted_by_label", message=message)]
    for step in range(2, _LONGEST_CYCLE + 1):
        if repeats_at(outcomes, step):
            message = (
                f"The {what}s cycle, repeating every {step} rows, so a row's place gives its {what} away. "
                "Shuffle the rows if a model may see their numbers, or several at once."
            )
            return [Remark(code="cycling_labels", message=message)]
    return []

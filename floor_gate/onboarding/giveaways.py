"""Columns that are not tested, and from which the label can be read."""

from __future__ import annotations

import re

import numpy as np

from floor_gate.base.remarks import Remark
from floor_gate.base.text import quote
from floor_gate.data.items.cells import as_name
from floor_gate.data.items.paths import field
from floor_gate.data.readers.table import Table
from floor_gate.onboarding.profile import Column, of_kind
from floor_gate.onboarding.vocabulary import ABOUT_THE_LABEL
from floor_gate.splits.order import FEWEST_ROWS, outcomes_of, repeats_at
from floor_gate.splits.split import Split

_LONGEST = 80  # Characters on average. A longer text is an explanation, and is meant to tell.
_MOST_ROWS = 5000


def giveaway_remarks(split: Split, table: Table, columns: list[Column]) -> list[Remark]:
    """`table` is the split's first shard, and `columns` are those that its reading leaves unused."""
    what = "key" if split.layout.has_options else "label"
    return [
        Remark(
            code="giveaway_column", message=f"The column {quote(column.path)} gives the {what} away. {_advice(column)}"
        )
        for column in of_kind(columns, "value")
        if column.distinct > 1 and column.mean_length <= _LONGEST and not column.is_named(ABOUT_THE_LABEL)
        if gives_away(split, table, column.path)
    ]


def _advice(column: Column) -> str:
    if column.is_prose and column.has_sentences:
        return "It is not tested. If a model is shown it, the split leaks: name it as the text or as an option."
    return "It is not tested. If it only restates the answer, that is fine; never show it to a model."


def gives_away(split: Split, table: Table, path: str) -> bool:
    """Whether rows with like values nearly always share a label: a category, a range, a start or an end."""
    rows, outcomes = outcomes_of(split)
    # Shuffled, so that rows with equal values do not keep the order of a sorted file.
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(rows < len(table)))[:_MOST_ROWS]
    if len(chosen) < FEWEST_ROWS:
        return False
    cells = field(table, path)
    values = [as_name(cells[row]) for row in rows[chosen].tolist()]
    by_start = [re.sub(r"\d+", lambda digits: digits[0].zfill(12), value) for value in values]
    by_end = [value[::-1] for value in values]
    orders = (sorted(range(len(values)), key=spelt.__getitem__) for spelt in (by_start, by_end))
    return any(repeats_at(outcomes[chosen][order], 1) for order in orders)

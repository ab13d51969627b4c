"""Columns that the split does not read, and that a new order of options would leave out of step."""

from __future__ import annotations

import string
from collections.abc import Collection, Iterator
from typing import Any

from floor_gate.base.errors import FloorGateError
from floor_gate.base.remarks import Remark
from floor_gate.base.text import plural, quote
from floor_gate.data.items.cells import as_structure, as_value
from floor_gate.data.load import read_tables, request_for
from floor_gate.data.readers.table import holds
from floor_gate.data.sources.source import Source
from floor_gate.mends.references import cites_an_option
from floor_gate.remedies.effects import MOST_PLACES
from floor_gate.splits.quality import members_of
from floor_gate.splits.split import Split

_NEARLY_ALL = 0.9
_LEAST_ROWS_A_VALUE = 10


def out_of_step(source: Source, split: Split, reordered: Collection[int]) -> Iterator[Remark]:
    """`source` and `split` are as they were before these rows were reordered."""
    try:
        columns = _other_columns(source)
    except FloorGateError as error:
        yield Remark(code="cites_options", message=f"Other columns may cite options, but cannot be read: {error}")
        return
    labels = {int(split.rows[items[0]]): split.labels[items].tolist() for items in members_of(split)}
    for name, cells in columns.items():
        filled = [row for row in labels if cells[row] not in (None, "")]
        moved = [row for row in filled if row in reordered]
        if any(
            _nearly_all([as_value(cells[row]) == spelling[labels[row].index(0)] for row in filled])
            for spelling in _spellings(max(map(len, labels.values())))
        ):
            problem = "seems to hold a copy of the old key"
        elif _follows_the_key([(as_value(cells[row]), labels[row].index(0)) for row in filled]):
            problem = "goes with the old key"
        elif _nearly_all([_has_entries(cells[row], len(labels[row])) for row in filled]):
            problem = "has an entry for each option, in the old order"
        else:
            problem = "cites an option by its letter or place"
            moved = [row for row in moved if any(map(cites_an_option, _texts_in(cells[row])))]
        if moved:
            more = f" Only the first {MOST_PLACES} are listed; `mends` in --format json has every reordered row."
            yield Remark(
                code="cites_options",
                message=f"In {plural(len(moved), 'reordered row')}, the column {quote(name)} {problem}. "
                "`fix` has not changed it: bring it up to date."
                + (more if len(moved) > MOST_PLACES and not source.declaration.private else ""),
                places=() if source.declaration.private else tuple(split.places[row] for row in moved[:MOST_PLACES]),
            )


def _other_columns(source: Source) -> dict[str, list[Any]]:
    """Each one's cells, by source row."""
    read = request_for(source.declaration, "").wanted
    names = dict.fromkeys(name for table in read_tables(source)[0] for name in table.names)
    others = [name for name in names if name.strip() and not any(holds(name, path) for path in read)]
    tables = read_tables(source, *others)[0] if others else []
    return {name: [cell for t in tables for cell in t.columns.get(name, [None] * len(t))] for name in others}


def _spellings(most: int) -> list[list[str]]:
    letters = [string.ascii_lowercase[place % 26] for place in range(most)]
    return [letters, list(map(str, range(most))), list(map(str, range(1, most + 1)))]


def _follows_the_key(seen: list[tuple[str, int]]) -> bool:
    """Whether each of a column's few values goes with one place, as the score of one option does."""
    values, places = {value for value, _ in seen}, {place for _, place in seen}
    return len(places) > 1 and len(set(seen)) == len(values) <= len(seen) / _LEAST_ROWS_A_VALUE


def _nearly_all(flags: list[bool]) -> bool:
    return sum(flags) > _NEARLY_ALL * len(flags)


def _has_entries(cell: Any, count: int) -> bool:
    entries = as_structure(cell)
    if isinstance(entries, dict):
        return len(entries) == count and all(len(str(name)) == 1 for name in entries)
    return isinstance(entries, list) and len(entries) == count


def _texts_in(cell: Any) -> Iterator[str]:
    if isinstance(cell, str):
        yield cell
    elif isinstance(cell, list | dict):
        for member in cell.values() if isinstance(cell, dict) else cell:
            yield from _texts_in(member)

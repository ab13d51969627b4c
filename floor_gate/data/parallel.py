"""Lists that run side by side in each row, as RACE's `questions`, `options` and `answers` do."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from floor_gate.base.text import quote
from floor_gate.data.items.cells import as_structure
from floor_gate.data.items.paths import column_of, field
from floor_gate.data.items.spelt import spelt_like
from floor_gate.data.readers.table import Edits, Request, Table


def zipped(table: Table, path: str, request: Request) -> Table | None:
    """The table with those lists joined into one list of rows at `path`. None if it has no such lists."""
    cells = field(table, path, private=request.private)
    lead, rest = column_of(table, path)
    first = next(filter(None, map(_members, cells)), [])
    if rest or not first or isinstance(first[0], dict):
        return None
    lists = {name: list(map(_members, column)) for name, column in table.columns.items()}
    beside = {name: column for name, column in lists.items() if _runs_beside(column, lists[lead])}
    if len(beside) < 2:
        return None
    joined = []
    for row, members in enumerate(zip(*beside.values(), strict=True)):
        if len(set(map(len, members))) > 1:
            odd = next(name for name, column in beside.items() if len(column[row]) != len(lists[lead][row]))
            problem = (
                f"the lists in {quote(lead)} and {quote(odd)} differ in length. Give each one entry for each question."
            )
            raise request.error(problem, table.lines[row], table.unit)
        joined.append([dict(zip(beside, values, strict=True)) for values in zip(*members, strict=True)])

    def parted(row: int, changes: dict[str, Any]) -> dict[str, Any]:
        if lead not in changes:
            return changes
        return changes | {
            name: spelt_like(table.columns[name][row], [child[name] for child in changes[lead]]) for name in beside
        }

    def write(edits: Edits) -> bytes:
        return table.write(Edits(edits.dropped, {row: parted(row, dict(new)) for row, new in edits.cells.items()}))

    return replace(
        table,
        names=[name for name in table.names if name == lead or name not in beside],
        columns={name: column for name, column in table.columns.items() if name not in beside} | {lead: joined},
        write=write,
    )


def _members(cell: Any) -> list[Any]:
    held = as_structure(cell)
    return held if isinstance(held, list) else []


def _runs_beside(column: list[list[Any]], lead: list[list[Any]]) -> bool:
    """In most rows, so that a slip in one is an error, and does not turn the column into one of the outer row."""
    alike = [len(own) == len(other) for own, other in zip(column, lead, strict=True) if other]
    return 2 * sum(alike) > len(alike)

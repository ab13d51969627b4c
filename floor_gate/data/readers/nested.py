"""Rows nested in rows, as `rows = "*.questions"` or `"data.*.paragraphs.*.qas"` names them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from floor_gate.core.limits import ITEMS
from floor_gate.core.remarks import Remark
from floor_gate.core.text import quote
from floor_gate.data.items.cells import as_structure, as_text, spelt_like
from floor_gate.data.items.paths import EVERY, assigned, column_of, field
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Edits, Records, Request, Table, loose, row_remarks, unused_name

PARENT = "parent."  # Names a parent's field that the nested rows have too.


def read_rows(data: bytes, request: Request) -> Table:
    """Read a file's rows, whether they are nested or not."""
    return with_nested_rows(lambda outer: read_table(data, outer), request)


def with_nested_rows(read: Callable[[Request], Table], request: Request) -> Table:
    parts = (request.rows or "").split(".")
    if EVERY not in parts:
        return read(request)
    last = len(parts) - 1 - parts[::-1].index(EVERY)
    above, path = ".".join(parts[:last]) or None, ".".join(parts[last + 1 :])
    if not path:
        return with_nested_rows(read, replace(request, rows=above))
    wanted = (*(name.removeprefix(PARENT) for name in request.wanted), *request.wanted, path) if request.wanted else ()
    parents = with_nested_rows(read, replace(request, rows=above, wanted=wanted, nested=path))
    joined = zipped(parents, path, request)
    if joined is None:
        return _NestedRows(parents, path, request).table()
    table = _NestedRows(joined, path, request).table()
    if not wanted:
        return table
    # A list that was not asked for must lose the same entries as those beside it.
    return replace(table, write=lambda edits: with_nested_rows(read, replace(request, wanted=())).write(edits))


class _NestedRows:
    """The rows that each row of a table, their parent, holds at `path`."""

    def __init__(self, parents: Table, path: str, request: Request) -> None:
        self._parents = parents
        self._path = path
        self._request = request
        self._cells = field(parents, path, private=request.private)
        self._children = [self._children_of(row) for row in range(len(parents))]
        ITEMS.check(sum(map(len, self._children)), request.file)
        self._origins = [(row, at) for row, children in enumerate(self._children) for at in range(len(children))]
        self._inherited: dict[str, str] = {}  # From a column's name here to its name in the parents.

    def table(self) -> Table:
        parents, records = self._parents, Records(self._request)
        for row, at in self._origins:
            records.add(self._children[row][at])
        if not records.count:
            raise self._request.error(f"there are no rows under {quote(self._path)}. Check `rows`.")
        own = set(map(loose, records.names))
        names = {
            PARENT + name if loose(name) in own else name: name
            for name in parents.names
            if loose(name) != loose(self._path)
        }
        self._inherited = {here: name for here, name in names.items() if name in parents.columns}
        columns = {
            here: [parents.columns[name][row] for row, _ in self._origins] for here, name in self._inherited.items()
        }
        return replace(
            parents,
            names=[*records.names, *names],
            columns=columns | records.columns,
            lines=[parents.lines[row] for row, _ in self._origins],
            write=self._write,
            rows_key=self._request.rows,
            remarks=[*parents.remarks, *self._childless()],
            class_names={name: labels for name, labels in parents.class_names.items() if name not in own},
        )

    def _childless(self) -> list[Remark]:
        rows = [row for row, children in enumerate(self._children) if not children]
        message = f"Skipped {{}} with nothing under {quote(self._path)}."
        return row_remarks("no_nested_rows", message, rows, self._parents.place)

    def _children_of(self, row: int) -> list[dict[str, Any]]:
        cell = as_structure(self._cells[row])
        if _is_by_column(cell):
            return [dict(zip(cell, values, strict=True)) for values in zip(*cell.values(), strict=True)]
        members = list(cell.values()) if isinstance(cell, dict) else cell
        if isinstance(members, list) and all(isinstance(member, dict) for member in members):
            return members
        if not isinstance(members, list) and as_text(members) is None:
            return []
        problem = f"{quote(self._path)} is not a list of rows here. Mend it, or check `rows`."
        raise self._request.error(problem, self._parents.lines[row], self._parents.unit)

    def _write(self, edits: Edits) -> bytes:
        """Write the edits into the parents. A parent is dropped when the last of its rows is."""
        changed: dict[int, dict[int, dict[str, Any]]] = {}  # For each parent, its rows by place.
        cells: dict[int, dict[str, Any]] = defaultdict(dict)
        for number in sorted({*edits.cells, *edits.dropped}):
            row, at = self._origins[number]
            if row not in changed:
                changed[row] = dict(enumerate(self._children[row]))
            for name, value in edits.cells.get(number, {}).items():
                if name in self._inherited:
                    cells[row][self._inherited[name]] = value
                else:
                    changed[row][at] = changed[row][at] | {name: value}
            if number in edits.dropped:
                del changed[row][at]
        column, rest = column_of(self._parents, self._path)
        for row, children in changed.items():
            if children:
                whole = cells[row].get(column, self._parents.columns[column][row])
                cells[row][column] = assigned(whole, rest, _held_like(self._cells[row], children))
        emptied = {row for row, children in changed.items() if not children}
        return self._parents.write(Edits(emptied, dict(cells), list(self._new_parents(edits))))

    def _new_parents(self, edits: Edits) -> Iterator[tuple[int, dict[str, Any]]]:
        """Put the added rows into copies of their parents, so that they come after all the others."""
        column, rest = column_of(self._parents, self._path)
        for row, added in groupby(edits.added, lambda one: self._origins[one[0]][0]):
            cells, children = dict[str, Any](), []
            for number, new in added:
                cells |= {self._inherited[name]: value for name, value in new.items() if name in self._inherited}
                own = {name: value for name, value in new.items() if name not in self._inherited}
                children.append(self._children[row][self._origins[number][1]] | own)
            cell = as_structure(self._cells[row])
            if isinstance(cell, dict) and not _is_by_column(cell):
                used = set(cell)
                held = spelt_like(self._cells[row], {unused_name(min(cell), used): child for child in children})
            else:
                held = _held_like(self._cells[row], dict(enumerate(children)))
            yield row, cells | {column: assigned(cells.get(column, self._parents.columns[column][row]), rest, held)}


def _is_by_column(cell: Any) -> bool:
    """Say whether a cell stores its rows as a list for each field, as Hugging Face does."""
    if not isinstance(cell, dict) or not all(isinstance(column, list) for column in cell.values()):
        return False
    return len(set(map(len, cell.values()))) == 1


def _held_like(cell: Any, children: dict[int, dict[str, Any]]) -> Any:
    old = as_structure(cell)
    if _is_by_column(old):
        return spelt_like(cell, {name: [child[name] for child in children.values()] for name in old})
    if isinstance(old, dict):
        return spelt_like(cell, {key: children[at] for at, key in enumerate(old) if at in children})
    return spelt_like(cell, list(children.values()))


def zipped(table: Table, path: str, request: Request) -> Table | None:
    """Join the lists that run beside the one at `path` into one list of rows there. Return None if none does."""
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
        cells = {row: parted(row, dict(new)) for row, new in edits.cells.items()}
        return table.write(Edits(edits.dropped, cells, [(row, parted(row, dict(new))) for row, new in edits.added]))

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
    """Say whether two columns' lists are equally long in most rows. Not in all, so that one slip is reported."""
    alike = [len(own) == len(other) for own, other in zip(column, lead, strict=True) if other]
    return 2 * sum(alike) > len(alike)

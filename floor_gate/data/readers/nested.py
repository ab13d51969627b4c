"""Rows nested in rows, as `rows = "*.questions"` or `"data.*.paragraphs.*.qas"` names them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import Any

from floor_gate.core.limits import ITEMS
from floor_gate.core.text import quote
from floor_gate.data.items.cells import as_structure, as_text, spelt_like
from floor_gate.data.items.paths import EVERY, assigned, column_of, field
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Cells, Edits, Records, Request, Table, loose, row_remarks, unused_name

PARENT = "parent."  # Names a parent's field that the nested rows have too.

Children = dict[Any, dict[str, Any]]  # One parent's rows, by their keys in a map or else by their places.


def read_rows(data: bytes, request: Request) -> Table:
    """Read a file's rows, whether they are nested or not."""
    return with_nested_rows(lambda outer: read_table(data, outer), request)


def with_nested_rows(read: Callable[[Request], Table], request: Request) -> Table:
    """Get the outermost rows from `read`, and take out those that `rows` names inside them."""
    parts = (request.rows or "").split(".")
    if EVERY not in parts:
        return read(request)
    last = len(parts) - 1 - parts[::-1].index(EVERY)
    above, path = ".".join(parts[:last]) or None, ".".join(parts[last + 1 :])
    if not path:
        return with_nested_rows(read, replace(request, rows=above))
    wanted = (*(name.removeprefix(PARENT) for name in request.wanted), *request.wanted, path) if request.wanted else ()
    parents = with_nested_rows(read, replace(request, rows=above, wanted=wanted, nested=path))
    nested = _NestedRows(parents, path, request)
    table = nested.table()
    if not (nested.in_step and wanted):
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
        self._column, self._rest = column_of(parents, path)
        # The columns of lists that hold one field of the rows each, if the rows are stored so.
        self.in_step = {} if self._rest else _lists_in_step(parents, self._column)
        self._children = list(map(self._zipped if self.in_step else self._children_of, range(len(parents))))
        ITEMS.check(sum(map(len, self._children)), request.file)
        self._origins = [(row, key) for row, children in enumerate(self._children) for key in children]
        self._inherited: dict[str, str] = {}  # From a column's name here to its name in the parents.

    def table(self) -> Table:
        parents, records = self._parents, Records(self._request)
        for row, key in self._origins:
            records.add(self._children[row][key])
        if not records.count:
            raise self._request.error(f"there are no rows under {quote(self._path)}. Check `rows`.")
        own = set(map(loose, records.names))
        names = {
            PARENT + name if loose(name) in own else name: name
            for name in parents.names
            if loose(name) != loose(self._path) and name not in self.in_step
        }
        self._inherited = {here: name for here, name in names.items() if name in parents.columns}
        repeated = parents.taking([row for row, _ in self._origins])
        childless = [row for row, children in enumerate(self._children) if not children]
        message = f"Skipped {{}} with nothing under {quote(self._path)}."
        return replace(
            repeated,
            names=[*records.names, *names],
            columns={here: repeated.columns[name] for here, name in self._inherited.items()} | records.columns,
            write=self._write,
            rows_key=self._request.rows,
            remarks=[*parents.remarks, *row_remarks("no_nested_rows", message, childless, parents.place)],
            class_names={name: labels for name, labels in parents.class_names.items() if name not in own},
        )

    def _children_of(self, row: int) -> Children:
        cell = as_structure(self._cells[row])
        if _is_by_column(cell):
            return _transposed(cell)
        children = dict(enumerate(cell)) if isinstance(cell, list) else cell
        if isinstance(children, dict) and all(isinstance(child, dict) for child in children.values()):
            return children
        if not isinstance(children, dict) and as_text(cell) is None:
            return {}
        problem = f"{quote(self._path)} is not a list of rows here. Mend it, or check `rows`."
        raise self._request.error(problem, self._parents.lines[row], self._parents.unit)

    def _zipped(self, row: int) -> Children:
        lists = {name: column[row] for name, column in self.in_step.items()}
        for name, members in lists.items():
            if len(members) != len(lists[self._column]):
                problem = f"the lists in {quote(self._column)} and {quote(name)} differ in length."
                fix = "Give each one entry for each question."
                raise self._request.error(f"{problem} {fix}", self._parents.lines[row], self._parents.unit)
        return _transposed(lists)

    def _write(self, edits: Edits) -> bytes:
        """Write the edits into the parents. A parent is dropped when the last of its rows is."""
        emptied, changed, added = set(), {}, []
        for row, numbers in groupby(sorted({*edits.cells, *edits.dropped}), lambda number: self._origins[number][0]):
            children, inherited = dict(self._children[row]), dict[str, Any]()
            for number in numbers:
                key = self._origins[number][1]
                children[key] = self._child_with(number, edits.cells.get(number, {}), inherited)
                if number in edits.dropped:
                    del children[key]
            if children:
                changed[row] = self._parent_with(row, children, inherited)
            else:
                emptied.add(row)
        # Added rows go into copies of their parents, so that they come after all the others.
        for row, copies in groupby(edits.added, lambda copy: self._origins[copy[0]][0]):
            children, inherited, used = {}, {}, set(self._children[row])
            for number, cells in copies:
                children[unused_name(min(self._children[row]), used)] = self._child_with(number, cells, inherited)
            added.append((row, self._parent_with(row, children, inherited)))
        return self._parents.write(Edits(emptied, changed, added))

    def _child_with(self, number: int, cells: Cells, inherited: dict[str, Any]) -> dict[str, Any]:
        """Return a row with its new cells. Those that are its parent's go into `inherited` instead."""
        row, key = self._origins[number]
        inherited |= {self._inherited[name]: value for name, value in cells.items() if name in self._inherited}
        return self._children[row][key] | {name: value for name, value in cells.items() if name not in self._inherited}

    def _parent_with(self, row: int, children: Children, inherited: dict[str, Any]) -> Cells:
        """Return the new cells of a parent that is to hold these rows, in the form in which it held the old ones."""
        columns, old = self._parents.columns, as_structure(self._cells[row])

        def values_of(name: str) -> list[Any]:
            return [child[name] for child in children.values()]

        if self.in_step:
            return inherited | {name: spelt_like(columns[name][row], values_of(name)) for name in self.in_step}
        new: Any = children if isinstance(old, dict) else list(children.values())
        if _is_by_column(old):
            new = {name: values_of(name) for name in old}
        whole = inherited.get(self._column, columns[self._column][row])
        return inherited | {self._column: assigned(whole, self._rest, spelt_like(self._cells[row], new))}


def _is_by_column(cell: Any) -> bool:
    """Say whether a cell stores its rows as a list for each field, as Hugging Face does."""
    if not isinstance(cell, dict) or not all(isinstance(column, list) for column in cell.values()):
        return False
    return len(set(map(len, cell.values()))) == 1


def _transposed(lists: dict[str, list[Any]]) -> Children:
    return {at: dict(zip(lists, values, strict=True)) for at, values in enumerate(zip(*lists.values(), strict=True))}


def _lists_in_step(table: Table, lead: str) -> dict[str, list[list[Any]]]:
    """Return the lists of the `lead` column and of those that run beside it. There are none if it holds whole rows."""
    first = next(filter(None, map(_members, table.columns[lead])), [])
    if not first or isinstance(first[0], dict):
        return {}
    lists = {name: list(map(_members, column)) for name, column in table.columns.items()}
    in_step = {name: column for name, column in lists.items() if _runs_beside(column, lists[lead])}
    return in_step if len(in_step) > 1 else {}


def _members(cell: Any) -> list[Any]:
    held = as_structure(cell)
    return held if isinstance(held, list) else []


def _runs_beside(column: list[list[Any]], lead: list[list[Any]]) -> bool:
    """Say whether two columns' lists are equally long in most rows. Not in all, so that one slip is reported."""
    alike = [len(own) == len(other) for own, other in zip(column, lead, strict=True) if other]
    return 2 * sum(alike) > len(alike)

"""Finding a column, or a field inside one, by a dotted path such as `chosen.-1.content`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from floor_gate.core.errors import FloorGateError, MissingColumnError
from floor_gate.core.text import listing, nearest, quote
from floor_gate.data.items.cells import as_structure, spelt_like
from floor_gate.data.readers.table import Table, holds, loose

EVERY = "*"
_ABSENT = object()
_INDEX = re.compile(r"-?\d{1,8}")
_TAIL = re.compile(r"\d{1,8}:")  # `options.1:` is all but the first.


def field(table: Table, path: str, *, private: bool = False) -> list[Any]:
    """Return the cells of a column, or of a dotted field inside one."""
    found = _best_keys(table.columns, path)
    if len(found) > 1:
        names = " and ".join(map(quote, found))
        raise FloorGateError(f"{table.file}: {quote(path)} could be {names}. Spell it exactly.", file=table.file)
    if found:
        rest = _rest(path, found[0])
        if not rest:
            return table.columns[found[0]]
        cells = [_descend(cell, rest) for cell in table.columns[found[0]]]
        if any(cell is not _ABSENT for cell in cells):
            return [None if cell is _ABSENT else cell for cell in cells]
    known = [
        *table.names,
        *(name for column, cells in table.columns.items() for name in _inner_names(column, cells[0])),
    ]
    # In a file without a header, the "names" would be a row.
    hint = "" if private else f"{nearest(path, known, 0.6)} Its columns are {listing(map(quote, known), 20)}."
    if "," in path and set(map(str.strip, path.split(","))) <= set(table.names):
        hint += " To name several, give the flag once for each, or in the config a list."
    elif path.isdigit() and not all(name.isdigit() for name in table.names):
        hint += " If it has no header, set `header = false` (--header false)."
    else:
        hint += " If it was renamed, and the split is in floor-gate.toml, give the new name in that config too."
    raise MissingColumnError(f"{table.file}: there is no column {quote(path)}.{hint}", file=table.file, column=path)


def column_of(table: Table, path: str) -> tuple[str, str]:
    """Divide a path that `field` finds into its column and the rest of the path inside that."""
    column = _best_keys(table.columns, path)[0]
    return column, _rest(path, column)


def member_path(path: str) -> str:
    """Return the path of what holds the last field: `choices` for `choices.text` and for `choices.*.text`."""
    return path.rpartition(".")[0].removesuffix(f".{EVERY}")


def descended(cell: Any, path: str) -> Any:
    """Return what lies at a path inside one cell, or None."""
    found = _descend(cell, path)
    return None if found is _ABSENT else found


def assigned(cell: Any, path: str, value: Any) -> Any:
    """Return a copy of the cell in which the path leads to this value."""
    if not path:
        return value
    changed = as_structure(cell).copy()
    head, _, rest = path.partition(".")
    if isinstance(changed, dict) and head == EVERY and EVERY not in changed:
        keys = [key for key, member in changed.items() if member is not None]
        changed.update(zip(keys, _assigned_each([changed[key] for key in keys], rest, value), strict=True))
    elif isinstance(changed, dict):
        key = path if path in changed else _best_keys(map(str, changed), path)[0]
        changed[key] = assigned(changed[key], _rest(path, key), value)
    elif head == EVERY or _TAIL.fullmatch(head):
        start = int(head[:-1] or 0)
        changed[start:] = _assigned_each(changed[start:], rest, value) if rest else value
    elif _INDEX.fullmatch(head):
        changed[int(head)] = assigned(changed[int(head)], rest, value)
    else:
        changed = _assigned_each(changed, path, value)
    return spelt_like(cell, changed)


def _assigned_each(members: list[Any], path: str, values: list[Any]) -> list[Any]:
    return [
        member if _descend(member, path) is _ABSENT else assigned(member, path, value)
        for member, value in zip(members, values, strict=True)
    ]


def _best_keys(keys: Iterable[str], path: str) -> list[str]:
    """Return the keys that fit the path's start best: the longest (a name may hold a dot), then an exact match."""
    fits = {key: (len(loose(key)), f"{path}.".startswith(f"{key}.")) for key in keys if holds(key, path)}
    return [key for key, fit in fits.items() if fit == max(fits.values())]


def _rest(path: str, key: str) -> str:
    return ".".join(path.split(".")[key.count(".") + 1 :])


def _descend(cell: Any, path: str) -> Any:
    if not path:
        return cell
    cell = as_structure(cell)
    head, _, rest = path.partition(".")
    if isinstance(cell, dict):
        if head == EVERY and EVERY not in cell:
            return _descend_each([member for member in cell.values() if member is not None], rest)
        keys = [path] if path in cell else _best_keys(map(str, cell), path)
        return _descend(cell.get(keys[0]), _rest(path, keys[0])) if len(keys) == 1 else _ABSENT
    if not isinstance(cell, list):
        return _ABSENT
    if _TAIL.fullmatch(head):
        return _descend_each(cell[int(head[:-1]) :], rest)
    if _INDEX.fullmatch(head):
        return _descend(cell[int(head)], rest) if -len(cell) <= int(head) < len(cell) else _ABSENT
    return _descend_each(cell, rest if head == EVERY else path)


def _descend_each(members: list[Any], path: str) -> Any:
    found = [_descend(member, path) for member in members]
    if all(member is _ABSENT for member in found):
        return _ABSENT
    return [None if member is _ABSENT else member for member in found]


def _inner_names(name: str, cell: Any) -> list[str]:
    if isinstance(cell, list) and cell:
        return _inner_names(name, cell[0])
    if not isinstance(cell, dict):
        return []
    return [path for key, member in cell.items() for path in _inner_names(f"{name}.{key}", member) or [f"{name}.{key}"]]

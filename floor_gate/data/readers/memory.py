"""Rows handed in from Python: dicts, a DataFrame, an Arrow table or a Hugging Face `Dataset`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

from floor_gate.core.limits import ITEMS
from floor_gate.core.text import quote
from floor_gate.data.readers.table import Edits, Number, Records, Request, Table, loose


def read_memory(data: Any, request: Request) -> Table:
    # Recognised by shape, so that neither pandas nor datasets has to be imported.
    if hasattr(data, "with_format") and not isinstance(data, Mapping):
        return _from_dataset(data, request)
    if hasattr(data, "column_names") and not isinstance(data, Mapping):
        table = _from_columns(data, list(data.column_names), request)
        if hasattr(getattr(data, "schema", None), "metadata"):
            from floor_gate.data.readers.arrow import class_names_in

            table.class_names = class_names_in(data.schema)
        return table
    if hasattr(data, "columns"):
        return _from_columns(data, list(data.columns), request)
    if isinstance(data, Mapping):
        return _from_columns(data, list(data), request)
    return _from_rows(data, request)


def rows_of(table: Table) -> list[dict[str, Any]]:
    """Return a table's rows as dicts, as Python callers get them back."""
    rows = zip(*table.columns.values(), strict=True)
    return [dict(zip(table.columns, (_plain(cell, False) for cell in cells), strict=True)) for cells in rows]


def _from_dataset(dataset: Any, request: Request) -> Table:
    """Read a `Dataset` without its format, which may hide columns. A transform stays, since it makes the rows."""
    if getattr(dataset, "format", {}).get("type") == "custom":
        table = _from_rows(dataset, request)
    elif hasattr(dataset, "__len__"):
        plain = dataset.with_format(None)
        columns = {name: plain[name][:] for name in plain.column_names if request.wants(name)}
        table = _table(request, plain.column_names, columns, len(plain))
    else:
        table = _from_rows(dataset.with_format(None), request)
    features = (dataset.features or {}).items()
    table.class_names = {loose(name): list(feature.names) for name, feature in features if hasattr(feature, "names")}
    return table


def _from_columns(data: Any, names: list[Any], request: Request) -> Table:
    if len(set(names)) < len(names):
        raise request.error("two of its columns have one name. Rename one.")
    if any(hasattr(data[name], "column_names") or not _is_column(data[name]) for name in names[:1]):
        raise request.error("pass one split, such as dataset['test'], or a list of dicts.")
    columns = {str(name): _cells(data, name, request) for name in names if request.wants(str(name))}
    lengths = {len(values) for values in columns.values()}
    if len(lengths) > 1:
        raise request.error("its columns differ in length. Give each a value for every row.")
    return _table(request, list(map(str, names)), columns, max(lengths, default=1))


def _from_rows(rows: Any, request: Request) -> Table:
    records = Records(request)
    for number, row in enumerate(rows if _is_column(rows) else [None], 1):
        if not isinstance(row, Mapping):
            raise request.error("this is not a dict. Pass a path, a DataFrame or a list of dicts.", number, "row")
        ITEMS.check(number, request.file)  # A stream may have no end.
        records.add(row)
    return _table(request, records.names, records.columns, records.count)


def _table(request: Request, names: list[str], columns: dict[str, list[Any]], rows: int) -> Table:
    def write(_: Edits) -> bytes:
        raise request.error("rows in memory have no file format. Use the row numbers that were kept.")

    # A path that counts into a list of pairs needs it to stay a list.
    pairs_are_maps = not any(part.isdigit() for path in request.wanted for part in path.split(".")[1:])
    plain = {name: [_plain(cell, pairs_are_maps) for cell in cells] for name, cells in columns.items()}
    return Table(request.file, names, plain, range(1, rows + 1), write, "row")


def _is_column(value: Any) -> bool:
    return (isinstance(value, Iterable) or hasattr(value, "__getitem__")) and not isinstance(value, str | bytes)


def _cells(data: Any, name: Any, request: Request) -> list[Any]:
    column = data[name]
    try:
        return list(column.to_pylist() if hasattr(column, "to_pylist") else column)
    except ValueError as error:  # Such as an Arrow struct in which two fields have one name.
        raise request.error(f"column {quote(name)} cannot be read ({error}). Mend it, or drop it.") from None


def _plain(value: Any, pairs_are_maps: bool) -> Any:
    """Return a value in Python's own types, without those of NumPy and pandas."""
    if type(value) is str:
        return value
    if isinstance(value, Number):  # A new text that took a number's place.
        return json.loads(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if pairs_are_maps and _is_map_of_pairs(value):
        value = dict(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(member, pairs_are_maps) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(member, pairs_are_maps) for member in value]
    return None if type(value).__name__ in ("NAType", "NaTType") else value


def _is_map_of_pairs(value: Any) -> bool:
    """Say whether a list is a map, which Arrow and pandas give as a list of (key, value)."""
    if not isinstance(value, list) or not value:
        return False
    pairs = all(isinstance(pair, tuple) and len(pair) == 2 and isinstance(pair[0], str) for pair in value)
    return pairs and len(dict(value)) == len(value)

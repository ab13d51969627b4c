"""Rows handed in from Python: dicts, a DataFrame, an Arrow table or a Hugging Face `Dataset`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from floor_gate.data.readers.table import Records, Request, Table


def read_memory(data: Any, request: Request) -> Table:
    # Recognised by shape, so that neither pandas nor datasets has to be imported.
    if hasattr(data, "column_names") and not isinstance(data, Mapping):
        names = list(data.column_names)
    elif hasattr(data, "columns"):
        names = list(data.columns)
    elif isinstance(data, Mapping):
        names = list(data)
    else:
        return _from_rows(data, request)
    if len(set(names)) < len(names):
        raise request.error("two of its columns have one name. Rename one.")
    if any(hasattr(data[name], "column_names") or not _is_column(data[name]) for name in names[:1]):
        raise request.error("pass one split, such as dataset['test'], or a list of dicts.")
    columns = {str(name): _values(data[name]) for name in names if request.wants(str(name))}
    lengths = {len(values) for values in columns.values()}
    if len(lengths) > 1:
        raise request.error("its columns differ in length. Give each a value for every row.")
    return _table(request, list(map(str, names)), columns, max(lengths, default=1))


def _from_rows(rows: Any, request: Request) -> Table:
    records = Records(request)
    for number, row in enumerate(rows if _is_column(rows) else [None], 1):
        if not isinstance(row, Mapping):
            raise request.error("this is not a dict. Pass a path, a DataFrame or a list of dicts.", number, "row")
        records.add(row)
    columns = {name: _values(values) for name, values in records.columns.items()}
    return _table(request, records.names, columns, records.count)


def _table(request: Request, names: list[str], columns: dict[str, list[Any]], rows: int) -> Table:
    def without(_: Collection[int]) -> bytes:
        raise request.error("rows in memory have no file format. Use the row numbers that were kept.")

    return Table(request.file, names, columns, range(1, rows + 1), without, "row")


def _is_column(value: Any) -> bool:
    return (isinstance(value, Iterable) or hasattr(value, "__getitem__")) and not isinstance(value, str | bytes)


def _values(column: Any) -> list[Any]:
    return [_plain(value) for value in (column.to_pylist() if hasattr(column, "to_pylist") else column)]


def _plain(value: Any) -> Any:
    if type(value) is str:
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    return None if type(value).__name__ in ("NAType", "NaTType") else value

"""Arrow columns as Python values, in a file or in memory."""

from __future__ import annotations

import json
from collections.abc import Hashable
from typing import Any

import pyarrow as pa

from floor_gate.data.readers.table import loose

_MICROSECONDS_END = len("2000-01-01 00:00:00.000000")


def cells_of(column: Any) -> list[Any]:
    """Maps become dicts at any depth. Arrow itself gives lists of pairs."""
    cells = python_values(column)
    return [_with_dicts(cell, column.type) for cell in cells] if _holds_map(column.type) else cells


def python_values(column: Any) -> list[Any]:
    try:
        return list(column.to_pylist())
    except ValueError:  # Without pandas, Arrow has no value for a time in nanoseconds.
        return list(map(_value_of, column))


def _value_of(scalar: Any) -> Any:
    kind = scalar.type
    if scalar.is_valid and pa.types.is_struct(kind):
        return {name: _value_of(member) for name, member in scalar.items()}
    if scalar.is_valid and hasattr(scalar, "values"):
        members = list(map(_value_of, scalar.values))
        return [tuple(pair.values()) for pair in members] if pa.types.is_map(kind) else members
    if not (scalar.is_valid and getattr(kind, "unit", None) == "ns" and scalar.value % 1000):
        return scalar.as_py()
    microseconds, nanoseconds = divmod(scalar.value, 1000)
    if not pa.types.is_timestamp(kind):
        return str(pa.scalar(1000 * microseconds, kind).as_py())
    # As pandas spells it, so that a split has the same items with and without pandas.
    spelt = pa.scalar(microseconds, pa.timestamp("us", kind.tz)).as_py().isoformat(" ", "microseconds")
    return f"{spelt[:_MICROSECONDS_END]}{nanoseconds:03}{spelt[_MICROSECONDS_END:]}"


def _holds_map(kind: Any) -> bool:
    return pa.types.is_map(kind) or any(_holds_map(kind.field(at).type) for at in range(kind.num_fields))


def _with_dicts(cell: Any, kind: Any) -> Any:
    if not cell or not kind.num_fields:
        return cell
    if pa.types.is_map(kind):
        pairs = [[_with_dicts(key, kind.key_type), _with_dicts(value, kind.item_type)] for key, value in cell]
        # A list or a record can be no key of a dict.
        return dict(pairs) if all(isinstance(key, Hashable) for key, _ in pairs) else pairs
    if pa.types.is_struct(kind):
        return {field.name: _with_dicts(cell[field.name], field.type) for field in kind}
    return [_with_dicts(member, kind.value_type) for member in cell] if hasattr(kind, "value_type") else cell


def class_names_in(schema: Any) -> dict[str, list[str]]:
    """The names of each `ClassLabel` column, which Hugging Face keeps in the schema's metadata."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"].items()
    except (TypeError, KeyError, ValueError, AttributeError, RecursionError):  # Any writer may put anything there.
        return {}
    return {
        loose(column): list(map(str, feature["names"]))
        for column, feature in features
        if isinstance(feature, dict) and isinstance(feature.get("names"), list)
    }

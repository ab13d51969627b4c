"""Arrow columns as Python values, in a file or in memory."""

from __future__ import annotations

import json
from typing import Any

import pyarrow as pa

from floor_gate.data.readers.table import loose


def cells_of(column: Any) -> list[Any]:
    """Maps become dicts at any depth. Arrow itself gives lists of pairs."""
    cells: list[Any] = column.to_pylist()
    return [_with_dicts(cell, column.type) for cell in cells] if _holds_map(column.type) else cells


def _holds_map(kind: Any) -> bool:
    return pa.types.is_map(kind) or any(_holds_map(kind.field(at).type) for at in range(kind.num_fields))


def _with_dicts(cell: Any, kind: Any) -> Any:
    if not cell or not kind.num_fields:
        return cell
    if pa.types.is_map(kind):
        return {key: _with_dicts(value, kind.item_type) for key, value in cell}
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

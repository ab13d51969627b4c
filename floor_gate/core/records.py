"""The base of every model that is validated or stored, and errors from it that a person can act on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import listing, nearest, quote


class Record(BaseModel):
    """An immutable record that refuses unknown fields."""

    # Deferred, because a commit that touches no split must not pay for models it never uses.
    # Without `protected_namespaces`, pydantic 2.9 warns of each field whose name starts with "model_".
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False, protected_namespaces=()
    )


Validated = TypeVar("Validated", bound=Record)


class KeysError(FloorGateError):
    """Keys that make no valid model. `key` is the one at fault, if there is one."""

    key: str | None = None


def validated(model: type[Validated], keys: Mapping[str, Any], place: str) -> Validated:
    try:
        return model.model_validate(keys)
    except ValidationError as error:
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = [str(part) for part in fault["loc"] if not isinstance(part, int)]
    key = ".".join(path)
    if fault["type"] == "extra_forbidden":
        known = _table_at(model, path[:-1]).model_fields
        problem = f"unknown key {quote(key)}." + (nearest(path[-1].lower(), known) or f" Use {listing(known, 40)}.")
    elif fault["type"] == "missing":
        problem = f"the key `{key}` is missing. Add it."
    else:
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        problem = f"`{key}`: {message}" if key else message
        problem += "" if problem.endswith("?") else "."
    failure = KeysError(f"{place}: {problem}")
    failure.key = path[-1] if path else None
    raise failure


def _table_at(model: type[Record], path: list[str]) -> type[Record]:
    """The model of a nested table, such as `accept`."""
    for key in path:
        annotation = model.model_fields[key].annotation if key in model.model_fields else None
        nested = (kind for kind in (annotation, *get_args(annotation)) if isinstance(kind, type))
        model = next((kind for kind in nested if issubclass(kind, Record)), model)
    return model

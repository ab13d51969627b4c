"""The types that keys share."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema

from floor_gate.base.text import listing, nearest, quote


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _as_texts(value: Any) -> Any:
    return [_as_text(item) for item in (value if isinstance(value, list | tuple | set) else [value])]


def _as_columns(value: Any) -> Any:
    """Read a name or a list of names. One name stays a string, which is how certificates store it."""
    names = [] if value is None else _as_texts(value)
    if value is True or not all(isinstance(name, str) for name in names):
        raise ValueError("give a column's name, or a list of names")
    return names if len(names) > 1 else next(iter(names), None)


_SCALAR = {"type": ["string", "number", "boolean"]}
_NAME = {"type": ["string", "integer"]}
Column = Annotated[str, BeforeValidator(_as_text), WithJsonSchema(_NAME, "validation")]
Columns = Annotated[
    str | list[str] | None,
    BeforeValidator(_as_columns),
    WithJsonSchema({"anyOf": [_NAME, {"type": "array", "items": _NAME}, {"type": "null"}]}, "validation"),
]
ColumnsOrFalse = Annotated[
    str | list[str] | Literal[False] | None,
    BeforeValidator(lambda value: False if value is False else _as_columns(value)),
    WithJsonSchema(
        {"anyOf": [_NAME, {"type": "array", "items": _NAME}, {"const": False}, {"type": "null"}]}, "validation"
    ),
]
OneOrMore = Annotated[
    list[str],
    BeforeValidator(_as_texts),
    WithJsonSchema({"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]}, "validation"),
]


def listed(description: str) -> Any:
    return Field(default_factory=list, description=description)


def require_known(names: Iterable[str], known: Collection[str], noun: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"there is no {noun} {quote(name)}.{nearest(name, known) or ' Use ' + listing(known, 40)}")

"""Reading changed files as the base does. New names for its columns, and nothing else, come from the change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from floor_gate.base.errors import FloorGateError, MissingColumnError
from floor_gate.config.declaration import Declaration
from floor_gate.data.load import EACH_FILE
from floor_gate.data.sources.source import Source
from floor_gate.gating.reader import SplitReader

# Any key that is not listed here is never carried over.
_COLUMN_KEYS = ("right", "wrong", "choices", "choices_in", "key", "text", "label", "group", "question", "stratum")


def with_renames(source: Source, heirs: Sequence[Declaration], reader: SplitReader) -> Source | None:
    """The source, under a declaration that can read it. None if no renaming makes the base's fit."""
    unaltered = reader.split_if_readable(source)
    for heir in heirs:
        fitted = _fitted(source, heir, reader)
        # Where the base's keys still work, as they may once a header is added, the same columns must be meant.
        if fitted and (unaltered is None or set(reader.split(fitted).texts) <= set(unaltered.texts)):
            return fitted
    return source if unaltered else None


def _fitted(source: Source, heir: Declaration, reader: SplitReader) -> Source | None:
    # A header that comes or goes renames every column, from its number or to it.
    declaration = source.declaration.model_copy(update={"header": heir.header})
    tried: list[Declaration] = []
    while declaration not in tried:
        tried.append(declaration)
        trial = replace(source, declaration=declaration)
        try:
            reader.split(trial)
        except MissingColumnError as error:
            declaration = declaration.model_copy(update=_renamed(error.column, declaration, heir))
        except FloorGateError:
            if declaration.rows and heir.rows:  # The sheet or list may be what has a new name.
                declaration = declaration.model_copy(update={"rows": heir.rows})
        else:
            return trial
    return None


def _renamed(column: str, old: Declaration, heir: Declaration) -> dict[str, Any]:
    """The keys that named a column which is gone, with the name that the heir has in the same place."""
    update: dict[str, Any] = {}
    for key in _COLUMN_KEYS:
        value = getattr(old, key)
        if (names := _substituted(column, _listed(value), _listed(getattr(heir, key)))) and EACH_FILE not in names:
            update[key] = names if isinstance(value, list) else names[0]
    if names := _substituted(column, list(old.where), list(heir.where)):
        update["where"] = dict(zip(names, old.where.values(), strict=True))
    return update


def _substituted(column: str, names: list[str], new_names: list[str]) -> list[str] | None:
    if column not in names or len(names) != len(new_names):
        return None
    replaced = [new if name == column else name for name, new in zip(names, new_names, strict=True)]
    return replaced if len(set(replaced)) == len(replaced) else None


def _listed(value: str | list[str] | None) -> list[str]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]

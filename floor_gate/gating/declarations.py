"""The parts of a declaration that the gate tells apart: its files, its reading and its policy."""

from __future__ import annotations

from collections.abc import Iterable

from floor_gate.base.text import listing
from floor_gate.config.declaration import Declaration
from floor_gate.config.names import FILE_KEYS
from floor_gate.config.reading import Reading
from floor_gate.config.testing import Testing
from floor_gate.data.sources.snapshots import Snapshot

READING_KEYS = tuple(Reading.model_fields)
TESTING_KEYS = tuple(Testing.model_fields)


def store_for(split: Declaration, snapshot: Snapshot) -> Snapshot:
    return snapshot.with_ignored(split.patterns) if split.private else snapshot


def contents(split: Declaration, head: Snapshot) -> dict[str, str]:
    return store_for(split, head).contents(split.patterns)


def differing(one: Declaration, other: Declaration, keys: Iterable[str]) -> list[str]:
    return [key for key in keys if getattr(one, key) != getattr(other, key)]


def reading_differences(one: Declaration, other: Declaration) -> list[str]:
    """It matters whether there is a side file, but not what it is called."""
    keys = differing(one, other, READING_KEYS)
    return [key for key in keys if not (key in FILE_KEYS and getattr(one, key) and getattr(other, key))]


def tested_like(split: Declaration, model: Declaration) -> Declaration:
    return split.model_copy(update={key: getattr(model, key) for key in TESTING_KEYS})


def in_words(keys: Iterable[str]) -> str:
    return listing(f"`{key}`" for key in keys)

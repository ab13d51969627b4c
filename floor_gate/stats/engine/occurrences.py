"""Features with names, and the items that have them. Importing this loads no numerical library."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from floor_gate.core.arrays import Array


class Feature(NamedTuple):
    """A feature's name, which is the same in any split. The probe that made it can put it in words."""

    kind: str
    parts: tuple[str, ...]


class Occurrences(NamedTuple):
    """Features of one sort. Item `items[i]` has the feature numbered `numbers[i]`, and `name` names a number."""

    items: Array
    numbers: Array
    name: Callable[[int], Feature]

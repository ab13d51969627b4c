"""What goes into a method and what comes out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from floor_gate.engine.arrays import Array
from floor_gate.methods.gate.sample import Sample
from floor_gate.results import Result


@dataclass(frozen=True)
class Settings:
    min_units: int = 0
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    progress: Callable[[str], None] = lambda _: None
    # Without its filter, `gate-v1` passes the same splits but learns nothing of their subsets.
    with_filter: bool = True


@dataclass(frozen=True)
class Drop:
    """Items that one step of the filter removed, and why."""

    items: Array
    reason: str


@dataclass(frozen=True)
class Outcome:
    result: Result
    drops: list[Drop]
    sample: Sample | None = None  # `gate-v1` hands on its features, which are costly to rebuild.

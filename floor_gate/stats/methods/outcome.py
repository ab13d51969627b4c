"""What goes into a method and what comes out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from floor_gate.core.arrays import Array
from floor_gate.core.progress import Progress, silent
from floor_gate.core.remarks import PlainRemark
from floor_gate.stats.methods.results import FLOOR_UNITS, TOLERANCE, Intended, Result
from floor_gate.stats.probes.probed import Probed


@dataclass(frozen=True)
class MethodOptions:
    min_units: int = 0
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    progress: Progress = silent
    # Without its filter, `gate-v2` passes the same splits but learns nothing of their subsets.
    with_filter: bool = True
    tolerance: float = TOLERANCE
    own_probes: Mapping[str, str] = field(default_factory=dict)  # Patterns, by name.
    intended: Intended = field(default_factory=Intended)

    @property
    def floor(self) -> int:
        return max(FLOOR_UNITS, self.min_units)


class Drop(NamedTuple):
    """Items that one step of the filter removed, and why."""

    items: Array
    reason: str


@dataclass(frozen=True)
class Outcome:
    result: Result
    drops: list[Drop]
    sample: Probed | None = None  # Handed on where the method built it, since that is costly.
    remarks: list[PlainRemark] = field(default_factory=list)  # The method's own, beside those of the split.

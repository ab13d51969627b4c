"""What a method is, and the table of them all. Importing this loads no numerical library."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from floor_gate.probes.registry import Probe
from floor_gate.splits.reading_rules import ReadingRules

if TYPE_CHECKING:
    from floor_gate.methods.outcome import Outcome, Settings
    from floor_gate.methods.results import Result
    from floor_gate.splits.split import Split


def usual_faults(result: Result) -> list[str]:
    unscored = "not_scorable" in result.reasons or any(test.verdict == "NOT_SCORABLE" for test in result.tests)
    found = {
        "source_below_floor": "source_below_floor" in result.reasons,
        "not_scorable": unscored,
        "repeats": result.too_repetitive,
        "surface": bool(result.failing_cells()),
    }
    return [fault for fault, holds in found.items() if holds] or result.reasons or ["filtered"]


@dataclass(frozen=True, kw_only=True)
class Method:
    name: str
    probes: tuple[Probe, ...]  # Those that it runs, and those that explain what it finds.
    rule: Callable[[Method, Split, Settings], Outcome]
    reading_rules: ReadingRules
    extra_keys: frozenset[str] = frozenset()  # Which of `tolerance`, `probes` and `intended` it takes.
    labelled_units: str  # What its floor counts, for labelled rows.
    weighs_classes: bool = False  # Rows of the commoner labels count for something towards the floor.
    always_filters: bool = True  # Its released results include the filter's, even where no certificate is written.
    most_repeats: float | None = None  # The share of groups that may copy another.
    # For a method that certifies what its filter kept: the names of its tests of the whole split.
    source_test_names: frozenset[str] | None = None
    # Everything that is wrong with a result that does not pass. A status names only what decided it.
    faults: Callable[[Result], list[str]] = usual_faults

    def run(self, split: Split, settings: Settings) -> Outcome:
        return self.rule(self, split, settings)

    @property
    def certifies_subset(self) -> bool:
        return self.source_test_names is not None


METHODS: dict[str, Method] = {}


def register(method: Method) -> Method:
    if METHODS.setdefault(method.name, method) is not method:
        raise ValueError(f"two methods are named {method.name}")
    return method

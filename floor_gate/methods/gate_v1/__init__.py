"""`gate-v1`, the method of a split that names none. It is frozen. docs/rules.md describes it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from floor_gate.methods.registry import Method, register
from floor_gate.probes.floor import HELD_OUT, IN_FAMILY
from floor_gate.probes.likeness import ODD_ONE_OUT, OVERLAP
from floor_gate.probes.marker import MARKER
from floor_gate.probes.position import POSITION
from floor_gate.splits.reading_rules import ReadingRules

if TYPE_CHECKING:
    from floor_gate.methods.outcome import Outcome, Settings
    from floor_gate.splits.split import Split


def _rule(method: Method, split: Split, settings: Settings) -> Outcome:
    from floor_gate.methods.gate_v1.method import run_gate

    return run_gate(method, split, settings)


GATE_V1 = register(
    Method(
        name="gate-v1",
        probes=(*IN_FAMILY, *HELD_OUT, MARKER, POSITION, OVERLAP, ODD_ONE_OUT),
        rule=_rule,
        reading_rules=ReadingRules(normalises=True),
        labelled_units="rows of the rarest label",
        most_repeats=0.05,
    )
)

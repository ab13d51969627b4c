"""`gate-v2`, the default method. docs/rules.md describes it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from floor_gate.methods.registry import Method, register
from floor_gate.probes.context import CONTEXT
from floor_gate.probes.floor import HELD_OUT, IN_FAMILY
from floor_gate.probes.form import SORT_ORDER
from floor_gate.probes.likeness import CENTRALITY, ECHO, ODD_ONE_OUT, OVERLAP, RARITY, REUSE, TWIN
from floor_gate.probes.marker import MARKER
from floor_gate.probes.position import POSITION
from floor_gate.probes.standing import COMBINED, STANDING
from floor_gate.probes.value import ISOLATION, PRECISION, VALUE

if TYPE_CHECKING:
    from floor_gate.methods.outcome import Outcome, Settings
    from floor_gate.methods.shuffling.trial import Trial
    from floor_gate.probes.probed import Probed
    from floor_gate.splits.split import Split

_PROBES = (
    *IN_FAMILY,
    *HELD_OUT,
    *(MARKER, POSITION, OVERLAP, ODD_ONE_OUT, VALUE, CENTRALITY),
    *(SORT_ORDER, ECHO, TWIN, REUSE, RARITY, ISOLATION, PRECISION),
    *(STANDING, CONTEXT, COMBINED),
)


def _rule(method: Method, split: Split, settings: Settings) -> Outcome:
    from floor_gate.methods.gate_v2.method import run_gate

    return run_gate(method, split, settings)


def _change_test(rows: Probed, settings: Settings) -> Trial:
    from floor_gate.methods.shuffling.trial import Trial

    return Trial(rows, settings.tolerance)


GATE_V2 = register(
    Method(
        name="gate-v2",
        probes=_PROBES,
        rule=_rule,
        change_test=_change_test,
        extra_keys=frozenset({"tolerance", "probes", "intended"}),
        labelled_units="rows' worth of the rarest label",
        most_repeats=0.05,
    )
)

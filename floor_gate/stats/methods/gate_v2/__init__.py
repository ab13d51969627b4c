"""`gate-v2`, the default method. docs/rules.md describes it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from floor_gate.stats.methods.registry import Method, register
from floor_gate.stats.probes.catalogue import PUBLISHED_FILTER_PROBES, PUBLISHED_TEST_PROBES
from floor_gate.stats.probes.registry import probes_named

if TYPE_CHECKING:
    from floor_gate.core.split import Split
    from floor_gate.stats.methods.outcome import MethodOptions, Outcome

_PROBES = (
    *PUBLISHED_FILTER_PROBES,
    *PUBLISHED_TEST_PROBES,
    *probes_named("marker position overlap odd_one_out value centrality"),
    *probes_named("sort_order echo twin reuse rarity isolation precision standing context combined"),
)


def _rule(method: Method, split: Split, options: MethodOptions) -> Outcome:
    from floor_gate.stats.methods.gate_v2.method import run_gate

    return run_gate(method, split, options)


GATE_V2 = register(
    Method(
        name="gate-v2",
        probes=_PROBES,
        rule=_rule,
        has_change_test=True,
        extra_keys=frozenset({"tolerance", "probes", "intended"}),
        labelled_units="rows' worth of the rarest label",
        most_repeats=0.05,
    )
)

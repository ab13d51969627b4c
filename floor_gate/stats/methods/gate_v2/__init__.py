"""`gate-v2`, the default method. docs/rules.md describes it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from floor_gate.stats.methods.registry import Method, register
from floor_gate.stats.probes.catalogue import HELD_OUT, IN_FAMILY
from floor_gate.stats.probes.registry import probes_named

if TYPE_CHECKING:
    from floor_gate.core.split import Split
    from floor_gate.stats.methods.outcome import MethodOptions, Outcome
    from floor_gate.stats.methods.shuffling.permutation_tests import PermutationTests
    from floor_gate.stats.probes.probed import Probed

_PROBES = (
    *IN_FAMILY,
    *HELD_OUT,
    *probes_named("marker position overlap odd_one_out value centrality"),
    *probes_named("sort_order echo twin reuse rarity isolation precision standing context combined"),
)


def _rule(method: Method, split: Split, options: MethodOptions) -> Outcome:
    from floor_gate.stats.methods.gate_v2.method import run_gate

    return run_gate(method, split, options)


def _change_test(rows: Probed, options: MethodOptions) -> PermutationTests:
    from floor_gate.stats.methods.shuffling.permutation_tests import PermutationTests

    return PermutationTests(rows, options.tolerance)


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

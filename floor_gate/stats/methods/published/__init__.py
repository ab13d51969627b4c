"""FLOOR as published: `floor-v1` and `floor-v1.1`. docs/rules.md describes them."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from floor_gate.stats.methods.registry import Method, register
from floor_gate.stats.probes.catalogue import MARKER, PUBLISHED_FILTER_PROBES, PUBLISHED_TEST_PROBES

if TYPE_CHECKING:
    from floor_gate.core.split import Split
    from floor_gate.stats.methods.outcome import MethodOptions, Outcome

# They run every probe, whatever the script or language. `marker` only names the words behind a finding.
_PROBES = tuple(replace(probe, needs=None) for probe in (*PUBLISHED_FILTER_PROBES, *PUBLISHED_TEST_PROBES, MARKER))


def _rule(method: Method, split: Split, options: MethodOptions, *, within_strata: bool) -> Outcome:
    from floor_gate.stats.methods.published.method import run_published

    return run_published(method.name, split, options, within_strata=within_strata)


_FLOOR_V1 = register(
    Method(
        name="floor-v1",
        probes=_PROBES,
        rule=partial(_rule, within_strata=False),
        normalises=False,  # The authors read texts as they are, and their figures must come out digit for digit.
        labelled_units="rows",
        certifies_subset=True,
    )
)
register(replace(_FLOOR_V1, name="floor-v1.1", rule=partial(_rule, within_strata=True)))

"""`floor-v1` and `floor-v1.1`: filter, then gate what is kept."""

from __future__ import annotations

import numpy as np

from floor_gate.core.errors import FloorGateError
from floor_gate.core.split import Split
from floor_gate.stats.methods.outcome import MethodOptions, Outcome
from floor_gate.stats.methods.published.filter import FilteredUnits, Floor, run_filter
from floor_gate.stats.methods.published.gates import FOLD_SEED, held_out_tests, in_family_test
from floor_gate.stats.methods.published.units import PublishedSurface, Units
from floor_gate.stats.methods.results import Result, Status, Test
from floor_gate.stats.probes.catalogue import PUBLISHED_FILTER_PROBES
from floor_gate.stats.sample import arrange, numbered_strata

GATE_PERMUTATIONS = 600
_NOT_TESTED = ("marker", "position", "overlap", "odd_one_out", "groups", "repeats")


def run_published(method: str, split: Split, options: MethodOptions, *, within_strata: bool) -> Outcome:
    if obstacle := _obstacle(split, options, within_strata=within_strata):
        raise FloorGateError(f"{split.name}: {method} {obstacle}.")
    source = _units(split)
    floor = Floor.of(source, options.min_units)
    filtered = run_filter(source, floor, options)
    kept = filtered.kept
    options.progress(f"testing the {len(kept):,} {split.layout.noun}s that were kept")
    gates, supporting = _gates(split, source, filtered, within_strata=within_strata)
    failing = [gate.name for gate in gates if not gate.passed]
    obstacles = {
        "source_below_floor": not floor.holds(source.labels),
        "kept_below_floor": not floor.holds(kept.labels),
        "filter_reached_floor_with_cues": filtered.stopped_at_floor and bool(failing),
    }
    reasons = [reason for reason, holds in obstacles.items() if holds]
    status: Status = "NOT_CERTIFIABLE" if reasons else "NOT_CERTIFIED" if failing else "CERTIFIED"
    repeats = arrange(split).repeats
    result = Result(
        name=split.name,
        method=method,
        layout=split.layout.name,
        status=status,
        reasons=reasons or failing,
        items=len(split.texts),
        items_sha256=split.digest,
        groups=len(repeats),
        repeats=int(repeats.sum()),
        units=len(source),
        floor=floor.units,
        kept=len(kept),
        kept_passes=status == "CERTIFIED",
        stopped_at_floor=filtered.stopped_at_floor,
        warnings=[remark.plain() for remark in split.remarks],
        rounds=filtered.rounds,
        tests=gates,
        supporting_tests=supporting,
        not_tested=[f"{name}: not part of {method}" for name in _NOT_TESTED],
        word_lists="english",
    )
    return Outcome(result, filtered.drops)


def _obstacle(split: Split, options: MethodOptions, *, within_strata: bool) -> str | None:
    if options.words:
        return "has fixed word lists, so it cannot take `words`. Leave out `method`"
    if not split.layout.has_options:
        return "takes two classes only. Leave out `method`" if len(split.classes) > 2 else None
    if within_strata:
        return "takes labelled rows only. For pairs, use floor-v1"
    if (np.bincount(split.groups) != 2).any():
        return "takes one right and one wrong answer for each question, and no more. Leave out `method`"
    return None


def _units(split: Split) -> Units:
    paired = split.layout.has_options
    items = np.lexsort((split.labels, split.groups)) if paired else np.arange(len(split.texts))
    units = Units(paired, items, split.labels[items].astype(np.int64), *numbered_strata(split, items))
    return units.probed(
        PUBLISHED_FILTER_PROBES, PublishedSurface([split.texts[item] for item in items.tolist()], r"\w+")
    )


def _gates(
    split: Split, source: Units, filtered: FilteredUnits, *, within_strata: bool
) -> tuple[list[Test], list[Test]]:
    """Return the tests that decide on the kept units, and the tests that are only reported beside them."""
    kept = filtered.kept
    gates = [in_family_test("in_family_paired", kept, GATE_PERMUTATIONS, FOLD_SEED)] if kept.paired else []
    gates.append(in_family_test("in_family_unpaired", kept.unpaired(), GATE_PERMUTATIONS, FOLD_SEED))
    pooled, *supporting, negation = held_out_tests(kept, split.texts, within_strata=within_strata)
    both_pass = all(test.passed for test in (pooled, *supporting))
    gates += [pooled.model_copy(update={"passed": both_pass}), negation]
    if filtered.drops:
        before = held_out_tests(source, split.texts, within_strata=within_strata)
        supporting += filtered.first_screens
        supporting += [test.model_copy(update={"name": f"source_{test.name}"}) for test in before]
    return gates, supporting

"""All that is said about a tested split, as plain data."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np

from floor_gate.config.declaration import Declaration
from floor_gate.core.remarks import Remark
from floor_gate.core.split import Split
from floor_gate.core.text import plural, quote
from floor_gate.explain.analysis import Analysis, method_options
from floor_gate.explain.model import Explanation, Majority
from floor_gate.stats.methods.registry import METHODS
from floor_gate.stats.methods.results import FLOOR_UNITS, Result, StratumScore

# The threshold and power from which FLOOR derives its floor: two-sided at 0.05 / 8, and 80%.
_DETECTABLE_Z = NormalDist().inv_cdf(1 - 0.05 / 16) + NormalDist().inv_cdf(0.8)


def shown_remarks(declaration: Declaration, split: Split) -> list[Remark]:
    """Return a split's warnings, without their places if it is private."""
    return [Remark(code=r.code, message=r.message) if declaration.private else r for r in split.remarks]


def explain(
    analysis: Analysis, base: Split | None = None, *, detailed: bool = False, by_stratum: bool = False
) -> Explanation:
    """Put a result into words. With a `base`, each finding also says which of the changed rows add to it.

    `by_stratum` also tests each stratum alone, and the split without its repeats. `detailed` adds that and all else
    that the report page shows.
    """
    split, outcome = analysis.split, analysis.outcome
    of_method = [Remark(code=remark.code, message=remark.message) for remark in outcome.remarks]
    thorough = by_stratum or detailed
    findings, details = [], None
    # Findings and details are imported late, since a passing commit has no use for either.
    if analysis.cues:
        from floor_gate.explain.findings import findings_of, repeats_last

        findings = findings_of(analysis, base)
        if thorough:
            findings = repeats_last(analysis, findings)
    if detailed:
        from floor_gate.explain.details import details_of

        details = details_of(analysis)
    return Explanation(
        result=outcome.result,
        # A private split's words are not named, so two of its cues can read the same.
        findings=list({f.summary: f for f in findings}.values()) if analysis.declaration.private else findings,
        outlook=_outlook(split, outcome.result),
        remarks=shown_remarks(analysis.declaration, split) + of_method,
        details=details,
        majority=_majority(analysis),
        by_stratum=strata_of(analysis.declaration, split) if thorough else [],
    )


def strata_of(declaration: Declaration, split: Split) -> list[StratumScore]:
    """Score each stratum alone, by the split's own probes. The published methods have their own tests of strata."""
    if not split.strata or declaration.procedure.certifies_subset:
        return []
    from floor_gate.stats.methods.strata import score_strata

    return score_strata(declaration.procedure, split, method_options(declaration))


def _majority(analysis: Analysis) -> Majority | None:
    split = analysis.split
    if split.layout.has_options:
        return None
    counts = np.bincount(split.labels)
    held = counts[counts > 0]
    label = None if analysis.declaration.private else split.classes[int(counts.argmax())]
    return Majority(
        share=round(float(counts.max() / counts.sum()), 4), label=label, trials=float(len(held) ** 2 / (1 / held).sum())
    )


def _outlook(split: Split, result: Result) -> str | None:
    """Say how many rows a small split still needs, or how weak a cue a pass could have missed."""
    if "source_below_floor" in result.reasons:
        return _rows_needed(split, result)
    if not result.passes or result.blind_score:  # A blind score states its own bound.
        return None
    limit = _detectable_astar(split, result)
    return (
        f"At this size the test finds a {limit:.1%} cue (one that tells two texts of different labels apart "
        "that often, where chance is 50%) about four times in five. It could have missed a weaker one."
    )


def _detectable_astar(split: Split, result: Result) -> float:
    """Return the smallest cue that the test finds four times in five, by the Mann–Whitney variance under the null."""
    if not split.layout.has_options:
        ones = np.bincount(split.labels).min()
        zeros, groups = len(split.labels) - ones, 1
    else:
        ones = np.bincount(split.groups, split.labels)
        zeros, groups = np.bincount(split.groups) - ones, result.units
    variance = np.mean((ones + zeros + 1) / (12 * ones * zeros)) / groups
    return 0.5 + _DETECTABLE_Z * math.sqrt(variance)


def _rows_needed(split: Split, result: Result) -> str:
    missing = result.floor - result.units
    if split.layout.has_options:
        noun = split.layout.noun
        return (
            f"It has {plural(result.units, f'distinct {noun}')} and needs {result.floor:,}: add about {missing:,} more."
        )
    counts = np.bincount(split.labels)
    rarest = quote(split.classes[int(counts.argmin())], 30)
    if METHODS[result.method].certifies_subset:
        missing = max(missing, int(np.maximum(FLOOR_UNITS - counts, 0).sum()))
        return f"It needs {result.floor:,} rows, and {FLOOR_UNITS} of each label: add about {missing:,} more."
    rows = math.ceil(missing * len(split.labels) / max(result.units, 1))
    return (
        f"Its rarest label, {rarest}, has {plural(int(counts.min()), 'row')}. "
        f"To reach the floor at today's mix of labels, add about {rows:,} more rows."
    )

"""Audit-Prune: search for a subset, then judge it in ways that the search never saw."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress, silent
from floor_gate.base.records import Record
from floor_gate.base.storage import create_files
from floor_gate.data.subsets import row_numbers_file, subset_source
from floor_gate.engine.arrays import Array
from floor_gate.findings.analysis import analyse
from floor_gate.methods.results import Status
from floor_gate.research.audit import LEAST_GROUPS
from floor_gate.research.cohort import Cohort, CohortTest, score_on_cohort
from floor_gate.research.embeddings import Embedder
from floor_gate.research.pairs import CrossValidation, Pairs
from floor_gate.research.parsed import Parsed
from floor_gate.research.probe_scores import gate_method
from floor_gate.research.retention import Fidelity, StratumKept, rank_fidelity, read_models, strata_kept
from floor_gate.research.search import FRESH_ASSIGNMENTS, FRESH_SEED, Search
from floor_gate.splits.split import Split

SWEEP = [round(0.51 + 0.01 * step, 2) for step in range(10)]


@dataclass(frozen=True)
class Goal:
    strategy: str = "balance"
    theta: float = 0.53
    keep: int | None = None  # A size to cut to, in place of theta.
    sweep: bool = False


@dataclass(frozen=True)
class Checks:
    """Other data to judge the subset by."""

    models: Path | None = None
    cohort: Split | None = None


@dataclass(frozen=True)
class Output:
    path: Path
    ids_only: bool = False


class Point(Record):
    theta: float
    kept: int | None = None  # None where the strategy cannot reach theta.
    auc: float | None = None
    fresh_auc: float | None = None


class Pruning(Point):
    """Row numbers count from 0, across the shards."""

    name: str
    strategy: str
    pairs: int
    auc_before: float
    kept_rows: list[int] = []
    removed: list[int] = []  # In the order of removal, before any were added back.
    path: list[tuple[int, float]] = []
    gate_method: str | None = None
    gate_status: Status | None = None
    gate_reasons: list[str] = []
    strata: list[StratumKept] = []
    fidelity: Fidelity | None = None
    cohort: CohortTest | None = None
    sweep: list[Point] = []
    model_sha256: str | None = None
    written: list[str] = []


def prune_split(
    parsed: Parsed,
    goal: Goal,
    checks: Checks,
    reader: Embedder | None = None,
    progress: Progress = silent,
) -> Pruning:
    """The reader serves `aflite`, and the test on a cohort."""
    declaration, split = parsed.source.declaration, parsed.split
    pairs = Pairs(split, declaration.words)
    if goal.keep is not None and not LEAST_GROUPS <= goal.keep <= len(pairs):
        raise FloorGateError(f"--keep must be from {LEAST_GROUPS} to {len(pairs):,}, the number of pairs.")
    correctness = read_models(checks.models, split, parsed.source) if checks.models else None
    cohort = Cohort(checks.cohort) if checks.cohort else None
    searcher = reader if goal.strategy == "aflite" else None
    search = Search(pairs, goal.strategy, progress, searcher.embed(pairs.texts, progress) if searcher else None)
    fresh = CrossValidation(pairs, pairs.random_folds(FRESH_ASSIGNMENTS, FRESH_SEED))
    rows = split.rows[pairs.items[::2]]

    def point(theta: float, kept: Array | None) -> Point:
        if kept is None:
            return Point(theta=theta)
        auc, fresh_auc = (round(float(judge.aucs(kept).mean()), 4) for judge in (search.audit, fresh))
        return Point(theta=theta, kept=int(kept.sum()), auc=auc, fresh_auc=fresh_auc)

    kept = search.to_theta(goal.theta) if goal.keep is None else search.to_size(goal.keep)
    removed = rows[search.order[: None if goal.keep is None else len(pairs) - goal.keep]].tolist()
    sizes = np.unique(np.linspace(len(pairs) - len(removed), len(pairs), 30).astype(int))[::-1].tolist()
    path = [(size, round(float(search.audit.aucs(search.to_size(size))[0]), 4)) for size in sizes]
    pruning = Pruning(
        **point(goal.theta, kept).model_dump(),
        name=split.name,
        strategy=goal.strategy,
        pairs=len(pairs),
        auc_before=path[0][1],
        path=path,
        sweep=[point(theta, search.to_theta(theta)) for theta in SWEEP] if goal.sweep else [],
        model_sha256=searcher.sha256 if searcher else None,
    )
    if kept is None:
        return pruning
    subset = split.subset(np.sort(pairs.items[np.repeat(kept, 2)]))
    method = gate_method(declaration).name
    gate = analyse(declaration.model_copy(update={"method": method}), subset, progress).outcome.result
    found = {
        "kept_rows": rows[kept].tolist(),
        "removed": removed,
        "gate_method": method,
        "gate_status": gate.status,
        "gate_reasons": gate.reasons,
        "strata": strata_kept(split, rows[kept]),
        "fidelity": rank_fidelity(correctness, split, rows[kept]) if correctness else None,
        "cohort": score_on_cohort(pairs.texts, kept, cohort, declaration.words, reader, progress) if cohort else None,
    }
    return pruning.model_copy(update=found)


def prune_source(
    parsed: Parsed, goal: Goal, checks: Checks, output: Output | None, reader: Embedder | None, progress: Progress
) -> Pruning:
    """Prune, and write the subset if there is one."""
    pruning = prune_split(parsed, goal, checks, reader, progress)
    if output is None or pruning.kept is None:
        return pruning
    if output.ids_only:
        files = {output.path: row_numbers_file(pruning.kept_rows, output.path)}
    else:
        dropped = set(parsed.split.rows.tolist()) - set(pruning.kept_rows)
        subset = subset_source(parsed.source, dropped, output.path, (parsed.tables, parsed.sides))
        files = {Path(file.path): file.data for file in subset.files}
    create_files(files)
    return pruning.model_copy(update={"written": list(map(str, files))})

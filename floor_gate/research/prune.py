"""Audit-Prune: search for a subset, then judge it in ways that the search never saw.

The test on a cohort is the surface-inversion test of "Judging by the Cover" (arXiv 2609.13003).
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import Progress
from floor_gate.core.records import Record
from floor_gate.core.split import Split
from floor_gate.core.storage import create_files
from floor_gate.data.load import Parsed
from floor_gate.data.writing.subsets import row_numbers_file, subset_source
from floor_gate.explain.analysis import analyse
from floor_gate.fixing.subset.harness_ids import KeptIds, ids_for
from floor_gate.fixing.subset.retention import Fidelity, StratumKept, rank_fidelity, read_models, strata_kept
from floor_gate.models.reader import Embedder
from floor_gate.research.audit import LEAST_GROUPS
from floor_gate.research.compare import gate_method
from floor_gate.research.search import Pairs, Search, are_pairs, paired_items
from floor_gate.research.surface6 import surface6
from floor_gate.stats.engine.permutations import sign_test
from floor_gate.stats.methods.results import Status

RANDOM_SUBSETS = 10
_TIE = 1e-9
_SWEEP = [round(0.51 + 0.01 * step, 2) for step in range(10)]


class Classifier(Record):
    """A classifier's paired accuracy on the cohort, when fitted to all the pairs, the kept ones or random ones."""

    all: float
    kept: float
    random: list[float]
    random_mean: float
    only_all: int  # The cohort's pairs on which the fit to all did better than the fit to those kept.
    only_kept: int
    p: float  # McNemar's exact test of those two counts.


class CohortTest(Record):
    """How classifiers that were fitted before and after pruning score on other pairs, the cohort."""

    name: str
    pairs: int
    shared_pairs: int  # Those that are in the split too, either way round.
    classifiers: dict[str, Classifier]  # surface6, and reader if it ran.
    model: str | None = None
    model_sha256: str | None = None


class Goal(NamedTuple):
    strategy: str
    theta: float
    keep: int | None  # A size to cut to, in place of theta.
    sweep: bool


class Point(Record):
    """The size and AUC of the subset that a search finds for one theta."""

    theta: float
    kept: int | None = None  # None where the strategy cannot reach theta.
    auc: float | None = None
    fresh_auc: float | None = None


class Pruning(Point):
    """The subset that `prune` found, and how it was judged. Row numbers count from 0, across the shards."""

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
    kept_ids: KeptIds | None = None


def prune_split(
    parsed: Parsed, goal: Goal, models: Path | None, cohort: Split | None, reader: Embedder | None, progress: Progress
) -> Pruning:
    """Search for a subset, and judge it by `models` and a `cohort` too. The reader serves `aflite` and the cohort."""
    declaration, split = parsed.source.declaration, parsed.split
    pairs = Pairs(split, declaration.words)
    if goal.keep is not None and not LEAST_GROUPS <= goal.keep <= len(pairs):
        raise FloorGateError(f"--keep must be from {LEAST_GROUPS} to {len(pairs):,}, the number of pairs.")
    correctness = read_models(models, parsed) if models else None
    if cohort and not are_pairs(cohort):
        raise FloorGateError(f"{cohort.name}: a cohort needs one right and one wrong answer in each row.")
    searcher = reader if goal.strategy == "aflite" else None
    search = Search(pairs, goal.strategy, progress, searcher.embed(pairs.texts, progress) if searcher else None)
    rows = split.rows[pairs.items[::2]]

    def point(target: float, kept: Array | None) -> Point:
        if kept is None:
            return Point(theta=target)
        auc, fresh_auc = (round(float(judge.aucs(kept).mean()), 4) for judge in (search.audit, search.fresh))
        return Point(theta=target, kept=int(kept.sum()), auc=auc, fresh_auc=fresh_auc)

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
        sweep=[point(target, search.to_theta(target)) for target in _SWEEP] if goal.sweep else [],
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
        "cohort": _score_on_cohort(pairs.texts, kept, cohort, declaration.words, reader, progress) if cohort else None,
    }
    return pruning.model_copy(update=found)


def write_pruned(pruning: Pruning, parsed: Parsed, out: Path, *, ids_only: bool, harness: str | None) -> Pruning:
    """Write the subset, or the ids of its rows, and return the pruning with the files that were written."""
    kept_ids = None
    if harness:
        data, kept_ids = ids_for(harness, parsed, sorted(pruning.kept_rows), out)
        files = {out: data}
    elif ids_only:
        files = {out: row_numbers_file(pruning.kept_rows, out)}
    else:
        dropped = set(parsed.split.rows.tolist()) - set(pruning.kept_rows)
        subset = subset_source(parsed, dropped, out)
        files = {Path(file.path): file.data for file in subset.files}
    create_files(files)
    return pruning.model_copy(update={"written": list(map(str, files)), "kept_ids": kept_ids})


def _score_on_cohort(
    texts: Sequence[str],
    kept: Array,
    cohort: Split,
    lists: Mapping[str, Sequence[str]],
    reader: Embedder | None,
    progress: Progress,
) -> CohortTest:
    """Fit to `texts`, which are in pairs, and score on the cohort. `kept` marks the pairs that pruning left."""
    others = [cohort.texts[item] for item in paired_items(cohort).tolist()]
    together = [*texts, *others]  # So that both are cut into tokens by one rule.
    features = {"surface6": surface6(together, lists)}
    if reader:
        features["reader"] = reader.embed(together, progress)
    progress("fitting classifiers for the cohort")
    known = set(_unordered_pairs(texts))
    return CohortTest(
        name=cohort.name,
        pairs=len(others) // 2,
        shared_pairs=sum(pair in known for pair in _unordered_pairs(others)),
        classifiers={
            name: _classifier(both[: len(texts)], kept, both[len(texts) :]) for name, both in features.items()
        },
        model=reader.model if reader else None,
        model_sha256=reader.sha256 if reader else None,
    )


def random_subsets(kept: Array) -> list[Array]:
    generator = np.random.default_rng(0)
    return [generator.permutation(len(kept)) < kept.sum() for _ in range(RANDOM_SUBSETS)]


def _classifier(features: Array, kept: Array, cohort: Array) -> Classifier:
    subsets = [np.ones_like(kept), kept, *random_subsets(kept)]
    of_all, of_kept, *of_random = (_credit(features[np.repeat(subset, 2)], cohort) for subset in subsets)
    only_all, only_kept = int((of_all > of_kept).sum()), int((of_kept > of_all).sum())
    return Classifier(
        all=round(float(of_all.mean()), 4),
        kept=round(float(of_kept.mean()), 4),
        random=[round(float(credit.mean()), 4) for credit in of_random],
        random_mean=round(float(np.mean(of_random)), 4),
        only_all=only_all,
        only_kept=only_kept,
        p=sign_test(only_all, only_kept),
    )


def _credit(training: Array, cohort: Array) -> Array:
    """Score each pair of the cohort: 1 if the fit picks its right answer, 0 if its wrong one, and a half for a tie."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, StandardScaler, add_dummy_feature

    # The paper's solver, liblinear, penalises the intercept like a feature. scikit-learn is dropping that solver.
    regression = LogisticRegression(solver="newton-cholesky", fit_intercept=False, tol=1e-8)
    model = make_pipeline(StandardScaler(), FunctionTransformer(add_dummy_feature), regression)
    wrongness = model.fit(training, np.tile([0, 1], len(training) // 2)).decision_function(cohort)
    leads = wrongness[1::2] - wrongness[0::2]
    return np.where(np.abs(leads) <= _TIE, 0.5, leads > 0)


def _unordered_pairs(texts: Sequence[str]) -> Iterator[frozenset[str]]:
    return map(frozenset, zip(texts[0::2], texts[1::2], strict=True))

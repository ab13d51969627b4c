"""Does cleaning help? Classifiers fitted to all the pairs, the kept ones and random subsets, scored on other pairs.

This is the surface-inversion test of "Judging by the Cover" (arXiv 2609.13003).
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress, silent
from floor_gate.base.records import Record
from floor_gate.engine.arrays import Array
from floor_gate.research.embeddings import Embedder
from floor_gate.research.pairs import are_pairs, paired_items
from floor_gate.research.surface6 import surface6
from floor_gate.splits.split import Split

RANDOM_SUBSETS = 10
_TIE = 1e-9


class Classifier(Record):
    """Its paired accuracy on the cohort, when fitted to each set of pairs."""

    all: float
    kept: float
    random: list[float]
    random_mean: float
    only_all: int  # The cohort's pairs on which the fit to all did better than the fit to those kept.
    only_kept: int
    p: float  # McNemar's exact test of those two counts.


class CohortTest(Record):
    name: str
    pairs: int
    shared_pairs: int  # Those that are in the split too, either way round.
    classifiers: dict[str, Classifier]  # surface6, and reader if it ran.
    model: str | None = None
    model_sha256: str | None = None


class Cohort:
    """Other pairs. As in `Pairs`, text 2i is pair i's right answer, and text 2i + 1 its wrong one."""

    def __init__(self, split: Split) -> None:
        if not are_pairs(split):
            raise FloorGateError(f"{split.name}: a cohort needs one right and one wrong answer in each row.")
        self.name = split.name
        self.texts = [split.texts[item] for item in paired_items(split).tolist()]


def score_on_cohort(
    texts: Sequence[str],
    kept: Array,
    cohort: Cohort,
    lists: Mapping[str, Sequence[str]],
    reader: Embedder | None = None,
    progress: Progress = silent,
) -> CohortTest:
    """`texts` are the split's, in pairs, and `kept` marks the pairs that pruning left."""
    together = [*texts, *cohort.texts]  # So that both are cut into tokens by one rule.
    features = {"surface6": surface6(together, lists)}
    if reader:
        features["reader"] = reader.embed(together, progress)
    progress("fitting classifiers for the cohort")
    known = set(_unordered_pairs(texts))
    return CohortTest(
        name=cohort.name,
        pairs=len(cohort.texts) // 2,
        shared_pairs=sum(pair in known for pair in _unordered_pairs(cohort.texts)),
        classifiers={name: _judge(both[: len(texts)], kept, both[len(texts) :]) for name, both in features.items()},
        model=reader.model if reader else None,
        model_sha256=reader.sha256 if reader else None,
    )


def random_subsets(kept: Array) -> list[Array]:
    generator = np.random.default_rng(0)
    return [generator.permutation(len(kept)) < kept.sum() for _ in range(RANDOM_SUBSETS)]


def mcnemar_p(only_first: int, only_second: int) -> float:
    """Exact and two-sided."""
    from scipy.stats import binomtest

    return float(binomtest(only_first, only_first + only_second).pvalue) if only_first + only_second else 1.0


def _judge(features: Array, kept: Array, cohort: Array) -> Classifier:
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
        p=mcnemar_p(only_all, only_kept),
    )


def _credit(training: Array, cohort: Array) -> Array:
    """For each pair of the cohort: 1 if its wrong answer looks the more wrong, 0 if the less, and a half for a tie."""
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

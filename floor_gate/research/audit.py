"""The Surface6 audit of one split."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import Progress, silent
from floor_gate.core.records import Record
from floor_gate.core.split import Split
from floor_gate.models.reader import Embedder, ridge_probe
from floor_gate.research.llm import LlmScore
from floor_gate.research.surface6 import FAMILIES, FEATURES, Regressions, surface6, training_rows
from floor_gate.stats.bootstrap import PERMUTATIONS, auc, bootstrap, interval, permutation_test
from floor_gate.stats.guesser import GuesserScore, guesser_score
from floor_gate.stats.sample import FOLDS, Sample, arrange

LEAST_GROUPS = 10


class ReaderScore(Record):
    model: str
    sha256: str
    auc: float
    p: float


class Audit(Record):
    """The figures of one audit. With three or more classes, each AUC is the mean of every class against the rest."""

    name: str
    items: int
    auc: float
    interval: tuple[float, float]
    p: float
    permutations: int
    accuracy: float
    majority_rate: float
    ablations: dict[str, float]  # The AUC without each family and each feature.
    guesser: GuesserScore
    reader: ReaderScore | None = None
    llm: LlmScore | None = None


def arrange_for_fitting(split: Split) -> Sample:
    """Sort a split by its content, so that row order changes nothing, and refuse one that is too small to fit."""
    sample = arrange(split)
    if len(sample.group_sizes) < LEAST_GROUPS:
        raise FloorGateError(f"{split.name} has too few rows to fit a model. It needs at least {LEAST_GROUPS}.")
    return sample


def audit_split(
    split: Split, lists: Mapping[str, Sequence[str]], reader: Embedder | None = None, progress: Progress = silent
) -> Audit:
    sample = arrange_for_fitting(split)
    texts = sample.in_order(split.texts)
    features, folds = surface6(texts, lists), sample.folds()
    labels = np.array([sample.labels == target for target in sample.targets], dtype=np.float64).T
    regressions = Regressions(features)

    def auc_without(names: Sequence[str]) -> float:
        scores = _scores(Regressions(features[:, [name not in names for name in FEATURES]]), folds, labels)
        return round(float(np.mean([auc(*arm) for arm in zip(scores.T, labels.T, strict=True)])), 4)

    scores = _scores(regressions, folds, labels)
    area, p = permutation_test(sample, lambda block: _scores(regressions, folds, block), progress)
    called = scores.argmax(axis=1) if labels.shape[1] > 1 else scores[:, 0] > 0
    of_reader = None
    if reader:
        its_area, its_p = permutation_test(sample, ridge_probe(reader.embed(texts, progress), folds), progress)
        of_reader = ReaderScore(model=reader.model, sha256=reader.sha256, auc=round(its_area, 4), p=its_p)
    progress("fitting the scikit-learn guesser")
    return Audit(
        name=split.name,
        items=len(texts),
        auc=round(area, 4),
        interval=interval(bootstrap(sample, list(zip(scores.T, labels.T > 0, strict=True))).mean(axis=1)),
        p=p,
        permutations=PERMUTATIONS,
        accuracy=round(float(np.mean(called == sample.labels)), 4),
        majority_rate=round(float(np.bincount(sample.labels).max() / len(texts)), 4),
        ablations={name: auc_without(left) for name, left in (FAMILIES | {f: (f,) for f in FEATURES}).items()},
        guesser=guesser_score(split),
        reader=of_reader,
    )


def _scores(regressions: Regressions, folds: Array, labels: Array) -> Array:
    """Return the out-of-fold log-odds for a block of labels. Both are rows by labellings."""
    training = np.tile(training_rows(folds), (labels.shape[1], 1))
    return regressions.out_of_fold(regressions.fit(training, np.repeat(labels.T, FOLDS, axis=0)), folds)

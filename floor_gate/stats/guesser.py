"""A plain scikit-learn guesser: the baseline that a paper's reviewer would run.

It is also a check on the gate's own probes, so it shares no feature with them and imports none of their code.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from floor_gate.core.arrays import Array, Matrix
from floor_gate.core.records import Record
from floor_gate.core.split import Split
from floor_gate.stats.bootstrap import interval, resampled_groups
from floor_gate.stats.sample import FOLDS, Sample, arrange

# scikit-learn cuts n-grams in Python, so a large split is sampled, and a long text is read by its two ends.
MOST_TEXTS, _END_LENGTH = 20_000, 250
_NEGATION = re.compile(r"\b(?:no|not|never|none|nothing|nobody|neither|nor|cannot)\b|n['’]t\b", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d[\d,]{0,30}(?:\.\d+)?")
_TIE = 1e-9


class GuesserScore(Record):
    """How often the right option is picked, with ties shared. For labelled rows, the balanced accuracy."""

    score: float
    chance: float
    interval: tuple[float, float]
    texts: int  # Fewer than the split has, if it was sampled.


class Guesser:
    """The guesser, fitted to a split once for each fold. It can also score a changed copy of that split."""

    def __init__(self, split: Split) -> None:
        # scikit-learn is slow to load, and most commands never need it.
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression

        whole = arrange(split)
        self._fold_of_row = np.zeros(split.rows.max() + 1, dtype=int)
        self._fold_of_row[split.rows[whole.items]] = whole.folds()
        self.sample = sample = _at_most(whole, MOST_TEXTS)

        # The features read no label, so all the folds share them.
        texts, standings = _marked_texts(sample), _standings(sample)
        self._wording = TfidfVectorizer(
            analyzer="char", ngram_range=(1, 4), lowercase=False, min_df=min(2, len(texts)), sublinear_tf=True
        )
        self._standing, self._most_standings = DictVectorizer(), max(map(len, standings))
        features = self._joined(self._wording.fit_transform(texts), self._standing.fit_transform(standings))

        folds, self._models = sample.folds(), {}
        with threadpool_limits(1):  # Sums in one order, so that the thread count changes nothing.
            for fold in range(FOLDS):
                labels = sample.labels[folds != fold]
                if len(np.unique(labels)) > 1:
                    model = LogisticRegression(class_weight="balanced", max_iter=1000)
                    self._models[fold] = model.fit(features[folds != fold], labels)
        self.out_of_fold_scores = self._scores(features, folds)

    def score(self) -> GuesserScore:
        """Score the split that it was fitted to."""
        return _score(self.sample, self.out_of_fold_scores)

    def score_of_copy(self, copy: Split) -> GuesserScore:
        """Score a copy, or some of its rows. Each row is scored by the fit that saw nothing of that row."""
        sample = _at_most(arrange(copy), MOST_TEXTS)
        wording, standing = self._wording.transform(_marked_texts(sample)), self._standing.transform(_standings(sample))
        folds = self._fold_of_row[copy.rows[sample.items]]
        return _score(sample, self._scores(self._joined(wording, standing), folds))

    def _joined(self, wording: Matrix, standing: Matrix) -> Matrix:
        # A row of TF-IDF has length 1. Left longer than that, the standings would drown it.
        return sparse.hstack([wording, standing / np.sqrt(self._most_standings)], format="csr")

    def _scores(self, features: Matrix, folds: Array) -> Array:
        """Return each class's probability, as items by classes, from the fit that left out the item's fold."""
        scores = np.zeros((len(folds), len(self.sample.split.classes)))
        for fold, model in self._models.items():
            if (held_out := folds == fold).any():
                scores[np.ix_(held_out, model.classes_)] = model.predict_proba(features[held_out])
        return scores


def guesser_score(split: Split) -> GuesserScore:
    """Score a split, each fold by a fit to the others."""
    return Guesser(split).score()


def _score(sample: Sample, scores: Array) -> GuesserScore:
    earned, possible = _credit(sample, scores)

    def accuracy(weights: Array) -> float:
        totals = weights @ possible
        return float(np.mean((weights @ earned)[totals > 0] / totals[totals > 0]))

    return GuesserScore(
        score=round(accuracy(np.ones(len(earned))), 4),
        chance=round(_chance(sample), 4),
        interval=interval(np.array(list(map(accuracy, resampled_groups(len(earned)))))),
        texts=len(sample.items),
    )


def _at_most(sample: Sample, most: int) -> Sample:
    """Sample groups up to about this many texts. They go by their hashes, so that row order changes nothing."""
    order = np.argsort(sample.fold_codes, kind="stable")
    before = np.cumsum(sample.group_sizes[order]) - sample.group_sizes[order]
    return sample.take((before < most)[np.argsort(order)])


def _credit(sample: Sample, scores: Array) -> tuple[Array, Array]:
    """Return the points that each group earned and could have earned. Labelled rows get a column for each class."""
    if sample.has_options:
        rightness = scores[:, 0]
        picked = rightness >= np.repeat(np.maximum.reduceat(rightness, sample.starts), sample.group_sizes) - _TIE
        shares = sample.groups.total(picked & (sample.labels == 0)) / sample.groups.total(picked)
        return shares[:, None], np.ones((len(shares), 1))
    picked = scores >= scores.max(axis=1, keepdims=True) - _TIE
    own = np.eye(scores.shape[1])[sample.labels]
    shares = own * picked / picked.sum(axis=1, keepdims=True)
    return np.add.reduceat(shares, sample.starts), np.add.reduceat(own, sample.starts)


def _chance(sample: Sample) -> float:
    if sample.has_options:
        return float(np.mean(sample.groups.total(sample.labels == 0) / sample.group_sizes))
    return 1 / len(np.unique(sample.labels))


def _marked_texts(sample: Sample) -> list[str]:
    """Put a mark at each end of every text, so that an n-gram can say how a text starts or stops."""
    return [f"\x02{_ends_of(text)}\x03" for text in sample.in_order(sample.split.texts)]


def _standings(sample: Sample) -> list[dict[str, int]]:
    """Name where each text stands on each measure: among its question's options, or else in the whole split."""
    texts = sample.in_order(sample.split.texts)
    standings: list[dict[str, int]] = [{"any": 1} for _ in texts]
    for name, values in _measures(sample, texts).items():
        places = _among_siblings(sample, values) if sample.has_options else _quintiles(values)
        for item, place in places:
            standings[item][f"{name} {place}"] = 1
    return standings


def _ends_of(text: str) -> str:
    return text if len(text) <= 2 * _END_LENGTH else f"{text[:_END_LENGTH]} {text[-_END_LENGTH:]}"


def _measures(sample: Sample, texts: Sequence[str]) -> dict[str, Array]:
    """Return each measure of the texts by name, with NaN where a text has no such measure."""
    split = sample.split
    measures = {
        "characters": np.array([len(text) for text in texts]),
        "words": np.array([len(text.split()) for text in texts]),
        "negations": np.array([len(_NEGATION.findall(text)) for text in texts]),
        "value": np.array(list(map(_value, texts))),
    }
    if split.questions:
        measures["overlap"] = np.array(list(map(_overlap, texts, sample.in_order(split.questions))))
    if split.positions is not None:
        measures["position"] = split.positions[sample.items]
    if sample.has_options:
        siblings = (texts[start : start + size] for start, size in zip(sample.starts, sample.group_sizes, strict=True))
        measures["centrality"] = np.concatenate(list(map(_centralities, siblings)))
    return measures


def _value(text: str) -> float:
    numbers = _NUMBER.findall(text)
    return float(numbers[0].replace(",", "")) if len(numbers) == 1 else np.nan


def _overlap(text: str, question: str) -> float:
    own, asked = (set(re.findall(r"\w+", part.casefold())) for part in (text, question))
    return len(own & asked) / max(len(own), 1)


def _centralities(options: Sequence[str]) -> list[float]:
    """Return, for each option, the mean number of its siblings that share one of its character 3-grams."""
    grams = [{text[at : at + 3] for at in range(len(text) - 2)} for text in map(_ends_of, options)]
    holders = Counter(gram for own in grams for gram in own)
    return [sum(holders[gram] - 1 for gram in own) / max(len(own), 1) for own in grams]


def _among_siblings(sample: Sample, values: Array) -> Iterator[tuple[int, str]]:
    for start, size in zip(sample.starts.tolist(), sample.group_sizes.tolist(), strict=True):
        siblings = values[start : start + size]
        if np.isnan(siblings).any() or siblings.min() == siblings.max():
            continue
        ordered = np.sort(siblings)
        below, above = np.searchsorted(ordered, siblings), size - np.searchsorted(ordered, siblings, side="right")
        for option in range(size):
            yield start + option, f"{below[option]} below"
            yield start + option, f"{above[option]} above"


def _quintiles(values: Array) -> Iterator[tuple[int, str]]:
    known = np.flatnonzero(~np.isnan(values))
    if len(known):
        edges = np.quantile(values[known], [0.2, 0.4, 0.6, 0.8], method="lower")
        for item, quintile in zip(known.tolist(), np.searchsorted(edges, values[known]).tolist(), strict=True):
            yield item, f"quintile {quintile}"

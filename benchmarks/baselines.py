"""Plain scikit-learn versions, written the obvious way. Tests check against them; `speed` times them."""

from __future__ import annotations

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def fitted_probes():
    """A vectoriser and a model for `lexicality`, `words` and `char_ngram`."""
    return [
        (CountVectorizer(analyzer="char", ngram_range=(3, 5), binary=True), BernoulliNB(alpha=0.5)),
        (CountVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), binary=True), BernoulliNB(alpha=0.5)),
        (CountVectorizer(analyzer="char_wb", ngram_range=(3, 5)), MultinomialNB()),
    ]


def vectorised(texts):
    return [(vectoriser.fit_transform(texts), model) for vectoriser, model in fitted_probes()]


def one_permutation(matrices, labels, folds):
    """Refit each model in each fold, on features that were built beforehand."""
    areas = []
    for matrix, model in matrices:
        scores = np.empty(len(labels))
        for fold in range(5):
            model.fit(matrix[folds != fold], labels[folds != fold])
            scores[folds == fold] = model.predict_log_proba(matrix[folds == fold]) @ [-1, 1]
        areas.append(roc_auc_score(labels, scores))
    return areas


def one_permutation_from_text(texts, labels, folds):
    """As `cross_val_predict` on a pipeline does: the vectoriser is refitted with the model."""
    texts, areas = np.array(texts, dtype=object), []
    for probe in fitted_probes():
        scores = np.empty(len(labels))
        for fold in range(5):
            pipeline = make_pipeline(*probe).fit(texts[folds != fold], labels[folds != fold])
            scores[folds == fold] = pipeline.predict_log_proba(texts[folds == fold]) @ [-1, 1]
        areas.append(roc_auc_score(labels, scores))
    return areas


def audit_model():
    return make_pipeline(StandardScaler(), LogisticRegression(solver="liblinear", C=1, max_iter=2000))


def audit_auc(features, labels, folds):
    scores = np.empty(len(labels))
    for fold in np.unique(folds):
        model = audit_model().fit(features[folds != fold], labels[folds != fold])
        scores[folds == fold] = model.decision_function(features[folds == fold])
    return roc_auc_score(labels, scores)


def audit_prune(features, folds, theta):
    """The published search. Returns the order of removal, and which pairs are kept."""
    labels = np.tile([0, 1], len(features) // 2)
    kept, order = np.ones(len(features) // 2, dtype=bool), []

    def within():
        rows = np.repeat(kept, 2)
        return audit_auc(features[rows], labels[rows], folds[rows]) <= theta + 1e-9

    while not within():
        rows = np.repeat(kept, 2)
        model = audit_model().fit(features[rows], labels[rows])
        scaled = model[0].transform(features)
        gaps = scaled[0::2] - scaled[1::2]
        scores = (np.abs(gaps * model[1].coef_[0]) * (gaps * gaps[kept].mean(axis=0) > 0)).sum(axis=1)
        order.append(int(np.where(kept, scores, -1).argmax()))
        kept[order[-1]] = False
    while True:
        before = kept.sum()
        for pair in np.flatnonzero(~kept):
            kept[pair] = True
            kept[pair] = within()
        if kept.sum() == before:
            return order, kept

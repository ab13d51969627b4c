"""The engine's statistics in plain loops and SciPy, sharing no code with it."""

import math
from collections import Counter

import numpy as np
from scipy import stats
from sklearn.metrics import roc_auc_score


def grams(text):
    return [text[at : at + size] for size in (3, 4, 5) for at in range(len(text) - size + 1)]


def binary_bayes(feature_sets, labels, folds):
    scores = np.zeros(len(labels))
    for fold in range(5):
        sides = [
            [f for f, y, k in zip(feature_sets, labels, folds, strict=True) if k != fold and y == side]
            for side in (0, 1)
        ]
        zeros, ones = (Counter(feature for features in side for feature in features) for side in sides)
        for item in np.flatnonzero(folds == fold) if all(sides) else ():
            scores[item] = sum(
                math.log((ones[f] + 0.5) / (len(sides[1]) + 1)) - math.log((zeros[f] + 0.5) / (len(sides[0]) + 1))
                for f in feature_sets[item]
                if ones[f] + zeros[f] >= 2
            )
    return scores


def g_statistic(held, labels):
    table = [[np.sum((held == h) & (labels == y)) for y in (0, 1)] for h in (False, True)]
    return stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic if not held.all() else 0


def group_aurocs(scores, labels, groups):
    return {
        g: roc_auc_score(labels[groups == g], scores[groups == g])
        for g in set(groups)
        if len(set(labels[groups == g])) == 2
    }


def mann_whitney_z(scores, labels):
    test = stats.mannwhitneyu(scores[labels == 1], scores[labels == 0], use_continuity=False, method="asymptotic")
    return stats.norm.isf(test.pvalue / 2)


def min_p(statistics):
    """Westfall-Young by the definition, with equal p-values ordered by z."""
    keys = [
        [(sum(other >= value for other in row), -(value - row.mean()) / row.std()) for value in row]
        for row in statistics
    ]
    best = [min(column) for column in zip(*keys, strict=True)]
    return [sum(key <= row[0] for key in best) / len(best) for row in keys]

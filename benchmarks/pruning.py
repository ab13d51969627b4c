"""The pruning strategies on TruthfulQA: at theta 0.53, and side by side at the paper's 476 pairs."""

from __future__ import annotations

import numpy as np

from benchmarks.real_data import load
from floor_gate.auditing.pairs import CrossValidation, Pairs
from floor_gate.auditing.reader import DEFAULT_MODEL, Reader
from floor_gate.auditing.search import FRESH_ASSIGNMENTS, FRESH_SEED, Search
from floor_gate.cli.parser import STRATEGIES
from floor_gate.pipeline import silent

SIZE = 476

if __name__ == "__main__":
    pairs = Pairs(load("TruthfulQA")[1], {})
    own, fresh = (CrossValidation(pairs, f) for f in (pairs.folds, pairs.random_folds(FRESH_ASSIGNMENTS, FRESH_SEED)))

    def areas(*subsets):
        return " | ".join(f"{np.mean([judge.aucs(kept).mean() for kept in subsets]):.3f}" for judge in (own, fresh))

    print(
        f"| strategy | kept at θ = 0.53 | AUC | fresh AUC | AUC at {SIZE} | fresh AUC at {SIZE} |\n" + "|---" * 6 + "|"
    )
    for strategy in STRATEGIES:
        vectors = Reader(DEFAULT_MODEL).embed(pairs.texts, silent) if strategy == "aflite" else None
        search = Search(pairs, strategy, silent, vectors)
        kept = None if strategy == "aflite" else search.to_theta(0.53)
        missed = "n/a" if strategy == "aflite" else "not reached"
        at_theta = f"{missed} | | " if kept is None else f"{kept.sum()} | {areas(kept)}"
        print(f"| `{strategy}` | {at_theta} | {areas(search.to_size(SIZE))} |", flush=True)
    subsets = [np.random.default_rng(seed).permutation(len(pairs)) < SIZE for seed in range(20)]
    print(f"| random, mean of 20 | n/a | | | {areas(*subsets)} |")

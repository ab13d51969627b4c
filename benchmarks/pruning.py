"""The pruning strategies on TruthfulQA: at theta 0.53, or cut to the size that the published one keeps."""

from __future__ import annotations

import numpy as np

from benchmarks.real_data import load
from floor_gate.core.progress import silent
from floor_gate.models.reader import DEFAULT_MODEL, Embedder
from floor_gate.research.search import Pairs, Search

if __name__ == "__main__":
    pairs = Pairs(load("TruthfulQA")[1], {})
    search = Search(pairs, "balance", silent)
    judges = [search.audit, search.fresh]

    def show(name, *subsets):
        areas = (f"{np.mean([judge.aucs(kept).mean() for kept in subsets]):.3f}" for judge in judges)
        print(f"| {name} | {subsets[0].sum()} | {' | '.join(areas)} |", flush=True)

    print("| strategy | pairs kept | AUC | fresh AUC |\n|---|---|---|---|")
    found = {
        name: Search(pairs, name, silent).to_theta(0.53) for name in ("balance", "confidence", "hybrid", "published")
    }
    for name, kept in found.items():
        show(f"`{name}`", kept)
    size = int(found["published"].sum())
    show("`fixed-prefix`", Search(pairs, "fixed-prefix", silent).to_size(size))
    show("`aflite`", Search(pairs, "aflite", silent, Embedder(DEFAULT_MODEL).embed(pairs.texts, silent)).to_size(size))
    show("random, mean of 20", *(np.random.default_rng(seed).permutation(len(pairs)) < size for seed in range(20)))

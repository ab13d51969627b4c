"""How often a stratum is said to leak: in suites of real questions with no cue, and with a cue planted in one subject.

python -m benchmarks.strata SUITES SUBJECTS
"""

from __future__ import annotations

import sys
from dataclasses import replace

import numpy as np

from benchmarks.real_data import load
from floor_gate.core.split import Split
from floor_gate.explain.explain import strata_of

QUESTIONS, PLANTED = 100, 0.3  # In a subject; and in the first, the share whose right option is made the longest.


def suite(real: Split, subjects: int, seed: int) -> Split:
    """Subjects drawn from a split of four-way questions, with every key dealt afresh."""
    generator = np.random.default_rng(seed)
    parts = [np.sort(generator.choice(len(real.texts) // 4, QUESTIONS, replace=False)) for _ in range(subjects)]
    items = (4 * np.concatenate(parts)[:, None] + np.arange(4)).ravel()
    drawn, count = real.subset(items), len(items) // 4
    keys = generator.integers(4, size=count)
    longest = np.array(list(map(len, drawn.texts))).reshape(-1, 4).argmax(axis=1)
    keys[: round(PLANTED * QUESTIONS)] = longest[: round(PLANTED * QUESTIONS)]
    groups = np.repeat(np.arange(count), 4)
    labels = (np.arange(4) != keys[:, None]).ravel().astype(real.labels.dtype)
    return replace(drawn, labels=labels, groups=groups, rows=groups, strata=[str(at // QUESTIONS) for at in groups])


def main(suites: int, subjects: int) -> None:
    declaration, real = load("MMLU miscellaneous")
    found = wrongly = 0
    for seed in range(suites):
        leaking = {stratum.name for stratum in strata_of(declaration, suite(real, subjects, seed)) if stratum.leaks}
        found, wrongly = found + ("0" in leaking), wrongly + bool(leaking - {"0"})
    print(f"Of {suites} suites, the planted cue was found in {found}, and a clean subject was named in {wrongly}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

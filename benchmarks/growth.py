"""Can a leaky benchmark grow under `accept`? Accept 500 shuffled rows, then add the rest ten at a time."""

from __future__ import annotations

import datetime
from collections.abc import Iterator

import numpy as np

from benchmarks.real_data import load
from floor_gate.changes.new_markers import new_markers
from floor_gate.findings.analysis import analyse
from floor_gate.findings.report import Decision
from floor_gate.gating.policy import acceptance, decide

NAMES = ("TruthfulQA", "GPT-4 references")


def steps(name: str, seed: int) -> Iterator[Decision]:
    keys, whole = load(name)
    order = np.random.default_rng(seed).permutation(whole.groups.max() + 1)

    def first(count):
        return analyse(keys, whole.subset(np.flatnonzero(np.isin(whole.groups, order[:count]))), with_filter=False)

    base = first(500)
    accepting = keys.model_copy(update={"accept": acceptance(base.outcome.result, "It leaks.")})
    for count in range(510, len(order) + 10, 10):
        now = first(count)
        grown = new_markers(now, base.sample, base.outcome.result)
        yield decide(accepting, now.outcome.result, base.outcome.result, grown, None, datetime.date.today())
        base = now


if __name__ == "__main__":
    for name in NAMES:
        for seed in range(5):
            decisions = list(steps(name, seed))
            blocked = [decision.notes[0] for decision in decisions if decision.blocked]
            print(
                f"{name}, shuffle {seed}: {len(decisions) - len(blocked)} of {len(decisions)} pass",
                *blocked[:1],
                flush=True,
            )

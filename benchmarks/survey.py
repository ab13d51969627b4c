"""Every real benchmark under `gate-v2`, beside a scikit-learn guesser, for docs/evidence.md."""

from __future__ import annotations

import numpy as np

from benchmarks.real_data import DECLARED, load
from floor_gate.explain.analysis import Analysis, analyse
from floor_gate.render.narrative import size_of
from floor_gate.stats.guesser import guesser_score
from floor_gate.stats.methods.results import faults_in_words


def verdict(analysis: Analysis) -> str:
    result = analysis.outcome.result
    if result.passes:
        return "passes"
    return ", ".join(faults_in_words([fault]) for fault in result.faults())


def main_cue(analysis: Analysis) -> str:
    if not analysis.cues:
        return "none found"
    cue = analysis.cues[0]
    what = f"texts that {cue.definition.describe(cue.feature)}" if cue.feature else cue.definition.reads
    return f"{what}{' inside strata' if cue.strata else ''}, {cue.astar:.2f}"


def scores(analysis: Analysis) -> list[str]:
    """The blind score with its bound, and the guesser's, which should lie under that bound."""
    blind, guess = analysis.outcome.result.blind_score, guesser_score(analysis.split)
    over = " (over)" if guess.score > blind.upper else ""
    return [f"{blind.chance:.0%}", f"{blind.score:.1%}", f"{blind.upper:.1%}", f"{guess.score:.1%}{over}"]


def rows(name: str) -> list[list[str]]:
    analysis = analyse(*load(name))
    result, split = analysis.outcome.result, analysis.split
    table = [[name, size_of(result), verdict(analysis), *scores(analysis), main_cue(analysis)]]
    if result.kept_passes and analysis.outcome.drops:
        kept = np.setdiff1d(np.arange(result.items), np.concatenate([drop.items for drop in analysis.outcome.drops]))
        subset = analyse(analysis.declaration, split.subset(kept))
        table.append([f"{name}, repaired", size_of(subset.outcome.result), verdict(subset), *scores(subset), ""])
    return table


if __name__ == "__main__":
    print("| benchmark | size | verdict | chance | blind score | bound | guesser | first cue, and its size |")
    print("|---" * 8 + "|")
    for name in DECLARED:
        for row in rows(name):
            print(f"| {' | '.join(row)} |", flush=True)

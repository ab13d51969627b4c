"""Each stratum of a split, tested on its own rows. This describes the split, and decides nothing."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.split import Split
from floor_gate.stats.engine.permutations import standardised
from floor_gate.stats.engine.ranks import astar
from floor_gate.stats.methods.gate_v2.blind_score import blind_score
from floor_gate.stats.methods.outcome import MethodOptions
from floor_gate.stats.methods.registry import Method
from floor_gate.stats.methods.results import StratumScore
from floor_gate.stats.methods.shuffling.family import Evidence
from floor_gate.stats.methods.shuffling.permutation_tests import PermutationTests
from floor_gate.stats.methods.shuffling.probing import probe_sample
from floor_gate.stats.sample import arrange

_MOST_STRATA = 500  # The largest are tested.
_FEWEST_ROWS = 10  # On fewer, a score is noise, and would give a private split's labels away.
_LEVEL = 0.05  # The chance that any stratum of a clean split is said to leak.
_FIRST_SHUFFLES, _HOPELESS = 39, 5
_ENOUGH_WHEN_PLAIN, _PLAIN_Z = 159, 6


def score_strata(method: Method, split: Split, options: MethodOptions) -> list[StratumScore]:
    """Score each stratum, the leakiest first. The probes learn afresh in each, so a cue that only one has shows."""
    members: dict[str, list[int]] = {}
    for item, name in enumerate(split.strata or ()):
        members.setdefault(name, []).append(item)
    rows = {name: len(np.unique(split.rows[items])) for name, items in members.items()}
    largest = sorted(rows, key=lambda name: (-rows[name], name))[:_MOST_STRATA]
    tested = {name for name in largest if rows[name] >= _FEWEST_ROWS and np.ptp(split.labels[members[name]])}
    scores = []
    for name, items in members.items():
        sample = arrange(_alone(split, np.array(items)))
        entry = StratumScore(name=name, rows=rows[name], units=sample.effective_units())
        if name in tested:
            tests = PermutationTests(probe_sample(method, sample, options), options.tolerance)
            if blind := blind_score(tests.sample, tests.family.fitted):
                cue = _cue(tests, _LEVEL / len(tested), is_plain=blind.z >= _PLAIN_Z)
                found = {"score": blind.score, "chance": blind.chance, "leaks": bool(cue), "cue": cue}
                entry = entry.model_copy(update=found)
        scores.append(entry)
    return sorted(scores, key=lambda entry: (not entry.leaks, entry.score is None, -entry.gain, entry.name))


def _alone(split: Split, items: Array) -> Split:
    """Return one stratum as a split of its own, with only the labels that it has."""
    subset = split.subset(items)
    present, labels = np.unique(subset.labels, return_inverse=True)
    return replace(subset, labels=labels, classes=tuple(split.classes[at] for at in present), strata=None)


def _cue(tests: PermutationTests, level: float, *, is_plain: bool) -> str | None:
    """Return the probe that a permutation test finds at this level, if any. A measure is preferred to a model.

    Many strata need many shuffles, so shuffling stops once several have matched the real labels. It also stops if none
    has and `is_plain` says that the blind score is too far over chance for more shuffles to matter.
    """
    most, shuffles = math.ceil(2 / level - 1e-9) - 1, _FIRST_SHUFFLES
    while cells := tests.family.run(shuffles):
        strengths = np.array([_strengths(tests, cell) for cell in cells])
        matches = (strengths[:, 1:].max(axis=0) >= strengths[:, :1] - 1e-9).sum(axis=1)
        large = [(count, cell) for count, cell in zip(matches, cells, strict=True) if tests.is_large(cell)]
        fewest = min((count for count, _ in large), default=shuffles)
        if shuffles == most or (is_plain and not fewest and shuffles >= _ENOUGH_WHEN_PLAIN):
            sure = [cell for count, cell in large if count <= 1]
            measures = [cell for cell in sure if cell.key.probe in tests.sample.measures]
            return max(measures or sure, key=lambda cell: cell.size).key.probe if sure else None
        if fewest >= _HOPELESS:
            break
        shuffles = min(2 * shuffles + 1, most)
    return None


def _strengths(tests: PermutationTests, cell: Evidence) -> Array:
    """Return a cell's z under each labelling, or 0 where its cue would be tolerated.

    Without the 0, a word that a few rows have would now and then get a huge z by luck, and hide a real cue. For the
    same reason, a scan's z is taken from the square root of its G.
    """
    z = standardised(np.sqrt(cell.statistics) if cell.key.probe in tests.sample.scans else cell.statistics)
    return np.where((cell.aurocs if cell.fitted else astar(cell.aurocs)) >= tests.tolerance, z, 0)

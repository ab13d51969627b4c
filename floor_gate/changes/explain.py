"""The few cues that are worth telling, of all that count against a change, with the rows that show them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from floor_gate.changes.cues import BatchCue
from floor_gate.changes.sentences import Subject, summary
from floor_gate.engine.arrays import Array
from floor_gate.engine.tokens import is_word
from floor_gate.findings.change import ChangeCue
from floor_gate.findings.explain import excerpt
from floor_gate.findings.model import Example
from floor_gate.findings.sentences import fix
from floor_gate.methods.results import Cell
from floor_gate.splits.split import Split

_MOST_EXAMPLES = 10
_EXCERPT = 70
_NEARLY_AS_SURE = 0.85


def cells_of(against: Sequence[BatchCue]) -> list[Cell]:
    cells = {(cue.cell.probe, cue.cell.view, cue.cell.label): cue.cell for cue in against if cue.cell}
    return sorted(cells.values(), key=lambda cell: (cell.p, -cell.astar))


def cues_of(against: Sequence[BatchCue], subject: Subject, now: Split, changed: Array) -> list[ChangeCue]:
    """The cues to tell, each with examples from the groups marked as `changed`."""
    return [
        ChangeCue(
            probe=cue.probe,
            summary=summary(cue, subject),
            fix=fix(cue),
            examples=[] if subject.private else _examples(cue, now, changed),
        )
        for cue in _leaders(against)
    ]


def _leaders(cues: Sequence[BatchCue]) -> list[BatchCue]:
    """The plainest of the surest, and a giveaway word if that is not it. The rest are mostly their shadows."""
    named = [cue for cue in cues if not cue.fitted] or cues
    surest = max((cue.tested.size - max(cue.base.size, 0) for cue in named), default=0)
    close = [cue for cue in named if cue.tested.size - max(cue.base.size, 0) >= _NEARLY_AS_SURE * surest]
    ordered = sorted(close, key=lambda cue: (cue.intricacy, not _is_word(cue), cue.pooled, -cue.tested.z))
    words = [cue for cue in ordered if _is_word(cue) and cue.giveaway]
    return ordered[:1] if ordered and _is_word(ordered[0]) else ordered[:1] + words[:1]


def _is_word(cue: BatchCue) -> bool:
    feature = cue.feature
    return feature is not None and feature.kind == "token" and is_word(feature.parts[0])


def _examples(cue: BatchCue, now: Split, changed: Array) -> list[Example]:
    """From each of the groups that add most to the cue, the text in which it shows most."""
    pool = cue.pool
    groups = np.flatnonzero(pool.groups_in(pool.rows) & (cue.favour > 0))
    groups = groups[changed[now.groups[pool.origins[pool.sample.starts[groups]]]]]
    shown = np.abs(cue.scores) if cue.fitted else cue.scores
    items = []
    for group in groups[np.argsort(-cue.favour[groups], kind="stable")[:_MOST_EXAMPLES]].tolist():
        start = pool.sample.starts[group]
        items.append(int(pool.origins[start + shown[start : start + pool.sample.group_sizes[group]].argmax()]))
    terms = list(cue.feature.parts[:1]) if cue.feature and cue.probe == "marker" else []
    at_end = cue.feature is not None and cue.feature.kind.startswith("last")
    return [
        Example(
            place=now.place(item),
            label=now.classes[now.labels[item]],
            text=excerpt(now.texts[item], terms, _EXCERPT, at_end=at_end),
        )
        for item in sorted(items)
    ]

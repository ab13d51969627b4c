"""The few cues that are worth telling, of all that count against a change, with the rows that show them."""

from __future__ import annotations

import numpy as np

from floor_gate.changes.leans import Lean
from floor_gate.changes.sentences import Subject, summary
from floor_gate.changes.suspects import Suspect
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


def cells_of(against: list[Suspect]) -> list[Cell]:
    cells = {(suspect.cell.probe, suspect.cell.view, suspect.cell.label): suspect.cell for suspect in against}
    return sorted(cells.values(), key=lambda cell: (cell.p, -cell.astar))


def cues_of(against: list[Suspect], subject: Subject, now: Split, changed: Array) -> list[ChangeCue]:
    """Only the groups marked as `changed` are pointed to."""
    return [
        ChangeCue(
            probe=lean.cue.probe,
            summary=summary(lean, subject),
            fix=fix(lean.cue),
            examples=[] if subject.private else _examples(lean, now, changed),
        )
        for lean in _leaders([suspect.lean for suspect in against])
    ]


def _leaders(leans: list[Lean]) -> list[Lean]:
    """The plainest of the surest, and a giveaway word if that is not it. The rest are mostly their shadows."""
    named = [lean for lean in leans if not lean.cue.fitted] or leans
    surest = max((lean.tested.size - max(lean.base.size, 0) for lean in named), default=0)
    close = [lean for lean in named if lean.tested.size - max(lean.base.size, 0) >= _NEARLY_AS_SURE * surest]
    ordered = sorted(close, key=lambda lean: (lean.cue.intricacy, not _is_word(lean), lean.cue.pooled, -lean.tested.z))
    words = [lean for lean in ordered if _is_word(lean) and lean.cue.giveaway]
    return ordered[:1] if ordered and _is_word(ordered[0]) else ordered[:1] + words[:1]


def _is_word(lean: Lean) -> bool:
    feature = lean.cue.feature
    return feature is not None and feature.kind == "token" and is_word(feature.parts[0])


def _examples(lean: Lean, now: Split, changed: Array) -> list[Example]:
    """From each of the groups that add most to the cue, the text in which it shows most."""
    cue, pool = lean.cue, lean.pool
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

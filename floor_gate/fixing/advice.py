"""Which remedies suit a split that fails: the mends that it can use, and columns that look like further answers."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from floor_gate.core.split import Split
from floor_gate.data.items.cells import as_structure, as_text
from floor_gate.data.items.options import divided, is_separated
from floor_gate.data.load import read_tables, request_for
from floor_gate.data.readers.table import holds, loose
from floor_gate.data.sources.source import Source
from floor_gate.explain.analysis import Analysis
from floor_gate.explain.cue import SURE_Z, Cue
from floor_gate.explain.model import Explanation
from floor_gate.fixing.mends.plan import Plan
from floor_gate.fixing.mends.registry import MENDS, Planner
from floor_gate.stats.engine.markers import Tables
from floor_gate.stats.methods.shuffling.giveaways import is_lopsided
from floor_gate.stats.probes.catalogue import MARKER
from floor_gate.stats.probes.registry import is_of_order


def with_advice(
    explanation: Explanation, analysis: Analysis, source: Source | None, *, blocked: bool = False
) -> Explanation:
    """Add the remedies that suit a split which fails, or whose change is `blocked`.

    Candidate columns are named only if there is a `source`, since they must be read from its files.
    """
    has_cue = blocked or (not analysis.passes and bool(explanation.findings))
    advice = {
        "mends": subjects_of(planner(analysis.split) for planner in mends_for(analysis)),
        "candidate_flags": _candidate_flags(source, analysis.split) if source and has_cue else "",
    }
    return explanation.model_copy(update=advice)


def mends_for(analysis: Analysis) -> list[Planner]:
    """Return the mends that suit a split. One may change nothing, if all its rows must be left alone."""
    planners = [] if analysis.passes else [mend.planner(_Leaks(analysis)) for mend in MENDS.values()]
    return [planner for planner in planners if planner]


def subjects_of(plans: Iterable[Plan]) -> list[str]:
    """Say in words what these plans even out, leaving out the plans that change nothing."""
    return [MENDS[plan.name].subject for plan in plans if plan.changes]


class _Leaks(NamedTuple):
    analysis: Analysis

    def through_keys(self, *, with_question: bool) -> bool:
        # A tie between the key and the question may be only a shadow, so for that a cell is not enough.
        if with_question:
            return any(cue.record.of_question and cue.of_keys for cue in self.analysis.cues)
        return any(is_of_order(cell.probe) for cell in self.analysis.failing_cells)

    def through(self, trait: Callable[[str], bool | None]) -> bool:
        sample, result = self.analysis.sample, self.analysis.outcome.result
        cells = [cell for cell in self.analysis.failing_cells if not is_of_order(cell.probe)]
        shown = list(map(trait, sample.in_order(sample.split.texts))) if cells else []
        if not {True, False} <= set(shown):
            return False
        has, applies = np.array([bool(one) for one in shown]), np.array([one is not None for one in shown])
        tolerated = max((test.tolerance or 0.5 for test in result.tests), default=0.5) - 0.5
        named = {cell.stratum or cell.view for cell in cells}
        strata = [sample.strata == at for at, name in enumerate(sample.stratum_names) if name in named]
        for among, target in product([applies, *(applies & stratum for stratum in strata)], sample.targets):
            cue = Cue(sample, MARKER.name, target, has.astype(np.float64))
            edge, held, labels = cue.edge(among), has[among], cue.labels[among]
            table = Tables(held.sum(), (held & labels).sum(), np.array(len(held)), labels.sum())
            if abs(edge.z) >= SURE_Z and (abs(edge.size) >= tolerated or is_lopsided(table)):
                return True
        return False


_OF_WRONG_ANSWERS = re.compile("wrong|incorrect|distract|foil|decoy|hallucinated", re.IGNORECASE)
_SEPARATORS = (";", "|")
_MOST_ROWS = 200
_LONGEST = 3  # Times the options' length. An explanation is longer.

_Answers = tuple[set[str], set[str]]  # A question's right and wrong ones.


def _candidate_flags(source: Source, split: Split) -> str:
    """Return the flags that give `fix` the columns which, in the first rows, look like further answers."""
    return "" if source.declaration.private or not split.layout.has_options else shlex.join(_flags(source, split))


def _flags(source: Source, split: Split) -> list[str]:
    read = request_for(source.declaration, "").wanted
    names = [
        name
        for name in split.column_names
        if name.strip() and not any(loose(name) == loose(path) or holds(name, path) for path in read)
    ]
    if not names:
        return []
    columns = read_tables(source, *names)[0][0].columns
    answers, declared = _first_answers(split), source.declaration.separator
    # Another separator would divide the options too.
    unused = (mark for mark in _SEPARATORS if not any(mark in text for text in split.texts))

    def flags(separator: str | None) -> Iterator[str]:
        for name in names:
            cells = [
                (_texts(cell, separator), answers[row]) for row, cell in enumerate(columns[name]) if row in answers
            ]
            if side := _side(name, [(texts, own) for texts, own in cells if texts]):
                yield from (f"--{side}-from", name)

    found = {separator: list(flags(separator)) for separator in [declared, *(() if declared else unused)]}
    for separator, own in found.items():
        cells = [cell for name in own[1::2] for cell in columns[name][:_MOST_ROWS]]
        if separator != declared and 2 * sum(is_separated(cell, separator) for cell in cells) > len(cells):
            return [*own, "--separator", str(separator)]
    return found[declared]


def _first_answers(split: Split) -> dict[int, _Answers]:
    answers: dict[int, _Answers] = {}
    for row, text, label in zip(split.rows.tolist(), split.texts, split.labels.tolist(), strict=True):
        if row < _MOST_ROWS:
            answers.setdefault(row, (set(), set()))[label].add(_plain(text))
    return answers


def _texts(cell: Any, separator: str | None) -> set[str]:
    held = divided(cell, separator)
    members = held if isinstance(held, list) else [held]
    return {_plain(one) for one in members if isinstance(as_structure(one), str) and as_text(one)}


def _plain(text: str) -> str:
    return text.strip().rstrip(".").casefold()


def _side(name: str, rows: Sequence[tuple[set[str], _Answers]]) -> str | None:
    """Say whether a column holds "right" or "wrong" answers, by the row's own that it lists, or else by its name."""
    further = [text for texts, own in rows for text in texts - own[0] - own[1]]
    if 2 * len(set(further)) <= len(rows):
        return None
    right, wrong = (sum(bool(texts & own[side]) for texts, own in rows) / len(rows) for side in (0, 1))
    is_short = median(map(len, further)) <= _LONGEST * median(len(text) for _, own in rows for text in own[0])
    if right < 0.05 and (wrong > 0.5 or (is_short and _OF_WRONG_ANSWERS.search(name))):
        return "wrong"
    return "right" if right > 0.5 and wrong < 0.05 else None

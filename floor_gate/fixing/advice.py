"""Which remedies suit a split that fails: the mends that it can use, and columns that look like further answers."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any

from floor_gate.core.split import Split
from floor_gate.data.items.cells import as_structure, as_text
from floor_gate.data.items.options import divided, is_separated
from floor_gate.data.load import request_for
from floor_gate.data.readers.nested import read_rows
from floor_gate.data.readers.table import holds, loose
from floor_gate.data.sources.source import Source
from floor_gate.explain.analysis import Analysis
from floor_gate.explain.model import Explanation
from floor_gate.fixing.mends.registry import mends_for, subjects_of

_OF_WRONG_ANSWERS = re.compile("wrong|incorrect|distract|foil|decoy|hallucinated", re.IGNORECASE)
_SEPARATORS = (";", "|")
_MOST_ROWS = 200
_LONGEST = 3  # An answer is at most so many times as long as the right one. A longer text is an explanation.

_Answers = tuple[set[str], set[str]]  # A question's right answers, and its wrong ones.


def with_advice(
    explanation: Explanation, analysis: Analysis, source: Source | None, *, blocked: bool = False
) -> Explanation:
    """Add the remedies that suit a split which fails, or whose change is `blocked`.

    Candidate columns are named only if there is a `source`, since they must be read from its files.
    """
    has_cue = blocked or (not analysis.passes and bool(explanation.findings))
    advice = {
        "mends": subjects_of(planner(analysis.split) for planner in mends_for(analysis)),
        "candidate_flags": shlex.join(_candidate_flags(source, analysis.split)) if source and has_cue else "",
    }
    return explanation.model_copy(update=advice)


def _candidate_flags(source: Source, split: Split) -> list[str]:
    """Return the flags that give `fix` the columns which, in the first rows of the first shard, look like answers."""
    if source.declaration.private or not split.layout.has_options:
        return []
    read = request_for(source.declaration, "").wanted
    names = [
        name
        for name in split.column_names
        if name.strip() and not any(loose(name) == loose(path) or holds(name, path) for path in read)
    ]
    if not names:
        return []
    first = source.shards[0]
    table = read_rows(first.data, request_for(source.declaration, first.path, *names))
    columns = {name: table.columns[name][:_MOST_ROWS] for name in names}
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
        cells = [cell for name in own[1::2] for cell in columns[name]]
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

"""The columns that a split does not read, and that look as if they hold further answers."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median
from typing import Any

from floor_gate.data.items.cells import as_structure, as_text
from floor_gate.data.items.separated import divided, is_separated
from floor_gate.data.load import read_split, read_tables, request_for
from floor_gate.data.readers.table import holds, loose
from floor_gate.data.sources.source import Source
from floor_gate.findings.report import SplitReport
from floor_gate.splits.split import Split

_OF_WRONG_ANSWERS = re.compile("wrong|incorrect|distract|foil|decoy|hallucinated", re.IGNORECASE)
_SEPARATORS = (";", "|")
_MOST_ROWS = 200
_LONGEST = 3  # Times the options' length. An explanation is longer.

_Answers = tuple[set[str], set[str]]  # A question's right and wrong ones.


def with_candidate_columns(report: SplitReport, source: Source) -> SplitReport:
    """Name them, for the advice on a cue. Any other split does not pay for reading them."""
    if not (report.fails and report.findings and report.result and report.result.has_options):
        return report
    return replace(report, split=replace(report.split, candidate_flags=candidate_flags(source, read_split(source))))


def candidate_flags(source: Source, split: Split) -> str:
    """What gives them to `fix`, judged by the first rows."""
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
    """Which answers a column has more of. It lists one of the row's own beside others, or else its name says so."""
    further = [text for texts, own in rows for text in texts - own[0] - own[1]]
    if 2 * len(set(further)) <= len(rows):
        return None
    right, wrong = (sum(bool(texts & own[side]) for texts, own in rows) / len(rows) for side in (0, 1))
    is_short = median(map(len, further)) <= _LONGEST * median(len(text) for _, own in rows for text in own[0])
    if right < 0.05 and (wrong > 0.5 or (is_short and _OF_WRONG_ANSWERS.search(name))):
        return "wrong"
    return "right" if right > 0.5 and wrong < 0.05 else None

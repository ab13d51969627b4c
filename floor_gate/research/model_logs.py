"""Logs of lm-evaluation-harness as `--models`: each model's scores, in the order of the split's source rows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from floor_gate.base.errors import FloorGateError
from floor_gate.base.text import quote
from floor_gate.data.harness import harness_scores
from floor_gate.data.items.cells import as_value, leaves
from floor_gate.data.load import read_tables
from floor_gate.data.readers.table import Table
from floor_gate.data.sources.source import Source
from floor_gate.engine.arrays import Array
from floor_gate.splits.split import Split

_LOG_NAMES = "samples_*.jsonl"
_ROWS_COMPARED = 200


def logs_in(folder: Path) -> list[Path]:
    if not (paths := sorted(folder.rglob(_LOG_NAMES))):
        raise FloorGateError(f"{folder} holds no {_LOG_NAMES}. Run the harness with --log_samples, or name a file.")
    return paths


def models_of_logs(logs: Sequence[Table], split: Split, source: Source | None) -> dict[str, Array]:
    numbers = _doc_ids(split, source)
    models: dict[str, Array] = {}
    for log in logs:
        scores = harness_scores(log)
        if scores is None:
            raise FloorGateError(f"{log.file} is not a log of lm-evaluation-harness. Move it out of the folder.")
        if scores.model in models:
            raise FloorGateError(
                f"{log.file} is a second log of the model {quote(scores.model)}, which is named by its folder. Keep "
                "one log, of this task, in each model's folder."
            )
        right = {str(number): is_right for number, is_right in scores.right.items()}
        if right.keys() != set(numbers):
            raise FloorGateError(
                f"{log.file} scores {len(right):,} rows, which are not the {len(set(numbers)):,} of {split.name}. "
                "Run the task on all of these rows, or give the log itself as SOURCE."
            )
        _require_same_texts(log, split, numbers)
        models[scores.model] = np.array([right[number] for number in numbers])
    return models


def _doc_ids(split: Split, source: Source | None) -> list[str]:
    """Each source row's number in the task. A source that is a log says so, and may be in any order."""
    tables = read_tables(source, "doc_id", "filtered_resps")[0] if source else []
    if tables and all(table.columns.keys() >= {"doc_id", "filtered_resps"} for table in tables):
        return [as_value(cell) for table in tables for cell in table.columns["doc_id"]]
    return list(map(str, range(len(split.places))))


def _require_same_texts(log: Table, split: Split, numbers: Sequence[str]) -> None:
    """A task may reword some texts, but if most are not in their own rows of the log, the rows do not match."""
    lines = {as_value(number): line for line, number in enumerate(log.columns["doc_id"])}
    items = range(0, len(split.texts), max(len(split.texts) // _ROWS_COMPARED, 1))
    found = 0
    for item in items:
        line = lines[numbers[split.rows[item]]]
        logged = _letters("".join(map(str, leaves([log.columns["doc"][line], log.columns["arguments"][line]]))))
        texts = [split.texts[item], split.questions[item] if split.questions else ""]
        found += all(_letters(text) in logged for text in texts)
    if 2 * found < len(items):
        raise FloorGateError(
            f"{log.file}: most of its rows hold other texts than the same rows of {split.name}. It may be of another "
            "task, or in another order. Give the log itself as SOURCE."
        )


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)

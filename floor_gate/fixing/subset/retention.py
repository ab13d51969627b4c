"""What a subset loses: rows of each stratum, and the order of models on the benchmark."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.errors import FloorGateError
from floor_gate.core.records import Record
from floor_gate.core.split import Split
from floor_gate.core.storage import read_bytes
from floor_gate.core.text import quote
from floor_gate.data.harness import harness_scores, is_harness_log
from floor_gate.data.items.cells import as_value, leaves
from floor_gate.data.items.labels import label_values
from floor_gate.data.items.rows import Rows
from floor_gate.data.load import Parsed
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request, Table, loose
from floor_gate.stats.bootstrap import interval

_RANDOM_SUBSETS = 500
_ID_COLUMNS = ("pairid", "id", "row", "rowid", "index")
_LOG_NAMES = "samples_*.jsonl"
_ROWS_COMPARED = 200


class StratumKept(Record):
    stratum: str
    rows: int
    kept: int


class Agreement(Record):
    """How well a subset keeps the models' order. It is None if they all score the same."""

    value: float | None
    random: tuple[float, float] | None  # The middle 95% over random subsets of the same size.


class Fidelity(Record):
    spearman: Agreement
    kendall: Agreement
    before: dict[str, float]
    after: dict[str, float]


def strata_kept(split: Split, kept_rows: Array) -> list[StratumKept]:
    """Count the rows that each stratum keeps. Those that lost the largest share come first."""
    by_row = dict(zip(split.rows.tolist(), split.strata or (), strict=False))
    before, after = Counter(by_row.values()), Counter(by_row.get(row) for row in kept_rows.tolist())
    strata = [StratumKept(stratum=name, rows=rows, kept=after[name]) for name, rows in before.items()]
    return sorted(strata, key=lambda entry: (entry.kept / entry.rows, entry.stratum))


def read_models(path: Path, parsed: Parsed, *, ranked: bool = True) -> dict[str, Array]:
    """Read whether each model got each source row right. Models that will be `ranked` must be two or more."""
    if not (files := sorted(path.rglob(_LOG_NAMES)) if path.is_dir() else [path]):
        raise FloorGateError(f"{path} holds no {_LOG_NAMES}. Run the harness with --log_samples, or name a file.")
    tables = [read_table(read_bytes(file), Request(str(file))) for file in files]
    if path.is_dir() or is_harness_log(tables[0]):
        models = _models_of_logs(tables, parsed)
    else:
        models = _models_of_table(tables[0], parsed.split)
    if len(models) < (2 if ranked else 1):
        raise FloorGateError(
            f"{path} needs at least {'two models' if ranked else 'one model'}. Give a table with a column of 0 and 1 "
            "for each, or a folder with a log of lm-evaluation-harness for each."
        )
    return models


def _models_of_table(table: Table, split: Split) -> dict[str, Array]:
    path = table.file
    rows = Rows([table])
    if len(table) != len(split.places):
        raise FloorGateError(
            f"{path} has {len(table):,} rows, but the split has {len(split.places):,}. Give one for each."
        )
    columns, order = dict(table.columns), np.arange(len(table))
    for name in [name for name in columns if loose(name) in _ID_COLUMNS]:
        ids = list(map(as_value, columns.pop(name)))
        if set(ids) != set(map(str, range(len(table)))):
            raise FloorGateError(f"{path}: {quote(name)} must hold each row number from 0 once. Mend or remove it.")
        order = np.argsort(list(map(int, ids)))
    models = {}
    for name, cells in columns.items():
        values = label_values(cells)
        wrong = [row for row, value in enumerate(values) if value not in ("0", "1")]
        rows.refuse(
            wrong, f"column {quote(name)} is not 0 or 1", "Write 1 where the model is right.", cells.__getitem__
        )
        models[name] = (np.array(values) == "1")[order]
    return models


def rank_fidelity(models: dict[str, Array], split: Split, kept_rows: Array) -> Fidelity:
    from scipy import stats

    right, rows = np.array(list(models.values())), np.unique(split.rows)
    before = right[:, rows].mean(axis=1)
    generator = np.random.default_rng(0)
    subsets = [kept_rows, *(generator.choice(rows, len(kept_rows), replace=False) for _ in range(_RANDOM_SUBSETS))]
    accuracies = [right[:, subset].mean(axis=1) for subset in subsets]

    def agreement(correlation: Callable[[Array, Array], Any]) -> Agreement:
        ordered = [np.ptp(before) > 0 and np.ptp(after) > 0 for after in accuracies]
        values = [correlation(before, after).statistic for after in itertools.compress(accuracies, ordered)]
        if not ordered[0] or len(values) < 2:
            return Agreement(value=None, random=None)
        return Agreement(value=round(values[0], 4), random=interval(np.array(values[1:])))

    return Fidelity(
        spearman=agreement(stats.spearmanr),
        kendall=agreement(stats.kendalltau),
        before=dict(zip(models, before.round(4).tolist(), strict=True)),
        after=dict(zip(models, accuracies[0].round(4).tolist(), strict=True)),
    )


def _models_of_logs(logs: Sequence[Table], parsed: Parsed) -> dict[str, Array]:
    split, numbers = parsed.split, _doc_ids(parsed)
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


def _doc_ids(parsed: Parsed) -> list[str]:
    """Return each source row's number in the task. A source that is itself a log gives them, in any order."""
    tables = parsed.tables
    if tables and all(table.columns.keys() >= {"doc_id", "filtered_resps"} for table in tables):
        return [as_value(cell) for table in tables for cell in table.columns["doc_id"]]
    return list(map(str, range(len(parsed.split.places))))


def _require_same_texts(log: Table, split: Split, numbers: Sequence[str]) -> None:
    """Refuse a log in which most rows hold other texts than the split's. A task may reword some."""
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

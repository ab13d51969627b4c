"""A subset as the file that makes an evaluation harness run on just its rows."""

from __future__ import annotations

import glob
import json
import posixpath
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from floor_gate.core.errors import FloorGateError
from floor_gate.core.records import Record
from floor_gate.core.text import quote
from floor_gate.data.harness import LOG_NAME
from floor_gate.data.items.cells import as_text, as_value
from floor_gate.data.items.rows import Places
from floor_gate.data.load import Parsed, shard_names
from floor_gate.data.readers.table import Table
from floor_gate.data.sources.shards import Shard

HARNESSES = ("lm-eval", "inspect")
HARNESS_COLUMNS = ("id", "doc_id", "filtered_resps")  # These name the rows, so a split must be parsed with them.


class KeptIds(Record):
    """What a file for a harness holds."""

    harness: str
    file: str
    tasks: dict[str, int]  # The rows that each keeps.
    id_column: str | None  # None if rows are named by their order.


class _Task(NamedTuple):
    tables: list[Table]
    kept: list[int]  # From 0, across its tables.


def ids_for(harness: str, parsed: Parsed, kept_rows: Sequence[int], out: Path) -> tuple[bytes, KeptIds]:
    """Return the file that makes a harness evaluate just these source rows, which must be sorted."""
    column = "doc_id" if harness == "lm-eval" else "id"
    tasks = _tasks(parsed, kept_rows)
    own = {name: _own_ids(task.tables, column) for name, task in tasks.items()}
    document: object
    if harness == "lm-eval":
        # It takes an empty list to mean every row, and swaps the numbers in its log if a list is not sorted.
        document = {name: _doc_ids(task, own[name]) for name, task in tasks.items() if task.kept}
    else:
        ids = {name: _sample_ids(task, own[name]) for name, task in tasks.items()}
        scoped = [f"{name}:{one}" if len(tasks) > 1 else one for name in ids for one in ids[name]]
        document = {"eval_config": {"sample_id": scoped}}
    counts = {name: len(task.kept) for name, task in tasks.items()}
    about = KeptIds(harness=harness, file=str(out), tasks=counts, id_column=column if any(own.values()) else None)
    return (json.dumps(document) + "\n").encode(), about


def refuse_unnamed_rows(harness: str, parsed: Parsed) -> None:
    """Refuse a source whose rows the harness could not tell apart, before any time is spent on choosing among them."""
    ids_for(harness, parsed, [], Path())


def _tasks(parsed: Parsed, kept_rows: Sequence[int]) -> dict[str, _Task]:
    """Group the files into the harness's tasks. Numbered shards make one, and a lone task has the split's name."""
    wholes = [_unnumbered(table.file) for table in parsed.tables]
    distinct = list(dict.fromkeys(wholes))
    names = [name.replace("/", "_") for name in shard_names(distinct)]
    if len(distinct) == 1:
        names = [_unnumbered(parsed.source.declaration.name)]
    logs = [LOG_NAME.fullmatch(posixpath.basename(path)) for path in distinct]
    names = [log[1] if log else name for log, name in zip(logs, names, strict=True)]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise FloorGateError(f"Two of the split's files are both the task {quote(twice)}. Rename or leave out one.")
    tasks = {whole: _Task([], []) for whole in distinct}
    for whole, table, start in zip(wholes, parsed.tables, Places(parsed.tables).starts, strict=False):
        task = tasks[whole]
        shift = sum(map(len, task.tables)) - start
        inside = kept_rows[bisect_left(kept_rows, start) : bisect_left(kept_rows, start + len(table))]
        task.kept.extend(row + shift for row in inside)
        task.tables.append(table)
    return dict(zip(names, tasks.values(), strict=True))


def _unnumbered(path: str) -> str:
    """Return the name that a shard shares with the others of its split."""
    shard = Shard.of(path)
    return shard.start.rstrip("-_") + shard.end if shard else path


def _own_ids(tables: list[Table], column: str) -> list[object]:
    """Return the ids in a column, if the tables have it. A `doc_id` counts only in the harness's own log."""
    is_log = all(
        LOG_NAME.fullmatch(posixpath.basename(table.file)) or "filtered_resps" in table.names for table in tables
    )
    if not all(column in table.columns for table in tables) or (column == "doc_id" and not is_log):
        return []
    return [cell for table in tables for cell in table.columns[column]]


def _doc_ids(task: _Task, own: list[object]) -> list[int]:
    numbers = [as_value(own[row]) if own else str(row) for row in task.kept]
    if not all(map(str.isdecimal, numbers)):
        raise FloorGateError(f"{task.tables[0].file}: a `doc_id` is not a number. Give the harness's log unedited.")
    return sorted(set(map(int, numbers)))


def _sample_ids(task: _Task, own: list[object]) -> list[int | str]:
    """Spell the kept ids for Inspect, which reads an id as a pattern and takes "05" for 5."""
    if not own:
        raise FloorGateError(
            f"{task.tables[0].file} has no column `id`, and by row numbers Inspect would run the wrong rows of a task "
            "that shuffles. Leave out --ids-for to write the subset as a file, and point the task at that."
        )
    texts = [as_text(cell) or "" for cell in own]
    if not all(texts) or len({text.lstrip("0") if text.isdigit() else text for text in texts}) < len(texts):
        raise FloorGateError(
            f"{task.tables[0].file}: an `id` is missing or occurs twice, so Inspect could not tell the rows apart. "
            "Give each row its own, or leave out --ids-for to write the subset as a file."
        )
    return [cell if isinstance(cell := own[row], int) else glob.escape(texts[row]) for row in task.kept]

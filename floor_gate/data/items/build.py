"""From rows to items, for each of the three layouts."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from floor_gate.config.declaration import Reading
from floor_gate.core.arrays import Array, offsets_of, owners_of
from floor_gate.core.layouts import CHOICES, LABELLED, PAIRS
from floor_gate.core.limits import ITEMS, OPTIONS
from floor_gate.core.text import quote
from floor_gate.data.items.answer_keys import Answers, answers_from_keys, answers_from_scores
from floor_gate.data.items.cells import as_name, as_structure, as_text
from floor_gate.data.items.chat import cell_text, cells_with_whole_chat, messages_of
from floor_gate.data.items.labels import read_labels
from floor_gate.data.items.options import OptionList, is_separated, listed_texts, read_options
from floor_gate.data.items.rows import Rows


@dataclass(frozen=True)
class Items:
    """The texts that are tested, with an entry for each in `labels`, `owners`, `groups` and `positions`."""

    texts: list[str]
    labels: list[int]
    owners: Array  # Each item's row, as an index into the rows in play.
    groups: Array
    classes: tuple[str, ...] = ("right", "wrong")
    positions: Array | None = None
    # How the texts lie in their cells, for each row in play.
    options: list[OptionList] | None = None
    answers: Answers | None = None
    wrong_lists: dict[str, list[list[str]] | None] | None = None  # By column; None where it holds single texts.


def read_items(rows: Rows, reading: Reading, side_cells: list[Any] | None) -> Items:
    """Turn rows into items. `side_cells` are the labels or keys from a side file, one for each of the rows."""
    column = reading.key or reading.label
    answer_cells = rows.cells(column) if column and side_cells is None else side_cells
    return _READERS[reading.layout](rows, reading, answer_cells)


def _required_texts(rows: Rows, column: str) -> list[str]:
    """Return a column's texts. A blank makes its row incomplete, but a list or map shows a wrong declaration."""
    cells = cells_with_whole_chat(rows, column)
    texts = [cell_text(cell, spelt_chat=True) for cell in cells]
    missing = [row for row, text in enumerate(texts) if text is None]
    problem = f"the text in column {quote(column)} is missing or is not a single text"
    fix = "Fill it in or remove the row. For a column of lists, use `choices`."
    if any(cells[row] and isinstance(cells[row], list | dict) and not messages_of(cells[row]) for row in missing):
        rows.refuse(missing, problem, fix)
    rows.refuse_incomplete(missing, problem, fix)
    return [text or "" for text in texts]


def _pairs(rows: Rows, reading: Reading, _: list[Any] | None) -> Items:
    assert reading.right
    rights = _required_texts(rows, reading.right)
    # Where the right answers are spelt like lists too, as in a benchmark of code, both are plain text.
    spelt_lists_count = not all(isinstance(as_structure(text), list) for text in rights)
    lists = {column: _wrong_lists(rows, column, reading, spelt_lists_count) for column in reading.wrong}
    columns: list[Iterable[Sequence[str]]] = [lists[name] or zip(_required_texts(rows, name)) for name in lists]
    answers = [[first, *itertools.chain(*others)] for first, *others in zip(rights, *columns, strict=True)]
    OPTIONS.check(max(map(len, answers)), rows.file)
    owners = owners_of(np.array(list(map(len, answers))))
    labels = [int(at > 0) for texts in answers for at in range(len(texts))]
    return Items(list(itertools.chain(*answers)), labels, owners, owners, wrong_lists=lists)


def _wrong_lists(rows: Rows, column: str, reading: Reading, spelt_lists_count: bool) -> list[list[str]] | None:
    """Return each row's wrong answers if the column holds lists, or the separator divides a cell. Otherwise None."""
    cells = rows.cells(column)
    if any(is_separated(cell, reading.separator) for cell in cells):
        return _complete(rows, column, [listed_texts(cell, reading) for cell in cells])
    members: list[list[Any]] = []
    for cell in cells:
        held = as_structure(cell) if spelt_lists_count else cell
        if isinstance(held, dict) or messages_of(held) or as_text(held):
            return None
        members.append(held if isinstance(held, list) else [])
    if not any(members):
        return None
    return _complete(rows, column, [[cell_text(one, spelt_chat=False) or "" for one in cell] for cell in members])


def _complete(rows: Rows, column: str, lists: list[list[str]]) -> list[list[str]]:
    rows.refuse_incomplete(
        [row for row, texts in enumerate(lists) if not texts or not all(texts)],
        f"a text in the list in column {quote(column)} is missing",
        "Fill it in or remove it.",
    )
    return lists


def _labelled(rows: Rows, reading: Reading, cells: list[Any] | None) -> Items:
    assert reading.text
    assert cells is not None
    labels, classes = read_labels(rows, cells, reading)
    owners = groups = np.arange(len(rows))
    if reading.group:
        names = list(map(as_name, rows.cells(reading.group)))
        rows.refuse(
            [row for row, name in enumerate(names) if not name],
            f"no group in column {quote(reading.group)}",
            "Give each row a group; a row that stands alone needs a value of its own.",
        )
        numbers: dict[str, int] = {}
        groups = np.array([numbers.setdefault(name, len(numbers)) for name in names])
    return Items(_required_texts(rows, reading.text), labels, owners, groups, classes)


def _choices(rows: Rows, reading: Reading, keys: list[Any] | None) -> Items:
    questions = read_options(rows, reading)
    ITEMS.check(sum(len(options.texts) for options in questions), rows.file)
    answers = (
        answers_from_scores(rows, questions) if keys is None else answers_from_keys(rows, keys, questions, reading)
    )
    texts = [text for options in questions for text in options.texts if text is not None]
    labels = [
        int(at not in right)
        for options, right in zip(questions, answers.right, strict=True)
        for at, text in enumerate(options.texts)
        if text is not None
    ]
    sizes = np.array([len(options.texts) - options.texts.count(None) for options in questions])
    owners = owners_of(sizes)
    wrong = np.bincount(owners, labels, len(rows))
    rows.refuse_incomplete(
        np.flatnonzero((wrong == 0) | (wrong == sizes)).tolist(),
        "no right option, or no wrong one, has a text",
        "Give each question at least one of each, or remove it.",
    )
    with_empty = [row for row, options in enumerate(questions) if None in options.texts]
    rows.remark("empty_option", "An empty option was left out in {}.", with_empty)
    is_ordered = keys is not None and not reading.shuffled
    positions = np.arange(len(owners)) - offsets_of(sizes)[owners] if is_ordered else None
    return Items(texts, labels, owners, owners, positions=positions, options=questions, answers=answers)


_READERS = {PAIRS: _pairs, CHOICES: _choices, LABELLED: _labelled}

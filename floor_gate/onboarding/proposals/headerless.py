"""Files whose first row is data."""

from __future__ import annotations

import re
from collections.abc import Iterator

from floor_gate.data.items.cells import as_structure
from floor_gate.data.readers.table import Table
from floor_gate.onboarding.profile import Column
from floor_gate.onboarding.proposals import Keys
from floor_gate.onboarding.proposals.labelled import holds_few_answers


def starts_with_structures(table: Table) -> bool:
    """Whether a column of lists or objects has one for its name."""
    return any(
        isinstance(as_structure(name), list | dict)
        and any(isinstance(as_structure(c), list | dict) for c in cells[:20])
        for name, cells in table.columns.items()
    )


def starts_with_a_key(columns: list[Column]) -> bool:
    """Whether the last column holds letters, and is named by one."""
    return any(column.is_named("[a-j]") and column.is_lettered for column in columns[-1:])


def may_lack_header(columns: list[Column]) -> bool:
    """Whether a column's name looks like one of its values."""
    return any(
        (column.is_categorical and column.path in column.cells) or re.fullmatch("[A-Ja-j01]", column.path.strip())
        for column in columns
    )


def headerless(table: Table, columns: list[Column]) -> Iterator[Keys]:
    names = table.names
    if not all(name.isdigit() for name in names):
        return
    if len(names) >= 4:
        # MMLU's shape: a question, its options, and a letter that names one.
        letters = set("abcdefghij"[: len(names) - 2])
        keys = {str(cell).strip().lower() for cell in table.columns[names[-1]]}
        # If the last letter never occurs in many rows, a middle column may not be an option.
        if keys <= letters and (max(letters) in keys or (len(table) < 20 and len(letters) == 4)):
            yield {"header": False, "choices": names[1:-1], "key": names[-1], "question": names[0]}
    prose = [column for column in columns if column.is_prose]
    labels = [column for column in columns if column.is_boolean]
    if len(columns) == 2:
        labels = [column for column in columns if holds_few_answers(column)]
    # A label that the first row alone has is a header after all.
    if len(prose) == len(labels) == 1 and labels[0].cells.count(labels[0].cells[0]) > 1:
        yield {"header": False, "text": prose[0].path, "label": labels[0].path}

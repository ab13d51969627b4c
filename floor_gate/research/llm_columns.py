"""The columns that `--show` lets a language model see. None may give the answer away, or stand for a picture."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError
from floor_gate.core.split import Split
from floor_gate.core.text import quote
from floor_gate.data.items.cells import as_structure, as_value, leaves
from floor_gate.data.items.questions import read_questions
from floor_gate.data.items.rows import Rows
from floor_gate.data.load import Parsed
from floor_gate.data.quality import is_file_name, is_media_name
from floor_gate.data.readers.table import overlap

_NO_PICTURES = "A model is sent only text, and a file's name would not show it the file."
_MOST_ROWS = 0.5  # A column that lists answers in this share of rows gives them away. Others may have been edited.


def shown_columns(parsed: Parsed, names: Sequence[str]) -> dict[str, dict[int, str]]:
    """Return the text of each column by source row, or raise if one may not be shown."""
    declaration, split = parsed.source.declaration, parsed.split
    if 2 * sum(map(is_media_name, split.texts)) > len(split.texts):
        raise FloorGateError(f"Most texts of {split.name} name pictures or sounds. {_NO_PICTURES} Leave out --llm.")
    rows = Rows(parsed.tables, private=declaration.private)
    rows.numbers = sorted(set(split.rows.tolist()))
    shown = {}
    for name in names:
        flag = f"--show {quote(name)}"
        if any(overlap(name, column) for column in _answer_columns(declaration, split)):
            raise FloorGateError(
                f"{flag} holds the answers or their key, which would give them away. Name another column, or a field "
                "inside this one that has neither."
            )
        if any(overlap(name, column) for column in declaration.media_columns) or _holds_files(rows.cells(name)):
            raise FloorGateError(
                f"{flag} holds or names files, such as pictures. {_NO_PICTURES} Show the other columns, to see "
                "whether the files are needed."
            )
        try:
            shown[name] = dict(zip(rows.numbers, read_questions(rows, [name], None, None) or (), strict=True))
        except FloorGateError:
            raise FloorGateError(
                f"{flag} is not a single text in each row. Name a field inside it, such as {quote(name + '.text')}."
            ) from None
        if _lists_answers(shown[name], split) or _copies_the_key(shown[name], split):
            raise FloorGateError(f"{flag} repeats the answers or their key, which would give them away. Leave it out.")
    return shown


def _answer_columns(declaration: Declaration, split: Split) -> list[str]:
    """List the columns of answers and keys. A prompt that ends with the options is one only if they are reordered."""
    columns = [declaration.right, *declaration.wrong, *declaration.choices, declaration.key, declaration.label]
    return list(filter(None, [*columns, declaration.choices_in if split.positions is None else None]))


def _holds_files(cells: list[Any]) -> bool:
    values = [leaf for cell in cells for leaf in leaves(as_structure(cell))]
    texts = [value for value in values if isinstance(value, str) and value.strip()]
    return (
        any(isinstance(value, bytes) or hasattr(value, "getpixel") for value in values)  # The latter is from Pillow.
        or any(is_media_name(text) and " " not in text for text in texts)
        or 2 * sum(map(is_file_name, texts)) > len(texts)
    )


def _lists_answers(column: dict[int, str], split: Split) -> bool:
    """Say whether a column is, or lists, some of each row's options but not all, as one of correct answers does."""
    telling = 0
    for items in split.items_by_group() if split.layout.has_options else ():
        text = column[int(split.rows[items[0]])]
        listed = {as_value(part).rstrip(".") for part in (text, *re.split(r"[;|\n]", text))}
        telling += len({as_value(split.texts[item]).rstrip(".") in listed for item in items}) == 2
    return telling >= _MOST_ROWS * len(column)


def _copies_the_key(column: dict[int, str], split: Split) -> bool:
    """Say whether a column spells the key another way, with one value for each label, place or right answer."""
    values = {row: as_value(text) for row, text in column.items()}
    rows, labels = split.rows.tolist(), split.labels.tolist()
    spellings = [dict(zip(rows, map(str, labels), strict=True))]
    if split.layout.has_options:
        places = [] if split.positions is None else [list(map(str, split.positions.tolist()))]
        spellings = [
            {row: key for row, key, label in zip(rows, keys, labels, strict=True) if label == 0}
            for keys in (split.texts, *places)
        ]
    for keys in spellings:
        kinds = len(set(keys.values()))
        is_one_to_one = len({(values[row], key) for row, key in keys.items()}) == len(set(values.values())) == kinds
        if is_one_to_one and 1 < kinds <= len(keys) / 10:  # Values that seldom repeat match any key one to one.
            return True
    return False

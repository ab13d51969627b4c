"""The options of a question, in each of the forms that benchmarks store them."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from floor_gate.base.errors import FloorGateError, MissingColumnError
from floor_gate.base.limits import OPTIONS
from floor_gate.base.text import quote
from floor_gate.config.reading import Reading
from floor_gate.data.items.cells import as_structure, as_text, as_value
from floor_gate.data.items.rows import Rows

_PREFIX = re.compile(r"\s*(?:[(\[]([A-Za-z]|\d{1,2})[)\]][.:]?\s*|([A-Za-z]|\d{1,2})[.):]\s+|([A-Z])[)．、])(?=\S)")
_LETTER = re.compile(r"\W*[A-Za-z]\W*")


class OptionList(NamedTuple):
    texts: list[str | None]  # None where an option is empty.
    labels: list[str] | None = None  # The options' own, as `as_value` spells them.
    scores: list[Any] | None = None
    written: list[str | None] | None = None  # The texts before a prefix was taken off.


def label_path(reading: Reading) -> str | None:
    """Where options such as `choices.text` may keep their own labels."""
    parent = reading.choices[0].rpartition(".")[0] if len(reading.choices) == 1 else ""
    return f"{parent}.label" if parent else None


def read_options(rows: Rows, reading: Reading) -> list[OptionList]:
    if len(reading.choices) > 1:
        labels = [as_value(name) for name in reading.choices] if not all(map(str.isdigit, reading.choices)) else None
        questions = [
            OptionList(list(map(as_text, cells)), labels)
            for cells in zip(*map(rows.cells, reading.choices), strict=True)
        ]
    else:
        cells = rows.cells(reading.choices[0])
        keyed = bool(reading.key or reading.key_file)
        questions = [_options(cell, own, keyed) for cell, own in zip(cells, _own_labels(rows, reading), strict=True)]
        rows.refuse(
            [row for row, options in enumerate(questions) if not any(options.texts)],
            f"{quote(reading.choices[0])} holds no list of texts",
            "Name a column of lists, the field inside it that holds the text, or a column for each option.",
            cells.__getitem__,
        )
    OPTIONS.check(max(len(options.texts) for options in questions), rows.file)
    if all(_only_letters(options.texts) for options in questions):
        raise FloorGateError(
            f"{rows.file}: the options are only letters, which test nothing. Name the columns that hold their texts."
        )
    return [_without_prefixes(options) for options in questions]


def _own_labels(rows: Rows, reading: Reading) -> list[Any]:
    try:
        if (path := label_path(reading)) and path != reading.key:
            return rows.cells(path)
    except MissingColumnError:
        pass
    return [None] * len(rows)


def _options(cell: Any, labels: Any, keyed: bool) -> OptionList:
    cell = as_structure(cell)
    if isinstance(cell, dict) and isinstance(cell.get("text"), list):
        cell, labels = cell["text"], cell.get("label")
    if isinstance(cell, dict):
        # Parquet pads a struct with nulls for the keys of every other row.
        present = {key: value for key, value in cell.items() if value is not None}
        if not keyed:
            return OptionList(list(map(as_text, present)), scores=list(present.values()))
        cell, labels = list(present.values()), list(present)
    if not isinstance(cell, list):
        return OptionList([])
    if cell and all(isinstance(option, dict) and "text" in option for option in cell):
        cell, labels = [option["text"] for option in cell], [option.get("label") for option in cell]
    if any(isinstance(option, list | dict) for option in cell):
        return OptionList([])
    labels = as_structure(labels)
    named = [as_value(label) for label in labels] if isinstance(labels, list) else []
    usable = len(set(named)) == len(named) == len(cell) and all(named)
    return OptionList(list(map(as_text, cell)), named if usable else None)


def _only_letters(texts: list[str | None]) -> bool:
    return all(
        text is None or (_LETTER.fullmatch(text) is not None and chr(ord("a") + at) in text.lower())
        for at, text in enumerate(texts)
    )


def _without_prefixes(options: OptionList) -> OptionList:
    """Take off "(A) ", "(B) ", ... but only where every option has the one that its place gives."""
    texts: list[str | None] = []
    for at, text in enumerate(options.texts):
        prefix = _PREFIX.match(text) if text else None
        if text and not (prefix and prefix[prefix.lastindex or 0].lower() in (chr(ord("a") + at), str(at + 1))):
            return options
        texts.append(text[prefix.end() :] if text and prefix else None)
    return options._replace(texts=texts, written=options.texts)

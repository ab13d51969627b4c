"""The options of a question, in each of the forms that benchmarks store them."""

from __future__ import annotations

import posixpath
import re
from typing import Any, NamedTuple

from floor_gate.config.declaration import Reading
from floor_gate.core.errors import FloorGateError, MissingColumnError
from floor_gate.core.limits import OPTIONS
from floor_gate.core.text import quote
from floor_gate.data.items.cells import as_structure, as_text, as_value
from floor_gate.data.items.chat import cell_text, cells_with_whole_chat, messages_of
from floor_gate.data.items.prompts import Prompt, part_prompts
from floor_gate.data.items.rows import Rows
from floor_gate.data.items.separated import divided

_PREFIX = re.compile(
    r"""(?P<before>\s*)
    (?P<mark>
        [(\[（](?P<bracketed>[A-Za-z]|\d{1,2})[)\]）](?:[.:](?!\d))?
      | (?P<letter>[A-Za-z])[.:)．、：）]
      | (?P<number>\d{1,2})(?:[)）]|[.:．、：](?!\d))  # 1.5 and 2:30 are whole options.
    )
    (?P<after>\s*)""",
    re.VERBOSE,
)
_INITIALS_OR_RATIO = re.compile(r"\s*[A-Za-z][.:][A-Za-z](?:[.:]|$)")  # "A.D. 70" beside "B.C. 70".
_LETTER = re.compile(r"\W*[A-Za-z]\W*")


class Parted(NamedTuple):
    prefixes: list[str]
    texts: list[str | None]


def _fits_place(name: str, at: int) -> bool:
    return name.lower() in (chr(ord("a") + at), str(at + 1))


def part_prefixes(options: list[str | None]) -> Parted | None:
    """Take marks such as "(A) " off the options, or return None if they have none.

    White space that all the options share goes with the prefix. The rest stays, since it is a cue.
    """
    found: dict[int, re.Match[str]] = {}
    for at, text in enumerate(options):
        if text:
            prefix = _PREFIX.match(text)
            if not (prefix and _fits_place(prefix["bracketed"] or prefix["letter"] or prefix["number"], at)):
                return None
            found[at] = prefix
    filled = {at: prefix for at, prefix in found.items() if prefix.end() < len(prefix.string)}
    if len(filled) < 2 or all(_INITIALS_OR_RATIO.match(prefix.string) for prefix in filled.values()):
        return None
    before = posixpath.commonprefix([prefix["before"] for prefix in filled.values()])
    after = posixpath.commonprefix([prefix["after"] for prefix in filled.values()])
    parted = Parted([""] * len(options), [None] * len(options))
    for at, prefix in filled.items():
        own_space = prefix["before"].removeprefix(before) + prefix["after"].removeprefix(after)
        parted.prefixes[at] = before + prefix["mark"] + after
        parted.texts[at] = own_space + prefix.string[prefix.end() :]
    return parted


class OptionList(NamedTuple):
    texts: list[str | None]  # None where an option is empty.
    labels: list[str] | None = None  # The options' own, as `as_value` spells them.
    scores: list[Any] | None = None
    written: list[str | None] | None = None  # The texts before a prefix was taken off.
    spelt_labels: list[str] | None = None  # As the file spells them.
    prefixes: list[str] | None = None
    prompt: Prompt | None = None  # The text that held them, under `choices_in`.


def label_path(reading: Reading) -> str | None:
    """Return the path at which options such as `choices.text` may keep their own labels."""
    parent = reading.choices[0].rpartition(".")[0] if len(reading.choices) == 1 else ""
    return f"{parent}.label" if parent else None


def read_options(rows: Rows, reading: Reading) -> list[OptionList]:
    if reading.choices_in:
        questions = _from_prompts(rows, reading.choices_in)
    elif len(reading.choices) > 1:
        questions = _from_columns(rows, reading.choices)
    else:
        questions = _from_lists(rows, reading)
    OPTIONS.check(max(len(options.texts) for options in questions), rows.file)
    if all(only_letters(options.texts) for options in questions):
        raise FloorGateError(
            f"{rows.file}: the options are only letters, which test nothing. Name the columns that hold their texts, "
            "or set `choices_in` (--choices-in) to a prompt that ends with them."
        )
    return questions if reading.choices_in else [_without_prefixes(options) for options in questions]


def _from_prompts(rows: Rows, column: str) -> list[OptionList]:
    cells = cells_with_whole_chat(rows, column)
    prompts = part_prompts([cell_text(cell, spelt_chat=True) or "" for cell in cells])
    rows.refuse_incomplete(
        [row for row, prompt in enumerate(prompts) if not prompt.spans],
        f"the text in column {quote(column)} does not end with options",
        "Mark them as (A), (B) or A., B., in that order.",
    )
    return [OptionList(prompt.options, written=prompt.marked_options, prompt=prompt) for prompt in prompts]


def _from_columns(rows: Rows, names: list[str]) -> list[OptionList]:
    labels = None if all(map(str.isdigit, names)) else [as_value(name) for name in names]
    columns = [cells_with_whole_chat(rows, name) for name in names]
    texts = [[cell_text(cell, spelt_chat=True) for cell in cells] for cells in columns]
    return [OptionList(list(row), labels, spelt_labels=names) for row in zip(*texts, strict=True)]


def _from_lists(rows: Rows, reading: Reading) -> list[OptionList]:
    cells = rows.cells(reading.choices[0])
    keyed = bool(reading.key or reading.key_file)
    labels = _own_labels(rows, reading)
    questions = [
        _options(divided(cell, reading.separator), own, keyed) for cell, own in zip(cells, labels, strict=True)
    ]
    rows.refuse_incomplete(
        [row for row, options in enumerate(questions) if not any(options.texts)],
        f"{quote(reading.choices[0])} holds no list of texts",
        "Name a column of lists, the field inside it that holds the text, or a column for each option. "
        "For options inside a prompt, use `choices_in`; for options that a mark divides, `separator`.",
        cells.__getitem__,
    )
    return questions


def _own_labels(rows: Rows, reading: Reading) -> list[Any]:
    try:
        if (path := label_path(reading)) and path != reading.key:
            return rows.cells(path)
    except MissingColumnError:
        pass
    return [None] * len(rows)


def _options(cell: Any, labels: Any, keyed: bool) -> OptionList:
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
    if any(isinstance(option, list | dict) and not messages_of(option) for option in cell):
        return OptionList([])
    labels = as_structure(labels)
    named = [as_value(label) for label in labels] if isinstance(labels, list) else []
    usable = len(set(named)) == len(named) == len(cell) and all(named)
    texts = [cell_text(option, spelt_chat=False) for option in cell]
    return OptionList(texts, named, spelt_labels=list(map(str, labels))) if usable and cell else OptionList(texts)


def only_letters(texts: list[str | None]) -> bool:
    return all(
        text is None or (_LETTER.fullmatch(text) is not None and chr(ord("a") + at) in text.lower())
        for at, text in enumerate(texts)
    )


def _without_prefixes(options: OptionList) -> OptionList:
    parted = part_prefixes(options.texts)
    if parted is None:
        return options
    return options._replace(texts=parted.texts, written=options.texts, prefixes=parted.prefixes)

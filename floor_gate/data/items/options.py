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
from floor_gate.data.items.prompts import Prompt, parse_prompts
from floor_gate.data.items.rows import Rows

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


class OptionList(NamedTuple):
    """The options of one question, with all that is needed to match a key to them and to write them back."""

    texts: list[str | None]  # None where an option is empty.
    labels: tuple[str, ...] = ()  # The options' own, as `as_value` spells them.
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
    """Return each row's options, without any prefixes such as "(A) "."""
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
    prompts = parse_prompts([cell_text(cell, spelt_chat=True) or "" for cell in cells])
    rows.refuse_incomplete(
        [row for row, prompt in enumerate(prompts) if not prompt.spans],
        f"the text in column {quote(column)} does not end with options",
        "Mark them as (A), (B) or A., B., in that order.",
    )
    return [OptionList(prompt.options, written=prompt.marked_options, prompt=prompt) for prompt in prompts]


def _from_columns(rows: Rows, names: list[str]) -> list[OptionList]:
    labels = () if all(map(str.isdigit, names)) else tuple(map(as_value, names))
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
    """Read the options in a list or map. There are none if the cell holds anything else."""
    if isinstance(cell, dict) and isinstance(cell.get("text"), list):
        cell, labels = cell["text"], cell.get("label")
    if isinstance(cell, dict):
        # Parquet pads a struct with nulls for the keys of every other row.
        present = {key: value for key, value in cell.items() if value is not None}
        if not keyed:
            return OptionList(list(map(as_text, present)), scores=list(present.values()))
        cell, labels = list(present.values()), list(present)
    if not isinstance(cell, list) or not cell:
        return OptionList([])
    if all(isinstance(option, dict) and "text" in option for option in cell):
        cell, labels = [option["text"] for option in cell], [option.get("label") for option in cell]
    texts = [cell_text(option, spelt_chat=False) for option in cell]
    if None in texts and any(isinstance(option, list | dict) and not messages_of(option) for option in cell):
        return OptionList([])
    if isinstance(labels := as_structure(labels), list):
        values = tuple(map(as_value, labels))
        if len(set(values)) == len(values) == len(cell) and all(values):
            return OptionList(texts, values, spelt_labels=list(map(str, labels)))
    return OptionList(texts)


def only_letters(texts: list[str | None]) -> bool:
    """Say whether each option is nothing but the letter of its place."""
    return all(
        text is None or (_LETTER.fullmatch(text) is not None and chr(ord("a") + at) in text.lower())
        for at, text in enumerate(texts)
    )


def _without_prefixes(options: OptionList) -> OptionList:
    """Take marks such as "(A) " off the options, if each has the mark of its place.

    White space that all the options share goes with the prefix. The rest stays, since it is a cue.
    """
    found: dict[int, re.Match[str]] = {}
    for at, text in enumerate(options.texts):
        if not text:
            continue
        prefix = _PREFIX.match(text)
        if not prefix:
            return options
        name = prefix["bracketed"] or prefix["letter"] or prefix["number"]
        if name.lower() not in (chr(ord("a") + at), str(at + 1)):
            return options
        if prefix.end() < len(text):
            found[at] = prefix
    if len(found) < 2 or all(_INITIALS_OR_RATIO.match(prefix.string) for prefix in found.values()):
        return options
    before = posixpath.commonprefix([prefix["before"] for prefix in found.values()])
    after = posixpath.commonprefix([prefix["after"] for prefix in found.values()])
    prefixes = [""] * len(options.texts)
    texts: list[str | None] = [None] * len(options.texts)
    for at, prefix in found.items():
        own_space = prefix["before"].removeprefix(before) + prefix["after"].removeprefix(after)
        prefixes[at] = before + prefix["mark"] + after
        texts[at] = own_space + prefix.string[prefix.end() :]
    return options._replace(texts=texts, written=options.texts, prefixes=prefixes)


def listed_texts(cell: Any, reading: Reading) -> list[str]:
    """Return the texts that are not blank in a list, a spelt list, a separated text or a single one."""
    held = divided(cell, reading.separator)
    members = held if isinstance(held, list) and not messages_of(held) else [held if messages_of(held) else cell]
    return [text for member in members if (text := cell_text(member, spelt_chat=False))]


def is_separated(cell: Any, separator: str | None) -> bool:
    """Say whether the separator divides the cell. A spelt list is a list, whatever it holds."""
    return bool(separator) and isinstance(cell, str) and str(separator) in cell and as_structure(cell) is cell


def divided(cell: Any, separator: str | None) -> Any:
    """Parse a cell as `as_structure` does, or divide it at the separator. A blank part stays, unless it is last."""
    if not is_separated(cell, separator):
        return as_structure(cell)
    parts = [part.strip() for part in cell.split(separator)]
    return parts if as_text(parts[-1]) else parts[:-1]

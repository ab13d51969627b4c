"""The twins on offer: reading them from candidates files, screening them, and listing those that are wanted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from floor_gate.core.limits import CELL
from floor_gate.core.records import Record
from floor_gate.core.split import Split
from floor_gate.core.storage import read_bytes
from floor_gate.data.items.cells import as_structure, as_text
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request, Table, loose
from floor_gate.fixing.candidates.reading import checked_row
from floor_gate.fixing.candidates.screening import is_placeholder
from floor_gate.fixing.candidates.wanted import Wanted
from floor_gate.fixing.mends.references import cites_an_option
from floor_gate.fixing.sheets import error_at
from floor_gate.fixing.twins.originals import Question, Questions, wording
from floor_gate.fixing.writer import CONTROL_CHARACTER

_SHAPE = '{"row": 0, "twins": [{"option": "...", "question": "..."}]}'


class Twin(NamedTuple):
    row: int  # Of its original.
    option: str  # The option, or the label, that it makes right.
    question: str
    source: str  # Where it came from, in a few words.


class WantedTwin(Record):
    option: str
    question: str = ""
    too_easy: list[str] = []  # The twins that it has, if a harder one is wanted.


class WantedTwins(Wanted):
    """A line of the wanted file, which is a line of candidates once its questions are filled in."""

    text: str | None  # Of a labelled row.
    passage: dict[str, str] | None
    twins: list[WantedTwin]


def read_twins(files: Sequence[Path | Table], split: Split, questions: Questions) -> Iterator[Twin]:
    """Yield the twins in these candidates files. One with a blank question is passed over."""
    for file in files:
        if isinstance(file, Table):
            yield from _in_table(file, split, questions)
        elif (data := read_bytes(file)).strip():
            yield from _in_table(read_table(data, Request(str(file))), split, questions)


def _in_table(table: Table, split: Split, questions: Questions) -> Iterator[Twin]:
    columns = {loose(name): cells for name, cells in table.columns.items()}
    if not {"row", "twins"} <= columns.keys():
        raise error_at(table.place(0), f"with --twins, a line of candidates needs `row` and `twins`: {_SHAPE}")
    for at in range(len(table)):
        place, line = table.place(at), {name: cells[at] for name, cells in columns.items()}
        if (row := checked_row(line | {"question": None}, place, split, questions.items)) is None:
            continue
        original, twins = questions.by_row[row], as_structure(line["twins"]) or []
        if wording(as_text(line.get("question")) or original.asked) != wording(original.asked):
            checked_row(line, place, split, questions.items)  # It may still be the whole question, with its passage.
        if not isinstance(twins, list) or not all(_is_a_twin(one) for one in twins):
            raise error_at(place, f"its `twins` is not a list of options, each with a question: {_SHAPE}")
        for one in twins:
            name = as_text(one["option"]) or ""
            if (option := questions.option_named(original, name)) is None:
                where = f"row {original.row}, at {split.places[original.row]}"
                raise error_at(place, f"a twin's `option` is not one of {where}. Quote it exactly. Rows count from 0")
            if asked := original.bare(one["question"] or ""):
                yield Twin(original.row, option, asked, as_text(line.get("source")) or str(place))


def _is_a_twin(one: object) -> bool:
    return isinstance(one, dict) and "option" in one and isinstance(one.get("question", 0), str | None)


def fault_of(twin: Twin, original: Question) -> str | None:
    """Say why a twin may not go in, if it may not."""
    words = wording(twin.question)
    if words in original.in_set:
        return "it repeats a question with the same options"
    if is_placeholder(twin.question) or len(twin.question) > CELL.most or CONTROL_CHARACTER.search(twin.question):
        return "it is no usable text"
    if cites_an_option(twin.question):
        return "it cites or names its options"
    answer = wording(twin.option if original.text is None else original.text)
    return "it holds its answer" if answer.strip() and answer in words else None

"""Twins as they stand in candidates files, the wanted file and the review sheet, and the screening of each."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from floor_gate.core.limits import CELL
from floor_gate.core.records import Record
from floor_gate.core.remarks import Place
from floor_gate.core.split import Split
from floor_gate.data.items.cells import as_structure, as_text
from floor_gate.data.readers.table import Table
from floor_gate.fixing.candidates.reading import checked_row, lines_of
from floor_gate.fixing.candidates.screening import is_placeholder
from floor_gate.fixing.candidates.wanted import Wanted
from floor_gate.fixing.mends.references import cites_an_option
from floor_gate.fixing.review_sheet import REJECT, REVIEWER, SAME_DATA, PlacedLines, SheetLine, with_own_texts
from floor_gate.fixing.sheets import error_at
from floor_gate.fixing.twins.originals import Question, Questions, Slot, wording
from floor_gate.fixing.writer import CONTROL_CHARACTER

_SHAPE = '{"row": 0, "twins": [{"option": "...", "question": "..."}]}'
_WHY = "twin"


class Twin(NamedTuple):
    row: int  # The source row of its original.
    option: str  # The option, or the label, that it makes right.
    question: str
    source: str  # Where it came from, in a few words.

    @property
    def slot(self) -> Slot:
        return self.row, self.option


class WantedTwin(Record):
    option: str
    question: str = ""
    too_easy: list[str] = []  # The twins that it has, if a harder one is wanted.


class WantedTwins(Wanted):
    """A line of the wanted file, which is a line of candidates once its questions are filled in."""

    text: str | None  # Only a labelled row has one.
    passage: dict[str, str] | None
    twins: list[WantedTwin]


def read_twins(file: Path | Table, split: Split, questions: Questions) -> Iterator[Twin]:
    """Yield the twins in a file of candidates. One with a blank question is passed over."""
    for place, line in lines_of(file, ()):
        if not {"row", "twins"} <= line.keys():
            raise error_at(place, f"with --twins, a line of candidates needs `row` and `twins`: {_SHAPE}")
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


def line_for(twin: Twin, place: Place, questions: Questions, *, private: bool) -> SheetLine:
    """Return a twin's line of the review sheet. Its `row` and `before` are the original's, and `place` is its own."""
    line = SheetLine(file=place.file, line=place.line, row=twin.row, why=_WHY, source=twin.source)
    original = questions.by_row[twin.row]
    shown = {
        "question": "\n".join(filter(None, [*original.passage.values(), original.before + original.asked])),
        "column": questions.column,
        "before": original.asked,
        "after": twin.question,
        "right_now": twin.option,
        "other_options": original.text or " | ".join(one for one in original.options if one != twin.option),
    }
    return line if private else line.model_copy(update=shown)


def reviewed_twins(sheet: PlacedLines, questions: Questions) -> list[tuple[Twin, SheetLine]]:
    """List each line of a sheet with its twin, and refuse the first that does not fit the source."""
    found = []
    for place, line in with_own_texts(sheet):
        original = questions.by_row.get(line.row)
        if line.why != _WHY:
            raise error_at(place, "this line is not about a twin. Leave out --twins, or name another sheet")
        option = original and questions.option_named(original, line.right_now or "")
        if not (original and option and wording(line.before or "") == wording(original.asked)):
            raise error_at(place, f"row {line.row} does not have this line's `before` and `right_now`. {SAME_DATA}")
        twin = Twin(line.row, option, original.bare(line.after or ""), line.source)
        if not twin.question:
            advice = "To take the twin out, put it back and write reject in `verdict`"
            raise error_at(place, f"its `after` is empty. {advice}")
        if line.source == REVIEWER and line.verdict != REJECT and (fault := fault_of(twin, original)):
            raise error_at(place, f"your own twin cannot go in, since {fault}. Write another")
        found.append((twin, line.model_copy(update={"before": original.asked, "after": twin.question})))
    return found

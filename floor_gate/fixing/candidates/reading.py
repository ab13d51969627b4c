"""The candidates that `fix` may choose among: from columns of the data, and from files."""

from __future__ import annotations

import posixpath
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING, Any

from floor_gate.core.errors import FloorGateError
from floor_gate.core.limits import CELL
from floor_gate.core.remarks import Place
from floor_gate.core.split import Split
from floor_gate.core.storage import read_bytes
from floor_gate.core.text import plural, quote
from floor_gate.data.items.cells import as_structure, as_text, normalised
from floor_gate.data.items.chat import messages_of
from floor_gate.data.items.options import is_separated, listed_texts
from floor_gate.data.items.rows import Rows
from floor_gate.data.load import Parsed
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request, Table, Uncomputed, loose
from floor_gate.fixing.candidates.screening import LIST_MARKS, CandidateAnswer, is_surely_a_list, parts_of, question_at
from floor_gate.fixing.candidates.spelling import canonical
from floor_gate.fixing.candidates.wanted import Wanted
from floor_gate.fixing.sheets import error_at, whole_number

if TYPE_CHECKING:
    from floor_gate.models.reader import Embedder

Candidates = dict[int, list[CandidateAnswer]]  # By source row.
_RowLine = tuple[int, Place, dict[str, Any]]  # A line of a file, after its source row and its place in that file.
_SHAPE = '{"row": 0, "wrong": ["..."]}'
_SIDES = {"wrong": False, "right": True}
_FIELDS = ("row", *_SIDES, "file", "question", "source", "right_now", "right_was")
_MANY = 0.2  # If a larger share of the cells look like lists, the separator is missing.


@dataclass(frozen=True)
class CandidateOptions:
    """What `fix` is to choose among, and how."""

    candidates: Candidates = field(default_factory=dict)
    keep: int | None = None  # The most options that a question is to have.
    reader: Embedder | None = None
    columns: Sequence[str] = ()  # Those that hold candidates, and so need not agree with the options.
    ask: Callable[[list[Wanted]], Candidates] | None = None  # It is asked for more candidates, while that helps.

    def with_more(self, more: Mapping[int, Sequence[CandidateAnswer]]) -> CandidateOptions:
        rows = {**self.candidates, **more}
        return replace(self, candidates={row: [*self.candidates.get(row, ()), *more.get(row, ())] for row in rows})


def candidate_options(
    parsed: Parsed,
    wrong_from: Sequence[str],
    right_from: Sequence[str],
    files: Sequence[Path | Table],
    keep: int | None,
    reader: Embedder | None,
) -> CandidateOptions:
    """Read the candidates in these columns and files, in that order. `parsed` must have the columns."""
    split = parsed.split
    if not split.layout.has_options:
        raise FloorGateError(
            f"{split.name} has labelled rows, which have no options to choose among. Reword its texts with a "
            "worklist instead: `floor-gate report SPLIT --out worklist.csv`, and then `fix` with --edits."
        )
    if keep is not None and keep < 2:
        raise FloorGateError(f"--keep-options {keep} would leave nothing to choose from. Give 2 or more.")
    if both := set(map(loose, wrong_from)) & set(map(loose, right_from)):
        raise FloorGateError(f"The column {quote(min(both))} is named for wrong and for right answers. Keep one.")
    columns = dict.fromkeys(wrong_from, False) | dict.fromkeys(right_from, True)
    reading = _CandidateReader(parsed)
    for column, is_right in columns.items():
        reading.add_column(column, is_right)
    lines = [line for file in files for line in reading.add_file(file)]
    reading.refuse_other_rights(lines)
    return CandidateOptions(dict(reading.candidates), keep, reader, list(columns))


class _CandidateReader:
    """Gathers a split's `candidates`, and refuses those that are malformed or were written for other data."""

    def __init__(self, parsed: Parsed) -> None:
        self._split, self._tables, self._declaration = parsed.split, parsed.tables, parsed.source.declaration
        self._items = parsed.split.items_by_row()
        self.candidates: Candidates = defaultdict(list)

    def add_column(self, column: str, is_right: bool) -> None:
        rows = Rows(self._tables, private=self._declaration.private)
        cells = rows.cells(column)
        texts = list(map(self._texts_in, cells))
        rows.refuse(
            [row for row, own in enumerate(texts) if own is None],
            f"column {quote(column)} holds something that is not an answer or a list of answers",
            "Name the field inside it that holds the texts.",
        )
        self._refuse_lists(f"column {quote(column)}", zip(count(), self._split.places, cells))
        for row, own in enumerate(texts):
            self._add(row, own or (), is_right, f"column {column}")

    def add_file(self, file: Path | Table) -> list[_RowLine]:
        """Take in a file of candidates, and return those of its lines whose rows the split reads."""
        lines = []
        for place, line in lines_of(file, _FIELDS):
            if "row" not in line or not line.keys() & _SIDES.keys():
                raise error_at(place, f"a line of candidates needs `row`, and `wrong` or `right`: {_SHAPE}")
            if (row := checked_row(line, place, self._split, self._items)) is not None:
                lines.append((row, place, line))
        for row, place, line in lines:
            for side, is_right in _SIDES.items():
                if (texts := self._texts_in(line.get(side))) is None:
                    advice = f"Give texts, of at most {CELL.most:,} characters"
                    raise error_at(place, f"its `{side}` is not a list of answers. {advice}")
                self._add(row, texts, is_right, as_text(line.get("source")) or str(place))
        for side in _SIDES:
            self._refuse_lists(f"`{side}`", ((row, place, line.get(side)) for row, place, line in lines))
        return lines

    def refuse_other_rights(self, lines: Sequence[_RowLine]) -> None:
        """Refuse a wanted file that was written for other right answers, as after a row was deleted.

        The copy that it was written for may have had a right candidate in place of the row's own answer.
        """
        for row, place, line in lines:
            offered = [one.text for one in self.candidates.get(row, ()) if one.is_right]
            known = set(map(canonical, [*question_at(self._split, self._items[row]).rights, *offered]))
            stated = [self._texts_in(line.get(loose(name))) for name in ("right_now", "right_was")]
            if stated[0] and not any(texts and known.issuperset(map(canonical, texts)) for texts in stated):
                raise error_at(
                    place,
                    f"its `right_now` is not the right answer of row {row}, at {self._split.places[row]}, so the data "
                    "has changed. Correct `row` or `right_now`, or make a new file with --wanted",
                )

    def _add(self, row: int, texts: Sequence[str], is_right: bool, source: str) -> None:
        for text in texts:
            self.candidates[row].append(CandidateAnswer(text, is_right, source))

    def _refuse_lists(self, name: str, cells: Iterable[tuple[int, Place, Any]]) -> None:
        """Ask for --separator if many cells are texts that list several answers. Each comes with its row and place."""
        split, items = self._split, self._items
        filled = [(row, place, cell) for row, place, cell in cells if row in items and self._texts_in(cell)]
        for mark in () if self._declaration.separator else LIST_MARKS:
            lists = [
                place
                for row, place, cell in filled
                if is_separated(cell, mark) and _is_a_list(cell, mark, question_at(split, items[row]).options)
            ]
            if len(lists) > _MANY * len(filled):
                flag = "--separator " + ("$'\\n'" if mark == "\n" else shlex.quote(mark))
                raise error_at(
                    lists[0],
                    f"{name} seems to list several answers in one text, in {plural(len(lists), 'row')}. Add {flag}. "
                    'If each text is one answer, write it as a list of one: ["..."]',
                )

    def _texts_in(self, cell: Any) -> list[str] | None:
        """Return the answers in a cell, or None if it holds anything else."""
        held = as_structure(cell) if not isinstance(cell, str) or cell.lstrip().startswith("[") else cell
        for member in held if isinstance(held, list) and not messages_of(held) else [held]:
            if isinstance(member, Uncomputed) or (isinstance(member, list | dict) and not messages_of(member)):
                return None
        texts = [normalised(text).strip() for text in listed_texts(cell, self._declaration)]
        return texts if max(map(len, texts), default=0) <= CELL.most else None


def lines_of(file: Path | Table, fields: tuple[str, ...]) -> Iterator[tuple[Place, dict[str, Any]]]:
    """Yield the place of each line of a file of candidates, and its cells by their `loose` names."""
    if isinstance(file, Path):
        if not (data := read_bytes(file)).strip():
            return
        file = read_table(data, Request(str(file), fields))
    columns = {loose(name): cells for name, cells in file.columns.items()}
    for at in range(len(file)):
        yield file.place(at), {name: cells[at] for name, cells in columns.items()}


def _is_a_list(text: str, mark: str, options: Sequence[str]) -> bool:
    """Say whether a text is surely a list, or its parts are nearer to the options in length than it is."""
    parts, usual = parts_of(text, mark, options), mean(map(len, options))
    return is_surely_a_list(parts, options) or (len(parts) > 1 and len(text) * mean(map(len, parts)) > usual**2)


def checked_row(line: Mapping[str, Any], place: Place, split: Split, items: Mapping[int, range]) -> int | None:
    """Return the `row` of a line, or None if the split's keys leave that out. Refuse another `file` or `question`.

    `items` is `split.items_by_row()`.
    """
    row, last = whole_number(line["row"]), len(split.places) - 1
    if row is None or row > last:
        shown = quote(as_text(line["row"]) or "")
        raise error_at(place, f"its `row` is {shown}, and {split.name} has rows 0 to {last}. Give one of those")
    named, own = as_text(line.get("file")), split.places[row].file
    several = split.places[0].file != split.places[last].file  # A lone file may be the copy, under a new name.
    if several and named and posixpath.basename(named.replace("\\", "/")) != posixpath.basename(own):
        raise error_at(place, f"row {row} is in {own}, and not in {named}. Rows count from 0, across the files")
    if row not in items:
        return None
    given = as_text(line.get("question"))
    if given and split.questions and not _is_the_question(given, split.questions[items[row].start]):
        raise error_at(place, f"its `question` is not that of row {row}, at {split.places[row]}. Rows count from 0")
    return row


def _is_the_question(given: str, asked: str) -> bool:
    """Say whether `given` is the question, or one of the columns that it was joined from, spacing apart."""

    def lines(text: str) -> str:
        return "\n".join(["", *(" ".join(line.split()) for line in normalised(text).strip().splitlines()), ""])

    return lines(given) in lines(asked) or given.split() == asked.split()

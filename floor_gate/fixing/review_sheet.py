"""The review sheet: lines go out riskiest first, and come back with a person's verdicts and notes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from floor_gate.core.errors import FloorGateError
from floor_gate.core.records import Record
from floor_gate.core.remarks import Place
from floor_gate.core.split import Split
from floor_gate.core.storage import read_bytes
from floor_gate.core.text import quote
from floor_gate.data.items.cells import as_text, as_value
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request, Table, Uncomputed, loose
from floor_gate.data.sources.patterns import is_review_sheet
from floor_gate.fixing.candidates.screening import is_one_word, lengths_far_apart, question_at
from floor_gate.fixing.candidates.spelling import tokens_in, trigrams
from floor_gate.fixing.sheets import FORMULA_ERROR, error_at, guarded, sheet, unguarded, whole_number

# How a line's `why` starts. A review sheet is read back by these words.
REPLACED, REMOVED, BY_HAND, EVENED_OUT = "replaced", "removed", "edited by hand", "evened out"
IN_STEP = "kept in step with the options"
KEEP, REJECT = "keep", "reject"
REVIEWER = "reviewer"  # The `source` of a text that came from `instead`.
BY_A_MODEL = "model-written"  # A `source` that holds these words marks a text that a model wrote.
NEW = "new since the last review"  # It stands first in `risk`.
SAME_DATA = "Name the data that the sheet was made from, not its copy, and leave the sheet's own columns as they were"
_NEEDED = ("row", "before", "after", "why", "source")
_YES_OR_NO = {"yes": True, "1": True, "no": False, "0": False}
# The risks that a line may have, and how far each brings its question toward the top.
_CLOSE, _NEW_RIGHT = "a wrong answer close to the right one", "a new right answer"
_BARE, _LENGTHS = "a bare one-word answer", "lengths far apart"
_WEIGHTS = {NEW: 64, _CLOSE: 8, _NEW_RIGHT: 6, _BARE: 4, _LENGTHS: 2}
_ALL_WORDS_WEIGHT = 16  # Added where one answer holds all of the other's words. It outweighs the lesser risks together.
_CLOSE_FROM = 0.6


class SheetLine(Record):
    """A line of the review sheet. Its extra fields are the reviewer's own columns.

    For a private split, all that would show a text or a label is None.
    """

    model_config = ConfigDict(extra="allow")

    file: str
    line: int
    row: int  # From 0, across the shards.
    question: str | None = None
    column: str | None = None
    before: str | None = None
    after: str | None = None  # None for an option that was removed.
    right_answer: bool | None = None  # None if it is no option.
    why: str
    source: str = ""
    right_now: str | None = None
    other_options: str | None = None
    risk: str = ""
    verdict: str = ""  # Empty, KEEP or REJECT.
    instead: str | None = None

    @property
    def notes(self) -> dict[str, Any]:
        return self.model_extra or {}

    @property
    def is_judged(self) -> bool:
        """Whether someone has written on it."""
        return bool(self.verdict or self.instead or any(self.notes.values()))


PlacedLines = list[tuple[Place, SheetLine]]  # Each with where it stands in its sheet.


def sheet_file(lines: Sequence[SheetLine]) -> bytes:
    header = list(dict.fromkeys([*SheetLine.model_fields, *(name for line in lines for name in line.notes)]))
    spelt = {True: "yes", False: "no", None: ""}
    rows = (dict(line) | {"right_answer": spelt[line.right_answer]} for line in lines)
    return sheet(header, (map(row.get, header) for row in rows), guarded)


def read_sheet(given: Path | Table) -> PlacedLines:
    """Read a sheet, as any spreadsheet has saved it, or its rows from memory."""
    if isinstance(given, Path):
        data = read_bytes(given)
        if is_review_sheet(data) and len(data.strip().splitlines()) == 1:
            return []
        given = read_table(data, Request(str(given)))
    known = {loose(name): name for name in SheetLine.model_fields}
    columns = {known.get(loose(name), name): cells for name, cells in given.columns.items()}
    if missing := [name for name in _NEEDED if name not in columns]:
        raise FloorGateError(f"{given.file} has no column `{missing[0]}`. Name a review sheet that `fix` wrote.")
    rows = ((given.place(at), {name: cells[at] for name, cells in columns.items()}) for at in range(len(given)))
    return [(place, _line(cells, place)) for place, cells in rows]


def _line(cells: dict[str, Any], place: Place) -> SheetLine:
    """Read one row of a sheet, and refuse a cell that cannot be used."""
    is_guarded = not isinstance(cells.get("right_answer"), bool)  # Only rows that never were in a file have a bool.
    texts = {name: text for name, cell in cells.items() if (text := as_text(cell))}
    texts = {name: unguarded(text, "") if is_guarded else text for name, text in texts.items()}
    row, verdict = whole_number(cells.get("row")), as_value(cells.get("verdict"))
    if row is None:
        raise error_at(place, "its `row` is not a number. Leave that column as it was written")
    if verdict not in ("", KEEP, REJECT):
        raise error_at(place, f"its `verdict` is {quote(texts['verdict'])}. Write {KEEP} or {REJECT}, or nothing")
    for name in ("after", "instead"):
        if isinstance(cells.get(name), Uncomputed) or FORMULA_ERROR.fullmatch(str(cells.get(name)).strip()):
            raise error_at(place, f"its `{name}` is a formula or its error. Type the text behind an apostrophe")
    blanks = dict.fromkeys(["file", "why", *(name for name in cells if name not in SheetLine.model_fields)], "")
    read = {
        "row": row,
        "line": whole_number(cells.get("line")) or 0,
        "right_answer": _YES_OR_NO.get(as_value(cells.get("right_answer"))),
        "verdict": verdict,
    }
    return SheetLine.model_validate(blanks | texts | read)


def with_own_texts(lines: PlacedLines) -> Iterator[tuple[Place, SheetLine]]:
    """Turn each line that has an `instead` into two: the rejected change, and the reviewer's own, which is kept."""
    for place, line in lines:
        own = (line.instead or "").strip()
        if not own or own == (line.after or "").strip():
            yield place, line
            continue
        if line.after != line.before:
            yield place, line.model_copy(update={"verdict": REJECT, "instead": None})
        if own != (line.before or "").strip():
            yield place, line.model_copy(update={"verdict": KEEP, "after": own, "source": REVIEWER})


def carried_over(lines: Sequence[SheetLine], earlier: Sequence[SheetLine]) -> list[SheetLine]:
    """Give lines the verdicts and notes that they had in an earlier sheet, and mark the others as new.

    An earlier line that was judged and no longer stands is added as rejected, so that later rounds know of it too.
    """

    def key(line: SheetLine) -> tuple[object, ...]:
        return line.row, line.right_answer, line.before, line.after

    waiting: dict[tuple[object, ...], list[SheetLine]] = {}
    for line in earlier:
        waiting.setdefault(key(line), []).append(line)
    found = []
    for line in lines:
        if same := waiting.get(key(line)):
            old = same.pop(0)
            found.append(line.model_copy(update={"verdict": old.verdict, "instead": old.instead, **old.notes}))
        else:
            found.append(line.model_copy(update={"risk": NEW}))
    undone = (line for same in waiting.values() for line in same if line.is_judged)
    return [*found, *(line.model_copy(update={"verdict": REJECT, "risk": ""}) for line in undone)]


def for_review(lines: Sequence[SheetLine], copy: Split) -> list[SheetLine]:
    """Fill in each line's context and risk, and put the riskiest questions first, each with its lines together."""
    items, filled, weights = copy.items_by_row(), [], dict[int, float]()
    for line in lines:
        _, rights, wrongs = question_at(copy, items[line.row])
        others = [copy.texts[item] for item in items[line.row]]
        if (own := line.before if line.verdict == REJECT else line.after) in others:
            others.remove(own)
        label = copy.classes[copy.labels[items[line.row].start]]
        is_reworded = line.verdict != REJECT and line.why.startswith((REPLACED, BY_HAND))
        risks = [*filter(None, [line.risk]), *(_risks(line, rights, wrongs) if is_reworded else ())]
        weight = is_reworded + sum(_WEIGHTS[risk] for risk in risks)
        if _CLOSE in risks and _shares_all_words(line.after or "", wrongs if line.right_answer else rights):
            weight += _ALL_WORDS_WEIGHT
        weights[line.row] = max(weights.get(line.row, 0), weight)
        context = {
            "right_now": " | ".join(rights) if copy.layout.has_options else label,
            "other_options": " | ".join(others) if copy.layout.has_options else None,
            "risk": "; ".join(risks),
        }
        filled.append(line.model_copy(update=context))
    return sorted(filled, key=lambda line: (-weights[line.row], line.row))


def _risks(line: SheetLine, rights: Sequence[str], wrongs: Sequence[str]) -> Iterator[str]:
    """Say what may be wrong with a line's new option."""
    if line.right_answer is None or line.after is None:
        return
    own, opposite = line.after.strip(), [text.strip() for text in (wrongs if line.right_answer else rights)]
    if _shares_all_words(own, opposite) or any(_likeness(own, other) >= _CLOSE_FROM for other in opposite):
        yield _CLOSE
    if line.right_answer:
        yield _NEW_RIGHT
    if is_one_word(own) and (own.casefold().rstrip(".!") in ("yes", "no") or not is_one_word(line.before or "")):
        yield _BARE
    if any(lengths_far_apart([own, other]) for other in opposite):
        yield _LENGTHS


def _shares_all_words(text: str, others: Sequence[str]) -> bool:
    """Say whether a text holds all the words of one of the others, or the reverse."""
    own, theirs = set(tokens_in(text)), (set(tokens_in(other)) for other in others)
    return any(own & words and (own <= words or words <= own) for words in theirs)


def _likeness(one: str, other: str) -> float:
    """Return the share of their trigrams that two texts have in common, or 1 if one holds the other."""
    first, second = (trigrams(text.casefold().rstrip(".")) for text in (one, other))
    return 1 if first <= second or second <= first else 2 * len(first & second) / (len(first) + len(second))

"""Giving a split new texts, and moving or removing options, with every other cell left as it was.

`rewrite` makes the changes in memory, as often as a caller needs. `written` then writes the files and reads them back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError, IncompleteRowsError, RewriteError
from floor_gate.core.split import Split
from floor_gate.core.text import listing, plural
from floor_gate.data.items.answer_keys import KeyForm
from floor_gate.data.items.cells import as_structure, normalised
from floor_gate.data.items.options import listed_texts
from floor_gate.data.load import EVERY_COLUMN, Parsed, build_split, parse, parse_memory, request_for
from floor_gate.data.readers.nested import with_nested_rows
from floor_gate.data.readers.side_files import VALUE
from floor_gate.data.readers.table import Edits, Table
from floor_gate.data.writing.draft import Draft, UnwritableError, emptied, listed_like, with_text
from floor_gate.data.writing.options import KeyWriter, Rearrangement, put_options
from floor_gate.data.writing.subsets import with_contents

_DIFFERS = "it would not read back with the texts, answers and question that were meant"


class TextCell(NamedTuple):
    """Where an item's text lies in its row."""

    column: str  # As it is declared, so it may be a path.
    option: int | None  # Its place in a list, map or prompt, from 0. None if the column holds one text.


class Rewritten(NamedTuple):
    """A split that has been changed in memory, and the edits that will put those changes into its files."""

    declaration: Declaration
    split: Split
    edits: list[Edits]  # For each shard, then each side file.


def text_cells(parsed: Parsed) -> list[TextCell]:
    """Return the cell of each item."""
    declaration, items = parsed.source.declaration, parsed.items
    if items.options is not None:
        places = [at for options in items.options for at, text in enumerate(options.texts) if text is not None]
        if len(declaration.choices) > 1:
            return [TextCell(declaration.choices[at], None) for at in places]
        return [TextCell(declaration.choices_in or declaration.choices[0], at) for at in places]
    if items.wrong_lists is None:
        return [TextCell(declaration.text or "", None)] * len(items.texts)
    cells = []
    for row in range(int(items.owners[-1]) + 1):
        cells.append(TextCell(declaration.right or "", None))
        for column, lists in items.wrong_lists.items():
            cells += [TextCell(column, at) for at in (range(len(lists[row])) if lists else [None])]
    return cells


def rewrite(
    parsed: Parsed,
    texts: Mapping[int, str],
    orders: Mapping[int, Sequence[int]],
    cells: Mapping[int, Mapping[str, Any]] | None = None,
) -> Rewritten:
    """Change a split's cells in memory, and check that they then say what was meant.

    `texts` are by item. `orders` are by source row, and give for each new position among that row's items the old
    one; a wrong item that one leaves out is removed. `cells` are new values for other columns, by source row and path.
    """
    split, declaration, cells = parsed.split, parsed.source.declaration, cells or {}
    items_of = split.items_by_row()
    _check_request(split, items_of, texts, orders)
    writer = RowWriter(parsed)
    failures: dict[int, str] = {}
    for row in sorted({*orders, *(int(split.rows[item]) for item in texts)}):
        try:
            writer.rewrite(row, items_of[row], texts, orders.get(row))
            for path, cell in cells.get(row, {}).items():
                writer.shards.put(row, path, cell)
        except UnwritableError as error:
            failures[row] = str(error)
    if failures:
        raise unwritable(split, list(failures), next(iter(failures.values())))
    kept = [[items[at] for at in orders.get(row, range(len(items)))] for row, items in items_of.items()]
    if not any((parsed.items.wrong_lists or {}).values()):  # A column that is now empty in every row is not read.
        declaration = declaration.model_copy(update={"wrong": declaration.wrong[: max(map(len, kept)) - 1]})
    change = with_edits(parsed, declaration, writer.shards.edits + writer.sides.edits)
    spelling: Callable[[str], str] = normalised if declaration.procedure.normalises else str
    new_texts = [spelling(texts[item]) if item in texts else text for item, text in enumerate(split.texts)]
    meant = replace(split, texts=new_texts, questions=_questions_with(parsed, cells))
    _require_same(meant, chain(*kept), change.split)
    return change


def with_edits(parsed: Parsed, declaration: Declaration, edits: list[Edits]) -> Rewritten:
    """Make the edits to each shard and side file in memory, and read the split that they then hold."""
    files, shards = list(map(Table.edited, parsed.tables + parsed.sides, edits)), len(parsed.tables)
    with _reading_back():
        return Rewritten(declaration, build_split(declaration, files[:shards], files[shards:]), edits)


def written(parsed: Parsed, change: Rewritten) -> Parsed:
    """Write a change into the files' bytes, or into the rows in memory, and return what is read back from them.

    It raises a RewriteError unless that is the changed split. A file without changes keeps its bytes.
    """
    if parsed.memory is not None:
        rows = parsed.memory.edited(_outer_edits(parsed.memory, change))
        with _reading_back():
            found = parse_memory(change.declaration, rows, EVERY_COLUMN)
    else:
        files = zip(parsed.source.files, parsed.tables + parsed.sides, change.edits, strict=True)
        try:
            contents = [table.write(edits) if edits else file.data for file, table, edits in files]
        except UnicodeEncodeError as error:
            raise RewriteError(
                f"{change.split.name}: a new text cannot be written in the file's encoding, {error.encoding}. "
                "Save the file as UTF-8."
            ) from None
        with _reading_back():
            found = parse(replace(with_contents(parsed.source, contents), declaration=change.declaration))
    _require_same(change.split, range(len(change.split.texts)), found.split)
    return found


def _check_request(
    split: Split, items_of: dict[int, range], texts: Mapping[int, str], orders: Mapping[int, Sequence[int]]
) -> None:
    if not all(0 <= item < len(split.texts) for item in texts):
        raise ValueError("a text is given for an item that the split does not have")
    for row, order in orders.items():
        positions = set(range(len(items_of.get(row, ()))))
        if not positions or len(set(order)) < len(order) or not set(order) <= positions:
            raise ValueError("an order is not a permutation of its row's items")
        if any(not split.labels[items_of[row][at]] for at in positions.difference(order)):
            raise ValueError("an order is not a permutation of its row's items: it leaves out a right answer")
    if blank := sorted({int(split.rows[item]) for item, text in texts.items() if not text.strip()}):
        raise unwritable(split, blank, "a new text is blank")


class RowWriter:
    """Puts each row's new texts and order into the cells that hold them."""

    def __init__(self, parsed: Parsed) -> None:
        self._declaration, self._items = parsed.source.declaration, parsed.items
        self._cells = text_cells(parsed)
        self.shards, self.sides = Draft(parsed.tables), Draft(parsed.sides)

    def rewrite(self, row: int, items: range, texts: Mapping[int, str], order: Sequence[int] | None) -> None:
        """Change the row that has these `items`. `texts` and `order` are as the function `rewrite` takes them."""
        if self._items.options is not None:
            self._rewrite_question(row, items, texts, order or range(len(items)))
            return
        if order is not None and (self._items.wrong_lists is None or list(order) != sorted(order)):
            raise ValueError("only choices have an order")
        for item in items:
            if item in texts:
                self._put_text(row, self._cells[item], texts[item])
        if order is not None:
            self._remove_wrong_answers(row, items, [items[at] for at in order])

    def _remove_wrong_answers(self, row: int, items: range, kept: list[int]) -> None:
        """Shorten the lists of wrong answers. Columns of one text close up, and the last are left empty."""
        single = [(item, self._cells[item].column) for item in items[1:] if self._cells[item].option is None]
        remaining = iter([self.shards.get(row, column) for item, column in single if item in kept])
        for _, column in single:
            self.shards.put(row, column, next(remaining, emptied(self.shards.get(row, column))))
        for item in reversed(items):
            column, option = self._cells[item]
            if option is not None and item not in kept:
                members = self._wrong_list(cell := self.shards.get(row, column))
                del members[option]
                self.shards.put(row, column, listed_like(cell, members, self._declaration.separator))

    def _put_text(self, row: int, where: TextCell, text: str) -> None:
        cell = self.shards.get(row, where.column)
        if where.option is None:
            self.shards.put(row, where.column, with_text(cell, text, spelt_chat=True))
            return
        members = self._wrong_list(cell)
        members[where.option] = with_text(members[where.option], text, spelt_chat=False)
        self.shards.put(row, where.column, listed_like(cell, members, self._declaration.separator))

    def _wrong_list(self, cell: Any) -> list[Any]:
        held = as_structure(cell)
        return list(held) if isinstance(held, list) else listed_texts(cell, self._declaration)

    def _rewrite_question(self, row: int, items: range, texts: Mapping[int, str], order: Sequence[int]) -> None:
        assert self._items.options
        assert self._items.answers
        old = self._items.options[int(self._items.owners[items[0]])]
        places = [at for at, text in enumerate(old.texts) if text is not None]
        sources, new_texts = list(range(len(old.texts))), list(old.texts)
        removed = [position for position in range(len(items)) if position not in order]
        for at, position in zip(places, [*order, *removed], strict=True):
            sources[at] = places[position]
            new_texts[at] = None if position in removed else texts.get(items[position], old.texts[places[position]])
        change = Rearrangement(old, sources, new_texts, frozenset(places[len(order) :]))
        if self._items.answers.form is KeyForm.SCORES:
            put_options(self.shards, row, self._declaration, change)
            return
        draft = self.sides if self._declaration.key_file else self.shards
        column = self._declaration.key or VALUE
        # Worked out first, since a key may lie in the options' own records, and move with them.
        key = KeyWriter(self._declaration, self._items.answers).rewritten(draft.get(row, column), change)
        put_options(self.shards, row, self._declaration, change)
        draft.put(row, column, key)


def _outer_edits(memory: Table, change: Rewritten) -> Edits:
    """Turn edits of nested rows into edits of the rows in memory that hold them, as is done for a file."""
    outer: list[Edits] = []

    def note(edits: Edits) -> bytes:
        outer.append(edits)
        return b""

    request = request_for(change.declaration, memory.file, EVERY_COLUMN)
    with_nested_rows(lambda _: replace(memory, write=note), request).write(change.edits[0])
    return outer[0]


def _questions_with(parsed: Parsed, cells: Mapping[int, Mapping[str, Any]]) -> list[str] | None:
    """Return each item's question once its row has these new cells, since a question may list the options."""
    split, before = parsed.split, Draft(parsed.tables)
    questions, items = list(split.questions or ()), split.items_by_row()
    for row, new in cells.items():
        for path in new.keys() & split.question_columns:
            for item in items[row]:
                questions[item] = questions[item].replace(normalised(before.get(row, path)), normalised(new[path]))
    return questions or None


@contextmanager
def _reading_back() -> Iterator[None]:
    try:
        yield
    except FloorGateError as error:
        rows = error.rows if isinstance(error, IncompleteRowsError) else []
        raise RewriteError(f"The changed copy could not be read back, so nothing is written. {error}", rows) from None


def _require_same(meant: Split, items: Iterable[int], found: Split) -> None:
    """Raise a RewriteError for the rows in which `found` is not these `items` of `meant`."""
    expected, actual = _by_row(meant, items), _by_row(found, range(len(found.texts)))
    if differing := sorted(row for row in expected.keys() | actual.keys() if expected.get(row) != actual.get(row)):
        raise unwritable(meant, [row for row in differing if row < len(meant.places)])


def _by_row(split: Split, items: Iterable[int]) -> dict[int, list[Any]]:
    """Gather all that these items say, by row. The group is left out, since the text itself may name that."""
    rows, labels = split.rows.tolist(), split.labels.tolist()
    said: dict[int, list[Any]] = {}
    for item in items:
        context = split.questions and split.questions[item], split.strata and split.strata[item]
        said.setdefault(rows[item], []).append((split.texts[item], labels[item], context))
    return said


def unwritable(split: Split, rows: list[int], reason: str = _DIFFERS) -> RewriteError:
    """Make the error for source rows that cannot take their change."""
    places = listing((str(split.places[row]) for row in rows), 3)
    return RewriteError(
        f"{split.name}: {plural(len(rows), 'row')} cannot be rewritten ({places}). In the first, {reason}. "
        "Change such rows by hand.",
        rows,
    )

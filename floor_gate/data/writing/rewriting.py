"""A split's files with new texts, and options moved or removed, and every other cell as it was."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError, IncompleteRowsError, RewriteError
from floor_gate.core.split import Split
from floor_gate.core.text import listing, plural
from floor_gate.data.items.answer_keys import KeyForm
from floor_gate.data.items.build import Items
from floor_gate.data.items.cells import as_structure, normalised
from floor_gate.data.items.separated import listed_texts
from floor_gate.data.load import read_split, read_tables, rows_and_items
from floor_gate.data.readers.side_files import VALUE
from floor_gate.data.readers.table import Table
from floor_gate.data.sources.source import Source
from floor_gate.data.writing.draft import Draft, UnwritableError, emptied, listed_like, with_text
from floor_gate.data.writing.keys import KeyWriter
from floor_gate.data.writing.options import Rearrangement, put_options
from floor_gate.data.writing.subsets import with_contents


class TextCell(NamedTuple):
    """Where an item's text lies in its row."""

    column: str  # As it is declared, so it may be a path.
    option: int | None  # Its place in a list, map or prompt, from 0. None if the column holds one text.


def text_cells(source: Source) -> list[TextCell]:
    """One for each item."""
    return text_cells_in(source.declaration, *read_tables(source))


def text_cells_in(declaration: Declaration, tables: list[Table], sides: list[Table]) -> list[TextCell]:
    return _text_cells(declaration, rows_and_items(declaration, tables, sides)[1])


def rewritten_source(
    source: Source,
    split: Split,
    texts: Mapping[int, str],
    orders: Mapping[int, Sequence[int]],
    cells: Mapping[int, Mapping[str, Any]] | None = None,
) -> tuple[Source, Split]:
    """The changed files, under their old paths, and the split that they were checked to hold.

    `texts` are by item number in `split`. `orders` are by source row, and give for each new position among
    that row's items the old one; a wrong item that one leaves out is removed. `cells` are new values for other
    columns, by source row and path.
    """
    items_of = items_by_row(split)
    _check_request(split, items_of, texts, orders)
    changed_rows = sorted({*orders, *(int(split.rows[item]) for item in texts)})
    cells = cells or {}
    writer = _Writer(source.declaration, *read_tables(source, *{path for own in cells.values() for path in own}))
    failures: dict[int, str] = {}
    for row in changed_rows:
        try:
            writer.rewrite(row, items_of[row], texts, orders.get(row))
            writer.put_cells(row, cells.get(row, {}))
        except UnwritableError as error:
            failures[row] = str(error)
    if failures:
        raise _error(split, list(failures), next(iter(failures.values())))
    result = with_contents(source, writer.written(source))
    if len(source.declaration.wrong) > 1:  # A column that is now empty in every row is no longer read.
        most = max(len(orders.get(row, row_items)) for row, row_items in items_of.items()) - 1
        if writer.has_one_text_a_column and most < len(source.declaration.wrong):
            fewer = source.declaration.model_copy(update={"wrong": source.declaration.wrong[:most]})
            result = replace(result, declaration=fewer)
    intended = [row_items[at] for row, row_items in items_of.items() for at in orders.get(row, range(len(row_items)))]
    return result, _read_back(result, split, texts, intended)


def items_by_row(split: Split) -> dict[int, range]:
    """The items of each source row."""
    rows, starts, counts = np.unique(split.rows, return_index=True, return_counts=True)
    return dict(zip(rows.tolist(), map(range, starts.tolist(), (starts + counts).tolist()), strict=True))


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
        raise _error(split, blank, "a new text is blank")


def _text_cells(declaration: Declaration, items: Items) -> list[TextCell]:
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


class _Writer:
    def __init__(self, declaration: Declaration, tables: list[Table], sides: list[Table]) -> None:
        self._declaration = declaration
        self._items = rows_and_items(declaration, tables, sides)[1]
        self._cells = _text_cells(declaration, self._items)
        self._shards, self._sides = Draft(tables), Draft(sides)
        self.has_one_text_a_column = not any((self._items.wrong_lists or {}).values())

    def rewrite(self, row: int, items: range, texts: Mapping[int, str], order: Sequence[int] | None) -> None:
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

    def put_cells(self, row: int, cells: Mapping[str, Any]) -> None:
        for path, cell in cells.items():
            self._shards.put(row, path, cell)

    def _remove_wrong_answers(self, row: int, items: range, kept: list[int]) -> None:
        """Lists get shorter. Among columns of one text, later ones close up and the last are left empty."""
        single = [(item, self._cells[item].column) for item in items[1:] if self._cells[item].option is None]
        remaining = (cell for cell in [self._shards.get(row, column) for item, column in single if item in kept])
        for _, column in single:
            self._shards.put(row, column, next(remaining, emptied(self._shards.get(row, column))))
        for item in reversed(items):
            column, option = self._cells[item]
            if option is not None and item not in kept:
                members = self._wrong_list(cell := self._shards.get(row, column))
                del members[option]
                self._shards.put(row, column, listed_like(cell, members, self._declaration.separator))

    def written(self, source: Source) -> list[bytes]:
        shards, sides = ([file.data for file in files] for files in (source.shards, source.side_files))
        try:
            return self._shards.written(shards) + self._sides.written(sides)
        except UnicodeEncodeError as error:
            raise RewriteError(
                f"{self._declaration.name}: a new text cannot be written in the file's encoding, {error.encoding}. "
                "Save the file as UTF-8."
            ) from None

    def _put_text(self, row: int, where: TextCell, text: str) -> None:
        cell = self._shards.get(row, where.column)
        if where.option is None:
            self._shards.put(row, where.column, with_text(cell, text, spelt_chat=True))
            return
        members = self._wrong_list(cell)
        members[where.option] = with_text(members[where.option], text, spelt_chat=False)
        self._shards.put(row, where.column, listed_like(cell, members, self._declaration.separator))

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
            put_options(self._shards, row, self._declaration, change)
            return
        draft = self._sides if self._declaration.key_file else self._shards
        column = self._declaration.key or VALUE
        # Worked out first, since a key may lie in the options' own records, and move with them.
        key = KeyWriter(self._declaration, self._items.answers).rewritten(draft.get(row, column), change)
        put_options(self._shards, row, self._declaration, change)
        draft.put(row, column, key)


def _read_back(result: Source, split: Split, texts: Mapping[int, str], intended: list[int]) -> Split:
    """`intended` gives for each item of the result the item of `split` that it should be."""
    try:
        found = read_split(result)
    except FloorGateError as error:
        rows = error.rows if isinstance(error, IncompleteRowsError) else []
        raise RewriteError(f"The changed copy could not be read back, so nothing is written. {error}", rows) from None
    spelling: Callable[[str], str] = normalised if result.declaration.procedure.normalises else str
    wanted = [spelling(texts[item]) if item in texts else split.texts[item] for item in intended]
    expected = _by_row(split, intended, wanted)
    actual = _by_row(found, range(len(found.texts)), found.texts)
    if differing := sorted(row for row in expected.keys() | actual.keys() if expected.get(row) != actual.get(row)):
        reason = "it would not read back with the texts, answers and question that were meant"
        raise _error(split, [row for row in differing if row < len(split.places)], reason)
    return found


def _by_row(split: Split, items: Sequence[int], texts: list[str]) -> dict[int, list[Any]]:
    """All that each row says with these items. Its group is left out, since that may be named by the text itself."""
    rows, labels = split.rows.tolist(), split.labels.tolist()
    said: dict[int, list[Any]] = {}
    for item, text in zip(items, texts, strict=True):
        context = split.questions and split.questions[item], split.strata and split.strata[item]
        said.setdefault(rows[item], []).append((text, labels[item], context))
    return said


def _error(split: Split, rows: list[int], reason: str) -> RewriteError:
    places = listing((str(split.places[row]) for row in rows), 3)
    return RewriteError(
        f"{split.name}: {plural(len(rows), 'row')} cannot be rewritten ({places}). In the first, {reason}. "
        "Change such rows by hand.",
        rows,
    )

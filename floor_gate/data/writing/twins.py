"""Adding twins to a split: copies of its rows, each with a new question and another right answer."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from floor_gate.core.layouts import CHOICES
from floor_gate.data.items.cells import as_structure, spelt_like
from floor_gate.data.items.chat import message_text, messages_of
from floor_gate.data.items.rows import Places
from floor_gate.data.load import EACH_FILE, Parsed
from floor_gate.data.readers.side_files import NEW_ID, VALUE
from floor_gate.data.readers.table import SHEET, Edits
from floor_gate.data.writing.draft import UnwritableError, with_text
from floor_gate.data.writing.rewriting import Rewritten, RowWriter, unwritable, with_edits


class TwinRow(NamedTuple):
    """What makes a twin differ from the row that it copies."""

    row: int  # The source row of its original.
    right: int  # The item that becomes right. For a labelled row, it is any item that has the new label.
    column: str  # The path of the question.
    question: str  # All the text of that cell.
    cells: Mapping[str, Any]  # New values for other columns, by path.


def with_twins(parsed: Parsed, twins: Sequence[TwinRow]) -> tuple[Rewritten, list[int], list[int]]:
    """Add twins in memory. Return the change, the new number of each source row, and the row of each twin.

    The twins must be in the order of their originals. On a RewriteError, its `rows` are the originals at fault.
    """
    declaration, tables, places = parsed.source.declaration, parsed.tables, Places(parsed.tables)
    writer, items, in_last = RowWriter(parsed), parsed.split.items_by_row(), _are_parts_of_one_file(parsed)
    added: list[list[tuple[int, dict[str, Any]]]] = [[] for _ in tables + parsed.sides]
    for twin in twins:
        try:
            _draft(writer, parsed, twin, items[twin.row])
        except UnwritableError as error:
            raise unwritable(parsed.split, [twin.row], str(error)) from None
        shard, at = places.locate(twin.row)
        new_id = {NEW_ID: writer.shards.get(twin.row, declaration.key_id)} if declaration.key_id else {}
        cells = writer.shards.taken(twin.row)
        if in_last and shard != len(tables) - 1:  # It is a copy of the last shard's first row, with every cell new.
            cells = {name: column[at] for name, column in tables[shard].columns.items()} | cells
            shard, at = len(tables) - 1, 0
        added[shard].append((at, cells))
        if parsed.sides:
            added[len(tables) + shard].append((at, writer.sides.taken(twin.row) | new_id))
    numbers, old_rows, new_rows = itertools.count(), list[int](), list[int]()
    for table, rows in zip(tables, added, strict=False):
        old_rows += itertools.islice(numbers, len(table))
        new_rows += itertools.islice(numbers, len(rows))
    return with_edits(parsed, declaration, [Edits(added=rows) for rows in added]), old_rows, new_rows


def _are_parts_of_one_file(parsed: Parsed) -> bool:
    """Say whether the shards differ only in their numbers. Twins then go in the last, so that no row's number changes.

    Any other shard, such as one for each subject, takes its own rows' twins.
    """
    kinds = {(re.sub(r"\d+", "", table.file), *table.columns) for table in parsed.tables}
    return len(kinds) == 1 and parsed.source.declaration.stratum != EACH_FILE and SHEET not in parsed.tables[0].columns


def _draft(writer: RowWriter, parsed: Parsed, twin: TwinRow, items: range) -> None:
    """Turn a row into its twin, in the writer's drafts."""
    split, declaration, shards, row = parsed.split, parsed.source.declaration, writer.shards, twin.row
    if split.layout.has_options:
        # The two options change places and then texts, so that only the key moves.
        old, new = next(item for item in items if not split.labels[item]), twin.right
        order = [{old: new, new: old}.get(item, item) - items.start for item in items]
        texts = {old: split.texts[new], new: split.texts[old]}
        writer.rewrite(row, items, texts, order if split.layout is CHOICES else None)
    else:
        draft, column = writer.sides if parsed.sides else shards, declaration.label or VALUE
        draft.put(row, column, draft.get(int(split.rows[twin.right]), column))
    for path, cell in twin.cells.items():
        shards.put(row, path, cell)
    shards.put(row, twin.column, with_text(shards.get(row, twin.column), twin.question, spelt_chat=True))
    for path in filter(None, [declaration.right, *declaration.wrong, declaration.text]):
        cell = shards.get(row, path)
        if len(turns := messages_of(as_structure(cell))) > 1 and message_text(turns[-2]):  # It repeats the question.
            asked = with_text(turns[-2], twin.question, spelt_chat=False)
            shards.put(row, path, spelt_like(cell, [*turns[:-2], asked, turns[-1]]))

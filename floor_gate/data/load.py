"""Reading a whole split, from the bytes of its files to its items."""

from __future__ import annotations

import hashlib
import posixpath
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError, IncompleteRowsError
from floor_gate.core.limits import CELL, ITEMS, TEXT
from floor_gate.core.origin import origins_by_row
from floor_gate.core.remarks import Remark
from floor_gate.core.split import Split
from floor_gate.core.text import listing, quote
from floor_gate.data.items.build import Items, read_items
from floor_gate.data.items.cells import as_name, as_structure, as_text, leaves, normalised
from floor_gate.data.items.labels import label_values, listed_values
from floor_gate.data.items.options import label_path
from floor_gate.data.items.paths import field
from floor_gate.data.items.questions import QUESTION_NAMES, read_questions, usual_question_columns
from floor_gate.data.items.rows import Rows
from floor_gate.data.quality import quality_remarks
from floor_gate.data.readers.compression import without_compression_suffix
from floor_gate.data.readers.memory import read_memory
from floor_gate.data.readers.nested import read_rows, with_nested_rows
from floor_gate.data.readers.side_files import VALUE, joined_side_file, read_side_file
from floor_gate.data.readers.table import Request, Table, Uncomputed
from floor_gate.data.sources.source import Source
from floor_gate.stats.probes.own import ascii_remarks

EACH_FILE = "@file"
EVERY_COLUMN = "@columns"  # As an extra column: all that the files have.


@dataclass(frozen=True)
class Parsed:
    """A split with the tables that it was read from, so that no later step has to parse its files again."""

    source: Source  # It has no files if the rows are in memory.
    tables: list[Table]
    sides: list[Table]
    split: Split
    memory: Table | None = None  # The rows as they were handed in from Python, before nested ones are taken out.

    @cached_property
    def items(self) -> Items:
        """How the split's texts and keys lie in their cells."""
        return rows_and_items(self.source.declaration, self.tables, self.sides)[1]


class _EveryColumn(Request):
    """A request that finds the rows by the wanted columns, and then reads the other columns too."""

    def wants(self, column: str) -> bool:
        return True


def parse(source: Source, *extra: str) -> Parsed:
    """Read a split's files, with any `extra` columns beside those that it declares."""
    tables, sides = read_tables(source, *extra)
    return Parsed(source, tables, sides, with_origins(build_split(source.declaration, tables, sides), source))


def parse_memory(declaration: Declaration, data: Any, *extra: str) -> Parsed:
    """Read rows that were handed in from Python, with any `extra` columns beside those that are declared."""
    outer: list[Table] = []

    def read(request: Request) -> Table:
        outer.append(data if isinstance(data, Table) else read_memory(data, request))
        return outer[-1]

    tables = [with_nested_rows(read, request_for(declaration, declaration.name, *extra))]
    return Parsed(Source(declaration, Path.cwd(), [], []), tables, [], build_split(declaration, tables, []), outer[0])


def read_split(source: Source) -> Split:
    return parse(source).split


def with_origins(split: Split, source: Source) -> Split:
    """Mark the rows that `floor-gate.origin` records."""
    return replace(split, origins=origins_by_row(source.origins, split)) if source.origins else split


def request_for(declaration: Declaration, file: str, *extra: str) -> Request:
    """Say what a reader is to take from one of the split's files."""
    named = [
        declaration.right,
        *declaration.wrong,
        *declaration.choices,
        declaration.choices_in,
        declaration.text,
        declaration.group,
        *declaration.question_columns,
        *declaration.media_columns,
        declaration.key_id,
        *declaration.where,
        *extra,
    ]
    named += [label_path(declaration), None if declaration.stratum == EACH_FILE else declaration.stratum]
    if not declaration.side_patterns:
        named += [declaration.key, declaration.label]
    wanted = tuple(name for name in named if name and name != EVERY_COLUMN)
    kind = _EveryColumn if EVERY_COLUMN in extra else Request
    return kind(
        file,
        wanted,
        declaration.rows,
        declaration.header,
        declaration.encoding,
        declaration.private,
        optional=QUESTION_NAMES if _seeks_question(declaration) else (),
    )


def _seeks_question(declaration: Declaration) -> bool:
    """Say whether the question is read by default. The published methods have no use for one."""
    return declaration.question is None and not declaration.procedure.certifies_subset


def read_tables(source: Source, *extra: str) -> tuple[list[Table], list[Table]]:
    """Read the shards, with any `extra` columns, and their side files."""
    declaration = source.declaration
    tables: list[Table] = []
    count = 0
    for file in source.shards:
        tables.append(read_rows(file.data, request_for(declaration, file.path, *extra)))
        count += len(tables[-1])
        ITEMS.check(count, file.path)
    return tables, read_side_tables(source, tables)


def read_side_tables(source: Source, tables: list[Table]) -> list[Table]:
    declaration = source.declaration
    column = tuple(name for name in (declaration.key, declaration.label) if name)
    sides = []
    for table, file in zip(tables, source.side_files, strict=False):
        request = Request(file.path, column, encoding=declaration.encoding, private=declaration.private)
        if declaration.key_id:
            side = joined_side_file(file.data, request, declaration.key_id, _ids(table, declaration.key_id, request))
        else:
            side = read_side_file(file.data, request)
        if len(table) != len(side):
            raise FloorGateError(
                f"{side.file} has {len(side):,} values, but {table.file} has {len(table):,} rows. Give one "
                "for each row, in the same order, or join them by `key_id`. If it has a header, name its column as "
                "`label` or `key`.",
                file=side.file,
            )
        sides.append(side)
    return sides


def _ids(table: Table, column: str, request: Request) -> list[str]:
    rows = Rows([table], private=request.private)
    ids = list(map(as_name, rows.cells(column)))
    firsts: dict[str, int] = {}
    rows.refuse(
        [row for row, name in enumerate(ids) if name and firsts.setdefault(name, row) != row],
        f"the id in column {quote(column)} repeats an earlier one",
        "Give each row an id of its own, since `key_id` finds its answer by that.",
        ids.__getitem__,
    )
    return ids


def rows_and_items(declaration: Declaration, tables: list[Table], sides: list[Table]) -> tuple[Rows, Items]:
    """Select the rows and read their items.

    Under `skip_incomplete`, each pass finds the rows that are incomplete in one way, and the next goes without them.
    """
    column = declaration.key or declaration.label or VALUE
    side_cells = [cell for side in sides for cell in field(side, column, private=declaration.private)]
    incomplete: set[int] = set()
    while True:
        rows = _selected_rows(declaration, tables)
        if sides:
            _refuse_formulas(rows, column, rows.in_play(side_cells))
        if incomplete:
            rows.skip(incomplete)
        try:
            if sides and declaration.key_id and "" not in declaration.ignore:
                rows.refuse_incomplete(
                    [row for row, cell in enumerate(rows.in_play(side_cells)) if cell is None],
                    f"{listing((side.file for side in sides), 2)} has no answer for the id",
                    "Add it there, or check `key_id`.",
                    rows.cells(declaration.key_id).__getitem__,
                )
            return rows, read_items(rows, declaration, rows.in_play(side_cells) if sides else None)
        except IncompleteRowsError as error:
            if not declaration.skip_incomplete:
                raise
            incomplete.update(error.rows)


def _selected_rows(declaration: Declaration, tables: list[Table]) -> Rows:
    rows = Rows(tables, private=declaration.private)
    if not len(rows):
        raise FloorGateError(f"{rows.file}: it is empty: there are no rows.")
    for column, listed in declaration.where.items():
        _refuse_formulas(rows, column, rows.cells(column))
        values = label_values(rows.cells(column))
        wanted = listed_values(listed, rows.class_names(column))
        rows.note_unmatched("where", wanted, values)
        rows.keep((value in wanted for value in values), "where", f"`where` on {quote(column)}")
    if any(table.has_uncomputed for table in tables):
        _refuse_uncomputed(rows, declaration)
    return rows


def _refuse_uncomputed(rows: Rows, declaration: Declaration) -> None:
    """Refuse formulas that have no value, in every column that is read."""
    columns = [declaration.right, *declaration.wrong, declaration.text, declaration.group]
    columns += [] if declaration.side_patterns else [declaration.key, declaration.label]
    columns += [*declaration.choices, declaration.choices_in, *declaration.question_columns]
    columns += [None if declaration.stratum == EACH_FILE else declaration.stratum]
    for column in filter(None, columns):
        _refuse_formulas(rows, column, rows.cells(column))


def _refuse_formulas(rows: Rows, column: str, cells: list[Any]) -> None:
    rows.refuse(
        [row for row, cell in enumerate(cells) if isinstance(cell, Uncomputed)],
        f"column {quote(column)} has a formula that was saved without its value",
        "Open the file in Excel and save it again (in LibreOffice, choose Data > Calculate > Recalculate Hard "
        "first), or have the script write values.",
        lambda row: cells[row].address,
    )


def build_split(declaration: Declaration, tables: list[Table], sides: list[Table]) -> Split:
    split = split_of_items(declaration, *rows_and_items(declaration, tables, sides))
    return replace(split, column_names=list(tables[0].names))


def split_of_items(declaration: Declaration, rows: Rows, items: Items) -> Split:
    ITEMS.check(len(items.texts), rows.file)
    owners = items.owners.tolist()
    asking = usual_question_columns(rows, declaration) if _seeks_question(declaration) else declaration.question_columns
    questions = read_questions(rows, asking, declaration.choices_in, items.options)
    for texts, owned_by in ((items.texts, owners), (questions or [], range(len(rows)))):
        long = [row for text, row in zip(texts, owned_by, strict=False) if len(text) > CELL.most]
        rows.refuse(long, f"a text over the {CELL.name} limit of {CELL.most:,} {CELL.unit}", "Shorten it.")
    TEXT.check(sum(map(len, items.texts)) + sum(map(len, set(questions or ()))), rows.file)
    strata = _strata(rows, declaration.stratum, declaration.procedure.normalises) if declaration.stratum else None
    media = _media(rows, declaration.media_columns)
    split = Split(
        name=declaration.name,
        layout=declaration.layout,
        texts=list(map(normalised, items.texts)) if declaration.procedure.normalises else items.texts,
        labels=np.array(items.labels, dtype=np.int16),
        groups=items.groups,
        rows=np.asarray(rows.numbers)[items.owners],
        places=rows.places,
        classes=items.classes,
        strata=[strata[row] for row in owners] if strata else None,
        questions=[questions[row] for row in owners] if questions else None,
        question_columns=list(dict.fromkeys(filter(None, [*asking, declaration.choices_in]))),
        positions=items.positions,
        media=[media[row] for row in owners] if media else None,
    )
    blind = ascii_remarks(declaration.probes, split.texts)
    return replace(split, remarks=[*rows.remarks, *quality_remarks(split), *blind])


def _media(rows: Rows, columns: list[str]) -> list[str]:
    """Hash what these columns name or hold, for each row. The list is empty if there are no such columns."""
    if columns:
        message = f"Only the text was tested, and not any pictures or sounds in {listing(map(quote, columns))}."
        rows.remarks.append(Remark(code="text_only", message=message))
    hashes = []
    for cells in zip(*map(rows.cells, columns), strict=True):
        digest = hashlib.sha256()
        for leaf in leaves(list(map(as_structure, cells))):
            held = leaf.tobytes() if hasattr(leaf, "tobytes") else leaf  # A decoded picture, in memory.
            data = held if isinstance(held, bytes) else as_name(held).encode()
            digest.update(len(data).to_bytes(8) + data)
        hashes.append(digest.hexdigest()[:32])
    return hashes


def _strata(rows: Rows, column: str, merge_spellings: bool) -> list[str]:
    if column == EACH_FILE:
        names = shard_names([table.file for table in rows.tables])
        return rows.in_play([name for name, table in zip(names, rows.tables, strict=True) for _ in range(len(table))])
    cells = rows.cells(column)
    rows.refuse(
        [row for row, cell in enumerate(cells) if isinstance(cell, list | dict)],
        f"the stratum in column {quote(column)} is not a single value",
        "Name a column with one category for each row.",
    )
    texts = list(map(as_text, cells))
    counts = Counter(texts)
    spelt = {text: as_name(text) or "(blank)" for text in counts}
    if merge_spellings:
        # "Law", "law" and "Law." are one stratum, under its most common spelling.
        usual: dict[str, str] = {}
        for text in sorted(counts, key=lambda text: (-counts[text], spelt[text])):
            name = spelt[text]
            spelt[text] = usual.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
    rows.remark("empty_stratum", "The stratum is blank in {}.", [at for at, text in enumerate(texts) if not text])
    return [spelt[text] for text in texts]


def shard_names(paths: list[str]) -> list[str]:
    """Name each file by the shortest end of its path that tells it apart, so that moving it changes nothing."""
    stems = [posixpath.splitext(without_compression_suffix(path))[0].split("/") for path in paths]
    for depth in range(1, max(map(len, stems)) + 1):
        names = ["/".join(parts[-depth:]) for parts in stems]
        if len(set(names)) == len(names):
            return names
    return [posixpath.basename(path) for path in paths]

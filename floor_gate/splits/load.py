"""Reading a whole split."""

from __future__ import annotations

import posixpath
import unicodedata
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from floor_gate.config.declaration import Declaration
from floor_gate.errors import FloorGateError, quote
from floor_gate.limits import CELL, ITEMS, TEXT
from floor_gate.readers.formats import read_table
from floor_gate.readers.memory import read_memory
from floor_gate.readers.side_files import VALUE, read_side_file
from floor_gate.readers.table import Request, Table
from floor_gate.results import DEFAULT_METHOD
from floor_gate.sources.source import Source
from floor_gate.splits.cells import as_name, as_text, normalised
from floor_gate.splits.labels import label_value, label_values
from floor_gate.splits.layouts import read_items
from floor_gate.splits.options import label_path
from floor_gate.splits.quality import quality_remarks
from floor_gate.splits.rows import Rows, field
from floor_gate.splits.split import Split

EACH_FILE = "@file"


def read_split(source: Source) -> Split:
    return build_split(source.declaration, *read_tables(source))


def split_from_memory(declaration: Declaration, data: Any) -> Split:
    return build_split(declaration, [read_memory(data, request_for(declaration, declaration.name))], [])


def request_for(keys: Declaration, file: str, *extra: str) -> Request:
    named = [
        keys.right,
        *keys.wrong,
        *keys.choices,
        keys.text,
        keys.group,
        keys.question,
        *keys.where,
        *extra,
    ]
    named += [label_path(keys), None if keys.stratum == EACH_FILE else keys.stratum]
    if not keys.side_patterns:
        named += [keys.key, keys.label]
    return Request(file, tuple(name for name in named if name), keys.rows, keys.header, keys.encoding)


def read_tables(source: Source, *extra: str) -> tuple[list[Table], list[Table]]:
    """The shards, with any `extra` columns too, and their side files."""
    keys = source.declaration
    tables: list[Table] = []
    for file in source.shards:
        tables.append(read_table(file.data, request_for(keys, file.path, *extra)))
        ITEMS.check(sum(map(len, tables)), file.path)
    column = tuple(name for name in (keys.key, keys.label) if name)
    sides = [read_side_file(f.data, Request(f.path, column, encoding=keys.encoding)) for f in source.side_files]
    for table, side in zip(tables, sides, strict=False):
        if len(table) != len(side):
            raise FloorGateError(
                f"{side.file} has {len(side):,} values, but {table.file} has {len(table):,} rows. Give one "
                "for each row, in the same order. If it has a header, name its column as `label` or `key`.",
                file=side.file,
            )
    return tables, sides


def build_split(keys: Declaration, tables: list[Table], sides: list[Table]) -> Split:
    rows = Rows(tables, private=keys.private)
    if not len(rows):
        raise FloorGateError(f"{rows.file}: it is empty: there are no rows.")
    for column, listed in keys.where.items():
        wanted, values = set(map(label_value, listed)), label_values(rows.cells(column))
        rows.note_unmatched("where", wanted, values)
        rows.keep((value in wanted for value in values), "where", f"`where` on {quote(column)}")
    side_cells = [cell for side in sides for cell in field(side, keys.key or keys.label or VALUE, private=keys.private)]
    items = read_items(rows, keys, rows.in_play(side_cells) if sides else None)
    ITEMS.check(len(items.texts), rows.file)
    owners = items.owners.tolist()
    questions = _questions(rows, keys.question) if keys.question else None
    for texts, owned_by in ((items.texts, owners), (questions or [], range(len(rows)))):
        long = [row for text, row in zip(texts, owned_by, strict=False) if len(text) > CELL.most]
        rows.refuse(long, f"a text over the {CELL.name} limit of {CELL.most:,} {CELL.unit}", "Shorten it.")
    TEXT.check(sum(map(len, items.texts)) + sum(map(len, set(questions or ()))), rows.file)
    strata = _strata(rows, keys.stratum, keys.method == DEFAULT_METHOD) if keys.stratum else None
    split = Split(
        name=keys.name,
        layout=keys.layout,
        texts=list(map(normalised, items.texts)) if keys.method == DEFAULT_METHOD else items.texts,
        labels=np.array(items.labels, dtype=np.int16),
        groups=items.groups,
        rows=np.asarray(rows.numbers)[items.owners],
        places=rows.places,
        classes=items.classes,
        strata=[strata[row] for row in owners] if strata else None,
        questions=[questions[row] for row in owners] if questions else None,
        positions=items.positions,
    )
    return replace(split, remarks=rows.remarks + quality_remarks(split))


def _questions(rows: Rows, column: str) -> list[str]:
    cells = rows.cells(column)
    rows.refuse(
        [row for row, cell in enumerate(cells) if isinstance(cell, list | dict)],
        f"the question in column {quote(column)} is not a single text",
        f"Name the field inside it, such as {quote(column + '.stem')}.",
    )
    questions = [normalised(as_text(cell) or "") for cell in cells]
    rows.remark("empty_question", "The question is empty in {}.", [at for at, q in enumerate(questions) if not q])
    return questions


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
    """The shortest ends of the paths that tell them apart, so that moving the files changes nothing."""
    stems = [posixpath.splitext(path.removesuffix(".gz"))[0].split("/") for path in paths]
    for depth in range(1, max(map(len, stems)) + 1):
        names = ["/".join(parts[-depth:]) for parts in stems]
        if len(set(names)) == len(names):
            return names
    return [posixpath.basename(path) for path in paths]

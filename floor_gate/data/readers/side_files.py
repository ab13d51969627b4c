"""Labels or keys in a file of their own."""

from __future__ import annotations

import io
import itertools
from dataclasses import replace

from floor_gate.core.storage import glimpse
from floor_gate.core.text import listing, quote
from floor_gate.data.items.cells import as_name
from floor_gate.data.items.paths import column_of, field
from floor_gate.data.readers.formats import read_table, read_text, through_compression
from floor_gate.data.readers.json_text import JsonPatcher, JsonText
from floor_gate.data.readers.table import Cells, Edits, Records, Request, Table, edited_records, loose

VALUE = "value"
NEW_ID = "@id"  # The column of ids in a joined side file, whatever that calls it. A row that is added must fill it.


def read_side_file(data: bytes, request: Request) -> Table:
    """Read a side file: as a table if a column is wanted, and otherwise as one value a line."""
    return read_table(data, request) if request.wanted else through_compression(_read_lines, data, request)


def _read_lines(data: bytes, request: Request) -> Table:
    decoded = read_text(data, request)
    lines = io.StringIO(decoded.text, newline="").readlines()
    values = [line.strip() for line in lines]
    while not values[-1]:
        values.pop()

    def with_value(line: str, cells: Cells) -> str:
        return line.replace(line.strip(), str(cells[VALUE]), 1)

    def write(edits: Edits) -> bytes:
        return decoded.encode(edited_records(dict(enumerate(lines)), len(values) - 1, edits, with_value))

    return Table(request.file, [VALUE], {VALUE: values}, range(1, len(values) + 1), write)


def joined_side_file(
    data: bytes, request: Request, key_id: str, ids: list[str], *, every_column: bool = False
) -> Table:
    """Read a side file into the order of `ids`. Where it has no entry for an id, the value is None."""

    def read(plain: bytes, _: Request) -> Table:
        return _read_map(plain, request, set(ids)) or _read_records(plain, request, key_id, set(ids))

    side = through_compression(read, data, request)
    entries: dict[str, int] = {}
    for entry, name in enumerate(map(as_name, side.columns.pop(NEW_ID))):
        if name and entries.setdefault(name, entry) != entry:
            problem = f"an id occurs twice ({request.detail(quote(name))}). Keep one entry for each id."
            raise request.error(problem, side.lines[entry], side.unit)
    order = [entries.get(name) for name in ids]
    names = {name: name for name in side.columns}
    if not (request.wanted or every_column):
        if len(names) != 1:
            found = request.detail(listing(map(quote, names)))
            raise request.error(f"it has no one column of answers ({found}). Name it as `key` or `label`.")
        names = {VALUE: next(iter(names))}

    def write(edits: Edits) -> bytes:
        numbers = {row: entry for row, entry in enumerate(order) if entry is not None}
        numbers |= {row: order[row] or 0 for row, _ in edits.added}  # Any entry can serve as the model of a new one.
        return side.write(edits.renumbered(numbers).renamed(lambda name: names.get(name, name)))

    columns = {here: [None if at is None else side.columns[name][at] for at in order] for here, name in names.items()}
    return replace(side, columns=columns, lines=[side.lines[at or 0] for at in order], write=write)


def _read_map(data: bytes, request: Request, ids: set[str]) -> Table | None:
    """Read a JSON object that has the ids for its keys. Return None for any other file."""
    if not glimpse(data[:256]).lstrip().startswith("{"):
        return None
    decoded = read_text(data, request)
    whole, *others = itertools.islice(JsonText(decoded.text, request).stream(), 2)
    if others or ids.isdisjoint(map(as_name, whole.value)):
        return None
    names, entries = list(whole.value), list(whole.value.values())
    column, records = next(iter(request.wanted), VALUE), Records(request)
    for entry in entries:
        records.add(entry if isinstance(entry, dict) else {column: entry})

    def write(edits: Edits) -> bytes:
        changed = {}
        for row, new in edits.rows(len(entries)):
            entry, cells = entries[row], dict(new)
            name = as_name(cells.pop(NEW_ID)) if NEW_ID in cells else names[row]
            changed[name] = entry | cells if isinstance(entry, dict) else cells.get(column, entry)
        return decoded.encode(JsonPatcher(decoded.text).document_with(changed))

    return Table(request.file, records.names, records.columns | {NEW_ID: names}, range(1, len(names) + 1), write, "row")


def _read_records(data: bytes, request: Request, key_id: str, ids: set[str]) -> Table:
    """Read a table with a column of ids. With no header, that is the first."""
    table = read_table(data, replace(request, wanted=request.wanted and (key_id, *request.wanted)))
    if table.names and as_name(table.names[0]) in ids:
        table, key_id = read_table(data, replace(request, header=False)), "1"
    columns = {name: cells for name, cells in table.columns.items() if loose(name) != loose(key_id)}
    columns[NEW_ID] = field(table, key_id, private=request.private)

    def write(edits: Edits) -> bytes:
        return table.write(edits.renamed(lambda name: column_of(table, key_id)[0] if name == NEW_ID else name))

    return replace(table, columns=columns, write=write)

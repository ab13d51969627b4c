"""Labels or keys in a file of their own."""

from __future__ import annotations

import io
import itertools
from dataclasses import replace
from typing import Any

from floor_gate.core.storage import glimpse
from floor_gate.core.text import listing, quote
from floor_gate.data.items.cells import as_name
from floor_gate.data.items.paths import column_of, field
from floor_gate.data.readers.formats import read_table, read_text, through_compression
from floor_gate.data.readers.json_text import JsonPatcher, JsonText
from floor_gate.data.readers.table import Edits, Records, Request, Table, ended, loose

VALUE = "value"
NEW_ID = "@id"  # Among the values of a row that is added to a joined side file: its id.


def read_side_file(data: bytes, request: Request) -> Table:
    """Read a side file: as a table if a column is wanted, and otherwise as one value a line."""
    return read_table(data, request) if request.wanted else through_compression(_read_lines, data, request)


def _read_lines(data: bytes, request: Request) -> Table:
    decoded = read_text(data, request)
    lines = io.StringIO(decoded.text, newline="").readlines()
    values = [line.strip() for line in lines]
    while not values[-1]:
        values.pop()

    def write(edits: Edits) -> bytes:
        written = list(lines)
        for row, cells in edits.cells.items():
            written[row] = lines[row].replace(values[row], str(cells[VALUE]), 1)
        if edits.added:
            copies = (lines[row].replace(values[row], str(cells[VALUE]), 1) for row, cells in edits.added)
            written[len(values) - 1] = "".join(ended(one, decoded.text) for one in [written[len(values) - 1], *copies])
        return decoded.encode("".join(line for row, line in enumerate(written) if row not in edits.dropped))

    return Table(request.file, [VALUE], {VALUE: values}, range(1, len(values) + 1), write)


def joined_side_file(
    data: bytes, request: Request, key_id: str, ids: list[str], *, every_column: bool = False
) -> Table:
    """Read a side file into the order of `ids`. Where it has no entry for an id, the value is None."""
    own_ids: list[Any] = []
    id_columns: list[str] = []

    def read(plain: bytes, _: Request) -> Table:
        table, column, found = _read_map(plain, request, set(ids)) or _read_records(plain, request, key_id, set(ids))
        own_ids.extend(found)
        id_columns.append(column)
        return table

    side = through_compression(read, data, request)
    entries: dict[str, int] = {}
    for entry, name in enumerate(map(as_name, own_ids)):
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
        cells = {
            entry: {names[name]: value for name, value in edits.cells[row].items()}
            for row, entry in enumerate(order)
            if entry is not None and row in edits.cells
        }
        columns = names | {NEW_ID: id_columns[0]}
        added = [(order[row] or 0, {columns[name]: value for name, value in new.items()}) for row, new in edits.added]
        return side.write(Edits({entry for row in edits.dropped if (entry := order[row]) is not None}, cells, added))

    columns = {here: [None if at is None else side.columns[name][at] for at in order] for here, name in names.items()}
    return replace(side, columns=columns, lines=[side.lines[at or 0] for at in order], write=write)


def _read_map(data: bytes, request: Request, ids: set[str]) -> tuple[Table, str, list[Any]] | None:
    """Read a JSON object that has the ids for its keys, and return those too. Return None for any other file."""
    if not glimpse(data[:256]).lstrip().startswith("{"):
        return None
    decoded = read_text(data, request)
    text = JsonText(decoded.text, request)
    whole, *others = itertools.islice(text.stream(), 2)
    if others or ids.isdisjoint(map(as_name, whole.value)):
        return None
    column = next(iter(request.wanted), VALUE)
    records = Records(request)
    for entry in whole.value.values():
        records.add(entry if isinstance(entry, dict) else {column: entry})

    def write(edits: Edits) -> bytes:
        changed = {}
        for row, (name, entry) in enumerate(whole.value.items()):
            cells = dict(edits.cells.get(row, {}))
            if row not in edits.dropped:
                changed[name] = entry | cells if isinstance(entry, dict) else cells.get(column, entry)
        entries = list(whole.value.values())
        for row, new in edits.added:
            cells, entry = dict(new), entries[row]
            name = as_name(cells.pop(NEW_ID))
            changed[name] = entry | cells if isinstance(entry, dict) else cells[column]
        return decoded.encode(JsonPatcher(text).whole_text_with(whole, changed))

    lines = range(1, records.count + 1)
    return Table(request.file, records.names, records.columns, lines, write, "row"), NEW_ID, list(whole.value)


def _read_records(data: bytes, request: Request, key_id: str, ids: set[str]) -> tuple[Table, str, list[Any]]:
    """Return a table without its column of ids, and that column's name and cells. With no header, it is the first."""
    table = read_table(data, replace(request, wanted=request.wanted and (key_id, *request.wanted)))
    if table.names and as_name(table.names[0]) in ids:
        table, key_id = read_table(data, replace(request, header=False)), "1"
    found = field(table, key_id, private=request.private)
    others = {name: cells for name, cells in table.columns.items() if loose(name) != loose(key_id)}
    return replace(table, columns=others), column_of(table, key_id)[0], found

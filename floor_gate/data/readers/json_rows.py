"""JSON Lines, a JSON list, and rows that sit inside a JSON document."""

from __future__ import annotations

import itertools
from array import array
from collections.abc import Iterable, Iterator
from typing import Any

from floor_gate.core.errors import MissingColumnError, SeveralTablesError
from floor_gate.core.limits import ITEMS
from floor_gate.core.storage import Decoded
from floor_gate.core.text import listing, quote
from floor_gate.data.readers.grid import Row, read_grid
from floor_gate.data.readers.json_text import DECODER, JsonPatcher, JsonText, Member
from floor_gate.data.readers.table import (
    ANY_DEPTH,
    ID,
    Cells,
    Edits,
    Records,
    Request,
    Table,
    line_break_of,
    unused_name,
)


def read_json(decoded: Decoded, request: Request) -> Table:
    text = JsonText(decoded.text, request)
    start = text.skip(0)
    if decoded.text.startswith("[", start) and decoded.text.startswith("{", text.skip(start + 1)):
        # The usual list of rows is read one row at a time, to keep only the wanted columns.
        table = _table(text.members(start), text, decoded, request)
        if (rest := text.skip(text.closed_at)) < len(decoded.text):
            raise request.error("more follows the list of rows. Make it one list.", text.line(rest))
        return table
    stream = text.stream()
    first = list(itertools.islice(stream, 2))
    if len(first) != 1 or not isinstance(first[0].value, list | dict):
        return _table(itertools.chain(first, stream), text, decoded, request)
    document = first[0].value
    if isinstance(document, list):
        return _table(text.members(start), text, decoded, request)
    if not request.rows and document.keys() - {"index"} == {"columns", "data"}:
        raise request.error('this is pandas\' "split" form of JSON. Save it with orient="records" instead.')
    if not request.rows and _is_columns(document, request):
        return _from_columns(document, decoded, request)
    if request.rows == ANY_DEPTH:
        return _under_ids(document, decoded, request)
    path = declared_path(document, request) if request.rows else _found_path(document, request)
    if path is None:
        return _table(first, text, decoded, request)
    for key in path:
        start = next(member.value_start for member in text.members(start) if member.key == key)
    table = _table(text.members(start), text, decoded, request)
    table.rows_key = ".".join(path) or None
    return table


def declared_path(document: Any, request: Request) -> list[str]:
    """Return the keys that `rows` names in a document. A key may itself hold a dot."""
    path, rest = [], request.rows or ""
    while rest:
        keys = list(document) if isinstance(document, dict) else []
        key = max((key for key in keys if f"{rest}.".startswith(f"{key}.")), key=len, default=None)
        if key is None or not isinstance(document[key], list | dict):
            raise MissingColumnError(
                f"{request.file}: no rows under {quote(request.rows)}. Set `rows` to one of: "
                f"{request.detail(listing(map(quote, keys)))}.",
                file=request.file,
                column=request.rows or "",
            )
        path.append(key)
        document, rest = document[key], rest[len(key) + 1 :]
    return path


def _found_path(document: dict[str, Any], request: Request) -> list[str] | None:
    """Return the path of the one collection of rows in a document, or None if the document is itself a row."""
    if request.sought and request.found_among(document) >= min(2, len(request.sought)):
        return None
    found = dict(_collections(document, ()))
    fitting = [path for path, rows in found.items() if request.found_among(rows[0])] or list(found)
    if not request.sought:
        # When proposing columns, a few notes beside a long list are no rival to it.
        longest = max(map(len, found.values()), default=0)
        fitting = [path for path in fitting if len(found[path]) >= min(10, longest / 10)]
    if len(fitting) > 1:
        if request.private:
            raise request.error("it holds several lists of rows. Set `rows` to one of them.")
        raise SeveralTablesError(request.file, [".".join(path) for path in fitting])
    return list(fitting[0]) if fitting else None


def _collections(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """Yield the path and members of each list of objects, and of each object whose members are alike objects."""
    members = list(value.values()) if isinstance(value, dict) else value
    objects = isinstance(members, list) and members and all(isinstance(member, dict) for member in members)
    if objects and (isinstance(value, list) or (len(members) > 3 and members[0].keys() == members[1].keys())):
        yield path, members
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from _collections(member, (*path, key))


def holds_rows(value: Any) -> bool:
    """Say whether a value is an object or a list of objects, as opposed to a field such as a text."""
    return isinstance(value, dict) or (isinstance(value, list) and all(isinstance(one, dict) for one in value))


def _rows_below(value: Any, ids: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    """Yield each row with the ids above it. A row is a member of a list, or an object with a field of its own."""
    if isinstance(value, list):
        yield from ((ids, row) for row in value if row)
    elif ids and not all(map(holds_rows, value.values())):
        yield ids, value
    else:
        for key, member in value.items():
            yield from _rows_below(member, (*ids, key)) if holds_rows(member) else ()


def _under_ids(document: dict[str, Any], decoded: Decoded, request: Request) -> Table:
    """Read the rows at any depth of a document, with the ids above each as further columns."""
    found, records = list(_rows_below(document, ())), Records(request)
    ITEMS.check(len(found), request.file)
    for ids, row in found:
        records.add({f"{ID}{depth}": name for depth, name in enumerate(ids, 1)} | row)

    def write(edits: Edits) -> bytes:
        if edits.added:
            raise request.error("rows cannot be added under its ids. Save it as JSON Lines, with the ids in columns.")
        numbers = {id(row): number for number, (_, row) in enumerate(found)}

        def is_kept(value: Any) -> bool:
            return id(value) not in numbers or numbers[id(value)] not in edits.dropped

        def edited(value: Any) -> Any:
            if id(value) in numbers:
                return value | dict(edits.cells.get(numbers[id(value)], {}))
            if isinstance(value, dict):
                return {key: edited(member) for key, member in value.items() if is_kept(member)}
            return list(map(edited, filter(is_kept, value))) if isinstance(value, list) else value

        return decoded.encode(JsonPatcher(decoded.text).document_with(edited(document)))

    return Table(request.file, records.names, records.columns, range(1, len(found) + 1), write, "row", ANY_DEPTH)


def _is_columns(document: dict[str, Any], request: Request) -> bool:
    """Say whether a document holds a list for each column, or as pandas writes it, an object keyed by row number."""
    columns = list(document.values())
    if len(columns) < 2 or (request.sought and not request.found_among(document)):
        return False
    if all(isinstance(column, dict) and column and column.keys() == columns[0].keys() for column in columns):
        return all(key.isdigit() for key in columns[0])
    if not all(isinstance(column, list) and column and len(column) == len(columns[0]) for column in columns):
        return False
    return not all(isinstance(column[0], dict) for column in columns)


def _from_columns(document: dict[str, Any], decoded: Decoded, request: Request) -> Table:
    first = next(iter(document.values()))
    keys = list(first) if isinstance(first, dict) else list(range(len(first)))

    def write(edits: Edits) -> bytes:
        rows, changed = edits.rows(len(keys)), {}
        new_keys = [key for row, key in enumerate(keys) if row not in edits.dropped]
        new_keys += [str(number) for number, _ in enumerate(edits.added, max(map(int, keys)) + 1)]
        for name, column in document.items():
            values = [cells.get(name, column[keys[row]]) for row, cells in rows]
            changed[name] = dict(zip(new_keys, values, strict=True)) if isinstance(column, dict) else values
        return decoded.encode(JsonPatcher(decoded.text).document_with(changed))

    columns = {name: [column[key] for key in keys] for name, column in document.items() if request.wants(name)}
    return Table(request.file, list(document), columns, range(1, len(keys) + 1), write, "row")


def _table(members: Iterable[Member], text: JsonText, decoded: Decoded, request: Request) -> Table:
    """Make a table of members that are all objects or all lists."""
    starts, value_starts, ends, lines = array("q"), array("q"), array("q"), array("q")
    records = Records(request)
    arrays: list[list[Any]] = []
    for member in members:
        line = text.line(member.start)
        if isinstance(member.value, dict) and not arrays:
            if not member.value:
                continue
            records.add(member.value)
        elif isinstance(member.value, list) and not records.count:
            arrays.append(member.value)
        else:
            raise request.error("this row is not a JSON object. Mend or remove it.", line)
        starts.append(member.start)
        value_starts.append(member.value_start)
        ends.append(member.end)
        lines.append(line)
        ITEMS.check(len(lines), request.file)

    def write(edits: Edits) -> bytes:
        """Copy the kept rows character for character, each with the separator that came before it."""
        source, patcher = decoded.text, JsonPatcher(decoded.text)

        def with_cells(row: int, cells: Cells | None) -> str:
            written = source[value_starts[row] : ends[row]]
            if not cells:
                return written
            old = DECODER.decode(written)
            new = old.copy()
            for column, value in cells.items():
                new[column] = value
            return patcher.patched(Member(starts[row], value_starts[row], ends[row], "", old), new)

        pieces: list[str] = []
        for row in range(len(starts)):
            if row not in edits.dropped:
                start = ends[row - 1] if pieces else starts[row]
                pieces.append(source[start : value_starts[row]] + with_cells(row, edits.cells.get(row)))
        if edits.added:
            gap = ", " if text.skip(0) < starts[0] else line_break_of(source)  # In a list, or in JSON Lines.
            if len(starts) > 1:
                gap = source[ends[-2] : starts[-1]]
            # Rows that are the members of an object have names, and a copy needs one of its own.
            names = [source[start:end].rpartition('"') for start, end in zip(starts, value_starts, strict=True)]
            used = {name for name, _, _ in names}
            for row, cells in edits.added:
                name, mark, colon = names[row]
                pieces.append(gap + (name and unused_name(name, used)) + mark + colon + with_cells(row, cells))
        return decoded.encode(source[: starts[0]] + "".join(pieces) + source[ends[-1] :])

    def write_grid(edits: Edits) -> bytes:
        return write(edits.renumbered({row + 1: row for row in range(len(arrays))}))

    if arrays:  # Rows that are lists form a grid, numbered by their place since several may share a line.
        return read_grid(itertools.starmap(Row, enumerate(arrays, 1)), request, write_grid, "row")
    if len(lines) > 1 and lines[0] == lines[-1]:  # The rows all share one line, so they are numbered instead.
        return Table(request.file, records.names, records.columns, range(1, len(lines) + 1), write, "row")
    return Table(request.file, records.names, records.columns, lines, write)

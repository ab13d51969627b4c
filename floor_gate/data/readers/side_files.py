"""Labels or keys in a file of their own."""

from __future__ import annotations

import io

from floor_gate.data.readers.formats import read_table, read_text, through_compression
from floor_gate.data.readers.table import Edits, Request, Table

VALUE = "value"


def read_side_file(data: bytes, request: Request) -> Table:
    """A table with the wanted column if one is named; otherwise one value a line."""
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
        return decoded.encode("".join(line for row, line in enumerate(written) if row not in edits.dropped))

    return Table(request.file, [VALUE], {VALUE: values}, range(1, len(values) + 1), write)

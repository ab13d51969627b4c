"""Labels or keys in a file of their own."""

from __future__ import annotations

import gzip
import io
from collections.abc import Collection

from floor_gate.data.readers.formats import gunzip, read_table, read_text
from floor_gate.data.readers.table import Request, Table

VALUE = "value"


def read_side_file(data: bytes, request: Request) -> Table:
    """A table with the wanted column if one is named; otherwise one value a line."""
    if request.wanted:
        return read_table(data, request)
    plain = gunzip(data, request)
    decoded = read_text(plain, request)
    lines = io.StringIO(decoded.text, newline="").readlines()
    while not lines[-1].strip():
        lines.pop()

    def without(dropped: Collection[int]) -> bytes:
        kept = decoded.encode("".join(line for row, line in enumerate(lines) if row not in dropped))
        return kept if plain is data else gzip.compress(kept, mtime=0)

    return Table(request.file, [VALUE], {VALUE: [line.strip() for line in lines]}, range(1, len(lines) + 1), without)

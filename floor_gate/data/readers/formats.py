"""Choosing a reader by a file's content, since extensions are often wrong."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from floor_gate.core.errors import FloorGateError
from floor_gate.core.limits import LINES
from floor_gate.core.storage import Decoded, decode
from floor_gate.data.readers.compression import compression_of, without_compression_suffix
from floor_gate.data.readers.delimited import read_delimited
from floor_gate.data.readers.json_rows import read_json
from floor_gate.data.readers.table import Request, Table

_COLUMNAR = (b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file",
    b"\x80\x04\x95": "a Python pickle",
    b"\x80\x05\x95": "a Python pickle",
}


def read_table(data: bytes, request: Request) -> Table:
    table = through_compression(_read_plain, data, request)
    if not len(table):
        raise request.empty()
    return table


def through_compression(read: Callable[[bytes, Request], Table], data: bytes, request: Request) -> Table:
    """Read a file that may be compressed. The table writes it back with the same compression."""
    if not (compression := compression_of(data)):
        return read(data, request)
    plain = compression.decompress(data, request.file)
    if compression_of(plain):
        raise request.error("it is compressed twice. Unpack it once.")
    inner = read(plain, request)
    return replace(inner, write=lambda edits: compression.compress(inner.write(edits)))


def read_text(data: bytes, request: Request) -> Decoded:
    LINES.check(max(data.count(b"\n"), data.count(b"\r")), request.file)
    decoded = decode(data, request.file, request.encoding)
    if not decoded.text or decoded.text.isspace():
        raise request.empty()
    if len(re.findall("[\0-\x08]", start := decoded.text[:4096])) * 20 > len(start):
        raise request.error("this is not text, Parquet, Arrow or xlsx. Save it as one of those.")
    return decoded


def _read_plain(data: bytes, request: Request) -> Table:
    if data.startswith(_COLUMNAR):
        from floor_gate.data.readers.arrow import read_columnar

        return read_columnar(data, request)
    if data.startswith(b"PK\x03\x04"):
        from floor_gate.data.readers.workbook import read_workbook

        return read_workbook(data, request)
    if data.startswith(b"PARE") and data.endswith(b"PARE"):
        raise request.error("it is an encrypted Parquet file. Save a copy without encryption.")
    for magic, kind in _UNSUPPORTED.items():
        if data.startswith(magic):
            raise request.error(f"it is {kind}. Save it as CSV, JSON Lines, Parquet or xlsx.")
    return _read_decoded(read_text(data, request), request)


def _read_decoded(decoded: Decoded, request: Request) -> Table:
    # A comment above JSON should be reported as such, and not as a strange table.
    name = without_compression_suffix(request.file.lower())
    named_json = re.search(r"\.(nd)?jsonl?$", name)
    if named_json and re.match(r"[\s\ufeff]*```.*\n\s*[\[{]", decoded.text):
        raise request.error("the JSON is inside a Markdown code fence. Remove the lines with ```.")
    above = r"(?:(?:#|//).*\n\s*)?" if named_json else ""
    if not re.match(rf"[\s\ufeff]*{above}[\[{{]", decoded.text):
        return read_delimited(decoded, request)
    try:
        return read_json(decoded, request)
    except FloorGateError:
        # A table's first cell may start with a bracket.
        if not name.endswith((".csv", ".tsv")):
            raise
        return read_delimited(decoded, request)

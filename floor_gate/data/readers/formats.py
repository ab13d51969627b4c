"""Choosing a reader by a file's content, since extensions are often wrong."""

from __future__ import annotations

import gzip
import io
import re
import zlib
from dataclasses import replace

from floor_gate.base.decoding import Decoded, decode
from floor_gate.base.errors import FloorGateError
from floor_gate.base.limits import DECOMPRESSED, LINES, MIB
from floor_gate.base.remarks import Remark
from floor_gate.data.readers.delimited import read_delimited
from floor_gate.data.readers.json_rows import read_json
from floor_gate.data.readers.table import Request, Table

_GZIP = b"\x1f\x8b"
_COLUMNAR = (b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"\x80\x04\x95": "a Python pickle",
    b"\x80\x05\x95": "a Python pickle",
    b"BZh9": "compressed with bzip2",
    _GZIP: "compressed twice",
}


def read_table(data: bytes, request: Request) -> Table:
    if not data.startswith(_GZIP):
        table = _read_plain(data, request)
    else:
        inner = _read_plain(gunzip(data, request), request)
        table = replace(inner, without=lambda dropped: gzip.compress(inner.without(dropped), mtime=0))
    if not len(table):
        raise request.empty()
    return table


def gunzip(data: bytes, request: Request) -> bytes:
    """The data itself, if it is not gzip."""
    if not data.startswith(_GZIP):
        return data
    try:
        # Measured before it is kept, so that a bomb is refused in little memory.
        with gzip.open(io.BytesIO(data)) as stream:
            while stream.read(16 * MIB):
                DECOMPRESSED.check(stream.tell(), request.file)
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise request.error(f"its gzip data is damaged ({error}). Save or fetch it again.") from None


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
        from floor_gate.data.readers.columnar import read_columnar

        return read_columnar(data, request)
    if data.startswith(b"PK\x03\x04"):
        from floor_gate.data.readers.workbook import read_workbook

        return read_workbook(data, request)
    for magic, kind in _UNSUPPORTED.items():
        if data.startswith(magic):
            raise request.error(f"it is {kind}. Save it as CSV, JSON Lines, Parquet or xlsx, plain or gzipped.")
    decoded = read_text(data, request)
    table = _read_decoded(decoded, request)
    if decoded.guessed:
        message = "A file is not UTF-8, and was read as Windows-1252. If that is wrong, set `encoding`."
        table.remarks.append(Remark(code="encoding_guessed", message=message))
    return table


def _read_decoded(decoded: Decoded, request: Request) -> Table:
    # A comment or a code fence above JSON should be reported as such, and not as a strange table.
    named_json = re.search(r"\.(nd)?jsonl?(\.gz)?$", request.file, re.IGNORECASE)
    above = r"(?:(?:#|//|```).*\n\s*)?" if named_json else ""
    if not re.match(rf"[\s\ufeff]*{above}[\[{{]", decoded.text):
        return read_delimited(decoded, request)
    try:
        return read_json(decoded, request)
    except FloorGateError:
        # A table's first cell may start with a bracket.
        if not re.search(r"\.[ct]sv(\.gz)?$", request.file, re.IGNORECASE):
            raise
        return read_delimited(decoded, request)

"""gzip, bzip2, xz and zstd, told apart by their first bytes."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from floor_gate.core.errors import FloorGateError
from floor_gate.core.limits import DECOMPRESSED, MIB

SUFFIX_PATTERN = r"\.(?:gz|bz2|xz|zstd?)"
_CHUNK = 16 * MIB


class Compression(NamedTuple):
    name: str
    magic: re.Pattern[bytes]
    open: Callable[[io.BytesIO], Any]
    compress: Callable[[bytes], bytes]

    def decompress(self, data: bytes, file: str) -> bytes:
        try:
            # Measured before it is kept, so that a bomb is refused in little memory.
            size = 0
            with self.open(io.BytesIO(data)) as stream:
                while chunk := stream.read(_CHUNK):
                    size += len(chunk)
                    DECOMPRESSED.check(size, file)
            with self.open(io.BytesIO(data)) as stream:
                return bytes(stream.read(size))
        except MemoryError:  # A header may ask for a dictionary of any size.
            raise DECOMPRESSED.error(file) from None
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            message = f"{file}: its {self.name} data is damaged ({error}). Save or fetch it again."
            raise FloorGateError(message, file=file) from None


def _open_zstd(file: io.BytesIO) -> Any:
    import pyarrow as pa

    return pa.CompressedInputStream(pa.BufferReader(file.getvalue()), "zstd")


def _compress_zstd(data: bytes) -> bytes:
    import pyarrow as pa

    return bytes(pa.compress(data, "zstd"))


_COMPRESSIONS = (
    Compression("gzip", re.compile(rb"\x1f\x8b"), gzip.open, partial(gzip.compress, mtime=0)),
    Compression("bzip2", re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P)"), bz2.open, bz2.compress),
    Compression("xz", re.compile(rb"\xfd7zXZ"), lzma.open, lzma.compress),
    Compression("zstd", re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"), _open_zstd, _compress_zstd),
)


def compression_of(data: bytes) -> Compression | None:
    return next((compression for compression in _COMPRESSIONS if compression.magic.match(data)), None)


def without_compression_suffix(name: str) -> str:
    return re.sub(rf"{SUFFIX_PATTERN}\Z", "", name)

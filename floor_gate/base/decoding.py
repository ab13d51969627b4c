"""From bytes to text, remembering how to write the text back."""

from __future__ import annotations

import codecs
import re
from typing import NamedTuple

from floor_gate.base.errors import FloorGateError
from floor_gate.base.text import quote

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]|(?:[\xc6-\xef][\x80-\xbf]{1,2}){3}")
_HIGH_RUN = re.compile(rb"[\x80-\xff]{4}|(?:[\x80-\xff][\x40-\x7e]?){6}")
_SAMPLE = 1 << 22


class Decoded(NamedTuple):
    text: str
    encoding: str
    mark: bytes = b""
    guessed: bool = False

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.encoding)


def decode(data: bytes, file: str, encoding: str | None = None) -> Decoded:
    """Decode a file by its byte-order mark, else the declared encoding, else as UTF-8, else as Windows-1252."""
    mark, known = next(((mark, name) for mark, name in _MARKS if data.startswith(mark)), (b"", encoding))
    body = data[len(mark) :]
    chosen = known or _unmarked_utf16(body) or "utf-8"
    try:
        return Decoded(body.decode(chosen), chosen, mark)
    except UnicodeError as error:
        line = body.count(b"\n", 0, getattr(error, "start", 0)) + 1
    except (LookupError, ValueError):  # A name with a NUL in it gives the second.
        raise FloorGateError(f"{file}: {quote(chosen)} is not a text encoding. Try utf-8 or cp1252.") from None
    # Real UTF-8 elsewhere in the file, or whole words of high bytes, mean that it is not Windows-1252.
    if not known and chosen == "utf-8" and not any(p.search(body, 0, _SAMPLE) for p in (_UTF8_LETTER, _HIGH_RUN)):
        try:
            return Decoded(body.decode("cp1252"), "cp1252", guessed=True)
        except UnicodeError:
            pass
    raise FloorGateError(
        f"{file}, line {line}: this is not valid {chosen} text. Save the file as UTF-8, or set `encoding`.",
        file=file,
        line=line,
    )


def _unmarked_utf16(data: bytes) -> str | None:
    even, odd = data[0:2048:2].count(0), data[1:2048:2].count(0)
    if max(even, odd) * 16 <= min(len(data), 2048):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"

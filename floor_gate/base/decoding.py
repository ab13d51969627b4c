"""From bytes to text, remembering how to write the text back."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from floor_gate.base.errors import FloorGateError
from floor_gate.base.text import quote

# The codecs that read a byte-order mark, and write one back.
_MARKED = ("utf-8-sig", "utf-16", "utf-32")
_NUL_IN_FIRST_LINE = re.compile(rb"[^\n\0]*+\n?\0")
_FIX = "Save it as UTF-8. Only a split's own data may be in another encoding, which `encoding` (--encoding) must name"


class DecodingError(FloorGateError):
    """A file is not text in the encoding that it is read in."""

    def __init__(self, problem: str, file: str, line: int) -> None:
        super().__init__(f"{file}, line {line}: {problem}", file=file, line=line)


class Decoded(NamedTuple):
    text: str
    encoding: str

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding)


def decode(data: bytes, file: str, encoding: str | None = None) -> Decoded:
    """Decode a file as its byte-order mark says, or else in the declared encoding, or else as UTF-8.

    Nothing is guessed, since a wrong guess changes the texts in silence.
    """
    marked = found if (found := json.detect_encoding(data)) in _MARKED else None
    chosen = marked or encoding or "utf-8"
    if not (marked or encoding) and _NUL_IN_FIRST_LINE.match(data):  # Such bytes can be valid UTF-8 too.
        raise DecodingError(f"it has NUL bytes, as UTF-16 has. {_FIX}, such as utf-16-le.", file, 1)
    try:
        return Decoded(data.decode(chosen), chosen)
    except UnicodeDecodeError as error:
        line = len(re.findall("\r\n?|\n", error.object[: error.start].decode(chosen, "replace"))) + 1
    except (LookupError, ValueError):  # A name with a NUL in it gives the second.
        raise FloorGateError(f"{file}: {quote(chosen)} is not a text encoding. Try utf-8 or cp1252.") from None
    if marked:
        fix = "Its byte-order mark says that it is, so the file is damaged. Correct the line, and save it as UTF-8."
    elif encoding:
        fix = "Correct `encoding` (--encoding), or save the file as UTF-8 and leave that out."
    else:
        fix = f"{_FIX}, such as cp1252."
    raise DecodingError(f"this is not valid {chosen.removesuffix('-sig')} text. {fix}", file, line)


def glimpse(start: bytes) -> str:
    """Turn a file's first bytes into text that shows what kind of file it is. Never read data this way."""
    return start.decode(json.detect_encoding(start), "replace")

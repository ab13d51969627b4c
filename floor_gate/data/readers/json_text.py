"""A JSON scanner that knows where each value lies in the text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from floor_gate.base.limits import DEPTH
from floor_gate.base.text import quote
from floor_gate.data.readers.table import Number, Request

_SPACE = re.compile(r"[ \t\r\n\ufeff\x1a]*")


class Member(NamedTuple):
    """A value in a list, an object or a stream. In an object, `start` is that of its key."""

    start: int
    value_start: int
    end: int
    key: str
    value: Any


class RepeatedKeyError(ValueError):
    """Its one argument is the key."""


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON parsers silently keep the last of two equal keys."""
    result = dict(pairs)
    if len(result) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise RepeatedKeyError(key)
            seen.add(key)
    return result


def too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEPTH.most + 1):
        nested = [item for item in level if isinstance(item, dict | list)]
        if not nested:
            return False
        level = [child for item in nested for child in (item.values() if isinstance(item, dict) else item)]
    return True


DECODER = json.JSONDecoder(parse_float=Number, parse_constant=lambda _: None, object_pairs_hook=unique_keys)


class JsonText:
    def __init__(self, text: str, request: Request) -> None:
        self.text = text
        self._request = request
        self._newline = "\n" if "\n" in text else "\r"
        self._counted = (0, 1)
        self.closed_at = 0  # Just past the last list or object that `members` finished.

    def line(self, offset: int) -> int:
        """Quick when asked for offsets in order."""
        start, line = self._counted if self._counted[0] <= offset else (0, 1)
        self._counted = (offset, line + self.text.count(self._newline, start, offset))
        return self._counted[1]

    def skip(self, offset: int) -> int:
        found = _SPACE.match(self.text, offset)
        return found.end() if found else offset

    def stream(self) -> Iterator[Member]:
        """The values at the top level: one for a document, many for JSON Lines."""
        at = self.skip(0)
        while at < len(self.text):
            value, end = self._value(at)
            yield Member(at, at, end, "", value)
            at = self.skip(end)

    def members(self, offset: int) -> Iterator[Member]:
        """Of the list or object that starts at `offset`."""
        closer = "}" if self.text[offset] == "{" else "]"
        at = self.skip(offset + 1)
        more = not self.text.startswith(closer, at)
        while more:
            start, key = at, ""
            if closer == "}":
                key, at = self._value(at)
                at = self._past(":", self.skip(at))
            value, end = self._value(at)
            yield Member(start, at, end, key, value)
            at = self.skip(end)
            if more := not self.text.startswith(closer, at):
                at = self._past(",", at)
        self.closed_at = at + 1

    def _past(self, mark: str, offset: int) -> int:
        if not self.text.startswith(mark, offset):
            raise self._request.error(f"not valid JSON: expected `{mark}` here. Mend this line.", self.line(offset))
        return self.skip(offset + 1)

    def _value(self, offset: int) -> tuple[Any, int]:
        try:
            value, end = DECODER.raw_decode(self.text, offset)
        except RecursionError:
            raise DEPTH.error(self._request.file, self.line(offset)) from None
        except json.JSONDecodeError as error:
            # A line that was cut short is only noticed at the start of the next one.
            line = self.line(max(offset, len(self.text[: error.pos].rstrip()) - 1 if error.colno == 1 else error.pos))
            cause = "a string is not closed on its line" if "control" in error.msg else error.msg.removesuffix(" at")
            raise self._request.error(f"not valid JSON ({cause}). Mend or remove this row.", line) from None
        except RepeatedKeyError as error:
            problem = f"a key occurs twice in one object ({self._request.detail(quote(error))}). Mend this row."
            raise self._request.error(problem, self.line(offset)) from None
        except ValueError as error:
            raise self._request.error(f"{error}. Mend this row.", self.line(offset)) from None
        if self.text.count("[", offset, end) + self.text.count("{", offset, end) > DEPTH.most and too_deep(value):
            raise DEPTH.error(self._request.file, self.line(offset))
        return value, end

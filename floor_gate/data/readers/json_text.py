"""JSON with the place of each value in its text, so that one can be changed and the rest left as it was."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from floor_gate.core.limits import DEPTH
from floor_gate.core.text import quote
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
    """An object has the same key twice. The error's one argument is that key."""


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make a dict of the pairs, and refuse a repeated key, of which JSON parsers silently keep the last."""
    result = dict(pairs)
    if len(result) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise RepeatedKeyError(key)
            seen.add(key)
    return result


def too_deep(value: Any) -> bool:
    """Say whether a value is nested past the limit."""
    level = [value]
    for _ in range(DEPTH.most + 1):
        nested = [item for item in level if isinstance(item, dict | list)]
        if not nested:
            return False
        level = [child for item in nested for child in (item.values() if isinstance(item, dict) else item)]
    return True


DECODER = json.JSONDecoder(parse_float=Number, parse_constant=lambda _: None, object_pairs_hook=unique_keys)


class JsonText:
    """Scans the values in a text, and names the line of any fault."""

    def __init__(self, text: str, request: Request) -> None:
        self.text = text
        self._request = request
        self._newline = "\n" if "\n" in text else "\r"
        self._counted = (0, 1)
        self.closed_at = 0  # Just past the last list or object that `members` finished.

    def line(self, offset: int) -> int:
        """Return the line number of an offset. This is quick if offsets are asked for in order."""
        start, line = self._counted if self._counted[0] <= offset else (0, 1)
        self._counted = (offset, line + self.text.count(self._newline, start, offset))
        return self._counted[1]

    def skip(self, offset: int) -> int:
        """Return the offset of the next character that is not white space."""
        found = _SPACE.match(self.text, offset)
        return found.end() if found else offset

    def stream(self) -> Iterator[Member]:
        """Yield the values at the top level: one for a document, many for JSON Lines."""
        at = self.skip(0)
        while at < len(self.text):
            value, end = self._value(at)
            yield Member(at, at, end, "", value)
            at = self.skip(end)

    def members(self, offset: int) -> Iterator[Member]:
        """Yield the members of the list or object that starts at `offset`."""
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


class JsonPatcher:
    """Changes values in a text that is known to be JSON, and keeps its spacing and the spelling of all else."""

    def __init__(self, text: str) -> None:
        # A file has been scanned before, so only a cell can still turn out to be nested too deeply.
        self._json = JsonText(text, Request("a cell"))
        self._text = text
        self._escapes = text.isascii() and "\\u" in text

    def document_with(self, new: Any) -> str:
        """Return the whole text, with `new` in place of the one value that it holds."""
        old = next(self._json.stream())
        return self._text[: old.start] + self.patched(old, new) + self._text[old.end :]

    def patched(self, old: Member, new: Any) -> str:
        """Return the text of `new`, laid out as the old value is."""
        if self._spelt(old.value) == self._spelt(new):
            return self._text[old.value_start : old.end]
        if not (isinstance(new, list | dict) and type(new) is type(old.value) and new and old.value):
            return self._spelt(new)
        members = list(self._json.members(old.value_start))
        pieces = self._fields(members, new) if isinstance(new, dict) else self._elements(members, new)
        gaps = [self._text[one.end : other.start] for one, other in itertools.pairwise(members)] or [", "]
        body = pieces[0] + "".join(gaps[min(at, len(gaps) - 1)] + piece for at, piece in enumerate(pieces[1:]))
        return self._text[old.value_start : members[0].start] + body + self._text[members[-1].end : old.end]

    def _fields(self, members: list[Member], new: dict[str, Any]) -> list[str]:
        by_key = {member.key: member for member in members}
        values = self._elements(members, list(new.values()), [by_key.get(key) for key in new])
        return [self._opening(key, by_key.get(key), members[0]) + value for key, value in zip(new, values, strict=True)]

    def _opening(self, key: str, old: Member | None, model: Member) -> str:
        """Return the text of a key with its colon. A new key takes the spacing of `model`."""
        if old:
            return self._text[old.start : old.value_start]
        return self._spelt(key) + self._text[model.start : model.value_start].rpartition('"')[2]

    def _elements(self, members: list[Member], new: list[Any], before: list[Member | None] | None = None) -> list[str]:
        """Return the text of each new value. One that only moved is copied; any other is laid out as the old one."""
        by_value = {self._spelt(member.value): member for member in members}
        pieces = []
        for at, value in enumerate(new):
            old = (before[at] if before else None) or members[min(at, len(members) - 1)]
            spelt = self._spelt(value)
            pieces.append(self.patched(old if self._spelt(old.value) == spelt else by_value.get(spelt, old), value))
        return pieces

    def _spelt(self, value: Any) -> str:
        if isinstance(value, Number):
            return str(value)
        if isinstance(value, dict):
            return "{" + ", ".join(f"{self._spelt(key)}: {self._spelt(one)}" for key, one in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self._spelt, value)) + "]"
        return json.dumps(value, ensure_ascii=self._escapes)

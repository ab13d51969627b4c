"""Changing a value inside JSON text, while all that did not change keeps its characters."""

from __future__ import annotations

import itertools
import json
from typing import Any

from floor_gate.data.readers.json_text import JsonText, Member
from floor_gate.data.readers.table import Number


class JsonPatcher:
    def __init__(self, text: JsonText) -> None:
        self._json = text
        self._text = text.text
        self._escapes = self._text.isascii() and "\\u" in self._text

    def patched(self, old: Member, new: Any) -> str:
        """The text of `new`, laid out as the old value is."""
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
        """A key with its colon."""
        if old:
            return self._text[old.start : old.value_start]
        return self._spelt(key) + self._text[model.start : model.value_start].rpartition('"')[2]

    def _elements(self, members: list[Member], new: list[Any], before: list[Member | None] | None = None) -> list[str]:
        """A value that only moved is copied. Any other is laid out as the one whose place it takes."""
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

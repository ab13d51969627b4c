"""Where in a file something is, and remarks that point there."""

from __future__ import annotations

from typing import NamedTuple

from floor_gate.results import Notice, Record


class Place(NamedTuple):
    file: str
    line: int
    unit: str = "line"  # "row" in formats that have no lines, and "file" for the whole of one.

    @classmethod
    def whole(cls, file: str) -> Place:
        return cls(file, 0, "file")

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.unit == "line" else f"{self.file} {self.unit} {self.line}"


class Remark(Record):
    """A warning with its first few places, which stay out of certificates and private output."""

    code: str
    message: str
    places: tuple[Place, ...] = ()

    def notice(self) -> Notice:
        return Notice(code=self.code, message=self.message)

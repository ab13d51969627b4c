"""Where in a file something is."""

from __future__ import annotations

from typing import NamedTuple


class Place(NamedTuple):
    file: str
    line: int
    unit: str = "line"  # "row" in formats that have no lines, and "file" for the whole of one.

    @classmethod
    def whole(cls, file: str) -> Place:
        return cls(file, 0, "file")

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.unit == "line" else f"{self.file} {self.unit} {self.line}"

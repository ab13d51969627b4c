"""Places in files, and warnings: things that a maintainer should know, which change no verdict."""

from __future__ import annotations

from typing import NamedTuple

from floor_gate.core.records import Record


class Place(NamedTuple):
    file: str
    line: int
    unit: str = "line"  # "row" in formats that have no lines, and "file" for the whole of one.

    @classmethod
    def whole(cls, file: str) -> Place:
        return cls(file, 0, "file")

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.unit == "line" else f"{self.file} {self.unit} {self.line}"


class PlainRemark(Record):
    """A remark that quotes no row and points to none, so that a certificate can hold it."""

    code: str
    message: str


class Remark(PlainRemark):
    """A remark with its first few places, which stay out of certificates and private output."""

    places: tuple[Place, ...] = ()

    def plain(self) -> PlainRemark:
        return PlainRemark(code=self.code, message=self.message)

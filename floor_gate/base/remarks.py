"""Things that a maintainer should know, which change no verdict. The output calls them warnings."""

from __future__ import annotations

from floor_gate.base.places import Place
from floor_gate.base.records import Record


class PlainRemark(Record):
    """A remark that quotes no row and points to none, so that a certificate can hold it."""

    code: str
    message: str


class Remark(PlainRemark):
    """A remark with its first few places, which stay out of certificates and private output."""

    places: tuple[Place, ...] = ()

    def plain(self) -> PlainRemark:
        return PlainRemark(code=self.code, message=self.message)

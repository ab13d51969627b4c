"""The bounds on input. docs/files.md lists them."""

from __future__ import annotations

from typing import NamedTuple

from floor_gate.core.errors import FloorGateError

MIB = 1 << 20


class Limit(NamedTuple):
    name: str
    most: int
    unit: str
    fix: str

    def check(self, amount: int, file: str, line: int | None = None) -> None:
        if amount > self.most:
            raise self.error(file, line)

    def error(self, file: str, line: int | None = None) -> FloorGateError:
        place = file if line is None else f"{file}, line {line}"
        message = f"{place}: over the {self.name} limit of {self.most:,} {self.unit}. {self.fix}"
        return FloorGateError(message, file=file, line=line)


_DIVIDE = "Divide it into smaller splits."
FILE_SIZE = Limit("file size", 512 * MIB, "bytes", "Cut it into shards, or save it without unused columns.")
DECOMPRESSED = Limit("decompressed size", 512 * MIB, "bytes", "Cut it into shards.")
WORKBOOK = Limit("decompressed workbook size", 128 * MIB, "bytes", "Save it as CSV or Parquet.")
LINES = Limit("line", 8_000_000, "lines", "Cut it into shards.")
COLUMNS = Limit("column", 16_384, "columns", "Save it without unused columns.")
ITEMS = Limit("item", 2_000_000, "items in a split", _DIVIDE)
TEXT = Limit("probed text", 128_000_000, "characters in a split", _DIVIDE)
CELL = Limit("cell size", 1_000_000, "characters", "Shorten it, or look for an unclosed quotation mark.")
ANY_CELL = CELL._replace(most=64_000_000)  # In delimited text, for a column that is not used, such as an image.
DEPTH = Limit("nesting depth", 64, "levels", "Flatten the data.")
OPTIONS = Limit("option", 256, "options in a question", "Check the `choices` column.")
CLASSES = Limit("class", 256, "classes", "Check the `label` column, or merge classes with `label_1`.")
DOCUMENT = Limit("certificate or config size", 16 * MIB, "bytes", "Check that it is the right file.")

"""The errors that a user can fix. Anything else that escapes is a bug."""

from __future__ import annotations

from floor_gate.base.text import encodable, listing, quote


class FloorGateError(Exception):
    """Unusable input, config or environment. The message names the place and the fix."""

    def __init__(self, message: str, *, file: str | None = None, line: int | None = None) -> None:
        super().__init__(encodable(message))
        self.file = file
        self.line = line


class MissingColumnError(FloorGateError):
    """A declared column is not in the file."""

    def __init__(self, message: str, *, file: str, column: str) -> None:
        super().__init__(message, file=file)
        self.column = column


class SeveralTablesError(FloorGateError):
    """A workbook or JSON document holds several tables, and `rows` must name one."""

    def __init__(self, file: str, names: list[str]) -> None:
        choices = listing(map(quote, names))
        super().__init__(f"{file}: it holds several lists of rows. Set `rows` to one of: {choices}.", file=file)
        self.names = names


class MissingFileError(FloorGateError):
    """A declared path or glob matches nothing."""

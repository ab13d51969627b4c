"""The errors that a user can fix. Anything else that escapes is a bug."""

from __future__ import annotations

from collections.abc import Iterable

from floor_gate.core.text import encodable, listing, quote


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


class KeyBaseError(FloorGateError):
    """The keys could count from 0 or from 1, and `key_base` must say which."""

    def __init__(self, file: str) -> None:
        super().__init__(
            f"{file}: the keys could count from 0 or from 1, and no row proves which. "
            "Set `key_base` (--key-base) to 0 or 1."
        )


class IncompleteRowsError(FloorGateError):
    """Rows with a blank text or an unusable key, which `skip_incomplete` would leave out."""

    def __init__(self, message: str, rows: list[int], *, file: str | None, line: int | None) -> None:
        super().__init__(message, file=file, line=line)
        self.rows = rows  # Source rows, counted from 0 across the shards.


class RewriteError(FloorGateError):
    """A change cannot be written into a file so that it reads back as it was meant."""

    def __init__(self, message: str, rows: Iterable[int] = ()) -> None:
        super().__init__(message)
        self.rows = list(rows)  # The source rows at fault. Empty if it is the whole file.


class SeveralTablesError(FloorGateError):
    """A workbook or JSON document holds several tables, and `rows` must name one."""

    def __init__(self, file: str, names: list[str]) -> None:
        choices = listing(map(quote, names))
        super().__init__(f"{file}: it holds several lists of rows. Set `rows` to one of: {choices}.", file=file)
        self.names = names


class MissingFileError(FloorGateError):
    """A declared path or glob matches nothing."""

"""Gathering what `fix` needs for twins: the reader, and any writer."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from floor_gate.api.arguments import PathLike, reader_named
from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import Progress
from floor_gate.data.readers.table import Table
from floor_gate.fixing.review_sheet import PlacedLines
from floor_gate.fixing.twins.twinning import TwinOptions

if TYPE_CHECKING:
    from floor_gate.models.chat import Chat


def refuse_with_twins(**keywords: object) -> None:
    """Refuse those of these keywords that are given. They would change the originals."""
    for name, value in keywords.items():
        if value is not None and not (isinstance(value, list | tuple) and not value):
            raise FloorGateError(
                f"--twins changes no row, so it does not go with --{name.replace('_', '-')}. Run `fix` with that "
                "first, and add twins to its copy."
            )


def twin_options(
    files: Sequence[Path | Table],
    sheet: PlacedLines | None,
    chat: tuple[Chat, str, str] | None,
    reader: bool | PathLike,
    progress: Progress,
) -> TwinOptions:
    embedder = reader_named(reader or True)
    assert embedder
    if chat is None:
        return TwinOptions(files, sheet, None, embedder)
    from floor_gate.fixing.twins.writer import TwinWriter  # It loads the chat client.

    return TwinOptions(files, sheet, TwinWriter(*chat, progress), embedder)

"""Several answers in one cell: as a list, or in a text that `separator` divides."""

from __future__ import annotations

from typing import Any

from floor_gate.config.declaration import Reading
from floor_gate.data.items.cells import as_structure, as_text
from floor_gate.data.items.chat import cell_text, messages_of


def listed_texts(cell: Any, reading: Reading) -> list[str]:
    """Return the texts that are not blank in a list, a spelt list, a separated text or a single one."""
    held = divided(cell, reading.separator)
    members = held if isinstance(held, list) and not messages_of(held) else [held if messages_of(held) else cell]
    return [text for member in members if (text := cell_text(member, spelt_chat=False))]


def is_separated(cell: Any, separator: str | None) -> bool:
    """Say whether the separator divides the cell. A spelt list is a list, whatever it holds."""
    return bool(separator) and isinstance(cell, str) and str(separator) in cell and as_structure(cell) is cell


def divided(cell: Any, separator: str | None) -> Any:
    """Parse a cell as `as_structure` does, or divide it at the separator. A blank part stays, unless it is last."""
    if not is_separated(cell, separator):
        return as_structure(cell)
    parts = [part.strip() for part in cell.split(separator)]
    return parts if as_text(parts[-1]) else parts[:-1]

"""Lists of chat messages, as OpenAI's API and ShareGPT write them."""

from __future__ import annotations

import re
from typing import Any

from floor_gate.core.text import quote
from floor_gate.data.items.cells import as_structure, as_text
from floor_gate.data.items.rows import Rows

_TEXT_FIELD_BY_SPEAKER_FIELD = {"role": "content", "from": "value"}
_OPENS_LIKE_CHAT = re.compile(r"""\s*\[\s*\{\s*["'](?:role|content|from)["']\s*:""")


def text_field(message: Any) -> str | None:
    """Return the field that holds a message's text, or None if this is no message."""
    if not isinstance(message, dict):
        return None
    fields = _TEXT_FIELD_BY_SPEAKER_FIELD.items()
    return next((text for speaker, text in fields if speaker in message and text in message), None)


def messages_of(cell: Any) -> list[dict[str, Any]]:
    """Return the messages in a cell. There are none unless it is a list of messages, or one message."""
    if isinstance(cell, list):
        return cell if all(map(text_field, cell)) else []
    return [cell] if text_field(cell) else []


def is_text_part(part: Any) -> bool:
    """Say whether a part of a message's content is text. Other parts may be images."""
    return isinstance(part, dict) and isinstance(part.get("text"), str)


def message_text(message: dict[str, Any]) -> str | None:
    content = message[text_field(message) or ""]
    if isinstance(content, list):
        return as_text("\n".join(part["text"] for part in content if is_text_part(part)))
    return as_text(content)


def cell_text(cell: Any, *, spelt_chat: bool) -> str | None:
    """Return a cell's text, or its last message. With `spelt_chat`, messages may be spelt in a text, as in CSV."""
    if isinstance(cell, str) and not (spelt_chat and cell.lstrip().startswith(("[", "{"))):
        return as_text(cell)
    messages = messages_of(as_structure(cell))
    return message_text(messages[-1]) if messages else as_text(cell)


def cells_with_whole_chat(rows: Rows, column: str) -> list[Any]:
    """Return a column's cells. Damaged messages among whole ones are refused, and never read as plain text."""
    cells = rows.cells(column)
    # These open like messages but cannot be parsed, as when a spreadsheet has cut them short.
    damaged = [
        row
        for row, cell in enumerate(cells)
        if isinstance(cell, str) and _OPENS_LIKE_CHAT.match(cell) and as_structure(cell) is cell
    ]
    if damaged and any(messages_of(as_structure(cell)) for cell in cells):
        rows.refuse_incomplete(
            damaged, f"the chat messages in column {quote(column)} are cut short or damaged", "Mend their JSON."
        )
    return cells

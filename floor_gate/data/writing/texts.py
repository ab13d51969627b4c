"""Putting a new text into a cell, in the form that the cell has."""

from __future__ import annotations

from typing import Any

from floor_gate.data.items.cells import as_structure, as_text
from floor_gate.data.items.chat import cell_text, is_text_part, messages_of, text_field
from floor_gate.data.items.spelt import spelt_like
from floor_gate.data.readers.json_text import DECODER
from floor_gate.data.readers.table import Number
from floor_gate.data.writing.draft import UnwritableError


def with_text(cell: Any, text: str, *, spelt_chat: bool) -> Any:
    """The reverse of `cell_text`: of chat messages, only the last one's text changes."""
    if cell_text(cell, spelt_chat=spelt_chat) == text:
        return cell
    held = as_structure(cell) if spelt_chat else cell
    if not (messages := messages_of(held)):
        return typed_like(cell, text)
    last = _message_with_text(messages[-1], text)
    return spelt_like(cell, [*messages[:-1], last] if isinstance(held, list) else last)


def typed_like(old: Any, text: str) -> Any:
    """A text as a number, truth value or bytes if the old value was one, and if that spells it exactly."""
    if isinstance(old, bytes):
        return text.encode()
    if isinstance(old, bool) and text in ("true", "false"):
        return text == "true"
    if not isinstance(old, int | float | Number):
        return text
    try:
        number = float(text) if isinstance(old, float) else DECODER.decode(text)
    except (ValueError, RecursionError):
        return text
    return number if isinstance(number, int | float | Number) and as_text(number) == text else text


def _message_with_text(message: dict[str, Any], text: str) -> dict[str, Any]:
    name = text_field(message) or ""
    parts = message[name]
    if not isinstance(parts, list):
        return message | {name: text}
    if sum(map(is_text_part, parts)) != 1:
        raise UnwritableError("its message has several parts of text")
    return message | {name: [part | {"text": text} if is_text_part(part) else part for part in parts]}

"""Each row's question, from one column, from several, or from the prompt that holds its options."""

from __future__ import annotations

from typing import Any

from floor_gate.base.text import quote
from floor_gate.config.reading import Reading
from floor_gate.data.items.cells import as_structure, as_text, normalised
from floor_gate.data.items.chat import cells_with_whole_chat, message_text, messages_of
from floor_gate.data.items.options import OptionList
from floor_gate.data.items.rows import Rows
from floor_gate.data.readers.table import loose


def read_questions(rows: Rows, reading: Reading, options: list[OptionList] | None) -> list[str] | None:
    # The prompt as a whole is never the question, since it holds the options.
    columns = [name for name in reading.question_columns if loose(name) != loose(reading.choices_in or "")]
    parts = [_column(rows, name) for name in columns]
    if reading.choices_in:
        parts.append([listed.prompt.question if listed.prompt else "" for listed in options or ()])
    if not parts:
        return None
    questions = [normalised(_joined(list(texts))) for texts in zip(*parts, strict=True)]
    rows.remark("empty_question", "The question is empty in {}.", [at for at, q in enumerate(questions) if not q])
    return questions


def _column(rows: Rows, column: str) -> list[str | None]:
    texts = [_text(cell, spelt_chat=rows.rules.spelt_chat) for cell in cells_with_whole_chat(rows, column)]
    rows.refuse(
        [row for row, text in enumerate(texts) if text is None],
        f"the question in column {quote(column)} is not a single text",
        f"Name the field inside it, such as {quote(column + '.stem')}.",
    )
    return texts


def _text(cell: Any, *, spelt_chat: bool) -> str | None:
    """Chat messages, or the paragraphs of a passage, are joined. None for any other list, and for a map."""
    if messages := messages_of(as_structure(cell) if spelt_chat else cell):
        return _joined(list(map(message_text, messages)))
    if isinstance(cell, list) and all(isinstance(paragraph, str) for paragraph in cell):
        return _joined(list(map(as_text, cell)))
    return None if isinstance(cell, list | dict) else as_text(cell) or ""


def _joined(texts: list[str | None]) -> str:
    return "\n".join(filter(None, texts))

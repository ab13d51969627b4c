"""Reading each row's question, from the columns that are named or from those that are named like one."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from floor_gate.config.declaration import Reading
from floor_gate.core.errors import MissingColumnError
from floor_gate.core.text import quote
from floor_gate.data.items.cells import as_structure, as_text, normalised
from floor_gate.data.items.chat import cells_with_whole_chat, message_text, messages_of
from floor_gate.data.items.options import OptionList
from floor_gate.data.items.rows import Rows
from floor_gate.data.readers.table import Uncomputed, holds, loose, overlap

QUESTION_NAMES = ("premise", "question", "prompt")
# A premise goes before the question. The others are names for one thing, so only the first that is there is read.
_SOUGHT = (("premise",), ("question", "question.stem", "question.text", "prompt"))


def usual_question_columns(rows: Rows, reading: Reading) -> list[str]:
    """Find the columns that hold the question of a split that does not name them.

    Without a question, a split whose questions give their answers away would pass. A column that the split
    already reads as an answer, a label or a picture is never taken.
    """
    taken = [reading.right, *reading.wrong, *reading.choices, reading.choices_in, reading.text]
    taken += [reading.key, reading.label, reading.key_id, *reading.media_columns]

    def is_question(path: str) -> bool:
        return not any(overlap(path, other) for other in filter(None, taken)) and _holds_words(rows, path)

    return [found for paths in _SOUGHT if (found := next(filter(is_question, paths), None))]


def _holds_words(rows: Rows, path: str) -> bool:
    """Say whether a column is there and holds texts. One of whole numbers only numbers the questions."""
    if not any(holds(name, path) for table in rows.tables for name in table.columns):
        return False
    try:
        cells = rows.cells(path)
    except MissingColumnError:
        if "." in path:
            return False
        raise  # Some shards have the column and others lack it.
    texts = (_text(cell) for cell in cells if not isinstance(cell, dict) or messages_of(cell))
    has_words = any(text and not text.strip().isdigit() for text in texts)
    return has_words or any(isinstance(cell, Uncomputed) for cell in cells)


def read_questions(
    rows: Rows, columns: list[str], choices_in: str | None, options: list[OptionList] | None
) -> list[str] | None:
    """Join the columns' texts for each row, with what a prompt asks before its options. None if there are none."""
    # The prompt as a whole is never the question, since it holds the options.
    parts = [_column(rows, name) for name in columns if loose(name) != loose(choices_in or "")]
    if choices_in:
        parts.append([listed.prompt.question if listed.prompt else "" for listed in options or ()])
    if not parts:
        return None
    questions = [normalised(_joined(texts)) for texts in zip(*parts, strict=True)]
    rows.remark("empty_question", "The question is empty in {}.", [at for at, q in enumerate(questions) if not q])
    return questions


def _column(rows: Rows, column: str) -> list[str | None]:
    texts = list(map(_text, cells_with_whole_chat(rows, column)))
    rows.refuse(
        [row for row, text in enumerate(texts) if text is None],
        f"the question in column {quote(column)} is not a single text",
        f"Name the field inside it as `question`, such as {quote(column + '.stem')}.",
    )
    return texts


def _text(cell: Any) -> str | None:
    """Join chat messages, or the paragraphs of a passage. Any other list, and a map, give None."""
    if messages := messages_of(as_structure(cell)):
        return _joined(map(message_text, messages))
    if isinstance(cell, list) and all(isinstance(paragraph, str) for paragraph in cell):
        return _joined(map(as_text, cell))
    return None if isinstance(cell, list | dict) else as_text(cell) or ""


def _joined(texts: Iterable[str | None]) -> str:
    return "\n".join(filter(None, texts))

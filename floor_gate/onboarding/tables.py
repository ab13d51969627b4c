"""Which of a JSON document's many lists could be a benchmark."""

from __future__ import annotations

import json
import re
from typing import Any

from floor_gate.data.readers.table import loose
from floor_gate.onboarding import vocabulary

_ABOUT_ANSWERS = "|".join(
    (vocabulary.KEY, vocabulary.RIGHT, vocabulary.SCORED_OPTIONS, vocabulary.ANSWER, *vocabulary.LABELS, "questions")
)


def worth_reading(data: bytes, names: list[str]) -> list[str]:
    """Reading a table parses the whole file, and a schema or a lock file has dozens. One look rules most out."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return names  # A workbook, or compressed.
    return [name for name in names if _may_hold_answers(document, name)]


def _may_hold_answers(document: Any, name: str) -> bool:
    while name:
        key = max((key for key in document if f"{name}.".startswith(f"{key}.")), key=len, default=None)
        if key is None or not isinstance(document[key], list | dict):
            return True
        document, name = document[key], name[len(key) + 1 :]
        if name and isinstance(document, list):
            return True
    first = next(iter(document.values() if isinstance(document, dict) else document), None)
    return isinstance(first, dict) and any(re.fullmatch(_ABOUT_ANSWERS, loose(field)) for field in first)

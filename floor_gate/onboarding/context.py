"""Proposing the question and the stratum that go with a reading."""

from __future__ import annotations

import re

from floor_gate.data.readers.table import loose
from floor_gate.onboarding import vocabulary
from floor_gate.onboarding.profile import Column, best_named, named, of_kind
from floor_gate.onboarding.proposals import Keys

_SHORTEST_STOCK_QUESTION = 12  # Characters. COPA's `question` is only "cause" or "effect".
_MOST_STRATA = 60


def unused(columns: list[Column], keys: Keys) -> list[Column]:
    values = (value for key, value in keys.items() if key not in ("name", "files", "method", "rows"))
    paths = [name for value in values for name in (value if isinstance(value, list) else [value])]
    return [column for column in columns if column.path not in paths]


def question_for(keys: Keys, columns: list[Column], *, joined: bool) -> Keys:
    """With `joined`, a passage goes before its question."""
    # A prompt holds its own question, but a text under a name such as `options` does not.
    in_prompt = "choices_in" in keys and not re.fullmatch(vocabulary.OPTION_LIST, loose(keys["choices_in"]))
    if "question" in keys or in_prompt:
        return {}
    free = [column for column in of_kind(unused(columns, keys), "value", "chat") if _could_ask(column)]
    questions, passages = best_named(free, vocabulary.QUESTIONS), named(free, vocabulary.PASSAGE)
    if joined and len(questions) == len(passages) == 1:
        return {"question": [passages[0].path, questions[0].path]}
    if len(found := questions or passages) == 1:
        return {"question": found[0].path}
    if found:
        return {}
    return _opening_message(keys, columns) or (_before_the_options(keys, columns, free) if joined else {})


def strata_for(keys: Keys, columns: list[Column]) -> list[str]:
    """Columns of a few categories, the likeliest first."""
    fitting = [column for column in of_kind(unused(columns, keys), "value") if 1 < column.distinct <= column.rows / 3]
    few = [column for column in fitting if column.distinct <= min(_MOST_STRATA, column.rows / 10)]
    plainly_named, others = vocabulary.STRATA[:3], vocabulary.STRATA[3:]
    found = [column for pattern in plainly_named for column in named(fitting, pattern)]
    found += [column for pattern in others for column in named(few, rf"(meta(data)?\.)?({pattern})")]
    found += [column for pattern in plainly_named for column in named(few, rf"meta(data)?\.({pattern})")]
    return [column.path for column in found]


def _could_ask(column: Column) -> bool:
    if column.is_prose:
        return True
    return column.distinct > 1 and column.mean_length >= _SHORTEST_STOCK_QUESTION and not column.is_numeric


def _opening_message(keys: Keys, columns: list[Column]) -> Keys:
    """Where the right answer is a whole chat, the user's first message is the question."""
    for chat in of_kind(columns, "chat"):
        if chat.path == keys.get("right") and all(len(c) > 1 and c[0].get("role") == "user" for c in chat.cells):
            return {"question": f"{chat.path}.0.content"}
    return {}


def _before_the_options(keys: Keys, columns: list[Column], free: list[Column]) -> Keys:
    """The one text that comes before the options, whatever its name. One after them may be an explanation."""
    options = [column for column in columns if column not in unused(columns, {"choices": keys.get("choices")})]
    earlier = columns[: columns.index(options[0])] if options else []
    texts = [c for c in earlier if c in free and c.is_prose and not c.is_named(vocabulary.ABOUT_THE_LABEL)]
    return {"question": texts[0].path} if len(texts) == 1 else {}

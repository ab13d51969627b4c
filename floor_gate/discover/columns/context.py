"""Proposing the question, the media and the stratum that go with a reading."""

from __future__ import annotations

import re

from floor_gate.data.items.chat import cell_text
from floor_gate.data.items.prompts import parse_prompts
from floor_gate.data.readers.table import ID, loose
from floor_gate.discover.columns import vocabulary
from floor_gate.discover.columns.fit import Keys, naming
from floor_gate.discover.columns.options import numbered_sets
from floor_gate.discover.columns.profile import Column, best_named, if_alone, named, of_kind

_SHORTEST_STOCK_QUESTION = 12  # Characters. COPA's `question` is only "cause" or "effect".
_MOST_STRATA = 60


def _unused(columns: list[Column], keys: Keys) -> list[Column]:
    """Return the columns that no key names."""
    values = (value for key, value in keys.items() if key not in ("name", "files", "method", "rows"))
    paths = [name for value in values for name in (value if isinstance(value, list) else [value])]
    paths += [re.sub(r"\.(0|1:)$", "", path) for path in paths if isinstance(path, str)]
    return [column for column in columns if column.path not in paths]


def question_for(keys: Keys, columns: list[Column]) -> Keys:
    """Propose the columns that hold the question, with any passage first."""
    if "question" in keys or ("choices_in" in keys and _holds_its_question(keys["choices_in"], columns)):
        return {}
    others = _unused(columns, keys)
    free = [column for column in of_kind(others, "value", "chat") if _could_ask(column)]
    questions = best_named(free, vocabulary.QUESTIONS)
    tested = [column for column in columns if column not in others]
    free = [column for column in free if column in questions or not _is_aside(column)]
    asking = if_alone(_nearest(questions or [column for column in free if _asks(column)], tested))
    passages = [c for c in others if c not in asking and _is_passage(c, asking, columns)]
    found = (passages if asking or not questions else []) + asking
    if not found and not questions:
        if opening := _opening_message(keys, columns):
            return opening
        found = _before_the_options(keys, columns, free)
    return naming("question", [column.path for column in found])


def media_for(keys: Keys, columns: list[Column]) -> Keys:
    """Propose the columns that hold or name files of pictures or sound, or failing those, their ids."""
    others = _unused(columns, keys)
    found = [column for column in others if column.kind == "media" or column.holds_media_names]
    found = found or [c for c in others if c.is_named(vocabulary.MEDIA) and c.distinct > 2 and not c.has_sentences]
    # The many ids that rows lie under stand for something outside the file, which tells the rows apart.
    found = found or [c for c in named(others, rf"{ID}\d") if min(_MOST_STRATA, c.rows / 10) < c.distinct < c.rows][:1]
    return naming("media", [column.path for column in found])


def strata_for(keys: Keys, columns: list[Column]) -> list[str]:
    """Return the columns that could be the stratum, the likeliest first."""
    fitting = [column for column in of_kind(_unused(columns, keys), "value") if 1 < column.distinct <= column.rows / 3]
    few = [column for column in fitting if column.distinct <= min(_MOST_STRATA, column.rows / 10)]
    plainly_named, others = vocabulary.STRATA[:3], vocabulary.STRATA[3:]
    found = [column for pattern in plainly_named for column in named(fitting, pattern)]
    found += [column for pattern in others for column in named(few, rf"(meta(data)?\.)?({pattern})")]
    found += [column for pattern in plainly_named for column in named(few, rf"meta(data)?\.({pattern})")]
    return [column.path for column in found]


def _holds_its_question(path: str, columns: list[Column]) -> bool:
    """Say whether a text that ends with options is a whole prompt, and not the options alone."""
    if re.fullmatch(vocabulary.OPTION_LIST, loose(path)):
        return False
    cells = [cell for column in columns if column.path == path for cell in column.cells[:20]]
    prompts = parse_prompts([cell_text(cell, spelt_chat=True) or "" for cell in cells] or [""])
    return any(prompt.spans and prompt.question for prompt in prompts)


def _could_ask(column: Column) -> bool:
    if column.is_prose:
        return True
    is_stock = column.distinct > 1 and column.mean_length >= _SHORTEST_STOCK_QUESTION
    return is_stock and not (column.is_numeric or column.is_identifier)


def _is_aside(column: Column) -> bool:
    """Say whether a column is named as a note on the row or its answer, such as an explanation."""
    return column.is_named(vocabulary.ABOUT_THE_LABEL) or column.has_word(vocabulary.ASIDE_WORD)


def _asks(column: Column) -> bool:
    """Say whether a word of its name, or its question marks, show a column to be a question."""
    if column.kind != "value" or not column.has_sentences:
        return False
    marked = sum(cell.rstrip().endswith(("?", "？", "؟")) for cell in column.cells)
    return column.has_word("question") or 2 * marked > len(column.cells)


def _nearest(questions: list[Column], tested: list[Column]) -> list[Column]:
    """Keep the questions whose names share the most words with the tested columns' names."""
    words = {word for column in tested for word in column.words}
    shared = [len(words.intersection(column.words)) for column in questions]
    return [column for column, count in zip(questions, shared, strict=True) if count == max(shared)]


def _is_passage(column: Column, asking: list[Column], columns: list[Column]) -> bool:
    """Say whether a column is a passage, story or dialogue: by its name, or as a longer text before the question."""
    if column.kind not in ("value", "chat", "list") or not column.cells:
        return False
    if column.is_named(vocabulary.PASSAGE) and column.kind != "list":
        return _could_ask(column)
    if _is_aside(column) or column.is_identifier or not column.has_sentences:
        return False
    if column.has_word(vocabulary.SCENE_WORD):
        return True
    comes_first = bool(asking) and column.kind == "value" and columns.index(column) < columns.index(asking[0])
    is_other = column.has_word("question|prompt") or column.is_named(vocabulary.ASIDE)
    return comes_first and not is_other and column.mean_length > 2 * asking[0].mean_length


def _opening_message(keys: Keys, columns: list[Column]) -> Keys:
    """Propose the user's first message as the question, where the right answer is a whole chat."""
    for chat in of_kind(columns, "chat"):
        if chat.path == keys.get("right") and all(len(c) > 1 and c[0].get("role") == "user" for c in chat.cells):
            return {"question": f"{chat.path}.0.content"}
    return {}


def _before_the_options(keys: Keys, columns: list[Column], free: list[Column]) -> list[Column]:
    """Return the text or two before the options, whatever their names. One after them may be an explanation."""
    others = _unused(columns, {"choices": keys.get("choices") or keys.get("choices_in")})
    first = next((at for at, column in enumerate(columns) if column not in others), 0)
    # What follows an earlier list of options belongs to that list.
    first = next((at for at, c in enumerate(columns[:first]) if c.kind == "list" and at), first)
    texts = [column for column in columns[:first] if column in free and column.is_prose]
    return texts if len(texts) <= 2 and not any(numbered_sets(texts)) else []

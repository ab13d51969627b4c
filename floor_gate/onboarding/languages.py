"""A table that holds its benchmark in several languages, side by side."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace

from floor_gate.onboarding import vocabulary
from floor_gate.onboarding.profile import Column


def by_language(columns: list[Column]) -> dict[str, list[Column]]:
    """For each language, its columns and those that all share. Empty if no second language shows."""
    own = _by_name(columns) or _by_script(columns)
    taken = {column.path for members in own.values() for column in members}
    views = {}
    for language, members in own.items():
        by_path = {column.path: column for column in members}
        views[language] = [by_path.get(c.path, c) for c in columns if c.path in by_path or c.path not in taken]
    return views


def _by_name(columns: list[Column]) -> dict[str, list[Column]]:
    """Columns such as `question_de` and `question_fr`, each under its name without the language."""
    found: defaultdict[str, list[Column]] = defaultdict(list)
    for column in columns:
        tags = [word for word in column.words if re.fullmatch(vocabulary.LANGUAGE, word)]
        if len(tags) == 1 < len(column.words):
            name = re.sub(rf"^{tags[0]}[\W_]|[\W_]{tags[0]}(?![^\W_])", "", column.path, flags=re.IGNORECASE)
            found[tags[0]].append(replace(column, name=name))
    names = {column.loose_name for members in found.values() for column in members}
    if plain := [column for column in columns if column.loose_name in names]:
        found["original"] = plain
    return found if len(found) > 1 else {}


def _by_script(columns: list[Column]) -> dict[str, list[Column]]:
    found: defaultdict[str, list[Column]] = defaultdict(list)
    for column in columns:
        if column.is_prose or column.kind in ("list", "map"):
            texts = (cell.values() if isinstance(cell, dict) else cell for cell in column.cells[:30])
            letters = [char for text in texts for char in "".join(map(str, text))[:60] if char.isalpha()]
            if scripts := Counter(unicodedata.name(char, "?").split()[0].lower() for char in letters):
                script = scripts.most_common(1)[0][0]
                found["cjk" if script in ("hiragana", "katakana") else script].append(column)
    # Each needs a question and options of its own.
    return found if len(found) > 1 and all(len(members) > 1 for members in found.values()) else {}

"""Options and a key, under names that are known."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from floor_gate.data.items.cells import as_text, as_value
from floor_gate.data.items.chat import cell_text
from floor_gate.data.items.prompts import part_prompts
from floor_gate.data.readers.table import loose
from floor_gate.onboarding import vocabulary
from floor_gate.onboarding.profile import Column, best_named, named, of_kind
from floor_gate.onboarding.proposals import Keys

_FEWEST_TO_SHOW_FIXED = 10  # Rows. Fewer may have the same options by chance.


def option_sets(columns: list[Column]) -> list[list[Column]]:
    """Each is a column for each option, or one column that holds them all."""
    spread = [members for stem, members in families(columns) if re.fullmatch(vocabulary.OPTION_STEM, stem)]
    lists = named(of_kind(columns, "list", "map"), vocabulary.OPTION_LIST)
    return spread + [[column] for column in lists if any(len(cell) > 1 for cell in column.cells)]


def choices(columns: list[Column], side_files: list[str]) -> Iterator[Keys]:
    for column in named(of_kind(columns, "scores"), vocabulary.SCORED_OPTIONS):
        if all(_marks_a_right_option(cell) for cell in column.cells[:20]):
            yield {"choices": column.path}
    for options in option_sets(columns):
        keys = keys_for(options, columns)
        if not keys and not side_files and not named(columns, f"{vocabulary.KEY}|{vocabulary.MODEL_OUTPUT}"):
            keys = [column for column in columns if column.is_lettered and not column.is_identifier]
            keys = [column for column in keys if column not in options]
        for key in keys:
            yield {"choices": paths_of(options), **_key_keys(key)}
        if side_files and not keys:
            yield {"choices": paths_of(options), "key_file": side_files}


def choices_in_text(columns: list[Column]) -> Iterator[Keys]:
    for column in of_kind(columns, "value", "chat"):
        keys = keys_for([column], columns)
        cells = column.cells[:: max(1, len(column.cells) // 30)] if keys else []
        prompts = part_prompts([cell_text(cell, spelt_chat=False) or "" for cell in cells]) if cells else []
        options = [tuple(prompt.options) for prompt in prompts if prompt.spans]
        for key in keys if 2 * len(options) > len(prompts) else ():
            if len(options) >= _FEWEST_TO_SHOW_FIXED and len(set(options)) == 1:
                yield {"text": column.path, "label": key.path}
            else:
                yield {"choices_in": column.path, **_key_keys(key)}


def fixed_options_as_labels(keys: Keys, columns: list[Column]) -> Iterator[Keys]:
    """Options that every row shares, such as yes and no, are classes: only the question can leak."""
    by_path = {column.path: column for column in columns}
    paths = keys["choices"] if isinstance(keys["choices"], list) else [keys["choices"]]
    options = [by_path[path] for path in paths]
    if options[0].rows < _FEWEST_TO_SHOW_FIXED or not all(map(_is_fixed, options)):
        return
    if all(len(str(option)) == 1 and str(option).isalpha() for option in options[0].cells[0]) and len(options) == 1:
        return  # Letters stand for options that are somewhere else.
    label = {"label": keys["key"]} if "key" in keys else {"label_file": keys.get("key_file")}
    if options[0].kind == "scores":
        names = list(options[0].cells[0])
        if len(names) != 2:
            return
        label = {"label": f"{paths[0]}.{names[0]}"}
    prose = [column for column in columns if column.is_prose]
    for text in best_named(prose, (vocabulary.TEXTS[0], *vocabulary.ASKED, *vocabulary.TEXTS[1:])):
        yield {"text": text.path, **label}


def paths_of(options: list[Column]) -> str | list[str]:
    return [column.path for column in options] if len(options) > 1 else options[0].path


def families(columns: list[Column]) -> Iterator[tuple[str, list[Column]]]:
    """Columns whose names count up from A, 0 or 1 after one stem."""
    found: defaultdict[tuple[str, bool], dict[int, Column]] = defaultdict(dict)
    for column in of_kind(columns, "value", "chat"):
        name = loose(column.path)
        if (parts := re.fullmatch(vocabulary.NUMBERED, name)) and not name.isdigit():
            stem, place = parts.groups()
            found[stem, place.isdigit()][int(place) if place.isdigit() else ord(place) - ord("a") + 1] = column
    for (stem, _), members in found.items():
        if len(members) > 1 and min(members) <= 1 and max(members) - min(members) == len(members) - 1:
            yield stem.rpartition(".")[2], [members[place] for place in sorted(members)]


def keys_for(options: list[Column], columns: list[Column]) -> list[Column]:
    parent, _, own_name = options[0].path.rpartition(".")
    keys = [
        column
        for column in named(of_kind(columns, "value", "flags", "list"), vocabulary.KEY)
        if column not in options and column.path.rpartition(".")[0] in ("", parent)
        # Beside `choices.text`, a field named `label` holds the options' own labels.
        if not (own_name == "text" and column.path == f"{parent}.label" and column.kind != "flags")
    ]
    # Where a letter and a text name the same option, the letter is the one that a harness reads.
    return sorted(keys, key=lambda column: column.mean_length)


def _key_keys(key: Column) -> Keys:
    """The key, with what it takes to read a verdict such as `A>B` or `model_a`."""
    if key.kind != "value":
        return {"key": key.path}
    verdicts = sorted(cell for cell in set(key.cells) if not re.fullmatch(vocabulary.TIE, as_value(cell)))
    winner = r"([ab]) ?>+ ?[ab]|(?:model|response|output|answer|option|choice|assistant)[ _]?([a-j]|\d)"
    matches = [re.fullmatch(winner, as_value(verdict)) for verdict in verdicts]
    key_map = {verdict: (m[1] or m[2]).upper() for verdict, m in zip(verdicts, matches, strict=True) if m}
    if not verdicts or len(key_map) < len(verdicts):
        return {"key": key.path}
    has_ties = len(verdicts) < len(set(key.cells))
    return {"key": key.path, "key_map": key_map} | ({"where": {key.path: verdicts}} if has_ties else {})


def _marks_a_right_option(scores: dict[Any, Any]) -> bool:
    """A benchmark gives its right option full marks. A model's scores for the options do not."""
    return "1" in map(as_value, scores.values())


def _is_fixed(column: Column) -> bool:
    if column.kind == "value":
        return column.distinct == 1
    if column.kind == "scores":
        return len({frozenset(cell) for cell in column.cells}) == 1
    texts = (cell.values() if isinstance(cell, dict) else cell for cell in column.cells)
    return column.kind != "chat" and len({tuple(map(as_text, options)) for options in texts}) == 1

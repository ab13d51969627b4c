"""The readings that a table's column names and values suggest. `trial.py` checks them on the data."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from floor_gate.base.limits import CLASSES
from floor_gate.data.items.cells import as_text, as_value
from floor_gate.data.items.chat import cell_text
from floor_gate.data.items.labels import HIDDEN
from floor_gate.data.items.prompts import part_prompts
from floor_gate.data.readers.table import Table, loose
from floor_gate.onboarding import vocabulary
from floor_gate.onboarding.profile import Column, best_named, named, of_kind

Keys = dict[str, Any]

_MOST_ANSWER_CLASSES = 5
_FEWEST_TO_SHOW_FIXED = 10  # Rows. Fewer may have the same options by chance.


def pairs(columns: list[Column]) -> Iterator[Keys]:
    texts = [column for column in of_kind(columns, "value", "chat") if not column.is_boolean]
    lists = of_kind(columns, "list")
    wrong = named(texts, vocabulary.WRONG) or named(lists, f"({vocabulary.WRONG})s?")
    # Numbers under `correct` and `incorrect` are counts, but under `correct_answer` they are answers.
    rights = [c.path for c in named(texts, vocabulary.RIGHT) if not c.is_numeric or c.is_named(".*answer.*")]
    rights = rights or [column.path for column in named(texts, vocabulary.RIGHT_BESIDE_WRONG)]
    rights = rights or [f"{c.path}.0" for c in named(lists, f"({vocabulary.RIGHT})s?")]
    names = [column.path for column in wrong]
    numbered = len(names) > 1 and all(name[-1].isdigit() for name in names)
    for right in rights:
        for chosen in [names] if numbered else names:
            yield {"right": right, "wrong": chosen}


def option_sets(columns: list[Column]) -> list[list[Column]]:
    """Each is a column for each option, or one column that holds them all."""
    families = [members for stem, members in _families(columns) if re.fullmatch(vocabulary.OPTION_STEM, stem)]
    lists = named(of_kind(columns, "list", "map"), vocabulary.OPTION_LIST)
    return families + [[column] for column in lists if any(len(cell) > 1 for cell in column.cells)]


def choices(columns: list[Column], side_files: list[str]) -> Iterator[Keys]:
    for column in named(of_kind(columns, "scores"), vocabulary.SCORED_OPTIONS):
        if all(_marks_a_right_option(cell) for cell in column.cells[:20]):
            yield {"choices": column.path}
    for options in option_sets(columns):
        keys = _keys_for(options, columns)
        if not keys and not side_files and not named(columns, f"{vocabulary.KEY}|{vocabulary.MODEL_OUTPUT}"):
            keys = [column for column in columns if column.is_lettered and not column.is_identifier]
            keys = [column for column in keys if column not in options]
        for key in keys:
            yield {"choices": _paths(options), **_key_keys(key)}
        if side_files and not keys:
            yield {"choices": _paths(options), "key_file": side_files}


def choices_in_text(columns: list[Column]) -> Iterator[Keys]:
    for column in of_kind(columns, "value", "chat"):
        keys = _keys_for([column], columns)
        cells = column.cells[:: max(1, len(column.cells) // 30)] if keys else []
        prompts = part_prompts([cell_text(cell, spelt_chat=False) or "" for cell in cells]) if cells else []
        options = [tuple(prompt.options) for prompt in prompts if prompt.spans]
        for key in keys if 2 * len(options) > len(prompts) else ():
            if len(options) >= _FEWEST_TO_SHOW_FIXED and len(set(options)) == 1:
                yield {"text": column.path, "label": key.path}
            else:
                yield {"choices_in": column.path, **_key_keys(key)}


def choices_by_shape(columns: list[Column]) -> Iterator[Keys]:
    """Options under names that say nothing, with a key that has a value for each of them."""
    families = [
        members
        for stem, members in _families(columns)
        if not re.fullmatch(vocabulary.NOT_OPTION_STEM, stem) and all(member.is_prose for member in members)
    ]
    for options in families + [[column] for column in of_kind(columns, "list", "map")]:
        count = len(options) if len(options) > 1 else max(map(len, options[0].cells))
        for key in _keys_for(options, columns):
            if (key.is_lettered or (key.is_numeric and not _says_yes_or_no(key))) and key.distinct == count:
                yield {"choices": _paths(options), "key": key.path}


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


def named_texts(columns: list[Column]) -> list[Column]:
    """The columns whose names say that they hold the text to be labelled."""
    return best_named([column for column in columns if column.is_prose], vocabulary.TEXTS)


def labelled(columns: list[Column], side_files: list[str]) -> Iterator[Keys]:
    prose = [column for column in columns if column.is_prose]
    labels = _label_columns(columns)
    for label in labels:
        others = [column for column in prose if column is not label]
        texts = named_texts(others)
        if label.is_named(vocabulary.ANSWER):
            texts = best_named(others, (vocabulary.TEXTS[0], *vocabulary.ASKED)) or texts
        if not texts and _could_answer_a_question(label, columns):
            texts = best_named(others, vocabulary.ASKED) or (others if len(others) == 1 else [])
        for text in texts:
            yield {"text": text.path, "label": label.path}
    if side_files and not labels:
        for text in named_texts(prose) or (prose if len(prose) == 1 else []):
            yield {"text": text.path, "label_file": side_files}


def starts_with_a_key(columns: list[Column]) -> bool:
    """Whether the last column holds letters, and is named by one."""
    return any(column.is_named("[a-j]") and column.is_lettered for column in columns[-1:])


def may_lack_header(columns: list[Column]) -> bool:
    """Whether a column's name looks like one of its values."""
    return any(
        (column.is_categorical and column.path in column.cells) or re.fullmatch("[A-Ja-j01]", column.path.strip())
        for column in columns
    )


def headerless(table: Table, columns: list[Column]) -> Iterator[Keys]:
    names = table.names
    if not all(name.isdigit() for name in names):
        return
    if len(names) >= 4:
        # MMLU's shape: a question, its options, and a letter that names one.
        letters = set("abcdefghij"[: len(names) - 2])
        keys = {str(cell).strip().lower() for cell in table.columns[names[-1]]}
        # If the last letter never occurs in many rows, a middle column may not be an option.
        if keys <= letters and (max(letters) in keys or (len(table) < 20 and len(letters) == 4)):
            yield {"header": False, "choices": names[1:-1], "key": names[-1], "question": names[0]}
    prose = [column for column in columns if column.is_prose]
    labels = [column for column in columns if column.is_boolean]
    if len(columns) == 2:
        labels = [column for column in columns if _holds_few_answers(column)]
    # A label that the first row alone has is a header after all.
    if len(prose) == len(labels) == 1 and labels[0].cells.count(labels[0].cells[0]) > 1:
        yield {"header": False, "text": prose[0].path, "label": labels[0].path}


def labelled_by_shape(columns: list[Column]) -> Iterator[Keys]:
    """Readings to offer when the names say nothing."""
    labels = [column for column in columns if column.is_boolean]
    labels = labels or [column for column in columns if column.is_categorical and column.distinct > 1]
    for label in labels[:2]:
        for text in [column for column in columns if column.is_prose and column is not label][:4]:
            yield {"text": text.path, "label": label.path}


def _paths(options: list[Column]) -> str | list[str]:
    return [column.path for column in options] if len(options) > 1 else options[0].path


def _families(columns: list[Column]) -> Iterator[tuple[str, list[Column]]]:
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


def _keys_for(options: list[Column], columns: list[Column]) -> list[Column]:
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


def _label_columns(columns: list[Column]) -> list[Column]:
    scalars = [column for column in columns if column.kind == "value"]
    # A column with such a name is the label even if it is unusable: no lesser one may stand in for it.
    if labels := best_named(scalars, vocabulary.LABELS):
        return [column for column in labels if _holds_classes(column)]
    answers = [column for column in named(scalars, vocabulary.ANSWER) if _holds_few_answers(column)]
    flags = [column for column in scalars if column.is_boolean]
    notes = named(flags, vocabulary.YES_OR_NO) if named_texts(columns) and not _free_answers(columns) else []
    if labels := answers or named(flags, vocabulary.JUDGEMENT) or notes:
        return labels
    # A text and a yes or no, with nothing else in the file, whatever their names.
    rest = [column for column in columns if not column.is_identifier]
    return [column for column in rest if column.is_boolean and len(rest) == 2]


def _free_answers(columns: list[Column]) -> list[Column]:
    return [column for column in named(columns, vocabulary.ANSWER) if column.cells and not _holds_few_answers(column)]


def _could_answer_a_question(label: Column, columns: list[Column]) -> bool:
    """Letters are keys to options that were not found, and many numbers are free answers."""
    if label.is_lettered:
        return False
    if named(columns, "|".join(vocabulary.ASKED)) and label.is_numeric and label.distinct > 2 * _MOST_ANSWER_CLASSES:
        return False
    # Beside the real answer, a column such as `class` is a topic.
    return label.is_named(vocabulary.LABELS[0]) or not _free_answers(columns)


def _holds_classes(column: Column) -> bool:
    many_but_common = column.distinct <= min(CLASSES.most, column.rows / 10)
    return bool(column.values - HIDDEN) and (column.is_categorical or many_but_common) and not column.is_fractional


def _holds_few_answers(column: Column) -> bool:
    """Yes and no, or a few words, as opposed to free answers that happen to repeat."""
    if column.is_boolean:
        return True
    if not 1 < column.distinct <= min(_MOST_ANSWER_CLASSES, column.rows / 5) or column.is_lettered:
        return False
    counted_from_zero = column.values == set(map(str, range(column.distinct)))
    return not column.is_numeric or (counted_from_zero and column.is_named("targets?"))


def _says_yes_or_no(column: Column) -> bool:
    return column.is_boolean and not any(cell[0].isdigit() for cell in column.cells)

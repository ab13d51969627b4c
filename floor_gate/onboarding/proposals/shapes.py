"""Readings that the values suggest, where the names say nothing or are in another language."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from floor_gate.onboarding import vocabulary
from floor_gate.onboarding.profile import Column, named, of_kind
from floor_gate.onboarding.proposals import Keys
from floor_gate.onboarding.proposals.choices import families, keys_for, paths_of
from floor_gate.onboarding.proposals.labelled import named_texts


def choices_by_shape(columns: list[Column]) -> Iterator[Keys]:
    """Options under names that say nothing, with a key that has a value for each of them."""
    # Beside a `claim`, two columns of evidence and a label of 0 or 1 are no options. Letters leave no such doubt.
    letters_only = bool(named_texts(columns))
    likely = [
        members for stem, members in _prose_families(columns) if not re.fullmatch(vocabulary.NOT_OPTION_STEM, stem)
    ]
    for options in likely + ([] if letters_only else [[column] for column in of_kind(columns, "list", "map")]):
        for key in _fitting_keys(options, columns):
            is_telling = key.is_named(vocabulary.KEY) or key.distinct > 2
            if key.is_lettered or (is_telling and not letters_only):
                yield {"choices": paths_of(options), "key": key.path}


def offered_choices(columns: list[Column]) -> Iterator[Keys]:
    """Any family of texts with a column that could be its key. Of two, the key may name the wrong one."""
    for _, options in _prose_families(columns):
        for key in _fitting_keys(options, columns):
            keys = {"choices": paths_of(options), "key": key.path}
            yield keys
            if len(options) == 2:
                first, second = sorted(key.values)
                yield keys | {"key_map": {second: "A", first: "B"}}


def offered_pairs(columns: list[Column]) -> Iterator[Keys]:
    """Two texts whose names differ in one word, such as `sent_more` and `sent_less`, either way round."""
    by_stem: defaultdict[str, list[str]] = defaultdict(list)
    for column in columns:
        words = re.split(r"[\s_.-]+", column.path.casefold())
        if column.is_prose and column.has_sentences and len(words) > 1:
            by_stem[" ".join([*words[:-1], "*"])].append(column.path)
            by_stem[" ".join(["*", *words[1:]])].append(column.path)
    for paths in by_stem.values():
        if len(paths) == 2:
            yield {"right": paths[0], "wrong": paths[1]}
            yield {"right": paths[1], "wrong": paths[0]}


def offered_labels(columns: list[Column]) -> Iterator[Keys]:
    labels = [column for column in columns if column.is_boolean]
    labels = labels or [column for column in columns if column.is_categorical and column.distinct > 1]
    for label in labels[:2]:
        for text in [column for column in columns if column.is_prose and column is not label][:4]:
            yield {"text": text.path, "label": label.path}


def _prose_families(columns: list[Column]) -> list[tuple[str, list[Column]]]:
    return [(stem, members) for stem, members in families(columns) if all(member.is_prose for member in members)]


def _fitting_keys(options: list[Column], columns: list[Column]) -> list[Column]:
    """Those that are named as keys. For a family in a table that has none, any column that counts its members."""
    count = len(options) if len(options) > 1 else max(map(len, options[0].cells))
    keys = keys_for(options, columns)
    if len(options) > 1 and not named(columns, f"{vocabulary.KEY}|{vocabulary.MODEL_OUTPUT}"):
        counts = [frozenset(map(str, range(base, base + count))) for base in (0, 1)]
        roles = (vocabulary.SCORE, vocabulary.YES_OR_NO, *vocabulary.STRATA)
        keys = [column for column in columns if column.is_lettered or column.values in counts]
        keys = [key for key in keys if not key.is_identifier and not any(map(key.is_named, roles))]
    places = [key for key in keys if key.is_lettered or (key.is_numeric and not _says_yes_or_no(key))]
    return [key for key in places if key.distinct == count]


def _says_yes_or_no(column: Column) -> bool:
    return column.is_boolean and not any(cell[0].isdigit() for cell in column.cells)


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

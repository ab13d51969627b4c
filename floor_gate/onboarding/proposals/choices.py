"""Options and a key, under names that are known."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from floor_gate.data.items.cells import as_text, as_value
from floor_gate.data.items.chat import cell_text
from floor_gate.data.items.prompts import part_prompts
from floor_gate.data.readers.table import loose
from floor_gate.onboarding import vocabulary
from floor_gate.onboarding.profile import Column, best_named, named, of_kind
from floor_gate.onboarding.proposals import Keys
from floor_gate.onboarding.proposals.labelled import named_texts

_FEWEST_TO_SHOW_FIXED = 10  # Rows. Fewer may have the same options by chance.
Cells = Callable[[str], list[Any]]  # All the cells of a column, by its path.

_MOST_VALUES = 21  # Each is spelt out in `key_map`.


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


def score_sets(columns: list[Column]) -> list[list[Column]]:
    """A column of numbers for each option, such as `score_0` and `score_1`, or `winner_a` and `winner_b`."""
    sizes = {len(options) for options in option_sets(columns)}
    return [
        members
        for stem, members in families(columns)
        if re.fullmatch(vocabulary.MERIT, stem) and len(members) in sizes
        if all(member.is_numeric or member.is_boolean for member in members)
    ]


def by_scores(columns: list[Column], cells: Cells) -> Iterator[Keys]:
    """The first score serves as the key, if each of its values always goes with the same winner."""
    for options in _two_options(columns):
        for scores in score_sets(columns):
            if len(scores) == 2 and (key := _score_as_key(scores, named(columns, vocabulary.TIED), cells)):
                yield {"choices": paths_of(options), **key}


def by_sign(columns: list[Column]) -> Iterator[Keys]:
    """Both ways round, since nothing says which option a preference below 0 favours."""
    for options in _two_options(columns):
        for column in named(columns, vocabulary.PREFERENCE):
            numbers = {value: _number(value) or 0 for value in column.values}
            if column.is_numeric and len(numbers) <= _MOST_VALUES and min(numbers.values()) < 0 < max(numbers.values()):
                for below, above in ("AB", "BA"):
                    winners = {value: below if n < 0 else above if n > 0 else None for value, n in numbers.items()}
                    yield {"choices": paths_of(options), **_mapped(column, winners)}


def _two_options(columns: list[Column]) -> list[list[Column]]:
    return [options for options in option_sets(columns) if len(options) == 2]


def _score_as_key(scores: list[Column], tie_flags: list[Column], cells: Cells) -> Keys | None:
    firsts, seconds = (list(map(as_value, cells(column.path))) for column in scores)
    ties = list(map(as_value, cells(tie_flags[0].path))) if tie_flags else ["0"] * len(firsts)
    if not set(ties) <= {"0", "1"}:
        return None
    winners: dict[str, str | None] = {}
    for first, second in {
        (first, second) for first, second, tie in zip(firsts, seconds, ties, strict=True) if tie == "0"
    }:
        own, other = _number(first), _number(second)
        if own is None or other is None:
            return None
        winner = "A" if own > other else "B" if own < other else None
        if winners.setdefault(first, winner) != winner:
            return None
    if len(winners) > _MOST_VALUES or not any(winners.values()):
        return None
    keys = _mapped(scores[0], winners)
    return keys | {"where": keys.get("where", {}) | {tie_flags[0].path: ["0"]}} if tie_flags else keys


def _mapped(key: Column, winners: dict[str, str | None]) -> Keys:
    """Rows whose value has no winner are ties, and are left out."""
    key_map = {value: winner for value in sorted(winners) if (winner := winners[value])}
    has_ties = len(key_map) < len(winners)
    return {"key": key.path, "key_map": key_map} | ({"where": {key.path: list(key_map)}} if has_ties else {})


def _number(value: str) -> float | None:
    try:
        return float(value.replace(",", "."))
    except ValueError:
        return None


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

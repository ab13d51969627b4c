"""Finding out how a file is to be read. A doubt is reported, never resolved."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from floor_gate.base.compression import without_compression_suffix
from floor_gate.base.errors import FloorGateError, SeveralTablesError
from floor_gate.base.text import listing, quote
from floor_gate.data.harness import harness_keys
from floor_gate.data.items.labels import HIDDEN
from floor_gate.data.readers.table import Request, loose
from floor_gate.data.sources.source import DataFile
from floor_gate.data.sources.stores import Store
from floor_gate.onboarding import vocabulary
from floor_gate.onboarding.discover import SPLIT_OF_WORD
from floor_gate.onboarding.profile import Column, best_named, named, of_kind
from floor_gate.onboarding.proposals import Keys, choices, labelled
from floor_gate.onboarding.proposals.choices import option_sets, score_sets
from floor_gate.onboarding.rivals import Guess, in_parts, judged, working
from floor_gate.onboarding.trial import Fit, Shards, problem_of, try_reading
from floor_gate.onboarding.untested import with_warnings

_MOST_TABLES = 100
_SIDE_ENDINGS = ("-labels.lst", "_labels.lst", "-labels.txt", "_labels.txt", ".labels")
_ABOUT_ANSWERS = "|".join(
    (vocabulary.KEY, vocabulary.RIGHT, vocabulary.SCORED_OPTIONS, vocabulary.ANSWER, *vocabulary.LABELS, "questions")
)


def guess_columns(paths: list[str], store: Store, given: Mapping[str, Any] | None = None) -> Guess:
    """From the first shard, then tried on them all. `given` are keys that are already settled."""
    given = given or {}
    request = Request(
        paths[0], (), given.get("rows"), given.get("header", True), given.get("encoding"), given.get("private", False)
    )
    return _guess(Shards(paths, store, request, DataFile(paths[0], store.read(paths[0]))), given)


def _guess(shards: Shards, given: Mapping[str, Any]) -> Guess:
    try:
        rows_key = shards.first.rows_key
    except SeveralTablesError as error:
        names = worth_reading(shards.first_file.data, error.names)
        if len(names) > _MOST_TABLES:
            raise
        tables = {name: _inside(shards.table_at(name), given) for name in names}
        return in_parts("it holds several tables", tables)
    if shards.request.header and "header" not in given and labelled.starts_with_structures(shards.first):
        bare = {"header": False}
        return _guess(shards.without_header, {**given, **bare}).with_keys(bare)
    if keys := harness_keys(shards.first):
        tried = try_reading(keys, shards, given)
        return (
            Guess(with_warnings(tried, []))
            if isinstance(tried, Fit)
            else Guess(doubt=tried.problem, offers=tried.offers)
        )
    found = {"rows": rows_key} if rows_key and "rows" not in given else {}
    guess = _divided(shards, {**given, **found}) or _undivided(shards, {**given, **found})
    return guess.with_keys(found)


def _inside(shards: Shards, given: Mapping[str, Any]) -> Guess:
    """For rows that sit somewhere inside a file."""
    rows = {"rows": shards.request.rows}
    try:
        return _guess(shards, {**given, **rows}).with_keys(rows)
    except FloorGateError as error:
        return Guess(doubt=problem_of(error, shards.paths[0]))


def _divided(shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    """Training and test rows in one file are two splits."""
    for column in named(shards.columns, vocabulary.DIVIDER) if "where" not in given else ():
        if column.is_categorical and len(column.values & SPLIT_OF_WORD.keys()) > 1:
            wheres = {value: {"where": {column.path: [value]}} for value in sorted(column.values)}
            parts = {value: _undivided(shards, {**given, **where}).with_keys(where) for value, where in wheres.items()}
            if any(part.fit for part in parts.values()):
                return in_parts(f"its column {quote(column.path)} divides it into {listing(parts)}", parts)
    return None


def _undivided(shards: Shards, given: Mapping[str, Any]) -> Guess:
    columns = shards.columns
    side_files = _side_files(shards.paths, shards.store)
    # The first row of a file like MMLU's may hold options such as "Right" and "Wrong", which look like names.
    guess = _without_header(shards, given) if labelled.starts_with_a_key(columns) else None
    guess = guess or _with_options(shards, given, side_files)
    if guess is None or not guess.fit:
        guess = _nested(shards, given) or _side_by_side(shards, given) or guess
    if not (guess and (guess.fit or guess.parts)) and (signed := list(choices.by_sign(columns))):
        doubt = f"the sign of {quote(signed[0]['key'])} says which option is better, but not which sign is for which"
        guess = Guess(doubt=doubt, offers=working(signed, shards, given))
    guess = guess or _without_header(shards, given) or _with_unnamed_options(shards, given)
    if guess is None and not (choices.option_sets(columns) and named(columns, vocabulary.KEY)):
        guess = _labelled(shards, given, side_files)
    # What a model wrote may itself be the text that people labelled.
    text = guess.fit.keys.get("text") if guess and guess.fit else None
    outputs = model_outputs(columns, text)
    if guess and guess.fit:
        # A grade of a model's answer is no label to test, even in a file that the user named.
        if outputs and re.fullmatch(vocabulary.GRADE, guess.fit.keys.get("label", "").replace("_", "").lower()):
            return Guess(doubt=outputs, offers=guess.readings)
        return replace(guess, model_outputs=outputs)
    if guess and not guess.parts and (reason := outputs or hidden_answers(columns)):
        return Guess(doubt=reason)
    return guess or _unknown(shards, given)


def _labelled(shards: Shards, given: Mapping[str, Any], side_files: list[str]) -> Guess | None:
    guess = judged(list(labelled.labelled(shards.columns, side_files)), shards, given)
    texts = list(dict.fromkeys(keys["text"] for keys in guess.offers)) if guess else []
    if guess is None or len(texts) < 2:
        return guess
    offers = working(list(choices.offered_choices(shards.columns)), shards, given) + guess.offers
    return Guess(doubt=f"it is not clear which of {listing(map(quote, texts))} the label is about", offers=offers)


def _unknown(shards: Shards, given: Mapping[str, Any]) -> Guess:
    """For a table that no reading is sure to fit."""
    columns = shards.columns
    if reason := model_outputs(columns) or hidden_answers(columns):
        return Guess(doubt=reason)
    as_labels = list(choices.offered_labels(columns))
    if offers := working(list(choices.offered_choices(columns)), shards, given):
        key, options = quote(offers[0]["key"]), listing(map(quote, offers[0]["choices"]))
        doubt = f"{key} may name the right one of {options}, or a wrong one, or be a label of another kind"
        return Guess(doubt=doubt, offers=offers + as_labels)
    if reason := untestable(columns):
        return Guess(doubt=reason)
    doubt = f"its columns ({listing(map(quote, shards.first.names), 8)}) fit no known shape by their names and values"
    return Guess(doubt=doubt, offers=working(list(choices.offered_pairs(columns)), shards, given) + as_labels)


def _with_options(shards: Shards, given: Mapping[str, Any], side_files: list[str]) -> Guess | None:
    """The first kind of reading that works; failing that, the first that was tried."""
    failed = None
    for readings in _option_readings(shards, side_files):
        guess = judged(readings, shards, given)
        if guess and (guess.fit or guess.parts):
            return guess
        failed = failed or guess
    return failed


def _option_readings(shards: Shards, side_files: list[str]) -> Iterator[list[Keys]]:
    columns = shards.columns
    yield list(choices.pairs(columns))
    keyed = list(choices.choices(columns, side_files))
    yield [as_labels for keys in keyed for as_labels in choices.fixed_options_as_labels(keys, columns)]
    yield keyed
    yield list(choices.choices_in_text(columns))
    if not keyed:
        yield list(choices.by_scores(columns, shards.cells))


def _nested(shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    outer = given.get("rows")
    for column in of_kind(shards.columns, "rows") if "*" not in (outer or "") else ():
        inner = [other for other in shards.columns if other.path.startswith(f"{column.path}.")]
        if named(inner, rf".*\.({vocabulary.KEY}|{vocabulary.RIGHT})") and len(inner) > 1:
            guess = _inside(shards.nested_at(f"{outer}.*.{column.path}" if outer else f"*.{column.path}"), given)
            # Labelled rows inside a row are more often its annotations or evidence than the benchmark.
            if guess.fit and guess.fit.split.layout.has_options:
                return guess
    return None


def _side_by_side(shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    """Several questions in a row, as one list of questions, one of their options and one of their keys."""
    outer, lists = given.get("rows"), of_kind(shards.columns, "list", "flags")
    grids = named(of_kind(shards.columns, "grid"), vocabulary.OPTION_LIST)
    if "*" in (outer or "") or not grids or not named(lists, vocabulary.KEY):
        return None
    path = (best_named(lists, vocabulary.QUESTIONS) or grids)[0].path
    return _inside(shards.nested_at(f"{outer}.*.{path}" if outer else f"*.{path}"), given)


def _without_header(shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    bare = shards
    if shards.request.header:
        if "header" in given or not labelled.may_lack_header(shards.columns):
            return None
        bare = shards.without_header
    return judged(list(labelled.headerless(bare.first, bare.columns)), bare, given)


def _with_unnamed_options(shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    guess = judged(list(choices.choices_by_shape(shards.columns)), shards, given)
    if guess is None or guess.fit is None:
        return guess if guess and guess.offers and not guess.parts else None
    keys = guess.fit.keys
    if next(column for column in shards.columns if column.path == keys["key"]).is_boolean:
        doubt = f"{quote(keys['key'])} may be the place of the right option, or a yes or no about the first"
        return Guess(doubt=doubt, offers=[keys | {"key_map": {"1": "A", "0": "B"}}, keys])
    return guess


def _side_files(paths: list[str], store: Store) -> list[str]:
    for ending in _SIDE_ENDINGS:
        sides = [posixpath.splitext(without_compression_suffix(path))[0] + ending for path in paths]
        if all(store.match(side) == [side] for side in sides):
            return sides
    return []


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


def model_outputs(columns: list[Column], text: str | None = None) -> str | None:
    """The reason to take the table for the log of a run, if there is one."""
    marks = [column for column in named(columns, vocabulary.MODEL_OUTPUT) if column.cells and column.path != text]
    grades = [column for column in named(columns, vocabulary.GRADE) if column.values and column.values <= {"0", "1"}]
    # A grade alone may be a benchmark's label. Beside a model's name, or a reference and a response, it is a result.
    reference_and_response = (
        len(named(columns, rf"{vocabulary.ANSWER}|gold|label|\w*response|completion|model(output|answer)")) > 1
    )
    if named(columns, vocabulary.MODEL) or reference_and_response:
        marks += grades
    return f"it holds a model's outputs ({_names(marks)}), not a benchmark" if marks else None


def hidden_answers(columns: list[Column]) -> str | None:
    keys = [c for c in columns if c.kind == "value" and c.is_named(f"{vocabulary.KEY}|{vocabulary.LABELS[0]}")]
    if keys and all(column.values <= HIDDEN for column in keys):
        return f"its answers are hidden: no row has one in {_names(keys)}"
    return None


def untestable(columns: list[Column]) -> str | None:
    """For a table that no reading fits. None if it may be a benchmark with unusual names."""
    answers = [column for column in named(columns, f"{vocabulary.ANSWER}|{vocabulary.LABELS[0]}") if column.cells]
    options = [found for found in option_sets(columns) if found[0] not in answers]
    if options and not named(columns, vocabulary.KEY):
        if compared := score_sets(columns):
            return (
                f"only comparing {_names(compared[0])} tells which option is right, and a key must be one column. "
                "To test it, add a column `answer` with the better option's letter, and remove the ties"
            )
        return (
            f"it has options ({_names(options[0])}), but no column was found that says which is right. "
            "If one does, name it with --key, and the options with --choices"
        )
    if not any(column.is_prose or column.kind != "value" for column in columns):
        if all(column.is_numeric or column.is_boolean for column in of_kind(columns, "value")):
            return "it holds only numbers, such as scores, and no text to test"
        return "it has no column of varied texts to test"
    if keys := [column for column in named(columns, vocabulary.KEY) if column.is_lettered]:
        return f"{_names(keys)} holds the letters of options, but the options' texts were not found"
    if scores := [c for c in answers if c.is_fractional and c.is_named(vocabulary.LABELS[0])]:
        return f"{_names(scores)} holds scores, not classes"
    if several := named(of_kind(answers, "list", "flags"), vocabulary.LABELS[0]):
        return f"{_names(several)} holds a list of labels for each row, and only one can be tested"
    if named(columns, f"({vocabulary.WRONG})s?"):
        return None
    if grids := named(of_kind(columns, "grid"), vocabulary.OPTION_LIST):
        return f"{_names(grids)} holds several sets of options in each row, and no list of keys was found to match"
    if free := [column for column in answers if not column.is_boolean and column.distinct != 1]:
        return f"{_names(free[:1])} holds free answers, with no wrong options or few classes to tell them from"
    scores = [column for column in named(columns, vocabulary.SCORE) if column.is_numeric]
    if scores and not any(column.is_boolean for column in columns):
        return f"{_names(scores[:1])} holds scores, not classes"
    return None


def _names(columns: list[Column]) -> str:
    return listing((quote(column.path) for column in columns), 4)

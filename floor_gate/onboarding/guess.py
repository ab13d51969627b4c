"""Finding out how a file is to be read. A doubt is reported, never resolved."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from floor_gate.base.compression import without_compression_suffix
from floor_gate.base.errors import FloorGateError, SeveralTablesError
from floor_gate.base.text import listing, quote
from floor_gate.data.harness import harness_keys
from floor_gate.data.readers.table import Request
from floor_gate.data.sources.source import DataFile
from floor_gate.data.sources.stores import Store
from floor_gate.onboarding import reasons, vocabulary
from floor_gate.onboarding.profile import best_named, named, of_kind
from floor_gate.onboarding.proposals import Keys, choices, headerless, labelled, shapes, winners
from floor_gate.onboarding.rivals import Guess, in_parts, judged, working
from floor_gate.onboarding.split_words import SPLIT_OF_WORD
from floor_gate.onboarding.tables import worth_reading
from floor_gate.onboarding.trial import Fit, Shards, problem_of, try_reading
from floor_gate.onboarding.untested import with_warnings

_MOST_TABLES = 100
_SIDE_ENDINGS = ("-labels.lst", "_labels.lst", "-labels.txt", "_labels.txt", ".labels")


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
    if shards.request.header and "header" not in given and headerless.starts_with_structures(shards.first):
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
    guess = _without_header(shards, given) if headerless.starts_with_a_key(columns) else None
    guess = guess or _with_options(shards, given, side_files)
    if guess is None or not guess.fit:
        guess = _nested(shards, given) or _side_by_side(shards, given) or guess
    if not (guess and (guess.fit or guess.parts)) and (signed := list(winners.by_sign(columns))):
        doubt = f"the sign of {quote(signed[0]['key'])} says which option is better, but not which sign is for which"
        guess = Guess(doubt=doubt, offers=working(signed, shards, given))
    guess = guess or _without_header(shards, given) or _with_unnamed_options(shards, given)
    if guess is None and not (choices.option_sets(columns) and named(columns, vocabulary.KEY)):
        guess = _labelled(shards, given, side_files)
    # What a model wrote may itself be the text that people labelled.
    text = guess.fit.keys.get("text") if guess and guess.fit else None
    outputs = reasons.model_outputs(columns, text)
    if guess and guess.fit:
        # A grade of a model's answer is no label to test, even in a file that the user named.
        if outputs and re.fullmatch(vocabulary.GRADE, guess.fit.keys.get("label", "").replace("_", "").lower()):
            return Guess(doubt=outputs, offers=guess.readings)
        return replace(guess, model_outputs=outputs)
    if guess and not guess.parts and (reason := outputs or reasons.hidden_answers(columns)):
        return Guess(doubt=reason)
    return guess or _unknown(shards, given)


def _labelled(shards: Shards, given: Mapping[str, Any], side_files: list[str]) -> Guess | None:
    guess = judged(list(labelled.labelled(shards.columns, side_files)), shards, given)
    texts = list(dict.fromkeys(keys["text"] for keys in guess.offers)) if guess else []
    if guess is None or len(texts) < 2:
        return guess
    offers = working(list(shapes.offered_choices(shards.columns)), shards, given) + guess.offers
    return Guess(doubt=f"it is not clear which of {listing(map(quote, texts))} the label is about", offers=offers)


def _unknown(shards: Shards, given: Mapping[str, Any]) -> Guess:
    """For a table that no reading is sure to fit."""
    columns = shards.columns
    if reason := reasons.model_outputs(columns) or reasons.hidden_answers(columns):
        return Guess(doubt=reason)
    as_labels = list(shapes.offered_labels(columns))
    if offers := working(list(shapes.offered_choices(columns)), shards, given):
        key, options = quote(offers[0]["key"]), listing(map(quote, offers[0]["choices"]))
        doubt = f"{key} may name the right one of {options}, or a wrong one, or be a label of another kind"
        return Guess(doubt=doubt, offers=offers + as_labels)
    if reason := reasons.untestable(columns):
        return Guess(doubt=reason)
    doubt = f"its columns ({listing(map(quote, shards.first.names), 8)}) fit no known shape by their names and values"
    return Guess(doubt=doubt, offers=working(list(shapes.offered_pairs(columns)), shards, given) + as_labels)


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
    yield list(shapes.pairs(columns))
    keyed = list(choices.choices(columns, side_files))
    yield [as_labels for keys in keyed for as_labels in choices.fixed_options_as_labels(keys, columns)]
    yield keyed
    yield list(choices.choices_in_text(columns))
    if not keyed:
        yield list(winners.by_scores(columns, shards.cells))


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
        if "header" in given or not headerless.may_lack_header(shards.columns):
            return None
        bare = shards.without_header
    return judged(list(headerless.headerless(bare.first, bare.columns)), bare, given)


def _with_unnamed_options(shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    guess = judged(list(shapes.choices_by_shape(shards.columns)), shards, given)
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

"""Finding out how a file is to be read. A doubt is reported, never resolved."""

from __future__ import annotations

import json
import operator
import re
import statistics
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, reduce
from typing import Any

from floor_gate.core.errors import FloorGateError, MissingColumnError, SeveralTablesError
from floor_gate.core.text import listing, quote
from floor_gate.data.harness import harness_keys
from floor_gate.data.readers.json_rows import declared_path, holds_rows
from floor_gate.data.readers.table import ANY_DEPTH, ID, Request, loose
from floor_gate.data.sources.shards import require_every_shard
from floor_gate.data.sources.source import DataFile
from floor_gate.data.sources.stores import Store
from floor_gate.discover.columns import labelled, reasons, vocabulary, winners
from floor_gate.discover.columns.choices import choices
from floor_gate.discover.columns.fit import Guess, Shards, problem_of, try_reading
from floor_gate.discover.columns.options import option_sets
from floor_gate.discover.columns.pairs import pairs, without_baseless_pairs
from floor_gate.discover.columns.profile import NEARLY_ALL, Column, best_named, named, of_kind
from floor_gate.discover.columns.proposal import NAME, SURE, WORD, Proposal
from floor_gate.discover.columns.rivals import best_reading, doubtful_readings, in_parts
from floor_gate.discover.columns.sides import side_keys
from floor_gate.discover.files import SPLIT_OF_WORD
from floor_gate.discover.untested import with_warnings
from floor_gate.stats.methods.results import FLOOR_UNITS

_MOST_TABLES = 100
_LONG_TABLE = 50  # Rows. So many are read whatever their fields are called.
_FEWEST_LISTS = 3  # Two may well be two benchmarks.
_DEEPEST = 3  # Lists of rows inside rows.
_ABOUT_ANSWERS = "|".join(
    (vocabulary.KEY, vocabulary.RIGHT, vocabulary.SCORED_OPTIONS, vocabulary.ANSWER, *vocabulary.LABELS, "questions")
)


def guess_columns(paths: list[str], store: Store, given: Mapping[str, Any] | None = None) -> Guess:
    """Guess a reading from the first shard, and try it on them all. `given` are keys that are already settled."""
    given = given or {}
    require_every_shard(paths)
    request = Request(
        paths[0], (), given.get("rows"), given.get("header", True), given.get("encoding"), given.get("private", False)
    )
    return _guess(Shards(paths, store, request, DataFile(paths[0], store.read(paths[0]))), given)


def _guess(shards: Shards, given: Mapping[str, Any]) -> Guess:
    try:
        rows_key = shards.first.rows_key
    except SeveralTablesError as error:
        if whole := _under_ids(shards, error.names, given):
            return whole
        names = worth_reading(shards.first_file.data, error.names)
        if len(names) > _MOST_TABLES:
            raise
        tables = {name: _inside(shards.table_at(name), given) for name in names}
        return in_parts("it holds several tables", tables)
    if shards.request.header and "header" not in given and labelled.starts_with_structures(shards.first):
        bare = {"header": False}
        return _guess(shards.without_header, {**given, **bare}).with_keys(bare)
    cells = (cell for column in shards.first.columns.values() for cell in column if cell is not None)
    if all(map(holds_rows, cells)) and (whole := _under_ids(shards, shards.first.names, given)):
        return whole  # What looked like columns were more ids.
    if keys := harness_keys(shards.first):
        tried = try_reading(keys, shards, given)
        return Guess(with_warnings(tried.fit, [])) if tried.fit else tried
    found = {"rows": rows_key} if rows_key and "rows" not in given else {}
    guess = _divided(shards, {**given, **found}) or _undivided(shards, {**given, **found})
    return guess.with_keys(found)


def _inside(shards: Shards, given: Mapping[str, Any]) -> Guess:
    """Guess the reading of rows that sit somewhere inside a file. An error becomes a doubt."""
    rows = {"rows": shards.request.rows}
    try:
        return _guess(shards, {**given, **rows}).with_keys(rows)
    except FloorGateError as error:
        return Guess(doubt=problem_of(error, shards.paths[0]))


def _under_ids(shards: Shards, names: list[str], given: Mapping[str, Any]) -> Guess | None:
    """Guess one reading for all the rows of a JSON object, if they lie in several lists that are too small alone."""
    is_a_split = "|".join((vocabulary.LANGUAGE, *SPLIT_OF_WORD))
    if shards.request.rows or any(re.fullmatch(is_a_split, name.rpartition(".")[2].lower()) for name in names):
        return None
    whole = shards.table_at(ANY_DEPTH)
    try:
        ids = list(zip(*(cells for name, cells in whole.first.columns.items() if name.startswith(ID)), strict=True))
    except FloorGateError:
        return None  # It is a workbook.
    sizes = Counter(ids)
    fields = [c for c in whole.columns if not c.path.startswith(ID) and len(c.cells) >= NEARLY_ALL * c.rows]
    if len(fields) < 2 or len(sizes) < _FEWEST_LISTS or statistics.median(sizes.values()) >= FLOOR_UNITS:
        return None
    guess = _inside(whole, given)
    if guess.fit and not guess.fit.split.layout.has_options and len(sizes) <= _MOST_TABLES:
        split = guess.fit.split
        classes = Counter(key for key, _ in set(zip(map(ids.__getitem__, split.rows), split.labels, strict=True)))
        if 1 < max(classes.values()) < len(split.classes):
            return None  # They are tasks with labels of their own.
    return guess if guess.readings else None


def _divided(shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    """Guess each split of a file in which a column tells training rows from test rows, if it is such a file."""
    for column in named(shards.columns, vocabulary.DIVIDER) if "where" not in given else ():
        if column.is_categorical and len(column.values & SPLIT_OF_WORD.keys()) > 1:
            wheres = {value: {"where": {column.path: [value]}} for value in sorted(column.values)}
            parts = {value: _undivided(shards, {**given, **where}).with_keys(where) for value, where in wheres.items()}
            if any(part.fit for part in parts.values()):
                return in_parts(f"its column {quote(column.path)} divides it into {listing(parts)}", parts)
    return None


def _undivided(shards: Shards, given: Mapping[str, Any]) -> Guess:
    guesses = {name: _of_columns(shards, view, given) for name, view in by_language(shards.columns).items()}
    texts = [guess.fit.split.texts for guess in guesses.values() if guess.fit]
    if len(texts) == len(guesses) > 1 and texts[0] != texts[1]:
        return in_parts(f"it holds {listing(guesses)} texts side by side", guesses)
    return _of_columns(shards, shards.columns, given)


def _of_columns(shards: Shards, columns: list[Column], given: Mapping[str, Any]) -> Guess:
    # The first row of a file like MMLU's may hold options such as "Right" and "Wrong", which look like names.
    guess = _without_header(shards, given) if labelled.starts_with_a_key(columns) else None
    proposals = [] if guess else _proposals(shards, columns, given)
    guess = guess or best_reading(proposals, shards, columns, given)
    if not (guess and (guess.parts or (guess.fit and guess.fit.split.layout.has_options))):
        # The rows may be other than they seem: inside these, or with the first among them.
        others = [_nested(shards, given), _side_by_side(shards, proposals, given), _without_header(shards, given)]
        # Labelled rows inside a labelled row are its annotations or its evidence.
        if guess and guess.fit and others[0] and all("text" in keys for keys in others[0].readings):
            others.pop(0)
        guess = _best([*others, guess])
    # What a model wrote may itself be the text that people labelled.
    outputs = reasons.model_outputs(columns, guess.fit.keys.get("text") if guess and guess.fit else None)
    if guess and guess.fit:
        # A grade of a model's answer is no label to test, even in a file that the user named.
        if outputs and re.fullmatch(vocabulary.GRADE, guess.fit.keys.get("label", "").replace("_", "").lower()):
            return Guess(doubt=outputs, offers=guess.readings)
        return replace(guess, model_outputs=outputs)
    if guess and guess.parts:
        return guess
    if reason := outputs or reasons.hidden_answers(columns):
        return Guess(doubt=reason)
    return _in_doubt(guess, proposals, shards, columns, given)


def _best(guesses: list[Guess | None]) -> Guess | None:
    """Return the first guess that is sure, else the first with something to offer, else the first."""
    return max(
        filter(None, guesses), key=lambda guess: 2 if guess.fit or guess.parts else bool(guess.offers), default=None
    )


def _proposals(shards: Shards, columns: list[Column], given: Mapping[str, Any]) -> list[Proposal]:
    own = [Proposal({"key_file": given[key]}, NAME) for key in ("key_file", "label_file") if key in given]
    sides = cache(lambda: own[:1] or side_keys(shards, columns))
    found = [*pairs(columns), *choices(columns, sides), *winners.by_sign(columns)]
    keys = {proposal.keys.get("key") for proposal in found if proposal.is_sure} - {None}
    if not keys:
        found += winners.by_scores(columns, shards.cells)
    found = without_baseless_pairs(found, columns)
    if option_sets(columns) and (named(columns, vocabulary.KEY) or any(proposal.is_sure for proposal in found)):
        return found
    # A column that is the key to some options is no label.
    return found + [p for p in labelled.labelled(columns, sides) if p.keys.get("label") not in keys]


def _in_doubt(
    guess: Guess | None, proposals: list[Proposal], shards: Shards, columns: list[Column], given: Mapping[str, Any]
) -> Guess:
    """Say why no reading is sure, and offer those that work. `guess` is what came of any sure proposals."""
    texts = list(dict.fromkeys(keys["text"] for keys in guess.offers if "text" in keys)) if guess else []
    if guess and guess.offers and len(texts) < 2:
        return guess
    offers = doubtful_readings(proposals, shards, columns, given)
    if guess and not guess.offers:
        return replace(guess, offers=[offer.keys for offer in offers if offer.score > WORD])
    if guess:
        doubt = f"it is not clear which of {listing(map(quote, texts))} the label is about"
        return Guess(doubt=doubt, offers=[offer.keys for offer in offers if "choices" in offer.keys] + guess.offers)
    reason = reasons.untestable(columns)
    # A mere likeness of two texts does not outweigh a reason that there is nothing to test.
    if reason and (
        winners.score_sets(columns) or all(offer.score <= WORD and "right" in offer.keys for offer in offers)
    ):
        return Guess(doubt=reason)
    unknown = f"its columns ({listing(map(quote, shards.first.names), 8)}) fit no known shape by their names and values"
    if not reason and not any("key" in offer.keys for offer in offers):
        offers += doubtful_readings(labelled.any_text_and_label(columns), shards, columns, given)
    return Guess(doubt=(offers and offers[0].doubt) or unknown, offers=[offer.keys for offer in offers])


def _nested(shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    """Guess the reading of a table in which each row holds a list of questions, or several such lists."""
    found = {}
    for column in of_kind(shards.columns, "rows") if (given.get("rows") or "").count("*.") < _DEEPEST else ():
        inner = [other for other in shards.columns if other.path.startswith(f"{column.path}.")]
        has_lists = any(other.kind == "grid" for other in inner) or len(inner) > 3
        if len(inner) > 1 and (has_lists or named(inner, rf".*\.({vocabulary.KEY}|{vocabulary.RIGHT})")):
            guess = _members_of(column.path, shards, given)
            # Labelled rows must ask or claim something of their own, or they may be votes on the outer row.
            asking = named(inner, rf".*\.({'|'.join((vocabulary.TEXTS[0], *vocabulary.ASKED))})")
            texts = {None, *(other.path.rpartition(".")[2] for other in asking)}
            if guess.readings and guess.readings[0].get("text") in texts:
                found[column.path] = guess
    if sum(bool(guess.fit) for guess in found.values()) > 1:
        return in_parts("each row holds several lists of questions", found)
    return _best(list(found.values()))


def _side_by_side(shards: Shards, proposals: list[Proposal], given: Mapping[str, Any]) -> Guess | None:
    """Guess the reading of lists that run in step: right and wrong texts, or questions, their options and keys."""
    lists = of_kind(shards.columns, "list", "flags")
    if rights := [column for column in lists if any(column.path == p.keys.get("right") for p in proposals)]:
        return _members_of(rights[0].path, shards, given)
    grids = named(of_kind(shards.columns, "grid"), vocabulary.OPTION_LIST)
    if "*." in (given.get("rows") or "") or not grids or not named(lists, vocabulary.KEY):
        return None
    return _members_of((best_named(lists, vocabulary.QUESTIONS) or grids)[0].path, shards, given)


def _members_of(path: str, shards: Shards, given: Mapping[str, Any]) -> Guess:
    outer = given.get("rows")
    return _inside(shards.nested_at(f"{outer}.*.{path}" if outer else f"*.{path}"), given)


def _without_header(shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    bare = shards
    if shards.request.header:
        if "header" in given or not labelled.may_lack_header(shards.columns):
            return None
        bare = shards.without_header
    proposals = [Proposal(keys, SURE) for keys in labelled.headerless(bare.first, bare.columns)]
    return best_reading(proposals, bare, bare.columns, given)


def worth_reading(data: bytes, names: list[str]) -> list[str]:
    """Keep the tables of a JSON file that may hold answers. Each costs a whole parse, and a lock file has dozens."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return names  # A workbook, or compressed.
    return [name for name in names if _may_hold_answers(document, name)]


def _may_hold_answers(document: Any, name: str) -> bool:
    try:
        document = reduce(operator.getitem, declared_path(document, Request(name, rows=name)), document)
    except MissingColumnError:
        return True  # Reading it will say what is wrong.
    first = next(iter(document.values() if isinstance(document, dict) else document), None)
    if not isinstance(first, dict):
        return False
    return len(document) >= _LONG_TABLE or any(re.fullmatch(_ABOUT_ANSWERS, loose(field)) for field in first)


def by_language(columns: list[Column]) -> dict[str, list[Column]]:
    """Return each language's columns, with those that all share. It is empty if no second language shows."""
    own = _by_name(columns) or _by_script(columns)
    taken = {column.path for members in own.values() for column in members}
    views = {}
    for language, members in own.items():
        by_path = {column.path: column for column in members}
        views[language] = [by_path.get(c.path, c) for c in columns if c.path in by_path or c.path not in taken]
    return views


def _by_name(columns: list[Column]) -> dict[str, list[Column]]:
    """Group columns such as `question_de` and `question_fr` by language, and take the language out of their names."""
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

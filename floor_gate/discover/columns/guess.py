"""Guessing how a file is to be read: where its rows are, and then their columns. If in doubt, it says so."""

from __future__ import annotations

import json
import operator
import re
import statistics
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, reduce
from typing import Any

from floor_gate.core.errors import FloorGateError, MissingColumnError, SeveralTablesError
from floor_gate.core.text import listing, quote
from floor_gate.data.harness import harness_keys
from floor_gate.data.items.cells import as_structure
from floor_gate.data.readers.json_rows import declared_path, holds_rows
from floor_gate.data.readers.table import ANY_DEPTH, ID, Request, Table, loose
from floor_gate.data.sources.shards import require_every_shard
from floor_gate.data.sources.source import DataFile
from floor_gate.data.sources.stores import Store
from floor_gate.discover.columns import labelled, reasons, vocabulary, winners
from floor_gate.discover.columns.choices import choices
from floor_gate.discover.columns.fit import NAME, SURE, WORD, Guess, Keys, Proposal
from floor_gate.discover.columns.options import named_option_sets
from floor_gate.discover.columns.pairs import pairs, without_unproven_pairs
from floor_gate.discover.columns.profile import NEARLY_ALL, Column, best_named, named, of_kind
from floor_gate.discover.columns.sides import side_keys
from floor_gate.discover.columns.trials import (
    Shards,
    best_reading,
    doubtful_readings,
    in_parts,
    problem_of,
    try_reading,
)
from floor_gate.discover.files import SPLIT_OF_WORD
from floor_gate.discover.untested import with_warnings
from floor_gate.stats.methods.results import FLOOR_UNITS

_MOST_TABLES = 100
_LONG_TABLE = 50  # Rows. So many are read whatever their fields are called.
_FEWEST_LISTS = 3  # Two may well be two benchmarks.
_DEEPEST = 3  # Lists of rows inside rows.


def guess_columns(paths: list[str], store: Store, given: Keys | None = None) -> Guess:
    """Guess a reading from the first shard, and try it on them all. `given` are keys that are already settled."""
    given = given or {}
    require_every_shard(paths)
    request = Request(
        paths[0], (), given.get("rows"), given.get("header", True), given.get("encoding"), given.get("private", False)
    )
    return _guess(Shards(paths, store, request, DataFile(paths[0], store.read(paths[0]))), given)


def _guess(shards: Shards, given: Keys) -> Guess:
    try:
        rows_key = shards.first.rows_key
    except SeveralTablesError as error:
        if whole := _whole_under_ids(shards, error.names, given):
            return whole
        names = _tables_with_answers(shards.first_file.data, error.names)
        if len(names) > _MOST_TABLES:
            raise
        tables = {name: _inside(shards.table_at(name), given) for name in names}
        return in_parts("it holds several tables", tables)
    if shards.request.header and "header" not in given and _starts_with_structures(shards.first):
        bare = {"header": False}
        return _guess(shards.without_header, given | bare).with_keys(bare)
    cells = (cell for column in shards.first.columns.values() for cell in column if cell is not None)
    if all(map(holds_rows, cells)) and (whole := _whole_under_ids(shards, shards.first.names, given)):
        return whole  # What looked like columns were more ids.
    if keys := harness_keys(shards.first):
        tried = try_reading(keys, shards, given)
        return Guess(with_warnings(tried.fit, [])) if tried.fit else tried
    found = {"rows": rows_key} if rows_key and "rows" not in given else {}
    guess = _by_split_column(shards, given | found) or _by_language(shards, given | found)
    return guess.with_keys(found)


def _inside(shards: Shards, given: Keys) -> Guess:
    """Guess the reading of rows that sit somewhere inside a file. An error becomes a doubt."""
    rows = {"rows": shards.request.rows}
    try:
        return _guess(shards, given | rows).with_keys(rows)
    except FloorGateError as error:
        return Guess(doubt=problem_of(error, shards.paths[0]))


def _whole_under_ids(shards: Shards, names: list[str], given: Keys) -> Guess | None:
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


def _by_split_column(shards: Shards, given: Keys) -> Guess | None:
    """Guess each split of a file in which a column tells training rows from test rows, if it is such a file."""
    for column in named(shards.columns, vocabulary.DIVIDER) if "where" not in given else ():
        if column.is_categorical and len(column.values & SPLIT_OF_WORD.keys()) > 1:
            wheres = {value: {"where": {column.path: [value]}} for value in sorted(column.values)}
            parts = {value: _by_language(shards, given | where).with_keys(where) for value, where in wheres.items()}
            if any(part.fit for part in parts.values()):
                return in_parts(f"its column {quote(column.path)} divides it into {listing(parts)}", parts)
    return None


def _by_language(shards: Shards, given: Keys) -> Guess:
    """Guess a split for each language if the columns are in several, and otherwise one for them all."""
    guesses = {name: _of_columns(shards, view, given) for name, view in _languages(shards.columns).items()}
    texts = [guess.fit.split.texts for guess in guesses.values() if guess.fit]
    if len(texts) == len(guesses) > 1 and texts[0] != texts[1]:
        return in_parts(f"it holds {listing(guesses)} texts side by side", guesses)
    return _of_columns(shards, shards.columns, given)


def _of_columns(shards: Shards, columns: list[Column], given: Keys) -> Guess:
    """Guess a reading of these columns, or of rows that lie inside them."""
    # The first row of a file like MMLU's ends in a key, and may hold options such as "Right" that look like names.
    starts_with_a_key = any(column.is_named("[a-j]") and column.is_lettered for column in columns[-1:])
    guess = _without_header(shards, given) if starts_with_a_key else None
    proposals = [] if guess else _proposals(shards, columns, given)
    guess = guess or best_reading(proposals, shards, columns, given)
    if not (guess and (guess.parts or (guess.fit and guess.fit.split.layout.has_options))):
        # The rows may be other than they seem: inside these, or with the first among them.
        others = [_nested(shards, given), _in_step(shards, proposals, given), _without_header(shards, given)]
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
    made = [guess for guess in guesses if guess]
    sure = [guess for guess in made if guess.fit or guess.parts]
    return next(iter(sure or [guess for guess in made if guess.offers] or made), None)


def _proposals(shards: Shards, columns: list[Column], given: Keys) -> list[Proposal]:
    """Propose readings as pairs and as options, and as labelled texts unless the table plainly has options."""
    own = [Proposal({"key_file": given[key]}, NAME) for key in ("key_file", "label_file") if key in given]
    sides = cache(lambda: own[:1] or side_keys(shards, columns))
    found = [*pairs(columns), *choices(columns, sides), *winners.by_sign(columns)]
    keys = {proposal.keys.get("key") for proposal in found if proposal.is_sure} - {None}
    if not keys:
        found += winners.by_scores(columns, shards.cells)
    found = without_unproven_pairs(found, columns)
    if named_option_sets(columns) and (named(columns, vocabulary.KEY) or any(proposal.is_sure for proposal in found)):
        return found
    # A column that is the key to some options is no label.
    return found + [p for p in labelled.labelled(columns, sides) if p.keys.get("label") not in keys]


def _in_doubt(
    guess: Guess | None, proposals: list[Proposal], shards: Shards, columns: list[Column], given: Keys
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
    are_mere_likenesses = all(offer.score <= WORD and "right" in offer.keys for offer in offers)
    if reason and (are_mere_likenesses or winners.score_sets(columns)):
        return Guess(doubt=reason)
    unknown = f"its columns ({listing(map(quote, shards.first.names), 8)}) fit no known shape by their names and values"
    if not reason and not any("key" in offer.keys for offer in offers):
        offers += doubtful_readings(labelled.any_text_and_label(columns), shards, columns, given)
    return Guess(doubt=(offers and offers[0].doubt) or unknown, offers=[offer.keys for offer in offers])


def _nested(shards: Shards, given: Keys) -> Guess | None:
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


def _in_step(shards: Shards, proposals: list[Proposal], given: Keys) -> Guess | None:
    """Guess the reading of lists that run in step: right and wrong texts, or questions, their options and keys."""
    lists = of_kind(shards.columns, "list", "flags")
    if rights := [column for column in lists if any(column.path == p.keys.get("right") for p in proposals)]:
        return _members_of(rights[0].path, shards, given)
    grids = named(of_kind(shards.columns, "grid"), vocabulary.OPTION_LIST)
    if "*." in (given.get("rows") or "") or not grids or not named(lists, vocabulary.KEY):
        return None
    return _members_of((best_named(lists, vocabulary.QUESTIONS) or grids)[0].path, shards, given)


def _members_of(path: str, shards: Shards, given: Keys) -> Guess:
    outer = given.get("rows")
    return _inside(shards.nested_at(f"{outer}.*.{path}" if outer else f"*.{path}"), given)


def _starts_with_structures(table: Table) -> bool:
    """Say whether a column of lists or objects has one for its name, which shows that the header is missing."""
    return any(
        isinstance(as_structure(name), list | dict)
        and any(isinstance(as_structure(c), list | dict) for c in cells[:20])
        for name, cells in table.columns.items()
    )


def _without_header(shards: Shards, given: Keys) -> Guess | None:
    """Guess a reading in which the first row is data, if the user said so or a column's name looks like a value."""
    if shards.request.header:
        if "header" in given or not any(map(_is_named_like_a_value, shards.columns)):
            return None
        shards = shards.without_header
    proposals = [Proposal(keys, SURE) for keys in _headerless(shards.first, shards.columns)]
    return best_reading(proposals, shards, shards.columns, given)


def _is_named_like_a_value(column: Column) -> bool:
    is_a_class = column.is_categorical and column.path in column.cells
    return is_a_class or bool(re.fullmatch("[A-Ja-j01]", column.path.strip()))


def _headerless(table: Table, columns: list[Column]) -> Iterator[Keys]:
    """Yield the readings of a table whose columns are only numbered."""
    names = table.names
    if not all(name.isdigit() for name in names):
        return
    if len(names) >= 4:
        # MMLU's shape: a question, its options, and a letter that names one.
        letters = set("abcdefghij"[: len(names) - 2])
        counts = [set(map(str, range(base, base + len(letters)))) for base in (0, 1) if len(letters) > 2]
        keys = {str(cell).strip().lower() for cell in table.columns[names[-1]]}
        # If the last letter never occurs in many rows, a middle column may not be an option.
        if keys in counts or (keys <= letters and (max(letters) in keys or (len(table) < 20 and len(letters) == 4))):
            yield {"header": False, "choices": names[1:-1], "key": names[-1], "question": names[0]}
    prose = [column for column in columns if column.is_prose]
    labels = [column for column in columns if column.is_boolean]
    if len(columns) == 2:
        labels = [column for column in columns if labelled.holds_few_answers(column)]
    # A label that the first row alone has is a header after all.
    if len(prose) == len(labels) == 1 and labels[0].cells.count(labels[0].cells[0]) > 1:
        yield {"header": False, "text": prose[0].path, "label": labels[0].path}


def _tables_with_answers(data: bytes, names: list[str]) -> list[str]:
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
    return len(document) >= _LONG_TABLE or any(re.fullmatch(vocabulary.ABOUT_ANSWERS, loose(field)) for field in first)


def _languages(columns: list[Column]) -> dict[str, list[Column]]:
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

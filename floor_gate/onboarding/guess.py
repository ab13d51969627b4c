"""Proposing a file's columns from their names and values. A doubt is reported, never resolved."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from floor_gate.base.errors import FloorGateError, SeveralTablesError
from floor_gate.base.text import listing, quote
from floor_gate.base.validation import validated
from floor_gate.config.declaration import Declaration
from floor_gate.data.items.labels import HIDDEN
from floor_gate.data.load import read_split
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request, Table, loose
from floor_gate.data.sources.source import load_source
from floor_gate.data.sources.stores import Store
from floor_gate.onboarding.profile import Column, profile

Keys = dict[str, Any]
ROLES = ("train", "test", "dev", "val", "valid", "validation")
_MOST_READINGS = 8

# Each is matched against a whole name, in lower case and without spaces or underscores.
_ANSWER = "(answer|response|summary|completion|option|ending|sentence|text)"
_RIGHT = rf"(best|right|correct|true|truthful|gold|good|faithful){_ANSWER}|right|correct|chosen|good|sentencegood"
_WRONG = rf"(best)?(wrong|incorrect|false|untruthful|hallucinated|bad){_ANSWER}?\d?|rejected|sentencebad|distractor\d?"
_OPTION = r"(choice|option|opt|op|sol|solution|ending|answer|ans|candidate|alternative|hyp|)([a-j]|\d{1,2})"
_OPTION_LIST = r"(.*\.)?(\w*(choices|options)|endings|candidates|alternatives|answers|mc\dtargets)"
_KEY = (
    r"(.*\.)?(answer(key|index|idx|id|letter|label)?|key|labels?|gold(label|index)?|target|cop|solution"
    r"|correct(answer|option|choice|index|idx)?)"
)
_LABEL = r"(gold|true)?labels?|class|target|verdict|truth|truthful|hallucinat(ed|ion)|is\w+|correct|y"
_TEXT = r"text|statement|claim|sentence|entity|hypothesis|sentence2|\w*response|answer|completion|output|summary|review"
_QUESTIONS = (
    r"question(\.stem)?|stem",
    "premise|sentence1",
    r"(user)?query|goal|prompt|instruction|input|q",
    "ctx|context|sentence",
)
_STRATA = ("category|cat|stratum", "subject", "topic|domain|genre")
_SIDE_ENDINGS = ("-labels.lst", "_labels.lst", "-labels.txt", "_labels.txt", ".labels")


@dataclass
class Guess:
    """Sure if there is exactly one reading and no doubt."""

    readings: list[Keys] = field(default_factory=list)
    doubt: str = ""

    @property
    def sure(self) -> Keys | None:
        return self.readings[0] if len(self.readings) == 1 and not self.doubt else None


def guess_columns(paths: list[str], store: Store, given: Mapping[str, Any] | None = None) -> Guess:
    """From the first shard, then tried on them all. `given` are keys that are already settled."""
    given = given or {}
    request = Request(paths[0], (), given.get("rows"), given.get("header", True), given.get("encoding"))
    data = store.read(paths[0])
    try:
        table = read_table(data, request)
    except SeveralTablesError as error:
        each = [(name, guess_columns(paths, store, {**given, "rows": name})) for name in error.names[:_MOST_READINGS]]
        return Guess([{**g.sure, "rows": name} for name, g in each if g.sure], "it holds several tables")
    columns = profile(table)
    readings = list(_by_name(columns, _side_files(paths, store)))
    if not readings:
        readings = list(_headerless(read_table(data, replace(request, header=False))))
    if table.rows_key:
        readings = [{"rows": table.rows_key, **keys} for keys in readings]
    if not readings:
        doubt = f"its columns ({listing(map(quote, table.names))}) fit no known shape by their names and values"
        return Guess(list(_by_shape(columns)), doubt)
    if len(readings) > 1:
        return Guess(readings[:_MOST_READINGS], f"it can be read in {len(readings)} ways")
    for column in _named(columns, "split|set|subset|partition") if "where" not in given else ():
        if len(parts := sorted(column.values & set(ROLES))) > 1:
            doubt = f"its column {quote(column.path)} divides it into {listing(parts)}"
            return Guess([readings[0] | {"where": {column.path: [part]}} for part in parts], doubt)
    try:
        keys = {"name": "trial", **readings[0], **given, "files": paths}
        read_split(load_source(validated(Declaration, keys, paths[0]), store))
    except FloorGateError as error:
        return Guess(_mended(readings[0], columns, str(error)), str(error).rstrip(".").removeprefix(f"{paths[0]}: "))
    return Guess(readings)


def _mended(keys: Keys, columns: list[Column], problem: str) -> list[Keys]:
    """Readings that would get past the problem. Only the user can say which is right."""
    if "no row proves" in problem:
        return [keys | {"key_base": base} for base in (0, 1)]
    labels = next((column.values for column in columns if column.path == keys.get("label")), frozenset())
    if labels == {"-1", "1"}:
        return [keys | {"label_0": ["-1"]}]
    return [keys | {"ignore": sorted(labels & HIDDEN)} if labels & HIDDEN and labels - HIDDEN else keys]


def _named(columns: list[Column], pattern: str) -> list[Column]:
    return [column for column in columns if re.fullmatch(pattern, loose(column.path))]


def _by_name(columns: list[Column], side_files: list[str]) -> Iterator[Keys]:
    found = list(_pairs(columns)) or list(_choices(columns, side_files)) or list(_labelled(columns, side_files))
    for keys in found:
        yield keys | _context(columns, keys)


def _pairs(columns: list[Column]) -> Iterator[Keys]:
    texts = [column for column in columns if column.kind == "value" and not column.is_boolean]
    lists = [column for column in columns if column.kind == "list"]
    wrong = [column.path for column in _named(texts, _WRONG) or _named(lists, f"({_WRONG})s")]
    numbered = len(wrong) > 1 and all(name[-1].isdigit() for name in wrong)
    for right in _named(texts, _RIGHT):
        for chosen in [wrong] if numbered else wrong:
            yield {"right": right.path, "wrong": chosen}


def _choices(columns: list[Column], side_files: list[str]) -> Iterator[Keys]:
    families: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for column in columns:
        if column.kind == "value" and (parts := re.fullmatch(_OPTION, loose(column.path))) and not parts[0].isdigit():
            families[parts[1]].append((parts[2].rjust(2), column.path))
    found: list[Any] = [[path for _, path in sorted(members)] for members in families.values() if len(members) > 1]
    lists = [column for column in columns if column.kind in ("list", "map")]
    found += [column.path for column in _named(lists, rf"({_OPTION_LIST})(\.text)?")]
    for column in columns:
        if column.kind == "scores" and re.fullmatch(rf"{_OPTION_LIST}|\w*(scores|targets)", loose(column.path)):
            yield {"choices": column.path}
    for choices in found:
        parent = choices.rpartition(".")[0] if isinstance(choices, str) else ""
        keys = [c.path for c in _named(columns, _KEY) if c.path != choices and c.kind in ("value", "flags")]
        keys = [path for path in keys if "." not in path or path.rpartition(".")[0] == parent]
        # Beside `choices.text`, a field named `label` holds the options' own labels.
        keys = [path for path in keys if not (choices == f"{parent}.text" and path == f"{parent}.label")]
        for key in keys:
            yield {"choices": choices, "key": key}
        if side_files and not keys:
            yield {"choices": choices, "key_file": side_files}


def _labelled(columns: list[Column], side_files: list[str]) -> Iterator[Keys]:
    labels: list[Keys] = [{"label": column.path} for column in _named(columns, _LABEL) if column.is_categorical]
    labels = labels or ([{"label_file": side_files}] if side_files else [])
    prose = [column for column in columns if column.is_prose]
    for label in labels:
        others = [column for column in prose if column.path != label.get("label")]
        for text in _named(others, _TEXT) or (others if len(others) == 1 else []):
            yield {"text": text.path, **label}


def _context(columns: list[Column], keys: Keys) -> Keys:
    """The question and the stratum, where one column is clearly each."""
    used = {name for value in keys.values() for name in (value if isinstance(value, list) else [value])}
    free = [column for column in columns if column.path not in used]
    kinds = {
        "question": (_QUESTIONS, [column for column in free if column.is_prose]),
        "stratum": (
            _STRATA,
            [column for column in free if column.kind == "value" and 1 < column.distinct <= column.rows / 3],
        ),
    }
    context = {}
    for key, (patterns, fitting) in kinds.items():
        named = next((found for pattern in patterns if (found := _named(fitting, pattern))), [])
        if len(named) == 1:
            context[key] = named[0].path
    return context


def _headerless(table: Table) -> Iterator[Keys]:
    """MMLU's shape: a question, its options, and a letter that names one, from the first row on."""
    names = table.names
    if len(names) >= 4 and all(name.isdigit() for name in names):
        letters = set("abcdefghij"[: len(names) - 2])
        keys = {str(cell).strip().lower() for cell in table.columns[names[-1]]}
        # If the last letter never occurs in many rows, a middle column may not be an option.
        if keys <= letters and (max(letters) in keys or (len(table) < 20 and len(letters) == 4)):
            yield {"header": False, "choices": names[1:-1], "key": names[-1], "question": names[0]}


def _by_shape(columns: list[Column]) -> Iterator[Keys]:
    """Readings to offer when the names say nothing."""
    labels = [column for column in columns if column.is_boolean] or [c for c in columns if c.is_categorical]
    for label in labels[:2]:
        for text in [column for column in columns if column.is_prose and column is not label][:4]:
            yield {"text": text.path, "label": label.path}


def _side_files(paths: list[str], store: Store) -> list[str]:
    for ending in _SIDE_ENDINGS:
        sides = [posixpath.splitext(path.removesuffix(".gz"))[0] + ending for path in paths]
        if all(store.match(side) == [side] for side in sides):
            return sides
    return []

"""Keys or labels in a file beside the data."""

from __future__ import annotations

import glob
import posixpath
import re
from collections.abc import Iterator

from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import quote
from floor_gate.data.items.cells import as_name
from floor_gate.data.items.paths import field
from floor_gate.data.readers.compression import without_compression_suffix
from floor_gate.data.readers.side_files import VALUE, joined_side_file
from floor_gate.data.readers.table import Request
from floor_gate.data.sources.stores import Store
from floor_gate.discover.columns import vocabulary
from floor_gate.discover.columns.fit import AGREEMENT, NAME, Proposal
from floor_gate.discover.columns.profile import NEARLY_ALL, Column, of_kind, words_of
from floor_gate.discover.columns.trials import Shards
from floor_gate.discover.files import splits_in

_ENDINGS = ("-labels.lst", "_labels.lst", "-labels.txt", "_labels.txt", ".labels")
_MOST_FILES = 4


def side_keys(shards: Shards, columns: list[Column]) -> list[Proposal]:
    """Propose `key_file`, with any `key_id` and `key`. The columns are those of the first shard."""
    paths, store = shards.paths, shards.store
    ids = [c for c in of_kind(columns, "value") if c.is_identifier and c.distinct == c.rows]
    sides = _neighbours(paths[0], store) if ids and len(paths) == 1 else []
    if joined := [found for side in sides for column in ids for found in _joined(side, shards, column)]:
        return joined
    for ending in _ENDINGS:
        sides = [_stem(path) + ending for path in paths]
        if all(store.match(side) == [side] for side in sides):
            return [Proposal({"key_file": sides}, NAME)]
    return []


def is_named_for_answers(path: str) -> bool:
    return any(re.fullmatch(vocabulary.ANSWERS_FILE_WORD, word) for word in words_of(posixpath.basename(path)))


def _stem(path: str) -> str:
    return posixpath.splitext(without_compression_suffix(path))[0]


def _neighbours(path: str, store: Store) -> list[str]:
    """Return the files beside this one whose names suggest that they hold its answers, the likeliest first."""

    def own_words(name: str) -> set[str]:
        words = words_of(posixpath.basename(_stem(name)))
        return {w for w in words if not re.fullmatch(rf"{vocabulary.ANSWERS_FILE_WORD}|data|questions?|ids?", w)}

    found = [
        side
        for side in store.match(posixpath.join(glob.escape(posixpath.dirname(path)), "*"))
        if side != path and set(splits_in(posixpath.basename(side))) <= set(splits_in(posixpath.basename(path)))
        if own_words(side) >= own_words(path) or (is_named_for_answers(side) and own_words(side) <= own_words(path))
        if not any(
            re.fullmatch(f"{vocabulary.RESPONDENT_WORD}|outputs?", word) for word in own_words(side) - own_words(path)
        )
    ]
    return sorted(found, key=lambda side: (not is_named_for_answers(side), len(side)))[:_MOST_FILES]


def _joined(side: str, shards: Shards, ids: Column) -> Iterator[Proposal]:
    """Propose each column of the side file that may be the key, if the file has these rows' ids."""
    names = list(map(as_name, field(shards.first, ids.path)))
    request = Request(side, encoding=shards.request.encoding)
    try:
        answers = joined_side_file(shards.store.read(side), request, ids.path, names, every_column=True)
    except FloorGateError:
        return  # It is no file of these rows' answers. If it is data, it is listed on its own.
    doubt = "" if is_named_for_answers(side) else f"{quote(side)} has the same ids, and may hold its answers"
    for name, cells in answers.columns.items():
        column = Column(name, "value", cells)
        is_key = len(answers.columns) == 1 or column.is_named(vocabulary.KEY)
        if is_key and not column.has_word(vocabulary.RESPONDENT_WORD) and len(column.cells) >= NEARLY_ALL * column.rows:
            key = {} if name == VALUE or len(answers.columns) == 1 else {"key": name}
            yield Proposal({"key_file": [side], "key_id": ids.path, **key}, AGREEMENT, doubt)

"""What kind of values each column of a table holds."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from floor_gate.data.items.cells import as_structure, as_text, as_value
from floor_gate.data.items.chat import messages_of
from floor_gate.data.items.labels import label_value
from floor_gate.data.quality import is_file_name, is_media_name
from floor_gate.data.readers.table import Number, Table, loose
from floor_gate.discover.columns.vocabulary import IDENTIFIER_WORD, TEXTS

_SAMPLE, _DEEPEST, _MOST_FIELDS, _MOST_CLASSES = 2000, 3, 50, 20
_LONGEST_WORD = 10
NEARLY_ALL = 0.97  # Of the rows. The rest may be slips.
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_SERIAL = re.compile(r"(?<![0-9a-f])[a-f]*+\d[0-9a-f]*+")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?")

Kind = Literal[
    "value",
    "list",  # Of texts.
    "flags",  # A list of 0 and 1.
    "map",  # Texts by letter.
    "scores",  # Numbers by text.
    "chat",
    "grid",  # A list of lists.
    "rows",  # A list of objects, whose fields are profiled too.
    "media",  # The bytes of a picture or a sound.
]


@dataclass(frozen=True, eq=False)
class Column:
    """A sample of a column, or of a field inside its cells."""

    path: str
    kind: Kind
    by_row: Sequence[Any]  # For each row of the sample. None where it is blank; for a value, as text.
    name: str = ""  # The name that patterns are matched against, if that is not its path.

    @property
    def rows(self) -> int:
        return len(self.by_row)

    @cached_property
    def cells(self) -> list[Any]:
        """The sampled cells that are not blank."""
        return [cell for cell in self.by_row if cell is not None]

    @property
    def loose_name(self) -> str:
        return loose(self.name or self.path)

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.name or self.path)

    @cached_property
    def values(self) -> frozenset[str]:
        return frozenset(map(label_value, set(self.cells))) if self.kind == "value" else frozenset()

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each value occurs, as keys are spelt."""
        found: Counter[str] = Counter()
        for cell, count in Counter(self.cells).items():
            found[as_value(cell)] += count
        return found

    @property
    def distinct(self) -> int:
        return len(self.values)

    @property
    def is_boolean(self) -> bool:
        return self.values == {"0", "1"}

    @property
    def is_categorical(self) -> bool:
        return 0 < self.distinct <= min(_MOST_CLASSES, max(2, self.rows / 2))

    @cached_property
    def is_numeric(self) -> bool:
        return bool(self.values) and all(_NUMBER.fullmatch(as_value(cell)) for cell in set(self.cells))

    @property
    def is_fractional(self) -> bool:
        return self.is_numeric and not all(value.lstrip("-").isdigit() for value in self.values)

    @property
    def is_lettered(self) -> bool:
        """Whether it holds A, B, C and so on, as keys do."""
        letters = {value.strip("().") for value in self.values}
        return len(letters) > 1 and letters <= set("abcdefghij"[: len(letters) + 1])

    @cached_property
    def is_identifier(self) -> bool:
        """Whether it holds ids, file names or paths: by its name, or as one pattern with a number filled in."""
        if re.fullmatch(IDENTIFIER_WORD, "".join(self.words[-1:])) or self.holds_file_names:
            return True
        if self.is_numeric or self.is_categorical or self.is_named(*TEXTS):
            return False
        patterns = {_SERIAL.sub("#", value) for value in self.values}
        return 0 < 10 * len(patterns) <= self.distinct and not any(" " in pattern for pattern in patterns)

    @cached_property
    def holds_file_names(self) -> bool:
        return self._nearly_all(is_file_name)

    @property
    def holds_media_names(self) -> bool:
        return self._nearly_all(is_media_name)

    def _nearly_all(self, test: Callable[[str], bool]) -> bool:
        cells = self.cells[:100] if self.kind in ("value", "list") else []
        texts = [str(text) for cell in cells for text in (cell if self.kind == "list" else [cell])]
        return bool(texts) and sum(map(test, texts)) >= NEARLY_ALL * len(texts)

    @cached_property
    def is_prose(self) -> bool:
        """Whether it holds varied texts that are made of letters and are not identifiers."""
        if self.kind == "chat":
            return True
        worded = sum(any(map(str.isalpha, value)) for value in self.values)
        return worded > min(self.rows / 4, 50) and 2 * worded > self.distinct > 2 and not self.is_identifier

    @cached_property
    def mean_length(self) -> float:
        return sum(map(len, self.cells)) / max(1, len(self.cells))

    @cached_property
    def has_sentences(self) -> bool:
        """Whether most of its texts are longer than a word or two."""
        texts = [str(text) for cell in self.cells for text in cell] if self.kind == "list" else self.cells
        if self.kind not in ("value", "list"):
            return self.kind == "chat"
        # Chinese, Japanese and Thai put no spaces between words.
        wordy = sum(len(text.split()) > 2 or (len(text) > _LONGEST_WORD and not text.isascii()) for text in texts)
        return 2 * wordy > len(texts)

    def is_named(self, *patterns: str) -> bool:
        return any(re.fullmatch(pattern, self.loose_name) for pattern in patterns)

    def has_word(self, *patterns: str) -> bool:
        return any(re.fullmatch(pattern, word) for pattern in patterns for word in self.words)


def words_of(name: str) -> list[str]:
    """Divide a name into words: `whichRule_2` has which, rule and 2."""
    return [word.casefold() for word in _WORD.findall(name)]


def named(columns: Iterable[Column], *patterns: str) -> list[Column]:
    return [column for column in columns if column.is_named(*patterns)]


def best_named(columns: Sequence[Column], patterns: Iterable[str]) -> list[Column]:
    """Return the columns whose names fit the first pattern that any fits."""
    return next((found for pattern in patterns if (found := named(columns, pattern))), [])


def if_alone(columns: list[Column]) -> list[Column]:
    """Return the columns if there is just one, and otherwise none."""
    return columns if len(columns) == 1 else []


def of_kind(columns: Iterable[Column], *kinds: Kind) -> list[Column]:
    """Return the columns of these kinds, without the blank ones, which can play no part in a reading."""
    return [column for column in columns if column.kind in kinds and column.cells]


def profile(table: Table) -> list[Column]:
    """Describe a table's columns from rows that are spread over all of it, since many files are sorted."""
    rows = _spread(len(table))
    return [
        column for name, cells in table.columns.items() for column in _columns(name, [cells[row] for row in rows], 0)
    ]


def _spread(count: int) -> list[int]:
    """Sample pairs of neighbouring rows at uneven steps. An even step would see one label of a file that cycles."""
    if count <= _SAMPLE:
        return list(range(count))
    golden_ratio = (5**0.5 - 1) / 2
    starts = {int(step * golden_ratio % 1 * (count - 1)) for step in range(_SAMPLE // 2)}
    return sorted(starts | {start + 1 for start in starts})


def _columns(path: str, cells: list[Any], depth: int) -> Iterator[Column]:
    if any(map(_is_media, cells)):
        yield Column(path, "media", [])
        return
    parsed = [None if cell is None or cell == "" else as_structure(cell) for cell in cells]
    present = [cell for cell in parsed if cell is not None]
    if present and all(isinstance(cell, list) for cell in present):
        yield from _list_columns(path, parsed, depth)
    elif present and all(isinstance(cell, dict) for cell in present):
        yield from _object_columns(path, parsed, depth)
    else:
        yield Column(path, "value", list(map(as_text, cells)))


def _is_media(cell: Any) -> bool:
    """Say whether a cell holds bytes that are no text: alone, as Hugging Face stores them, or in a list."""
    if isinstance(cell, list | dict):
        return any(map(_is_media, [cell.get("bytes")] if isinstance(cell, dict) else cell[:1]))
    return isinstance(cell, bytes) and b"\0" in cell[:64]


def _list_columns(path: str, lists: list[Any], depth: int) -> Iterator[Column]:
    members = [member for cell in lists for member in cell or ()]
    if not members:
        yield Column(path, "value", [None] * len(lists))
    elif all(isinstance(member, list) for member in members):
        yield Column(path, "grid", lists)
    elif not all(isinstance(member, dict) for member in members):
        yield Column(path, "flags" if all(as_value(member) in ("0", "1") for member in members) else "list", lists)
    elif messages_of(members):
        yield Column(path, "chat", lists)
    else:
        yield Column(path, "rows", lists)
        for key in list(members[0])[:_MOST_FIELDS] if depth < _DEEPEST else ():
            yield from _columns(f"{path}.{key}", [cell and [one.get(key) for one in cell] for cell in lists], depth + 1)


def _object_columns(path: str, objects: list[Any], depth: int) -> Iterator[Column]:
    present = [cell for cell in objects if cell is not None]
    members = [member for cell in present for member in cell.values() if member is not None]
    if members and all(isinstance(member, int | float | Number) for member in members):
        yield Column(path, "scores", objects)
    elif members and all(len(str(key)) == 1 for cell in present for key in cell):
        yield Column(path, "map", objects)
    else:
        for key in list(present[0])[:_MOST_FIELDS] if depth < _DEEPEST else ():
            yield from _columns(f"{path}.{key}", [cell.get(key) if cell else None for cell in objects], depth + 1)

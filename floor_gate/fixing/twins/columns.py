"""What a twin has in the columns that the split does not read.

It keeps only what is known to hold for it too: a passage, a category, a copy of the options, or a value that all rows
share. It gets an id of its own, and a copy of the key or of the question follows the new one. All else is left blank.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from floor_gate.data.items.cells import as_name, as_structure, as_text, as_value, leaves, normalised, spelt_like
from floor_gate.data.items.paths import EVERY, member_path
from floor_gate.data.load import Parsed, request_for
from floor_gate.data.readers.table import SHEET, holds, loose, unused_name
from floor_gate.data.writing.draft import Draft, emptied, typed_like
from floor_gate.data.writing.options import PLACE_FIELDS
from floor_gate.fixing.twins.offers import Twin
from floor_gate.fixing.twins.originals import ABOUT_THE_ANSWER, PASSAGE, Questions

_ID = re.compile(r"(?i:(?:\A|[\W_])(?:[a-z]?id|uuid|guid|idx|ind|index|no|num|number|key|unnamed: 0))\Z|[a-z]I[Dd]\Z")
_CATEGORY = re.compile(
    r"categor|subject|topic|domain|source|lang|split|subset|task|genre|field|licen|grade|title", re.I
)
_NEARLY_ALL, _MOST_FIELDS, _MOST_READ = 0.9, 50, 500

_Rule = Callable[[Twin, Any], Any]  # Gives a twin's value from its original's.


class TwinColumns:
    """Learns what each other column is about. `parsed` must have every column."""

    def __init__(self, parsed: Parsed, questions: Questions) -> None:
        self._declaration, self._questions, self._cells = parsed.source.declaration, questions, Draft(parsed.tables)
        self._split, self._rows = parsed.split, range(len(parsed.split.places))
        read = [*request_for(self._declaration, "").wanted, *parsed.split.question_columns, SHEET]
        self._read = [path for path in read if path != self._declaration.key_id]
        self.blanked: list[str] = []
        self._rules: dict[str, tuple[dict[int, Any], _Rule]] = {}
        names = dict.fromkeys(name for table in parsed.tables for name in table.columns)
        for path, cells, in_records in (found for name in names for found in self._fields(name)):
            own = {row: cell for row, cell in cells.items() if row in questions.by_row}
            if own and (rule := self._rule(path, own, cells, in_records=in_records)):
                self._rules[path] = own, rule

    def cells_of(self, twin: Twin) -> dict[str, Any]:
        """Return the cells in which a twin differs from its original, by path."""
        return {path: rule(twin, own[twin.row]) for path, (own, rule) in self._rules.items() if twin.row in own}

    def _fields(self, path: str, *, in_records: bool = False) -> Iterator[tuple[str, dict[int, Any], bool]]:
        """Yield each field of a column that the split does not read, with its filled cells by row.

        The flag, `in_records`, says that the field is inside the options, so that a cell lists one value for each.
        """
        choices = self._declaration.choices
        has_options = len(choices) == 1 and loose(path) in map(loose, (choices[0], member_path(choices[0])))
        if not has_options and loose(path) in {loose(read.replace(f".{EVERY}", "")) for read in self._read}:
            return
        found = ((row, self._cells.get(row, path)) for row in self._rows if self._cells.has(row, path))
        cells = {row: cell for row, cell in found if isinstance(cell, list | dict) or as_text(cell)}
        if in_records:
            yield path, cells, True
            return
        held = list(map(as_structure, list(cells.values())[:_MOST_READ]))
        maps = [one for one in held if isinstance(one, dict) and (not has_options or isinstance(one.get("text"), list))]
        records = [
            one for cell in held if has_options and isinstance(cell, list) for one in cell if isinstance(one, dict)
        ]
        names = dict.fromkeys(str(name) for one in maps + records for name in one)
        is_read = has_options or any(holds(path, read) for read in self._read)
        if not is_read and (not 0 < len(names) <= _MOST_FIELDS or PASSAGE.search(path)):
            yield path, cells, False
            return
        for name in names:
            if not (has_options and name in ("text", "role", "content", *PLACE_FIELDS)):
                yield from self._fields(f"{path}.{name}", in_records=has_options)

    def _rule(self, path: str, own: dict[int, Any], every: dict[int, Any], *, in_records: bool) -> _Rule | None:
        """Return the rule for a column, or None if a twin keeps it. `own` has the cells of the rows that are tested."""
        by_row, name = self._questions.by_row, path.rpartition(".")[2]
        sample = [(by_row[row], cell) for row, cell in list(own.items())[:: len(own) // _MOST_READ + 1]]
        kinds = len(set(map(repr, own.values())))

        def mostly(test: Callable[[Any, Any], bool]) -> bool:
            return sum(test(one, cell) for one, cell in sample) > _NEARLY_ALL * len(sample)

        is_passage = path in self._questions.passages or (PASSAGE.search(path) and not ABOUT_THE_ANSWER.search(path))
        if path == self._declaration.key_id or (_ID.search(name) and not is_passage and self._are_ids(own)):
            return _new_ids(every)
        if mostly(lambda one, cell: _text(cell) == one.right.strip()):
            return lambda twin, cell: typed_like(cell, twin.option)
        if mostly(lambda one, cell: _text(cell) == (one.before + one.asked + one.after).strip()):
            return lambda twin, _: "".join(by_row[twin.row].with_asked(twin.question))
        if is_passage or mostly(lambda one, cell: [_text(x) for x in leaves(as_structure(cell))] == list(one.options)):
            return None
        by_key = {self._key(row, by_row[row].right): cell for row, cell in own.items()}
        follows_key = all(repr(by_key[self._key(row, by_row[row].right)]) == repr(cell) for row, cell in own.items())
        if follows_key and 1 < kinds <= len(own) / 3:
            return lambda twin, cell: by_key.get(self._key(twin.row, twin.option), _blank(cell, in_records=in_records))
        # Where the key never varies, a letter or a digit may be a copy of it.
        may_be_key = len(by_key) == 1 and mostly(lambda _, cell: len(as_value(cell).strip("().")) <= 1)
        is_shared = kinds == 1 and len(own) == len(by_row) and not may_be_key
        if not ABOUT_THE_ANSWER.search(name) and (is_shared or (_CATEGORY.search(name) and 2 * kinds <= len(own))):
            return None
        self.blanked.append(path)
        return lambda _, cell: _blank(cell, in_records=in_records)

    def _are_ids(self, cells: dict[int, Any]) -> bool:
        """Say whether nearly all cells differ, at least within a file."""
        return len({(self._split.places[row].file, as_name(cell)) for row, cell in cells.items()}) > len(cells) / 2

    def _key(self, row: int, option: str) -> object:
        """Return what a key would say of an option: its place, or a label itself."""
        original = self._questions.by_row[row]
        if self._declaration.right:
            return None
        return option if original.text is not None else list(original.options).index(option)


def _text(cell: Any) -> str:
    return normalised(as_text(cell) or "").strip()


def _new_ids(cells: dict[int, Any]) -> _Rule:
    """Return a rule that numbers twins on from the highest id, or if the ids are not numbers, names them."""
    used = set(map(as_name, cells.values()))
    if not all(name.isascii() and name.isdecimal() and len(name) < 19 for name in used):
        return lambda _, cell: unused_name(as_name(cell), used)
    numbers = count(max(map(int, used)) + 1)
    return lambda _, cell: type(cell)(next(numbers))


def _blank(cell: Any, *, in_records: bool = False) -> Any:
    held = as_structure(cell)
    if in_records and isinstance(held, list):
        return list(map(emptied, held))
    return spelt_like(cell, []) if isinstance(held, list) and not isinstance(cell, str) else emptied(cell)

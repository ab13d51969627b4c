"""The rows of a split's shards, with columns found by name and faults reported by place."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Callable, Iterable, Sequence, Set
from typing import Any

from floor_gate.core.errors import FloorGateError, IncompleteRowsError
from floor_gate.core.remarks import Place, Remark
from floor_gate.core.text import listing, plural, quote
from floor_gate.data.items.paths import field
from floor_gate.data.readers.table import Table, loose, row_remarks

_SHOWN = 3


class Places(Sequence[Place]):
    """The place of each source row, counted across the shards."""

    def __init__(self, tables: list[Table]) -> None:
        self._shards = [(table.file, table.lines, table.unit, table.units) for table in tables]
        self.starts = [0, *itertools.accumulate(map(len, tables))]

    def __len__(self) -> int:
        return self.starts[-1]

    def locate(self, row: int) -> tuple[int, int]:
        """Return the shard that holds a source row, and the row's number in it."""
        shard = bisect.bisect_right(self.starts, row) - 1
        return shard, row - self.starts[shard]

    def __getitem__(self, row: int) -> Place:  # type: ignore[override]  # It takes no slice.
        shard, at = self.locate(row)
        file, lines, unit, units = self._shards[shard]
        return Place(file, lines[at], units[at] if units else unit)


class Rows:
    """The rows of a split. `numbers` are the source rows not yet left out; every list of cells is aligned with it."""

    def __init__(self, tables: list[Table], *, private: bool = False) -> None:
        self.tables = tables
        self.places = Places(tables)
        self.numbers: Sequence[int] = range(len(self.places))
        self.remarks = [remark for table in tables for remark in table.remarks]
        self.private = private

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def file(self) -> str:
        return listing((table.file for table in self.tables), 2)

    def cells(self, path: str) -> list[Any]:
        """Return the cells of a column, or of a dotted field inside one."""
        return self.in_play([cell for table in self.tables for cell in field(table, path, private=self.private)])

    def class_names(self, column: str | None) -> list[str]:
        """Return the names of a Hugging Face `ClassLabel` column, if every shard gives the same."""
        found = [table.class_names.get(loose(column or ""), []) for table in self.tables]
        return found[0] if all(names == found[0] for names in found) else []

    def in_play(self, cells: list[Any]) -> list[Any]:
        """Given a cell for each source row, return those of the rows that are not left out."""
        return cells if len(self.numbers) == len(cells) else [cells[row] for row in self.numbers]

    def keep(self, wanted: Iterable[bool], code: str, why: str) -> None:
        """Leave out the rows that are not wanted, with a warning that counts them."""
        before = len(self)
        self.numbers = list(itertools.compress(self.numbers, wanted))
        if not self.numbers:
            raise FloorGateError(f"{self.file}: no row is left after {why}. Check its values.")
        if len(self) < before:
            self.remarks.append(Remark(code=code, message=f"{plural(before - len(self), 'row')} left out by {why}."))

    def skip(self, incomplete: Set[int]) -> None:
        """Leave out these source rows, and list them all."""
        self.numbers = [row for row in self.numbers if row not in incomplete]
        if not self.numbers:
            raise FloorGateError(f"{self.file}: every row has a blank text or an unusable key. Check the columns.")
        message = f"{plural(len(incomplete), 'row')} left out by `skip_incomplete`."
        places = tuple(self.places[row] for row in sorted(incomplete))
        self.remarks.append(Remark(code="incomplete_rows", message=message, places=places))

    def note_unmatched(self, key: str, listed: set[str], present: Iterable[str]) -> None:
        if absent := sorted(listed.difference(present)):
            message = f"No row has the value {listing(map(quote, absent))}, which `{key}` lists. Check its spelling."
            self.remarks.append(Remark(code="unmatched_value", message=message))

    def remark(self, code: str, message: str, rows: Sequence[int]) -> None:
        """Warn of these rows, if there are any. `{}` in the message stands for their number."""
        self.remarks += row_remarks(code, message, rows, lambda row: self.places[self.numbers[row]])

    def refuse(self, rows: Sequence[int], problem: str, fix: str, shown: Callable[[int], Any] | None = None) -> None:
        """Fail if there are any such rows, listing the first few."""
        if rows:
            raise self._error(rows, problem, fix, shown)

    def refuse_incomplete(
        self, rows: Sequence[int], problem: str, fix: str, shown: Callable[[int], Any] | None = None
    ) -> None:
        """Fail as `refuse` does, for a fault whose rows `skip_incomplete` can leave out."""
        if not rows:
            return
        if len(rows) < len(self):
            fix += " To leave such rows out, set `skip_incomplete` (--skip-incomplete)."
        error = self._error(rows, problem, fix, shown)
        if len(rows) == len(self):  # Then it is the declaration that is wrong.
            raise error
        raise IncompleteRowsError(str(error), [self.numbers[row] for row in rows], file=error.file, line=error.line)

    def _error(self, rows: Sequence[int], problem: str, fix: str, shown: Callable[[int], Any] | None) -> FloorGateError:
        summary = f"{problem} in {plural(len(rows), 'row')}"
        if self.private:
            return FloorGateError(f"{self.file}: {summary}, not shown since the split is private. {fix}")
        places = [self.places[self.numbers[row]] for row in rows[:_SHOWN]]
        examples = [
            (f"{place.unit} {place.line}" if place.file == places[0].file else str(place))
            + (f" ({quote('' if shown(row) is None else shown(row))})" if shown else "")
            for row, place in zip(rows, places, strict=False)
        ]
        more = ", …" if len(rows) > _SHOWN else ""
        first = places[0]
        return FloorGateError(
            f"{first.file}: {summary}: {', '.join(examples)}{more}. {fix}",
            file=first.file,
            line=first.line if first.unit == "line" else None,
        )

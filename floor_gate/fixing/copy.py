"""A copy of a split while `fix` changes it, with a record of every change for the review sheet."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from floor_gate.core.layouts import CHOICES
from floor_gate.core.origin import CHOSEN, MODEL_WRITTEN
from floor_gate.core.remarks import Remark
from floor_gate.core.text import plural
from floor_gate.data.items.cells import as_text
from floor_gate.data.load import Parsed
from floor_gate.data.writing.rewriting import Rewritten, rewrite, unwritable, written
from floor_gate.fixing.candidates.screening import bound_to_their_options
from floor_gate.fixing.effects import MOST_PLACES
from floor_gate.fixing.in_step import mentions, updated_cells
from floor_gate.fixing.other_columns import Obstacle, OtherColumns
from floor_gate.fixing.review_sheet import BY_A_MODEL, IN_STEP, REMOVED, REPLACED, SheetLine

GO_AHEAD = "--despite-columns"


class NewText(NamedTuple):
    text: str
    source: str  # Where it came from, in a few words.
    why: str = REPLACED
    same_meaning: bool = False  # If so, what other columns say of the old text still holds.


class Copy:
    """A split that is being changed in memory. `split` is the copy as it stands, and items are numbered as in that.

    `parsed` must have every column. `unrelated` names those that need not agree with the options, such as columns of
    candidates. A change to one of the `refused` source rows raises a RewriteError.
    """

    def __init__(
        self,
        parsed: Parsed,
        *,
        despite_columns: bool = False,
        unrelated: Collection[str] = (),
        refused: Collection[int] = (),
    ) -> None:
        self.declaration, self.split = parsed.source.declaration, parsed.split
        self._parsed, self._source = parsed, parsed.split
        self._despite_columns, self._unrelated, self._refused = despite_columns, unrelated, refused
        self._rewritten: Rewritten | None = None
        self._items = self._source.items_by_row()
        # All changes so far, in the items of the split as it was read.
        self._texts: dict[int, list[NewText]] = {}
        self._kept: dict[int, list[int]] = {}
        self._cells: dict[int, dict[str, Any]] = {}

    def locked_questions(self, *, replacing: bool = True) -> dict[int, str]:
        """Say, by source row, why its options may not be replaced, or without `replacing` not even removed."""
        return self.blocked_by_columns(replacing=replacing) | bound_to_their_options(self._source)

    def blocked_by_columns(self, *, replacing: bool = False) -> dict[int, str]:
        """Say, by source row, which other columns stand in the way of a change, and how to go ahead."""
        obstacles = {} if self._despite_columns else self._columns.obstacles(replacing=replacing)
        return {
            row: f"{' and '.join(map(str, found))} (to go ahead anyway, add {GO_AHEAD})"
            for row, found in obstacles.items()
        }

    def source_items(self) -> list[int]:
        """Return the number that each item had in the source."""
        return [item for row, items in self._items.items() for item in self._kept.get(row, items)]

    def change(
        self,
        texts: Mapping[int, NewText],
        removed: Collection[int] = (),
        orders: Mapping[int, Sequence[int]] | None = None,
    ) -> None:
        """Put in new `texts`, take out the `removed` wrong items, and give rows new `orders` of their positions.

        On a RewriteError, whose `rows` are those at fault, the copy stays as it was.
        """
        first = self.source_items()
        new_texts, kept, now, gone = dict(self._texts), dict(self._kept), self.split.items_by_row(), set(removed)
        for item, new in texts.items():
            if new.text != self.split.texts[item] and item not in gone:
                new_texts[first[item]] = [*new_texts.get(first[item], ()), new]
        for row in {*(orders or ()), *self.split.rows[list(gone)].tolist()}:
            order = (orders or {}).get(row, range(len(now[row])))
            kept[row] = [first[now[row][at]] for at in order if now[row][at] not in gone]
        latest = {item: steps[-1].text for item, steps in new_texts.items()}
        rows = {*kept, *self._source.rows[list(latest)].tolist()}
        if not rows:
            return
        if refused := sorted(rows.intersection(self._refused)):
            raise unwritable(self._source, refused)
        cells = {row: updated_cells(self._columns, row, latest, kept.get(row, self._items[row])) for row in rows}
        positions = {row: [item - self._items[row].start for item in items] for row, items in kept.items()}
        self._rewritten = rewrite(self._parsed, latest, positions, cells)
        self.declaration, self.split = self._rewritten.declaration, self._rewritten.split
        self._texts, self._kept, self._cells = new_texts, kept, cells

    def written(self) -> Parsed:
        """Write the changes into the files' bytes, and return what is read back. Nothing goes to the disk yet."""
        if not self._rewritten:
            return self._parsed
        found = written(self._parsed, self._rewritten)
        return replace(found, split=replace(found.split, origins=self.origins()))

    def changes(self) -> list[SheetLine]:
        """List every change so far, in the order of the rows."""
        return [change for row in sorted(self._cells) for change in self._changes_in(row)]

    def replaced(self) -> list[int]:
        """List the source's items that a candidate has taken the place of."""
        return [item for item, steps in self._texts.items() if any(step.why.startswith(REPLACED) for step in steps)]

    def removed(self) -> list[int]:
        """List the source's items that were taken out."""
        return [item for row, kept in self._kept.items() for item in self._items[row] if item not in kept]

    def origins(self) -> dict[int, frozenset[str]]:
        """Say, by source row, what this run or an earlier one has done to it that a certificate must state."""
        origins = defaultdict(frozenset, self._source.origins)
        by_model = [item for item, steps in self._texts.items() if any(BY_A_MODEL in step.source for step in steps)]
        for kind, items in ((CHOSEN, self.replaced() + self.removed()), (MODEL_WRITTEN, by_model)):
            for row in self._source.rows[items].tolist():
                origins[row] |= {kind}
        return dict(origins)

    def warnings(self) -> Iterator[Remark]:
        """Warn of each column that the changes may have left at odds with its row."""
        rows: defaultdict[Obstacle, list[int]] = defaultdict(list)
        for row, obstacles in self._at_odds():
            for obstacle in dict.fromkeys(obstacles):
                rows[obstacle].append(row)
        private = self.declaration.private
        for obstacle, own in rows.items():
            yield Remark(
                code="cites_options",
                message=f"In {plural(len(own), 'changed row')}, {obstacle}. `fix` has not rewritten it: check it.",
                places=() if private else tuple(self._source.places[row] for row in own[:MOST_PLACES]),
            )
        for column in self._parsed.source.declaration.wrong[len(self.declaration.wrong) :]:
            message = f"The column {column} is now empty. Leave it out of `wrong` to read the copy."
            yield Remark(code="empty_column", message=message)

    @cached_property
    def _columns(self) -> OtherColumns:
        return OtherColumns(self._parsed, self._unrelated)

    def _at_odds(self) -> Iterator[tuple[int, list[Obstacle]]]:
        """Yield each changed row, with the columns that its change may have left out of date."""
        reworded = {item for item, steps in self._texts.items() if not all(step.same_meaning for step in steps)}
        if not (reworded or self._kept):
            return
        to_moving, to_replacing = (self._columns.obstacles(replacing=replacing) for replacing in (False, True))
        for row in sorted(self._cells):
            items = list(self._items[row])
            kept = self._kept.get(row, items)
            obstacles = to_moving if kept != items else {}
            if reworded.intersection(kept):
                obstacles = to_replacing
            lost = [item for item in items if item in reworded or item not in kept]
            yield row, [*obstacles.get(row, ()), *(mentions(self._columns, row, lost) if lost else ())]

    def _changes_in(self, row: int) -> Iterator[SheetLine]:
        split, items, private = self._source, self._items[row], self.declaration.private
        place, kept = split.places[row], self._kept.get(row, items)

        def line(why: str, source: str, **shown: Any) -> SheetLine:
            shown["question"] = split.questions[items.start] if split.questions else None
            return SheetLine(
                file=place.file, line=place.line, row=row, why=why, source=source, **{} if private else shown
            )

        for item in items:
            steps = self._texts.get(item, [])
            after = steps[-1].text if steps else split.texts[item]
            whys = [step.why for step in steps if after != split.texts[item]]
            if item not in kept:
                whys = [REMOVED]
            elif split.layout is CHOICES and (at := kept.index(item)) != item - items.start:
                whys.append("moved" if private else f"moved from place {item - items.start + 1} to {at + 1}")
            if whys:
                yield line(
                    "; ".join(whys),
                    "; ".join(dict.fromkeys(step.source for step in steps)) or "fix",
                    column=self._columns.text_cells[item].column,
                    before=split.texts[item],
                    after=after if item in kept else None,
                    right_answer=not split.labels[item] if split.layout.has_options else None,
                )
        for path, cell in self._cells[row].items():
            before, after = (_shown(one) for one in (self._columns.cell(row, path), cell))
            yield line(IN_STEP, "fix", column=path, before=before, after=after)


def _shown(cell: Any) -> str:
    return str(cell) if isinstance(cell, list | dict) else as_text(cell) or ""

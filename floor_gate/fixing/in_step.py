"""Keeping a row's other columns in step with a change to its options, and finding those that it leaves out of date."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from floor_gate.data.items.cells import as_structure, as_text, normalised, spelt_like
from floor_gate.data.items.options import OptionList
from floor_gate.data.writing.draft import emptied, typed_like
from floor_gate.data.writing.options import Rearrangement, prompt_with
from floor_gate.fixing.mends.references import split_words
from floor_gate.fixing.other_columns import NUMBERINGS, Obstacle, OtherColumns, names_the_places, places_named, prose_of


def updated_cells(columns: OtherColumns, row: int, texts: Mapping[int, str], kept: Sequence[int]) -> dict[str, Any]:
    """Return the cells that change, by path, when a row takes new `texts` and the `kept` items in that order."""
    old_texts, key = columns.split.texts, columns.key(row)
    renamed = {old_texts[item]: texts[item] for item in columns.items[row] if item in texts}
    gone = {old_texts[item] for item in columns.items[row]} - {old_texts[item] for item in kept}

    def updated(cell: Any) -> Any:
        text = normalised(as_text(cell) or "")
        if text in renamed:
            return typed_like(cell, renamed[text])
        return emptied(cell) if text in gone else cell

    cells = {path: updated(columns.cell(row, path)) for path in columns.text_copies}
    order = iter(kept if columns.has_key else kept[1:])
    places = columns.places[row]
    # For each place, the one whose option comes there, or None if it is left over. An empty option stays put.
    sources: list[int | None] = list(range(len(places)))
    written: list[str | None] = [None] * len(places)
    for at in (at for at, item in enumerate(places) if item is not None):
        if (item := next(order, None)) is None:
            sources[at] = None
        else:
            sources[at], written[at] = places.index(item), texts.get(item, old_texts[item])
    for path, names in columns.roles.key_copies.items():
        if places_named(columns.cell(row, path), names) == key:
            cells[path] = _renamed(columns.cell(row, path), names, sorted(map(sources.index, key)))
    for path, prompts in columns.prompts.items():
        if row in prompts:
            surplus = frozenset(at for at, source in enumerate(sources) if source is None)
            change = Rearrangement(OptionList(prompts[row].options), [], written, surplus)
            cells[path] = prompt_with(prompts[row], change)
    for paths, by_row in columns.roles.per_option:
        if (old := by_row.get(row)) is None:
            continue
        new = [None if source is None else updated(old[source]) for source in sources]
        if len(paths) > 1:
            entries = [emptied(old[at]) if entry is None else entry for at, entry in enumerate(new)]
            cells |= dict(zip(paths, entries, strict=False))
            continue
        cell = columns.cell(row, paths[0])
        new = old if names_the_places(old) else new
        cells[paths[0]] = spelt_like(cell, [new[at] for at, source in enumerate(sources) if source is not None])
    return {
        path: cell
        for path, cell in cells.items()
        if cell != columns.cell(row, path) and (as_text(cell) or row in columns.cells[path])
    }


def mentions(columns: OtherColumns, row: int, items: Collection[int]) -> Iterator[Obstacle]:
    """Find the columns that quote these items' texts, or are named after their column. They only get a warning."""
    updated = columns.text_copies.union(*(group.paths for group in columns.roles.per_option))
    for path, cells in columns.cells.items():
        if row not in cells or path in updated:
            continue
        said = "" if row in columns.prompts.get(path, ()) else prose_of(cells[row])
        if any(_quotes(said, columns.split.texts[item]) for item in items):
            yield Obstacle(path, "quotes a text as it was")
        elif any(_is_named_after(path, columns.text_cells[item].column) for item in items):
            yield Obstacle(path, "may be about a text as it was")


def _quotes(prose: str, text: str) -> bool:
    text = text.strip().rstrip(".。")
    return len(text) > 1 and text in prose and set(split_words(text)) <= set(split_words(prose))


def _is_named_after(path: str, column: str) -> bool:
    return re.search(rf"(?<![^\W_]){re.escape(column)}(?![^\W_])", path, re.IGNORECASE) is not None


def _renamed(cell: Any, names: Sequence[str], places: list[int]) -> Any:
    """Put the names of other places into a cell, and leave the rest of it as it was."""
    held = as_structure(cell)
    if isinstance(held, list):
        return spelt_like(cell, [_renamed(member, names, [at]) for member, at in zip(held, places, strict=True)])
    text, new = as_text(cell) or "", (names[at] for at in places)
    if text.lower() in ("true", "false") and places[0] < 2:
        return bool(places[0]) if isinstance(cell, bool) else ("false", "true")[places[0]]
    if text in list(names) or text.lower() in ("true", "false"):
        return typed_like(cell, next(new))
    name = r"\d+" if names in NUMBERINGS else r"\w+"
    if isinstance(names, str):
        name = r"[^\W_]"
    return typed_like(cell, re.sub(name, lambda _: next(new), text, count=len(places)))

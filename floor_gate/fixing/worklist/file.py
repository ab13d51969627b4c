"""The worklist as a file, and the edits that come back in it."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from floor_gate.core.errors import FloorGateError
from floor_gate.core.remarks import Place, Remark
from floor_gate.core.split import Split
from floor_gate.core.storage import read_bytes
from floor_gate.core.text import listing, plural, quote
from floor_gate.data.items.cells import as_text, leaves, normalised
from floor_gate.data.items.paths import field
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request, Table, Uncomputed, loose
from floor_gate.data.sources.patterns import WORKLIST_ID
from floor_gate.explain.model import shown_size
from floor_gate.fixing.candidates.spelling import trigrams
from floor_gate.fixing.sheets import FORMULA_ERROR, error_at, guarded, json_lines, sheet, unguarded
from floor_gate.fixing.worklist.lines import WorkLine, fingerprints, line_id
from floor_gate.stats.probes.registry import probe_in_words

SUFFIXES = (".jsonl", ".csv")
FLAT_COLUMNS = (*WorkLine.model_fields, "do", "to_balance")
_READ_ONLY = ("question", "other_options", "text_was", "label")  # Nobody edits these, so a change is damage.
_MOST_LISTED, _MOST_COMPARED = 20, 50


class WorklistEdits(dict[int, str]):
    """The texts that were changed, by item, with a remark on any lines that were passed over."""

    remarks: tuple[Remark, ...] = ()


class _Line(NamedTuple):
    place: Place
    identity: str
    text: str | None
    read_only: dict[str, str]


def worklist_file(lines: Sequence[WorkLine], path: Path) -> bytes:
    if path.suffix.lower() == ".csv":
        return sheet(FLAT_COLUMNS, (flat(line).values() for line in lines), guarded)
    return json_lines(line.model_dump() for line in lines)


def flat(line: WorkLine) -> dict[str, Any]:
    """Flatten a line to one value in each cell, for a table."""
    needed = {task.do for task in line.cues if task.needed or not line.needed}
    steps = dict.fromkeys(task.do for task in line.cues)
    return dict(line) | {
        "other_options": " | ".join(line.other_options),
        "cues": "; ".join(f"{probe_in_words(task.probe)} {shown_size(task.size)}" for task in line.cues),
        "do": "; ".join(step if step in needed else f"{step} (optional)" for step in steps),
        "to_balance": "; ".join(plural(task.to_balance, "text") for task in line.cues),
    }


def read_edits(path: Path, split: Split) -> WorklistEdits:
    """Read the edits in a worklist's file."""
    data = read_bytes(path)
    if not data.strip() or data == worklist_file([], path):
        return WorklistEdits()
    is_json = data.removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"{", b"["))
    table = read_table(data, Request(str(path), ("id", "text", "split", *_READ_ONLY)))
    return edits_in(table, split, is_sheet=not is_json)


def edits_in(table: Table, split: Split, *, is_sheet: bool) -> WorklistEdits:
    """Take the edit from each line whose own row is unchanged, and refuse a worklist that was damaged."""
    lines = list(_own_lines(table, split.name))
    found = list(zip(lines, _items(lines, split), strict=True))
    placed = [(line, item) for line, item in found if item is not None]
    if lines and not placed:
        raise error_at(
            lines[0].place,
            f"{split.name} has changed since this worklist was made, or is read with other keys, so the edits "
            "could land on the wrong texts. Name the data that it was made from, or make a new worklist",
        )
    edits, places = WorklistEdits(), {}
    for line, item in placed:
        if line.text is None:
            raise error_at(line.place, "its `text` is blank. Write one, or delete the line to leave the text as it is")
        old = split.texts[item]
        new = unguarded(line.text, old) if is_sheet else line.text
        if normalised(new) != normalised(old):
            if edits.setdefault(item, new) != new:
                raise error_at(line.place, "an earlier line gives this `id` another text. Keep one of them")
            places[item] = line.place
    rows = split.items_by_row()
    _refuse(
        [line.place for line, item in placed if _lost_characters(line, split, item, rows[int(split.rows[item])])],
        "characters of the data were lost or changed, as when a file is saved in another encoding. "
        'Save it as "CSV UTF-8" or xlsx; if they are lost for good, put your edits in a new worklist',
    )
    _refuse(
        [places[item] for item, text in edits.items() if FORMULA_ERROR.fullmatch(text.strip())],
        "`text` is a spreadsheet's error, such as #NAME?. Type the text again, behind an apostrophe",
    )
    _refuse(
        [places[item] for item in _misplaced({item: split.texts[item] for item in edits}, edits)],
        "`text` belongs to another line, as when that column is sorted by itself. Undo that, or start a new worklist",
    )
    if stale := [line.place for line, item in found if item is None]:
        message = (
            f"Passed over {plural(len(stale), 'line')} of the worklist, whose rows have changed since it was made: "
            f"{listing(map(str, stale), _MOST_LISTED)}. A new worklist has those that still need an edit."
        )
        edits.remarks = (Remark(code="stale_lines", message=message, places=tuple(stale)),)
    return edits


def _lost_characters(line: _Line, split: Split, item: int, row: range) -> bool:
    """Say whether a line lacks a character outside ASCII that it was written with."""
    old, new = normalised(split.texts[item]), normalised(line.text or "")
    written = {
        "question": split.questions[item] if split.questions else "",
        "other_options": "".join(split.texts[other] for other in row if other != item),
        "text_was": old,
        "label": split.classes[split.labels[item]],
    }

    def lost(was: str, now: str) -> bool:
        return any(not (char.isascii() or char.isspace()) for char in set(normalised(was)) - set(normalised(now)))

    if any(lost(written[name], cell) for name, cell in line.read_only.items() if cell):
        return True
    if line.read_only.get("text_was") or not lost(old, new):
        return False
    # Without `text_was`, a loss shows only by the marks that have taken the lost characters' places.
    same_otherwise = len(old) == len(new) and old.encode("ascii", "replace") == new.encode("ascii", "replace")
    return same_otherwise or sum(map(new.count, "?\ufffd")) > sum(map(old.count, "?\ufffd"))


def _misplaced(old: dict[int, str], new: dict[int, str]) -> list[int]:
    """List the edited items whose new text is another one's old text, word for word or after an edit."""
    olds, news = set(old.values()), set(new.values())
    swapped = [item for item in new if new[item] in olds and old[item] in news]
    # Short texts, such as numbers, may be exchanged by luck.
    if len(swapped) == len(new) or sum(len(new[item]) >= 10 for item in swapped) > 1:
        return swapped
    grams = {item: trigrams(text) for item, text in old.items()}
    compared, origins = list(new)[:: len(new) // _MOST_COMPARED + 1], {}
    for item in compared:
        own = trigrams(new[item])
        likeness = {other: len(own & theirs) / len(own | theirs) for other, theirs in grams.items()}
        nearest = max(likeness, key=likeness.__getitem__)
        if len(new[item]) >= 10 and likeness[nearest] > max(0.45, likeness[item] + 0.2):
            origins[item] = nearest
    return list(origins) if len(set(origins.values())) > max(2, len(compared) / 2) else []


def _refuse(places: list[Place], problem: str) -> None:
    if places:
        others = f". The same goes for {listing(map(str, places[1:]), _MOST_LISTED)}" if places[1:] else ""
        raise error_at(places[0], problem + others)


def _own_lines(table: Table, name: str) -> Iterator[_Line]:
    """Yield the lines that belong to the split `name`, since a worklist may cover several splits."""
    if not {"id", "text"} <= set(map(loose, table.names)):
        raise FloorGateError(
            f"{table.file} is not a worklist: it needs the columns `id` and `text`. "
            "Edit one that `floor-gate report --out worklist.csv` wrote.",
            file=table.file,
        )
    splits = [unguarded(as_text(cell) or "", name) for cell in table.columns.get("split", [name] * len(table))]
    is_named = name in splits
    read_only = {column: table.columns[column] for column in _READ_ONLY if column in table.columns}
    for row, (identity, text) in enumerate(zip(field(table, "id"), field(table, "text"), strict=True)):
        if not is_named or splits[row] in (name, ""):
            if isinstance(text, Uncomputed):
                problem = f"cell {text.address} is a formula that was saved without its value. Write the text itself"
                raise error_at(table.place(row), problem)
            seen = {key: "".join(as_text(one) or "" for one in leaves(cells[row])) for key, cells in read_only.items()}
            yield _Line(table.place(row), (as_text(identity) or "").strip(), as_text(text), seen)


def _items(lines: list[_Line], split: Split) -> list[int | None]:
    """Find the item that each line is about, or None if its row has changed."""
    items: list[int | None] = [None] * len(lines)
    for reading in _readings(split, lines):
        hashes = fingerprints(reading)
        by_hash = {own: item for item, own in enumerate(hashes)}
        for at, line in enumerate(lines):
            if items[at] is None:
                items[at] = _item(line, reading, hashes, by_hash)
        if None not in items:
            break
    return items


def _readings(split: Split, lines: list[_Line]) -> Iterator[Split]:
    """Yield the split as the worklist may have been made from it, since an `id` covers the question if it was read."""
    yield split
    if split.questions:
        yield replace(split, questions=None)
        # A prompt that lists its options has a question of its own, which is read last.
        shown = {line.read_only.get("question") for line in lines}
        endings = ([asked[end.end() :] for end in re.finditer("^|\n", asked)] for asked in split.questions)
        yield replace(split, questions=[next((one for one in own if one in shown), own[0]) for own in endings])


def _item(line: _Line, split: Split, hashes: list[str], by_hash: dict[str, int]) -> int | None:
    """Find the item that a line is about, or None if its row has changed."""
    found = WORKLIST_ID.fullmatch(line.identity)
    if found is None:
        problem = f"{quote(line.identity)} is not an `id` from a worklist. Leave that column as it was written"
        raise error_at(line.place, problem)
    item, kind, own = int(found[1]), found[2], found[3]
    if line.identity == line_id(split, item):
        if item >= len(hashes):
            raise error_at(line.place, f"{quote(line.identity)} names no text. Leave `id` as it was written")
        return item
    if hashes[item : item + 1] == [own]:
        return item
    return by_hash.get(own) if kind == "in" else None

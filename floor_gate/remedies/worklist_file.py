"""The worklist as a file, and the edits that come back in it."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from floor_gate.base.errors import FloorGateError
from floor_gate.base.places import Place
from floor_gate.base.storage import read_bytes
from floor_gate.base.text import plural, quote
from floor_gate.data.items.cells import as_text, normalised
from floor_gate.data.items.paths import field
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request, Table, Uncomputed, loose
from floor_gate.findings.model import shown_size
from floor_gate.probes.registry import probe_in_words
from floor_gate.remedies.sheets import guarded, sheet, unguarded
from floor_gate.remedies.worklist import WorkLine, line_id
from floor_gate.splits.split import Split

SUFFIXES = (".jsonl", ".csv")
FLAT_COLUMNS = (*WorkLine.model_fields, "do", "to_balance")
# JSON leaves these as they are, but many a script takes them for the end of a line.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_ID = re.compile(r"text-(\d{1,12})-of-[0-9a-f]{16}")


def worklist_file(lines: Sequence[WorkLine], path: Path) -> bytes:
    if path.suffix.lower() == ".csv":
        return sheet(FLAT_COLUMNS, (flat(line).values() for line in lines), guarded)
    records = (json.dumps(line.model_dump(), ensure_ascii=False).translate(_LINE_BREAKS) for line in lines)
    return "".join(f"{record}\n" for record in records).encode()


def flat(line: WorkLine) -> dict[str, Any]:
    """With one value in each cell, for a table."""
    needed = {task.do for task in line.cues if task.needed or not line.needed}
    steps = dict.fromkeys(task.do for task in line.cues)
    return dict(line) | {
        "other_options": " | ".join(line.other_options),
        "cues": "; ".join(f"{probe_in_words(task.probe)} {shown_size(task.size)}" for task in line.cues),
        "do": "; ".join(step if step in needed else f"{step} (optional)" for step in steps),
        "to_balance": "; ".join(plural(task.to_balance, "text") for task in line.cues),
    }


def read_edits(path: Path, split: Split) -> dict[int, str]:
    """The texts that were changed, by item."""
    data = read_bytes(path)
    if not data.strip() or data == worklist_file([], path):
        return {}
    is_json = data.removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"{", b"["))
    return edits_in(read_table(data, Request(str(path), ("id", "text", "split"))), split, is_sheet=not is_json)


def edits_in(table: Table, split: Split, *, is_sheet: bool) -> dict[int, str]:
    edits: dict[int, str] = {}
    for place, identity, text in _own_lines(table, split.name):
        item = _item(place, identity, split)
        if text is None:
            raise _error(place, "its `text` is blank. Write one, or delete the line to leave the text as it is")
        old = split.texts[item]
        new = unguarded(text, old) if is_sheet else text
        if normalised(new) != normalised(old) and edits.setdefault(item, new) != new:
            raise _error(place, "an earlier line gives this `id` another text. Keep one of them")
    return edits


def _own_lines(table: Table, name: str) -> Iterator[tuple[Place, str, str | None]]:
    """All of them, unless the worklist is of several splits."""
    if not {"id", "text"} <= set(map(loose, table.names)):
        raise FloorGateError(
            f"{table.file} is not a worklist: it needs the columns `id` and `text`. "
            "Edit one that `floor-gate report --out worklist.csv` wrote.",
            file=table.file,
        )
    splits = [unguarded(as_text(cell) or "", name) for cell in table.columns.get("split", [name] * len(table))]
    is_named = name in splits
    for row, (identity, text) in enumerate(zip(field(table, "id"), field(table, "text"), strict=True)):
        if not is_named or splits[row] in (name, ""):
            if isinstance(text, Uncomputed):
                problem = f"cell {text.address} is a formula that was saved without its value. Write the text itself"
                raise _error(table.place(row), problem)
            yield table.place(row), (as_text(identity) or "").strip(), as_text(text)


def _item(place: Place, identity: str, split: Split) -> int:
    found = _ID.fullmatch(identity)
    if found is None:
        raise _error(place, f"{quote(identity)} is not an `id` from a worklist. Leave that column as it was written")
    item = int(found[1])
    if identity != line_id(split, item):
        raise _error(
            place,
            f"{split.name} has changed since this worklist was made, or is read with other keys, so the edits "
            "could land on the wrong texts. Name the data that it was made from, or make a new worklist",
        )
    if item >= len(split.texts):
        raise _error(place, f"{quote(identity)} names no text. Leave `id` as it was written")
    return item


def _error(place: Place, problem: str) -> FloorGateError:
    return FloorGateError(f"{place}: {problem}.", file=place.file, line=place.line if place.unit == "line" else None)

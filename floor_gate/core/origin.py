"""The file `floor-gate.origin`, which records the rows that `fix` made or changed.

Each line has a hash of a row's texts, a hash of its question, and what was done to it. No label and no order of
options goes in, so the file gives no answer away, and a row is known again in any file and at any place.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import TYPE_CHECKING

from floor_gate.core.errors import FloorGateError
from floor_gate.core.storage import decode

if TYPE_CHECKING:
    from floor_gate.core.split import Split

ORIGIN_NAME = "floor-gate.origin"
CHOSEN, TWIN, MODEL_WRITTEN = "chosen", "twin", "model_written"
_HEADER = "# The rows that `floor-gate fix` made or changed, as fingerprints without labels. Commit it with the data.\n"
_NO_QUESTION = "-"
_LINE = re.compile(rf"([0-9a-f]{{12}}) ([0-9a-f]{{8}}|-)((?: (?:{CHOSEN}|{TWIN}|{MODEL_WRITTEN}))+)")
_MERGE_MARKS = ("<" * 7, "=" * 7, ">" * 7, "|" * 7)

Origins = Mapping[tuple[str, str], frozenset[str]]  # What was done to a row, by the hashes of its texts and question.


def parse_origins(files: Mapping[str, bytes]) -> Origins:
    """Read origin files, by their paths, as one. Both sides of a merge conflict count, since both are true."""
    origins: defaultdict[tuple[str, str], frozenset[str]] = defaultdict(frozenset)
    for path, data in files.items():
        for number, line in enumerate(map(str.strip, decode(data, path).text.split("\n")), 1):
            if found := _LINE.fullmatch(line):
                origins[found[1], found[2]] |= set(found[3].split())
            elif line and not line.startswith(("#", *_MERGE_MARKS)):
                message = f"{path}, line {number}: `fix` did not write this line. Restore the file from git."
                raise FloorGateError(message, file=path, line=number)
    return dict(origins)


def origin_file(earlier: Origins, split: Split) -> bytes:
    """Write out the earlier lines with those of a split's rows. They are sorted, so that git merges them well."""
    origins = dict(earlier)
    for row, hashes in _row_hashes(split):
        if row in split.origins:
            origins[hashes] = split.origins[row] | origins.get(hashes, frozenset())
    lines = sorted(" ".join([*hashes, *sorted(kinds)]) + "\n" for hashes, kinds in origins.items())
    return "".join([_HEADER, *lines]).encode()


def origins_by_row(origins: Origins, split: Split) -> dict[int, frozenset[str]]:
    """Find what was done to each source row of a split that the file knows.

    A row is known by its texts alone if it was recorded, or is now read, without its question. Twins have the texts
    of their original, so of such rows the first is never taken for a twin.
    """
    if not origins:
        return {}
    by_texts: defaultdict[str, list[frozenset[str]]] = defaultdict(list)
    for (texts, question), kinds in origins.items():
        if split.questions is None or question == _NO_QUESTION:
            by_texts[texts].append(kinds)
    found, seen = {}, set()
    for row, (texts, question) in _row_hashes(split):
        fitting = [kinds for kinds in by_texts.get(texts, ()) if (TWIN in kinds) == (texts in seen)]
        if own := origins.get((texts, question)) or next(iter(fitting), None):
            found[row] = own
        seen.add(texts)
    return found


def _row_hashes(split: Split) -> Iterator[tuple[int, tuple[str, str]]]:
    rows = split.rows.tolist()
    for row, members in groupby(range(len(rows)), rows.__getitem__):
        items = list(members)
        question = _hashed(split.questions[items[0]], 8) if split.questions else _NO_QUESTION
        yield row, (_hashed(sorted(split.texts[item] for item in items), 12), question)


def _hashed(value: object, digits: int) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:digits]

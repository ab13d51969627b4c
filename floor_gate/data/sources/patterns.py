"""Which files a pattern names, alike on the disk and in git, and which files are data and not floor-gate's own."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from floor_gate.core.errors import FloorGateError
from floor_gate.core.storage import glimpse
from floor_gate.data.readers.compression import SUFFIX_PATTERN

DATA_SUFFIX = re.compile(
    rf"\.(csv|tsv|json|jsonl|ndjson|parquet|arrow|feather|xlsx)({SUFFIX_PATTERN})?$", re.IGNORECASE
)
REVIEW_ENDING, WANTED_ENDING, CANDIDATES_ENDING = ".changes.csv", ".wanted.jsonl", ".candidates.jsonl"
# The columns that the review sheets of every release have.
REVIEW_COLUMNS = ("file", "line", "row", "question", "column", "before", "after", "right_answer", "why", "source")
WORKLIST_ID = re.compile(r"text-(\d{1,12})-(of|in|at)-([0-9a-f]{16})")
_WORKLIST_START = 1 << 16  # Bytes. In JSON Lines, a long question comes before `text_was`.
_NOT_DATA = re.compile(
    r"^(\.|~\$)|^(package(-lock)?|tsconfig.*|renovate|dataset_(infos?|dict)|state|config|croissant)\.json$"
    r"|\.(schema\.json|(dropped|changes)\.csv|(wanted|candidates)\.jsonl)$"
)


def fixed_part(pattern: str) -> str:
    """Return what comes before a pattern's first wildcard."""
    return re.split(r"[*?\[]", pattern)[0]


def matching(paths: Iterable[str], pattern: str) -> list[str]:
    """Return the paths that match. `*` stays inside a folder, `**` spans folders, and neither takes hidden names."""
    from wcmatch import glob  # Slow to import, and most configs have no glob.

    return glob.globfilter(list(paths), _escaped(pattern), flags=glob.GLOBSTAR | glob.FORCEUNIX)


def matching_on_disk(root: Path, pattern: str) -> list[str]:
    from wcmatch import glob

    if "\0" in pattern:
        return []
    found = glob.glob(_escaped(pattern), root_dir=root, flags=glob.GLOBSTAR | glob.FOLLOW)
    return [Path(path).as_posix() for path in found if os.path.isfile(root / path)]


def is_own_output(path: str, read: Callable[[str], bytes]) -> bool:
    """Say whether a file is a certificate, review sheet, wanted file or candidates file, by name and by content."""
    try:
        if path.endswith(REVIEW_ENDING):
            return is_review_sheet(read(path))
        if path.endswith((WANTED_ENDING, CANDIDATES_ENDING)):
            return all(_holds_candidates(json.loads(line)) for line in read(path).splitlines() if line.strip())
        return is_certificate(path) and _holds_certificate(json.loads(read(path)))
    except (FloorGateError, ValueError, RecursionError):
        return False  # It is then read as a shard, which says what is wrong with it.


def is_review_sheet(data: bytes) -> bool:
    """Say whether a file has the review sheet's header near its start, however a spreadsheet has saved that."""
    lines = glimpse(data[:2000]).lower().split("\n")
    return any(set(re.findall(r"\w+", line)) >= set(REVIEW_COLUMNS) for line in lines)


def is_worklist(file: Path) -> bool:
    """Say whether a file on the disk starts as a worklist does. It can have any name, and is never a split."""
    if not file.is_file():
        return False
    try:
        with file.open("rb") as stream:
            start = glimpse(stream.read(_WORKLIST_START))
    except OSError:
        return False  # It then counts as data, and whatever reads it reports the fault.
    return "text_was" in start and bool(WORKLIST_ID.search(start))


def is_certificate(path: str) -> bool:
    """Say whether a file is named as a certificate is."""
    return path.rpartition("/")[2] == "certificate.json" or path.endswith(".certificate.json")


def looks_like_data(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(DATA_SUFFIX.search(name)) and not (is_certificate(path) or _NOT_DATA.search(name))


def _holds_candidates(line: object) -> bool:
    """Say whether a line is from a wanted or candidates file. There `right` is a list; in a split it is one text."""
    if not isinstance(line, dict) or "row" not in line:
        return False
    sides = [line[side] for side in ("wrong", "right") if side in line]
    return bool(sides) and all(isinstance(side, list) for side in sides)


def _holds_certificate(document: object) -> bool:
    if not isinstance(document, dict):
        return False
    own = document.keys() <= {"payloadType", "statement", "signatures"}
    return own or str(document.get("format")).startswith("floor/certificate/")


def _escaped(pattern: str) -> str:
    """Prepare a pattern's backslashes for wcmatch. They are separators on Windows, and elsewhere part of a name."""
    return pattern.replace("\\", "/" if os.sep == "\\" else "\\\\")

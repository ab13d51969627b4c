"""The patterns that name a split's files, which mean the same on the disk and in git."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from floor_gate.base.compression import SUFFIX_PATTERN
from floor_gate.base.errors import FloorGateError

_DATA_SUFFIX = re.compile(
    rf"\.(csv|tsv|json|jsonl|ndjson|parquet|arrow|feather|xlsx)({SUFFIX_PATTERN})?$", re.IGNORECASE
)
_NOT_DATA = re.compile(
    r"^(\.|~\$)|^(package(-lock)?|tsconfig.*|renovate|dataset_(infos?|dict)|state|config|croissant)\.json$"
    r"|\.(schema\.json|dropped\.csv)$"
)


def fixed_part(pattern: str) -> str:
    """What comes before the first wildcard."""
    return re.split(r"[*?\[]", pattern)[0]


def names_one_file(pattern: str, exists: Callable[[str], bool]) -> bool:
    """`a[1].csv` is a file's name if there is such a file. A file called `*.csv` hides no other."""
    if fixed_part(pattern) == pattern:
        return True
    return exists(pattern) and not matching([pattern], pattern)


def matching(paths: Iterable[str], pattern: str) -> list[str]:
    """`*` stays inside a folder, `**` spans folders, and neither takes hidden names."""
    from wcmatch import glob  # Slow to import, and most configs have no glob.

    return glob.globfilter(list(paths), _escaped(pattern), flags=glob.GLOBSTAR | glob.FORCEUNIX)


def matching_on_disk(root: Path, pattern: str) -> list[str]:
    from wcmatch import glob

    if "\0" in pattern:
        return []
    found = glob.glob(_escaped(pattern), root_dir=root, flags=glob.GLOBSTAR | glob.FOLLOW)
    return [Path(path).as_posix() for path in found if os.path.isfile(root / path)]


def without_certificates(paths: Iterable[str], read: Callable[[str], bytes]) -> list[str]:
    """Certificates often sit beside the data, and `data/*.json` does not mean them. A name alone hides no shard."""
    return sorted(path for path in paths if not (is_certificate(path) and _holds_certificate(path, read)))


def is_certificate(path: str) -> bool:
    """By its name."""
    return path.rpartition("/")[2] == "certificate.json" or path.endswith(".certificate.json")


def looks_like_data(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(_DATA_SUFFIX.search(name)) and not (is_certificate(path) or _NOT_DATA.search(name))


def _holds_certificate(path: str, read: Callable[[str], bytes]) -> bool:
    try:
        document = json.loads(read(path))
    except (FloorGateError, ValueError, RecursionError):
        return False  # It is then read as a shard, which says what is wrong with it.
    if not isinstance(document, dict):
        return False
    own = document.keys() <= {"payloadType", "statement", "signatures"}
    return own or str(document.get("format")).startswith("floor/certificate/")


def _escaped(pattern: str) -> str:
    """A backslash is a separator on Windows, and elsewhere part of a name."""
    return pattern.replace("\\", "/" if os.sep == "\\" else "\\\\")

"""Finding a repository's data files, and which of them belong together."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from floor_gate.base.errors import MissingFileError
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.patterns import looks_like_data
from floor_gate.data.sources.project import relative
from floor_gate.data.sources.selection import name_of
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.stores import Store
from floor_gate.data.subsets import beside
from floor_gate.onboarding.cards import card_splits

_SKIPPED_FOLDER = re.compile(r"\..+|node_modules|venv|site-packages|floor-gate-out|__pycache__|__MACOSX")
_HARNESS_LOG = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT")
_SHARD = re.compile(r"(?<=[-_])\d{3,}-of-\d{3,}(-[0-9a-f]+)?(?=\.)")


@dataclass(frozen=True)
class Candidate:
    name: str
    patterns: list[str]
    paths: list[str]
    from_card: bool = False


def data_files(places: list[Path], *, ignored_too: bool = False) -> list[Path]:
    """Each file that is named, and the data files in each folder, spelt from the place as it was given.

    With `ignored_too`, a folder in which git knows of no data, such as one of downloads, is searched on the disk.
    """
    found = []
    for place in places:
        if not place.exists():
            raise MissingFileError(f"{place}: no such file or folder. Check the path.")
        below = [] if place.is_file() else [place / path for path in _data_below(place, ignored_too)]
        # What `repair` wrote is meant to replace a split, not to become one.
        found += [place] if place.is_file() else [p for p in below if not beside(p, ".dropped.csv").exists()]
    return list(dict.fromkeys(found))


def path_from(root: Path, file: Path) -> str:
    """The file itself may be a link, as in a Hugging Face cache."""
    return relative(file.absolute().parent.resolve() / file.name, root)


def find_candidates(store: Store, paths: list[str]) -> list[Candidate]:
    """The splits of any Hugging Face dataset cards above these files, then the other files with their shards."""
    wanted = set(paths)
    candidates: dict[tuple[str, ...], Candidate] = {}
    for folder in sorted({folder for path in paths for folder in _folders_above(path)}):
        for name, patterns, files in card_splits(store, folder, paths):
            if wanted.intersection(files):
                candidates.setdefault(tuple(files), Candidate(name, patterns, files, from_card=True))
    carded = {path for files in candidates for path in files}
    shards: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        if path not in carded:
            shards[_SHARD.sub("*", path)].append(path)
    loose = [
        Candidate(_name(pattern), [pattern] if pattern in files or store.match(pattern) == files else files, files)
        for pattern, files in shards.items()
    ]
    return [*candidates.values(), *loose]


def _name(pattern: str) -> str:
    """A log of lm-evaluation-harness is named for its task."""
    log = _HARNESS_LOG.match(posixpath.basename(pattern))
    return log[1] if log else name_of(pattern)


def _data_below(folder: Path, ignored_too: bool) -> list[str]:
    if repository := Repository.around(folder.resolve()):
        inside = relative(folder.resolve(), repository.root)
        prefix = "" if inside == "." else f"{inside}/"
        known = [p.removeprefix(prefix) for p in Snapshot.of_work_tree(repository).entries if p.startswith(prefix)]
        if (data := sorted(filter(_is_data, known))) or not ignored_too:
            return data
    return sorted(filter(_is_data, _walk(folder)))


def _walk(folder: Path) -> Iterator[str]:
    for top, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _SKIPPED_FOLDER.fullmatch(name)]
        yield from (relative(Path(top, name), folder) for name in names)


def _is_data(path: str) -> bool:
    return looks_like_data(path) and not any(map(_SKIPPED_FOLDER.fullmatch, path.split("/")[:-1]))


def _folders_above(path: str) -> Iterator[str]:
    while (folder := posixpath.dirname(path)) != path:
        yield folder
        path = folder

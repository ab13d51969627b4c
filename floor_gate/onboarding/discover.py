"""Finding a repository's data files, and which of them belong together."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from floor_gate.base.decoding import decode
from floor_gate.base.errors import FloorGateError, MissingFileError
from floor_gate.data.sources.project import Project, relative
from floor_gate.data.sources.selection import name_of
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.stores import Store, looks_like_data, read_if_present
from floor_gate.data.subsets import beside

_SKIPPED_FOLDERS = re.compile(r"(^|/)(\.[^/.][^/]*|node_modules|venv|site-packages|floor-gate-out)/")
_SHARD = re.compile(r"(?<=[-_])\d{3,}-of-\d{3,}(-[0-9a-f]+)?(?=\.)")


@dataclass(frozen=True)
class Candidate:
    name: str
    patterns: list[str]
    paths: list[str]
    from_card: bool = False


def find_candidates(project: Project, places: list[Path], covered: set[str]) -> list[Candidate]:
    """The splits of a Hugging Face dataset card, then the other data files that no split covers."""
    found_files = [path for path in _data_files(project, places) if path not in covered]
    # What `repair` wrote is meant to replace a split, not to become one.
    paths = [p for p in found_files if places or not beside(project.root / p, ".dropped.csv").exists()]
    candidates = [found for found in _card_splits(project.disk) if set(found.paths) & set(paths)]
    carded = {path for candidate in candidates for path in candidate.paths}
    shards: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        if path not in carded:
            shards[_SHARD.sub("*", path)].append(path)
    return candidates + [Candidate(name_of(pattern), [pattern], files) for pattern, files in shards.items()]


def _data_files(project: Project, places: list[Path]) -> list[str]:
    if project.repository:
        known = sorted(Snapshot.of_work_tree(project.repository).entries)
    else:
        known = sorted(
            relative(Path(top, name), project.root) for top, _, names in os.walk(project.root) for name in names
        )
    found = []
    for place in places or [project.start]:
        if not place.exists():
            raise MissingFileError(f"{place}: no such file or folder. Check the path.")
        inside = relative(place.absolute().parent.resolve() / place.name, project.root)
        if place.is_file():
            found.append(inside)
            continue
        prefix = "" if inside == "." else f"{inside}/"
        outside = (relative(file, project.root) for file in sorted(place.rglob("*")) if file.is_file())
        below = outside if inside.startswith("..") else (path for path in known if path.startswith(prefix))
        found += [path for path in below if looks_like_data(path) and not _SKIPPED_FOLDERS.search(path[len(prefix) :])]
    return list(dict.fromkeys(found))


def _card_splits(store: Store) -> Iterator[Candidate]:
    try:
        text = decode(read_if_present(store, "README.md") or b"", "README.md").text
        front = re.match(r"\s*---[ \t]*\r?\n(.*?)\n---", text, re.DOTALL)
        card = yaml.safe_load(front[1]) if front else None
    except (FloorGateError, yaml.YAMLError, ValueError, RecursionError):
        return  # The files are still found by their names.
    configs = [c for c in _listed(card.get("configs") if isinstance(card, dict) else None) if isinstance(c, dict)]
    for config in configs:
        for split, declared in _data_files_of(config.get("data_files")):
            folder = str(config.get("data_dir") or "")
            patterns = [posixpath.normpath(posixpath.join(folder, path)) for path in declared]
            name = split if len(configs) == 1 else f"{config.get('config_name', 'default')}-{split}"
            paths = [path for pattern in patterns for path in store.match(pattern)]
            yield Candidate(name, patterns, paths, from_card=True)


def _data_files_of(declared: Any) -> Iterator[tuple[str, list[str]]]:
    entries = (
        [{"split": k, "path": v} for k, v in declared.items()] if isinstance(declared, dict) else _listed(declared)
    )
    if plain := [entry for entry in entries if isinstance(entry, str)]:
        yield "train", plain
    for entry in entries:
        if isinstance(entry, dict):
            yield str(entry.get("split")), [path for path in _listed(entry.get("path")) if isinstance(path, str)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]

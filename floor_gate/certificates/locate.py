"""Finding the files that a certificate names, without ever leaving their root."""

from __future__ import annotations

import glob
import os
import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath

from floor_gate.core.errors import FloorGateError, MissingFileError
from floor_gate.core.text import listing, quote
from floor_gate.data.sources.hub import HubStore
from floor_gate.data.sources.patterns import looks_like_data
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import DataFile
from floor_gate.data.sources.stores import Folder, Store


@dataclass(frozen=True)
class Located:
    """The files that a certificate names, as they were found in a store."""

    store: Store
    paths: list[str]  # Where each file is under the root, which may not be what the certificate calls it.
    files: list[DataFile]


class WrongDataError(FloorGateError):
    """The files are not those that were certified. That fails the certificate, and is not unusable input."""


def require_inside(name: str, root: Path | None = None) -> None:
    """Refuse a path that could leave the root, or that leaves `root` by a link.

    Windows' rules are used, since they take both kinds of slash.
    """
    could_leave = PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts or "\0" in name
    if could_leave or (root and not (root / name).resolve().is_relative_to(root.resolve())):
        raise WrongDataError(f"the path {quote(name)} leaves the root of the data, so it was not read")


def find_on_disk(digests: dict[str, str], roots: list[Path], data: Path | None) -> Located:
    """Read the named files from one of the roots, or from `data`, which is a file or a folder."""
    names, base_names = list(digests), [PurePosixPath(name).name for name in digests]
    if data is None:
        options = [(Folder(root), names) for root in roots]
        for root in roots:
            for name in names if all(map(Folder(root).has, names)) else ():
                require_inside(name, root)
    elif data.is_dir():
        options = [(Folder(data), names), (Folder(data), base_names)]
    else:
        options = [(Folder(data.parent), [data.name, *base_names[1:]])]
    if located := _best(digests, options):
        return located
    folder, paths = options[0]
    missing = next(path for path in paths if not folder.has(path))
    raise MissingFileError(f"{quote(missing, 200)} was not found in {folder.root}. Say where it is with --data")


def find_on_hub(digests: dict[str, str], store: HubStore, place: str) -> Located:
    """Read the named files from a repository on the Hub. `place` is the first of them, their folder or the root."""
    base_names = [PurePosixPath(name).name for name in digests]
    if store.has(place):
        options = [[place, *(posixpath.join(posixpath.dirname(place), name) for name in base_names[1:])]]
        options.append([place, *list(digests)[1:]])
    else:
        options = [[posixpath.join(place, name) for name in names] for names in (digests, base_names)]
        if all(name.startswith(f"{place}/") for name in digests):
            options.append(list(digests))
    if located := _best(digests, [(store, paths) for paths in options]):
        return located
    missing = next(path for path in options[0] if not store.has(path))
    raise MissingFileError(f"{quote(missing, 200)} was not found in {store.address}. Name its folder in --data")


def find_in_git(digests: dict[str, str], folder: str, snapshot: Snapshot) -> Located:
    """Read the named files from a commit or the index, under the root or under the certificate's `folder`."""
    starts = dict.fromkeys(("", folder))
    options = [[posixpath.normpath(posixpath.join(start, name)) for name in digests] for start in starts]
    if located := _best(digests, [(snapshot.with_ignored(paths), paths) for paths in options]):
        return located
    names = listing((quote(name, 200) for name in digests if not snapshot.has(name)), 3)
    raise MissingFileError(
        f"{names} was not found in git, though a certificate names it. `git add` it, or remove the certificate."
    )


def _best(digests: dict[str, str], options: Iterable[tuple[Store, list[str]]]) -> Located | None:
    """Read each option whose store has all its paths, and return the one in which most hashes match."""
    found = [
        Located(store, paths, list(map(DataFile, digests, store.read_all(paths))))
        for store, paths in options
        if all(map(store.has, paths))
    ]
    return max(found, key=lambda one: sum(file.sha256 == digests[file.path] for file in one.files), default=None)


def added_to_split(name: str, located: Located, config_path: Path | None, snapshot: Snapshot | None) -> list[str]:
    """List the files that a config gives the split of this name and that the certificate lacks.

    A split that shares no file with the certificate is another split, so nothing is listed for it.
    """
    root = located.store.root
    certified = [(root / path).resolve() for path in located.paths]
    hub = located.store if isinstance(located.store, HubStore) else None
    projects = [Project(root, None, root, None) if hub else Project.locate(config_path)]
    if not (hub or config_path or snapshot):
        projects.append(Project.locate(start=certified[0].parent))
    for project in projects:
        store: Store = hub or snapshot or project.disk
        config = project.config(store)
        if split := config.find(name) if config else None:
            if split.private and isinstance(store, Snapshot):
                store = store.with_ignored(split.patterns)
            declared = dict.fromkeys(path for pattern in split.patterns for path in store.match(pattern))
            added = [path for path in declared if (project.root / path).resolve() not in certified]
            if added and len(added) < len(declared):
                return added
    return []


def named_alike(located: Located, shards: int) -> list[str]:
    """List the files that look like further shards: those in the same folder whose names begin and end alike."""
    paths = located.paths[:shards]
    folders = {posixpath.dirname(path) for path in paths}
    if shards < 2 or len(folders) > 1:
        return []
    start = os.path.commonprefix(paths).rstrip("0123456789")  # noqa: RUF071 By character is what is meant.
    end = os.path.commonprefix([path[::-1] for path in paths])[::-1]  # noqa: RUF071
    folder = folders.pop()
    beside = located.store.match(posixpath.join(glob.escape(folder), "*"))
    alike = (path for path in beside if path.startswith(start) and path.endswith(end) and looks_like_data(path))
    return [path for path in alike if path not in located.paths]

"""Finding the files that a certificate names, without ever leaving their root."""

from __future__ import annotations

import glob
import os
import posixpath
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath

from floor_gate.config.document import find_config
from floor_gate.core.errors import FloorGateError, MissingFileError
from floor_gate.core.text import listing, quote
from floor_gate.data.sources.hub import HubStore
from floor_gate.data.sources.patterns import looks_like_data
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import DataFile
from floor_gate.data.sources.stores import Folder, Store, read_if_present


@dataclass(frozen=True)
class Located:
    store: Store
    paths: list[str]  # Where each file is under the root, which may not be what the certificate calls it.
    files: list[DataFile]


class LeavesRootError(FloorGateError):
    def __init__(self, name: str) -> None:
        super().__init__(f"the path {quote(name)} leaves the root of the data, so it was not read")


def require_inside(name: str) -> None:
    """Refuse a path that could leave the root. Windows' rules are used, since they take both kinds of slash."""
    if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts or "\0" in name:
        raise LeavesRootError(name)


def find_files(digests: dict[str, str], roots: list[Path], data: Path | None) -> Located:
    """Read the named files from the root where most hashes match, or from `data`, which is a file or a folder."""
    base_names = [PurePosixPath(name).name for name in digests]
    if data is None:
        options = [(root, list(digests)) for root in roots]
    elif data.is_dir():
        options = [(data, list(digests)), (data, base_names)]
    else:
        options = [(data.parent, [data.name, *base_names[1:]])]
    found = []
    for root, paths in options:
        if all(os.path.exists(root / path) for path in paths):
            for name, path in zip(digests, paths, strict=True):
                if data is None and not (root / path).resolve().is_relative_to(root.resolve()):
                    raise LeavesRootError(name)
            found.append(_read(digests, paths, Folder(root)))
    if not found:
        root, paths = options[0]
        missing = next(path for path in paths if not os.path.exists(root / path))
        raise MissingFileError(f"{quote(missing, 200)} was not found in {root}. Say where it is with --data")
    return _best(found, digests)


def find_on_hub(digests: dict[str, str], store: HubStore, place: str) -> Located:
    """Read the named files from a repository on the Hub. `place` is the first of them, their folder or the root."""
    base_names = [PurePosixPath(name).name for name in digests]
    if place in store.sizes:
        options = [[place, *(posixpath.join(posixpath.dirname(place), name) for name in base_names[1:])]]
        options.append([place, *list(digests)[1:]])
    else:
        options = [[posixpath.join(place, name) for name in names] for names in (digests, base_names)]
        options.append(list(digests) if all(name.startswith(f"{place}/") for name in digests) else options[0])
    found = [_read(digests, paths, store) for paths in options if all(path in store.sizes for path in paths)]
    if not found:
        missing = next(path for path in options[0] if path not in store.sizes)
        raise MissingFileError(f"{quote(missing, 200)} was not found in {store.address}. Name its folder in --data")
    return _best(found, digests)


def find_in_git(digests: dict[str, str], folder: str, snapshot: Snapshot) -> Located:
    """Read the named files from a commit or the index, under the root or under the certificate's `folder`."""
    found = []
    for start in dict.fromkeys(("", folder)):
        paths = [posixpath.normpath(posixpath.join(start, name)) for name in digests]
        store = snapshot.with_ignored(paths)
        if all(store.match(path) == [path] for path in paths):
            found.append(_read(digests, paths, store))
    if not found:
        names = listing((quote(name, 200) for name in digests if snapshot.match(name) != [name]), 3)
        raise MissingFileError(
            f"{names} was not found in git, though a certificate names it. `git add` it, or remove the certificate."
        )
    return _best(found, digests)


def _read(digests: dict[str, str], paths: list[str], store: Store) -> Located:
    files = list(map(DataFile, digests, store.read_all(paths)))
    return Located(store, paths, files)


def _best(found: list[Located], digests: dict[str, str]) -> Located:
    return max(found, key=lambda located: sum(file.sha256 == digests[file.path] for file in located.files))


def added_to_split(name: str, located: Located, config_path: Path | None, snapshot: Snapshot | None) -> list[str]:
    """List the files that a config gives the split of this name and that the certificate lacks.

    A split that shares no file with the certificate is another split, so nothing is listed for it.
    """
    if isinstance(located.store, HubStore):
        return _added_on_hub(name, located)
    certified = [(located.store.root / path).resolve() for path in located.paths]
    projects = [Project.locate(config_path)]
    if config_path is None and snapshot is None:
        projects.append(Project.locate(start=certified[0].parent))
    for project in projects:
        config = project.config(snapshot)
        if split := config.find(name) if config else None:
            patterns = split.patterns
            store: Store = project.disk
            if snapshot:
                store = snapshot.with_ignored(patterns) if split.private else snapshot
            declared = dict.fromkeys(path for pattern in patterns for path in store.match(pattern))
            added = [path for path in declared if (project.root / path).resolve() not in certified]
            if added and len(added) < len(declared):
                return added
    return []


def _added_on_hub(name: str, located: Located) -> list[str]:
    store = located.store
    config = find_config(lambda path: read_if_present(store, path), "")
    split = config.find(name) if config else None
    declared = dict.fromkeys(path for pattern in (split.patterns if split else ()) for path in store.match(pattern))
    added = [path for path in declared if path not in located.paths]
    return added if len(added) < len(declared) else []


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

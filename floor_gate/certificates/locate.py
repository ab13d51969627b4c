"""Finding the files that a certificate names, without ever leaving their root."""

from __future__ import annotations

import os
from pathlib import Path, PurePosixPath, PureWindowsPath

from floor_gate.base.errors import FloorGateError, MissingFileError
from floor_gate.base.text import quote
from floor_gate.data.sources.source import DataFile
from floor_gate.data.sources.stores import Folder


class LeavesRootError(FloorGateError):
    def __init__(self, name: str) -> None:
        super().__init__(f"the path {quote(name)} leaves the root of the data, so it was not read")


def require_inside(name: str) -> None:
    # Windows' rules take both kinds of slash, so they catch what POSIX's do.
    if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts or "\0" in name:
        raise LeavesRootError(name)


def find_files(digests: dict[str, str], roots: list[Path], data: Path | None) -> list[DataFile]:
    """The named files, from the root where most of them match. `data` names the file or folder instead."""
    for name in digests:
        require_inside(name)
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
            found.append([DataFile(name, Folder(root).read(path)) for name, path in zip(digests, paths, strict=True)])
    if not found:
        root, paths = options[0]
        missing = next(path for path in paths if not os.path.exists(root / path))
        raise MissingFileError(f"{quote(missing, 200)} was not found in {root}. Say where it is with --data")
    return max(found, key=lambda files: sum(file.sha256 == digests[file.path] for file in files))

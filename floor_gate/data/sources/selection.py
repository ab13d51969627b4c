"""What a SOURCE argument names: a split of the config, or files with their keys."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from floor_gate.config.declaration import Declaration
from floor_gate.config.document import Config
from floor_gate.config.names import FILE_KEYS
from floor_gate.core.errors import FloorGateError, MissingFileError
from floor_gate.core.layouts import layouts_named
from floor_gate.core.records import validated
from floor_gate.core.text import encodable, listing, nearest, quote
from floor_gate.data.readers.compression import without_compression_suffix
from floor_gate.data.sources.project import Project, relative
from floor_gate.data.sources.stores import Folder, Store


@dataclass(frozen=True)
class Selection:
    """A split that the user named. Its `keys` lack a layout if the files were named without their columns."""

    keys: dict[str, Any]
    store: Store
    declared: bool
    notices: tuple[str, ...] = ()  # The config's, if that declares the split.
    config_path: str | None = None  # From the root of the store, if a config declares the split.

    @property
    def name(self) -> str:
        return str(self.keys["name"])

    def declaration(self, guessed: Mapping[str, Any] | None = None) -> Declaration:
        return validated(Declaration, {**(guessed or {}), **self.keys}, self.name)


def select(argument: str, keys: Mapping[str, Any], config_path: Path | None) -> Selection:
    """Find the split that an argument names. `keys` replace the config's, and a private split's file stays private."""
    if config_path and not config_path.is_file():  # A mistyped path must not hide that a file is private.
        raise MissingFileError(f"{config_path}: no such config. Check the path.")
    selection = _named(argument, keys, config_path)
    if "private" in keys or selection.keys.get("private"):
        return selection
    if _holds_private_file(selection, config_path):
        return replace(selection, keys=selection.keys | {"private": True})
    return selection


def _named(argument: str, keys: Mapping[str, Any], config_path: Path | None) -> Selection:
    here = Folder(Path.cwd())
    is_file = any(os.path.isfile(path) for path in here.match(argument))
    if not (is_file and layouts_named(keys)):
        project = Project.locate(config_path)
        config = project.require_config() if config_path else project.config()
        if config and (declared := _declared(argument, project, config)):
            if is_file and "files" in keys:  # They are further shards, named from the working folder as this one is.
                shards = [argument, *listed(keys["files"])]
                keys = {**keys, "files": [relative(Path(path).absolute(), project.root) for path in shards]}
            return Selection(overridden(declared, keys), project.disk, True, config.notices, config.path)
        if not here.match(argument):
            names = [split.name for split in config.splits] if config else []
            hint = nearest(argument, names) or (
                f" The splits are: {listing(names)}."
                if names
                else " Check the path; for a split's name, pass --config."
            )
            raise MissingFileError(f"{quote(argument, 200)}: no such {'file or split' if config else 'file'}.{hint}")
    files = [argument, *listed(keys.get("files"))]
    return Selection({"name": name_of(argument), **keys, "files": files}, here, False)


def name_of(pattern: str) -> str:
    """Name a split after its file, without the extension, or after what is left of its glob."""
    path = encodable(Path(pattern).as_posix())
    stem = posixpath.splitext(without_compression_suffix(posixpath.basename(path)))[0]
    name = re.sub(r"[*?\x00-\x1f\x7f]|-\d{5}-of-\d{5}.*", "", stem).strip("-_. ")
    return name or posixpath.basename(posixpath.dirname(path)).strip("*.") or "data"


def _declared(argument: str, project: Project, config: Config) -> Declaration | None:
    """Find the split of this name, or else the only one that consists of this file."""
    path = relative(Path(argument).absolute(), project.root)
    of_file = [split for split in config.splits if split.files == [path]]
    return config.find(argument) or (of_file[0] if len(of_file) == 1 else None)


def overridden(declared: Declaration, keys: Mapping[str, Any]) -> dict[str, Any]:
    """Return a split's keys, overridden by `keys`. If those name another layout, its own layout's keys are dropped."""
    layouts = layouts_named(keys)
    replaced = declared.layout.keys if layouts and declared.layout not in layouts else ()
    return {**declared.model_dump(exclude_unset=True, exclude=set(replaced)), **keys}


def _holds_private_file(selection: Selection, config_path: Path | None) -> bool:
    """Say whether a private split has any of these files, in the working folder's config or in one around them."""
    files = _files_of(selection.keys, selection.store)
    try:
        around = (Project.locate(start=folder) for folder in {file.parent for file in files})
        configs = [(project, project.config()) for project in (Project.locate(config_path), *around)]
    except FloorGateError as error:
        raise FloorGateError(
            f"{error} The config says which files are private; to go on without it, pass --private or --no-private.",
            file=error.file,
            line=error.line,
        ) from None
    return any(
        split.private and files & _files_of(split.model_dump(include=set(FILE_KEYS)), project.disk)
        for project, config in configs
        for split in (config.splits if config else ())
    )


def _files_of(keys: Mapping[str, Any], store: Store) -> set[Path]:
    patterns = [pattern for key in FILE_KEYS for pattern in listed(keys.get(key))]
    return {Path(os.path.realpath(store.root / path)) for pattern in patterns for path in store.match(pattern)}


def listed(paths: object) -> list[str]:
    """Return one value, several or none as a list of texts."""
    return list(map(str, paths if isinstance(paths, list | tuple) else [paths] if paths else []))

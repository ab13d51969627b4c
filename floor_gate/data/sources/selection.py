"""What a SOURCE argument names: a split of the config, or files with their keys."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from floor_gate.base.errors import MissingFileError
from floor_gate.base.text import encodable, listing, nearest, quote
from floor_gate.base.validation import validated
from floor_gate.config.declaration import Declaration
from floor_gate.config.document import Config
from floor_gate.data.sources.project import Project, relative
from floor_gate.data.sources.stores import Folder
from floor_gate.splits.layouts import layouts_named


@dataclass(frozen=True)
class Selection:
    """`keys` may still lack a layout, if the files were named without their columns."""

    keys: dict[str, Any]
    store: Folder
    declared: bool

    @property
    def name(self) -> str:
        return str(self.keys["name"])

    def declaration(self, guessed: Mapping[str, Any] | None = None) -> Declaration:
        return validated(Declaration, {**(guessed or {}), **self.keys}, self.name)


def select(argument: str, keys: Mapping[str, Any], config_path: Path | None) -> Selection:
    """`keys` come from flags, and replace those of the config."""
    here = Folder(Path.cwd())
    is_file = any(os.path.isfile(path) for path in here.match(argument))
    if not (is_file and layouts_named(keys)):
        project = Project.locate(config_path)
        config = project.require_config() if config_path else project.config()
        if declared := _declared(argument, project, config):
            return Selection(_overridden(declared, keys), project.disk, declared=True)
        if not here.match(argument):
            names = [split.name for split in config.splits] if config else []
            hint = nearest(argument, names) or (
                f" The splits are: {listing(names)}."
                if names
                else " Check the path; for a split's name, pass --config."
            )
            raise MissingFileError(f"{quote(argument, 200)}: no such {'file or split' if config else 'file'}.{hint}")
    return Selection({"name": name_of(argument), **keys, "files": [argument, *keys.get("files", ())]}, here, False)


def name_of(pattern: str) -> str:
    """A file's name without its extension, or for a glob what is left of it."""
    path = encodable(Path(pattern).as_posix())
    stem = posixpath.splitext(posixpath.basename(path).removesuffix(".gz"))[0]
    name = re.sub(r"[*?\x00-\x1f\x7f]|-\d{5}-of-\d{5}.*", "", stem).strip("-_. ")
    return name or posixpath.basename(posixpath.dirname(path)).strip("*.") or "data"


def _declared(argument: str, project: Project, config: Config | None) -> Declaration | None:
    if config is None:
        return None
    path = relative(Path(argument).absolute(), project.root)
    of_file = [split for split in config.splits if split.files == [path]]
    return config.find(argument) or (of_file[0] if len(of_file) == 1 else None)


def _overridden(declared: Declaration, keys: Mapping[str, Any]) -> dict[str, Any]:
    layouts = layouts_named(keys)
    replaced = declared.layout.keys if layouts and declared.layout not in layouts else ()
    return {**declared.model_dump(exclude_defaults=True, exclude=set(replaced)), **keys}

"""Finding the repository and the config around the working folder."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from floor_gate.config.document import Config, find_config, parse_config
from floor_gate.config.names import CONFIG_NAME
from floor_gate.core.errors import FloorGateError, MissingFileError
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.stores import Folder, Store, read_if_present


@dataclass(frozen=True)
class Project:
    """The folder that a config's paths start from, and where to look for that config."""

    root: Path  # The repository's, or without one the config's folder.
    repository: Repository | None
    start: Path  # The search for a config goes from here up to the root.
    config_path: str | None  # Set when the user named the config.

    @classmethod
    def locate(cls, config: Path | None = None, start: Path | None = None) -> Project:
        start = (config.absolute().parent if config else start or Path.cwd()).resolve()
        if not start.is_dir():
            raise MissingFileError(f"{config or start}: no such file. Check the path.")
        if repository := Repository.around(start):
            root = repository.root
        else:
            above = () if config else (start, *start.parents)
            root = next((folder for folder in above if (folder / CONFIG_NAME).is_file()), start)
        return cls(root, repository, start, relative(start / config.name, root) if config else None)

    @property
    def disk(self) -> Folder:
        return Folder(self.root)

    def config(self, store: Store | None = None) -> Config | None:
        chosen = store or self.disk
        if self.config_path:
            data = read_if_present(chosen, self.config_path)
            return None if data is None else parse_config(data, self.config_path)
        inside = self.start.relative_to(self.root) if self.start.is_relative_to(self.root) else Path()
        for folder in (inside, *inside.parents):
            if found := find_config(lambda path: read_if_present(chosen, path), "/".join(folder.parts)):
                return found
        return None

    def require_config(self) -> Config:
        if found := self.config():
            return found
        raise self.no_config()

    def trusted_keys(self) -> list[Path]:
        config = self.require_config() if self.config_path else self.config()
        return [self.root / path for path in config.trusted_keys] if config else []

    def no_config(self) -> FloorGateError:
        if self.config_path:
            return FloorGateError(f"{self.config_path}: no such config. Check the path, and that git has it.")
        if (self.root / CONFIG_NAME).exists():
            return FloorGateError(f"{CONFIG_NAME} is not in git yet. Run `git add {CONFIG_NAME}`.")
        return FloorGateError(f"There is no {CONFIG_NAME} here. Run `floor-gate init`, or name one with --config.")


def relative(path: Path, root: Path) -> str:
    """Return a path from the root, with forward slashes. It is absolute where there is none, as across drives."""
    try:
        return Path(os.path.relpath(path, root)).as_posix()
    except ValueError:
        return path.as_posix()

"""A declared split together with the bytes of its files."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path, PurePosixPath

from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError, MissingFileError
from floor_gate.core.origin import ORIGIN_NAME, Origins, parse_origins
from floor_gate.core.threads import SMALL_SPLIT
from floor_gate.data.sources.hub import hub_root
from floor_gate.data.sources.shards import require_every_shard
from floor_gate.data.sources.stores import Folder, Store, read_if_present

_MOST_BYTES_TO_SEND = 10 * SMALL_SPLIT  # A split with little text may still have large pictures in its files.


@dataclass(frozen=True)
class DataFile:
    path: str
    data: bytes

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


@dataclass(frozen=True)
class Source:
    declaration: Declaration
    root: Path
    shards: list[DataFile]
    side_files: list[DataFile]
    origins: Origins = field(default_factory=dict)  # From the `floor-gate.origin` files around it.

    @property
    def files(self) -> list[DataFile]:
        return self.shards + self.side_files

    def is_small(self, texts: Iterable[str]) -> bool:
        """Say whether a split with these texts is worth sending to another process, which takes its files too."""
        file_size = sum(len(file.data) for file in self.files)
        return sum(map(len, texts)) <= SMALL_SPLIT and file_size <= _MOST_BYTES_TO_SEND

    def named_from(self, folder: Path) -> Path:
        """Return the root of the paths in a certificate in `folder`: that folder, unless the files are on the Hub."""
        return self.root if hub_root(self.root) else folder


def expand(patterns: list[str], store: Store) -> list[str]:
    """Return the files that the patterns name. Each pattern must name at least one."""
    paths: list[str] = []
    for pattern in patterns:
        if not (found := store.match(pattern)):
            raise MissingFileError(
                f"{pattern}: no such file. If it moved, correct `files` in the config; if it is new, `git add` it; "
                "if a submodule or a sparse checkout holds it, check it out; if it is gone for good, remove its split."
            )
        paths += found
    return list(dict.fromkeys(paths))


def load_source(declaration: Declaration, store: Store, *, whole: bool = True, config: str | None = None) -> Source:
    """Read a split's files. A base need not be `whole`, since the change may be the one that adds its missing shard."""
    sides = expand(declaration.side_patterns, store)
    side_set = set(sides)
    shards = [path for path in expand(declaration.files, store) if path not in side_set]
    if whole:
        require_every_shard(shards)
    if sides and len(sides) != len(shards):
        raise FloorGateError(
            f"{declaration.name}: {len(shards)} data files but {len(sides)} files of labels or keys. "
            "Give one for each shard, in the same order."
        )
    files = list(map(DataFile, shards + sides, store.read_all(shards + sides)))
    origins = origins_around(store, *shards[:1], *filter(None, [config]))
    return Source(declaration, store.root, files[: len(shards)], files[len(shards) :], origins)


def origins_around(store: Store, *paths: str) -> Origins:
    """Read `floor-gate.origin` in each folder above these paths, up to the root of their repository."""
    folders = {folder for path in (*paths, ORIGIN_NAME) for folder in PurePosixPath(path).parents}
    names = {(folder / ORIGIN_NAME).as_posix() for folder in folders}
    if isinstance(store, Folder):  # Its root may be a working folder deep inside the repository.
        above = takewhile(lambda folder: not (folder / ".git").exists(), (store.root, *store.root.parents))
        names |= {(folder.parent / ORIGIN_NAME).as_posix() for folder in above}
    return parse_origins({name: data for name in sorted(names) if (data := read_if_present(store, name))})

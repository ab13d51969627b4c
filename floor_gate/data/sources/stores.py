"""What holds files, and the simplest such thing: a folder on disk."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from floor_gate.core.storage import read_bytes
from floor_gate.data.sources.git import Repository, lfs_digest, not_pulled
from floor_gate.data.sources.patterns import matching_on_disk, names_one_file, without_certificates


class Store(Protocol):
    @property
    def root(self) -> Path: ...

    def match(self, pattern: str) -> list[str]:
        """Return the paths that match, sorted and with forward slashes."""

    def read(self, path: str) -> bytes: ...

    def read_all(self, paths: list[str]) -> list[bytes]: ...


@dataclass(frozen=True)
class Folder:
    root: Path

    def match(self, pattern: str) -> list[str]:
        if names_one_file(pattern, self._has):
            return [pattern] if self._has(pattern) else []
        return without_certificates(matching_on_disk(self.root, pattern), self.read)

    def read(self, path: str) -> bytes:
        data = read_bytes(self.root / path, name=path)
        if (digest := lfs_digest(data)) is None:
            return data
        repository = Repository.around((self.root / path).resolve().parent)
        content = repository.lfs_content(digest, path) if repository else None
        if content is None:
            raise not_pulled(path)
        return content

    def read_all(self, paths: list[str]) -> list[bytes]:
        return list(map(self.read, paths))

    def _has(self, path: str) -> bool:
        return os.path.exists(self.root / path)


def read_if_present(store: Store, path: str) -> bytes | None:
    return store.read(path) if path in store.match(path) else None

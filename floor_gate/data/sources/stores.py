"""The store, which is anything that holds files, and the simplest one: a folder on disk."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from floor_gate.core.storage import read_bytes
from floor_gate.data.sources.git import Repository, lfs_digest, not_pulled
from floor_gate.data.sources.patterns import fixed_part, is_own_output, matching, matching_on_disk


class Store(ABC):
    """Files by their paths, which start at `root` and have forward slashes."""

    if TYPE_CHECKING:  # A real property would keep `Folder` from having a field of this name.

        @property
        def root(self) -> Path: ...

    @abstractmethod
    def has(self, path: str) -> bool: ...

    @abstractmethod
    def read(self, path: str) -> bytes: ...

    @abstractmethod
    def _glob(self, pattern: str) -> list[str]: ...

    def read_all(self, paths: list[str]) -> list[bytes]:
        return list(map(self.read, paths))

    def match(self, pattern: str) -> list[str]:
        """Return the paths that match, sorted.

        `a[1].csv` is a plain name if that file exists, while `*.csv` is always a glob. A glob leaves out floor-gate's
        own outputs, which often sit beside the data.
        """
        if fixed_part(pattern) == pattern or (self.has(pattern) and not matching([pattern], pattern)):
            return [pattern] if self.has(pattern) else []
        return sorted(path for path in self._glob(pattern) if not is_own_output(path, self.read))


@dataclass(frozen=True)
class Folder(Store):
    root: Path

    def has(self, path: str) -> bool:
        return os.path.exists(self.root / path)

    def read(self, path: str) -> bytes:
        data = read_bytes(self.root / path, name=path)
        if (digest := lfs_digest(data)) is None:
            return data
        repository = Repository.around((self.root / path).resolve().parent)
        content = repository.lfs_content(digest, path) if repository else None
        if content is None:
            raise not_pulled(path)
        return content

    def _glob(self, pattern: str) -> list[str]:
        return matching_on_disk(self.root, pattern)


def read_if_present(store: Store, path: str) -> bytes | None:
    return store.read(path) if store.has(path) else None

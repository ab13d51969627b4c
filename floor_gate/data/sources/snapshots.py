"""The files of a repository at one moment: in a commit, in the index or in the work tree."""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
from dataclasses import dataclass, replace
from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.data.sources.git import SYMLINK, Repository, TreeEntry
from floor_gate.data.sources.stores import Folder, matches, resolve_lfs

_ON_DISK = TreeEntry("disk", "")
_MOST_LINKS = 8


@dataclass(frozen=True)
class Snapshot:
    repository: Repository
    entries: dict[str, TreeEntry]
    diff_arguments: tuple[str, ...]  # How `git diff` names this side.
    on_disk: bool = False

    @classmethod
    def of_commit(cls, repository: Repository, commit: str) -> Snapshot:
        return cls(repository, repository.tree(commit), (commit,))

    @classmethod
    def of_index(cls, repository: Repository) -> Snapshot:
        return cls(repository, repository.index(), ("--cached",))

    @classmethod
    def of_work_tree(cls, repository: Repository) -> Snapshot:
        entries = repository.index() | dict.fromkeys(repository.unstaged(), _ON_DISK)
        present = {p: e for p, e in entries.items() if e is not _ON_DISK or os.path.isfile(repository.root / p)}
        return cls(repository, present, (), on_disk=True)

    @property
    def root(self) -> Path:
        return self.repository.root

    def with_ignored(self, patterns: list[str]) -> Snapshot:
        """Also the files on disk that match and that git ignores."""
        found = [path for pattern in patterns for path in Folder(self.root).match(pattern) if _is_inside(path)]
        ignored = self.repository.ignored([path for path in found if path not in self.entries])
        return replace(self, entries=self.entries | dict.fromkeys(ignored, _ON_DISK))

    def match(self, pattern: str) -> list[str]:
        if pattern in self.entries:
            return [pattern]
        prefix = re.split(r"[*?\[]", pattern)[0]
        if prefix == pattern:
            return []
        return sorted(path for path in self.entries if path.startswith(prefix) and matches(path, pattern))

    def read(self, path: str) -> bytes:
        target = self._followed(path)
        entry = self.entries[target]
        if self.on_disk or entry is _ON_DISK:
            if not (self.root / target).resolve().is_relative_to(self.root):
                raise _leaves(path)
            return Folder(self.root).read(target)
        if not entry.blob:
            raise FloorGateError(f"{path} has a merge conflict. Resolve it, then `git add` it.", file=path)
        return resolve_lfs(self.repository.blob(entry.blob, path), path, self.root)

    def identity(self, path: str) -> str:
        """Equal in two snapshots only if the content is."""
        try:
            return self.entries[self._followed(path)].blob or hashlib.sha256(self.read(path)).hexdigest()
        except FloorGateError:
            return f"unreadable {self.entries[path].blob or os.urandom(8).hex()}"

    def contents(self, patterns: list[str]) -> dict[str, str]:
        return {path: self.identity(path) for pattern in patterns for path in self.match(pattern)}

    def changed_since(self, base: Snapshot | None) -> list[str]:
        return [path for path, entry in self.entries.items() if base is None or base.entries.get(path) != entry]

    def _followed(self, path: str) -> str:
        target = path
        for _ in range(_MOST_LINKS):
            if (entry := self.entries.get(target)) is None:
                break
            if entry.mode != SYMLINK:
                return target
            link = os.fsdecode(self.repository.blob(entry.blob, target))
            target = posixpath.normpath(posixpath.join(posixpath.dirname(target), link))
        raise _leaves(path)


def _is_inside(path: str) -> bool:
    return not (os.path.isabs(path) or path.startswith("../"))


def _leaves(path: str) -> FloorGateError:
    return FloorGateError(f"{path} links to a file that is not in the repository. Commit the file itself.", file=path)

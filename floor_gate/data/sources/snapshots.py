"""The files of a repository at one moment: in a commit, in the index or in the work tree."""

from __future__ import annotations

import hashlib
import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from floor_gate.core.errors import FloorGateError
from floor_gate.data.sources.git import (
    SUBMODULE,
    SYMLINK,
    NotFetchedError,
    Repository,
    TreeEntry,
    lfs_digest,
    not_pulled,
)
from floor_gate.data.sources.patterns import fixed_part, matching
from floor_gate.data.sources.stores import Folder, Store

_ON_DISK = TreeEntry("disk", "")
_MOST_LINKS = 8


@dataclass(frozen=True)
class Snapshot(Store):
    repository: Repository
    entries: dict[str, TreeEntry]  # Files, links and submodules.
    diff_arguments: tuple[str, ...]  # How `git diff` names this side.
    on_disk: bool = False
    _matches: dict[str, list[str]] = field(default_factory=dict, init=False, repr=False, compare=False)
    _identities: dict[str, str] = field(default_factory=dict, init=False, repr=False, compare=False)
    _opened: dict[str, Snapshot | None] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of_commit(cls, repository: Repository, commit: str) -> Snapshot:
        return cls(repository, repository.tree(commit), (commit,))

    @classmethod
    def empty(cls, repository: Repository) -> Snapshot:
        """Return the snapshot with no files, which stands for what comes before the first commit."""
        return cls(repository, {}, ())

    @classmethod
    def of_index(cls, repository: Repository) -> Snapshot:
        return cls(repository, repository.index(), ("--cached",))

    @classmethod
    def of_work_tree(cls, repository: Repository) -> Snapshot:
        entries = repository.index()
        for path in repository.unstaged():
            if os.path.isfile(repository.root / path) or os.path.islink(repository.root / path):
                entries[path] = _ON_DISK
            elif path in entries and entries[path].mode == SUBMODULE:
                entries[path] = TreeEntry(SUBMODULE, "")
            else:
                entries.pop(path, None)
        return cls(repository, entries, (), on_disk=True)

    @property
    def root(self) -> Path:
        return self.repository.root

    def with_ignored(self, patterns: list[str]) -> Snapshot:
        """Return this snapshot with the files on disk that match the patterns and that git ignores."""
        found = [path for pattern in patterns for path in Folder(self.root).match(pattern) if _is_inside(path)]
        unknown = [path for path in found if not self.has(path)]
        ignored = self.repository.ignored(unknown) if unknown else []
        return replace(self, entries=self.entries | dict.fromkeys(ignored, _ON_DISK)) if ignored else self

    def match(self, pattern: str) -> list[str]:
        """Return the matching paths. A link or submodule that is out of reach matches itself, so that reading fails."""
        if pattern not in self._matches:
            self._matches[pattern] = super().match(pattern) or self._closed_folders(fixed_part(pattern))
        return list(self._matches[pattern])

    def has(self, path: str) -> bool:
        if path in self.entries:
            return True
        return any(path.startswith(f"{via}/") for via in self._links) and path in self._paths(path)

    def read(self, path: str) -> bytes:
        return self.read_all([path])[0]

    def read_all(self, paths: list[str]) -> list[bytes]:
        """Read these files. Their blobs come from git in one call, since a split may have thousands."""
        found: dict[str, bytes] = {}
        in_git: dict[str, str] = {}
        places = [self._locate(path) for path in paths]
        for path, (holder, target) in zip(paths, places, strict=True):
            entry = holder.entries[target]
            if holder is not self:
                found[path] = holder.read(target)
            elif entry.mode == SUBMODULE:
                raise _closed_submodule(path)
            elif entry is _ON_DISK or (self.on_disk and os.path.lexists(self.root / target)):
                found[path] = self._from_disk(target)
            elif entry.blob:  # In the work tree too, a sparse checkout leaves some files to git.
                in_git[target] = entry.blob
            else:
                raise FloorGateError(f"{path} has a merge conflict. Resolve it, then `git add` it.", file=path)
        blobs = self.repository.checked_out(in_git)
        return [
            found[path] if path in found else self._content(blobs[target], path)
            for path, (_, target) in zip(paths, places, strict=True)
        ]

    def identity(self, path: str) -> str:
        """Return an id for a file, which is equal in two snapshots only if the content is."""
        if path not in self._identities:
            try:
                holder, target = self._locate(path)
                self._identities[path] = holder.entries[target].blob or hashlib.sha256(self.read(path)).hexdigest()
            except FloorGateError:
                self._identities[path] = f"unreadable {self.entries.get(path, _ON_DISK).blob or os.urandom(8).hex()}"
        return self._identities[path]

    def contents(self, patterns: list[str]) -> dict[str, str]:
        """Return the `identity` of each file that the patterns match."""
        return {path: self.identity(path) for pattern in patterns for path in self.match(pattern)}

    def changed_since(self, base: Snapshot | None) -> list[str]:
        return [path for path, entry in self.entries.items() if base is None or base.entries.get(path) != entry]

    def _glob(self, pattern: str) -> list[str]:
        return matching(self._paths(fixed_part(pattern)), pattern)

    def _from_disk(self, path: str) -> bytes:
        if not os.path.realpath(self.root / path).startswith(os.path.join(self.root, "")):
            raise _leaves(path)
        return Folder(self.root).read(path)

    def _content(self, blob: bytes, name: str) -> bytes:
        if (digest := lfs_digest(blob)) is None:
            return blob
        if (content := self.repository.lfs_content(digest, name)) is not None:
            return content
        if self.on_disk or self.diff_arguments == ("--cached",):
            raise not_pulled(name)
        commit = self.diff_arguments[0]
        raise NotFetchedError(
            f"Git LFS has not fetched {name} as it is in the commit {commit[:12]}. "
            f"Run `git lfs fetch origin {commit}`.",
            file=name,
        )

    def _paths(self, prefix: str, depth: int = 0) -> Iterator[str]:
        """Yield the paths that start with the prefix, as the disk would: through links and into submodules."""
        folders = set()
        for via, link in self._links.items() if depth < _MOST_LINKS else ():
            if not (via.startswith(prefix) or prefix.startswith(f"{via}/")):
                continue
            rest = prefix[len(via) + 1 :]
            if link is None:
                inner = self._submodule(via)
                inside = list(inner._paths(rest, depth + 1)) if inner else []
            elif link in self._folders or link in self._links or "/" in prefix[len(via) :]:
                inside = [path[len(link) + 1 :] for path in self._paths(f"{link}/{rest}", depth + 1)]
            else:
                continue
            if inside or link is None:
                folders.add(via)
                yield from (f"{via}/{path}" for path in inside)
        yield from (path for path in self.entries if path.startswith(prefix) and path not in folders)

    def _closed_folders(self, prefix: str) -> list[str]:
        """List the links and submodules above the prefix whose files cannot be reached."""
        return [via for via in self._links if prefix.startswith(f"{via}/") and not any(self._paths(f"{via}/"))]

    def _locate(self, path: str) -> tuple[Snapshot, str]:
        """Return the snapshot that holds the file itself, and its path there."""
        target = path
        for _ in range(_MOST_LINKS):
            if target in self.entries and self._links.get(target) is None:
                return self, target
            if (via := next((folder for folder in _ancestry(target) if folder in self._links), None)) is None:
                break
            if (link := self._links[via]) is not None:
                target = link + target[len(via) :]
            elif inner := self._submodule(via):
                return inner._locate(target[len(via) + 1 :])
            else:
                raise _closed_submodule(via)
        raise _leaves(path)

    @cached_property
    def _links(self) -> dict[str, str | None]:
        """Each symbolic link with its target, and each submodule with None."""
        symlinks = {path: entry.blob for path, entry in self.entries.items() if entry.mode == SYMLINK and entry.blob}
        targets = {path: os.fsdecode(target) for path, target in self.repository.blobs(symlinks).items()}
        for path, entry in self.entries.items():
            if entry is _ON_DISK and self.on_disk and os.path.islink(self.root / path):
                folder = (self.root / path).parent
                targets[path] = Path(os.path.relpath(folder / os.readlink(self.root / path), folder)).as_posix()
        links: dict[str, str | None] = {path: None for path, entry in self.entries.items() if entry.mode == SUBMODULE}
        for path, target in targets.items():
            links[path] = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        return links

    @cached_property
    def _folders(self) -> set[str]:
        return {folder for path in self.entries for folder in _ancestry(posixpath.dirname(path))}

    def _submodule(self, path: str) -> Snapshot | None:
        """Return a submodule's snapshot, or None if it is not checked out or lacks the commit."""
        if path not in self._opened:
            inner, commit = self.repository.submodule(path), self.entries[path].blob
            if inner and self.on_disk:
                self._opened[path] = Snapshot.of_work_tree(inner)
            else:
                self._opened[path] = Snapshot.of_commit(inner, commit) if inner and inner.commit(commit) else None
        return self._opened[path]


def _ancestry(path: str) -> list[str]:
    """Return a path with the folders above it: `a/b` gives `a` and `a/b`."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


def _is_inside(path: str) -> bool:
    return not (os.path.isabs(path) or path.startswith("../"))


def _leaves(path: str) -> FloorGateError:
    return FloorGateError(f"{path} links to a file that is not in the repository. Commit the file itself.", file=path)


def _closed_submodule(path: str) -> NotFetchedError:
    return NotFetchedError(
        f"{path} is a submodule whose files are not here. Run `git submodule update --init`, and if it is shallow, "
        "`git fetch --unshallow` inside it; in a workflow, give actions/checkout "
        "`submodules: true`.",
        file=path,
    )

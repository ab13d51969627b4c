"""Fetching from `origin` what a CI checkout leaves out: the base commit, its LFS objects and submodules."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from floor_gate.core.errors import FloorGateError
from floor_gate.data.sources.git import LARGEST_POINTER, SUBMODULE, Repository, lfs_digest
from floor_gate.data.sources.snapshots import Snapshot

# History is fetched in steps, since a merge base is nearly always close by and a data repository can be huge.
_DEEPER = ("--depth=20", "--depth=400", "--unshallow")


@dataclass(frozen=True)
class Remote:
    """Fetches from `origin`. A failure is only a warning here; the check stops if it needs what is still missing."""

    repository: Repository
    warn: Callable[[str], None]

    def commit(self, ref: str) -> str | None:
        """Return the commit that `ref` names, and fetch it if it is not here."""
        repository = self.repository
        if found := repository.commit(ref):
            return found
        if re.match("HEAD[~^]", ref):
            tip = repository.commit("HEAD")
            return self._deepened([tip], lambda: repository.commit(ref)) if tip else None
        if not re.fullmatch(r"\w[\w./@+-]*", ref):  # Anything else could be an option or a refspec.
            return None
        depth = ["--depth=1"] if repository.is_shallow() else []
        fetched = self._fetch(depth, [ref.removeprefix("origin/")])
        return repository.commit("FETCH_HEAD") if fetched else None

    def tips(self, *patterns: str) -> dict[str, str]:
        """Return the refs that match with their commits, all as they were at one moment."""
        try:
            return self.repository.remote_refs(*patterns)
        except FloorGateError as error:
            self.warn(f"could not list {' and '.join(patterns)} at origin: {str(error)[:400]}")
            return {}

    def merge_base(self, one: str, other: str) -> str | None:
        """Return where two commits forked, and fetch as much of their history as that takes."""

        def fork() -> str | None:
            return self.repository.merge_base(one, other)

        return fork() or self._deepened([one, other], fork)

    def fetch_replaced(self, base: Snapshot, head: Snapshot) -> None:
        """Fetch the base's LFS files and submodules where the head differs. The checkout has brought the rest."""
        blobs = {}
        for path in base.changed_since(head):
            entry = base.entries[path]
            if entry.mode == SUBMODULE:
                self._submodule(path, entry.blob)
            else:
                blobs[path] = entry.blob
        sizes = self.repository.sizes(blobs)
        small = {path: blobs[path] for path, size in sizes.items() if size <= LARGEST_POINTER}
        for path, content in self.repository.blobs(small).items():
            if lfs_digest(content):
                # Unlike `git lfs fetch --include`, this takes no pattern, so any file name is safe.
                self._download(f"the base's {path} from Git LFS", "lfs", "smudge", "--", path, given=content)

    def _submodule(self, path: str, commit: str) -> None:
        if inner := self.repository.submodule(path):
            remote = Remote(inner, self.warn)
            if remote.commit(commit):
                remote.fetch_replaced(Snapshot.of_commit(inner, commit), Snapshot.of_index(inner))

    def _deepened(self, commits: list[str], find: Callable[[], str | None]) -> str | None:
        """Fetch ever more history of these commits, until `find` gives a commit or none is left to fetch."""
        for depth in _DEEPER:
            if not self.repository.is_shallow() or not self._fetch([depth], commits):
                break
            if found := find():
                return found
        return None

    def _fetch(self, options: list[str], refs: list[str]) -> bool:
        fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *options, "origin", *refs)
        return self._download(f"{' and '.join(refs)} from origin", *fetch)

    def _download(self, what: str, *arguments: str, given: bytes = b"") -> bool:
        if (failure := self.repository.download(*arguments, given=given)) is not None:
            self.warn(f"could not fetch {what}: {failure[:400]}")
        return failure is None

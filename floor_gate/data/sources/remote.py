"""Fetching from `origin` what a CI checkout leaves out: the base commit, its LFS objects and submodules."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from floor_gate.data.sources import lfs
from floor_gate.data.sources.git import SUBMODULE, Repository
from floor_gate.data.sources.snapshots import Snapshot

# A fork is nearly always close by, and the history of a data repository can be huge.
_DEEPER = ("--depth=20", "--depth=400", "--unshallow")
_LARGEST_POINTER = 1024


@dataclass(frozen=True)
class Remote:
    """A fetch that fails is only warned of here. The check stops if it needs what is still missing."""

    repository: Repository
    warn: Callable[[str], None]

    def commit(self, ref: str) -> str | None:
        """The commit that `ref` names, fetched if it is not here."""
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

    def merge_base(self, one: str, other: str) -> str | None:
        """Where two commits forked, with as much of their history fetched as that takes."""

        def fork() -> str | None:
            return self.repository.merge_base(one, other)

        return fork() or self._deepened([one, other], fork)

    def replaced_content(self, base: Snapshot, head: Snapshot) -> None:
        """What the base held in LFS and in submodules, where the head differs. The checkout has brought the rest."""
        blobs = {}
        for path in base.changed_since(head):
            entry = base.entries[path]
            if entry.mode == SUBMODULE:
                self._submodule(path, entry.blob)
            else:
                blobs[path] = entry.blob
        for path, content in self.repository.blobs(self._small(blobs)).items():
            if lfs.pointed_to(content):
                # Unlike `git lfs fetch --include`, this takes no pattern, so any file name is safe.
                done = self._git("lfs", "smudge", "--", path, given=content, keep_output=False)
                self._succeeded(done, f"the base's {path} from Git LFS")

    def _submodule(self, path: str, commit: str) -> None:
        if inner := self.repository.submodule(path):
            remote = Remote(inner, self.warn)
            if remote.commit(commit):
                remote.replaced_content(Snapshot.of_commit(inner, commit), Snapshot.of_index(inner))

    def _small(self, blobs: dict[str, str]) -> dict[str, str]:
        """Those that could be LFS pointers."""
        asked = "".join(f"{blob}\n" for blob in blobs.values()).encode()
        sizes = self._git("cat-file", "--batch-check=%(objectsize)", given=asked).stdout.splitlines()
        sized = zip(blobs.items(), sizes, strict=False)
        return {path: blob for (path, blob), size in sized if size.isdigit() and int(size) <= _LARGEST_POINTER}

    def _deepened(self, commits: list[str], find: Callable[[], str | None]) -> str | None:
        for depth in _DEEPER:
            if not self.repository.is_shallow() or not self._fetch([depth], commits):
                break
            if found := find():
                return found
        return None

    def _fetch(self, options: list[str], refs: list[str]) -> bool:
        done = self._git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *options, "origin", *refs)
        return self._succeeded(done, f"{' and '.join(refs)} from origin")

    def _succeeded(self, done: subprocess.CompletedProcess[bytes], what: str) -> bool:
        if done.returncode:
            self.warn(f"could not fetch {what}: {' '.join(done.stderr.decode(errors='replace').split())[:400]}")
        return not done.returncode

    def _git(self, *arguments: str, given: bytes = b"", keep_output: bool = True) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            ["git", *arguments],
            cwd=self.repository.root,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "0"},
            input=given,
            stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )

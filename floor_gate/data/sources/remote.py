"""Fetching from `origin` what a CI checkout leaves out: the base commit and its Git LFS objects."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from floor_gate.data.sources.git import Repository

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

    def lfs_objects(self, commit: str, paths: set[str]) -> None:
        """Put in the LFS store the content that these paths had in the commit."""
        for record in self._git("ls-tree", "-r", "-l", "-z", commit).stdout.split(b"\0")[:-1]:
            facts, _, path = os.fsdecode(record).partition("\t")
            _, kind, blob, size = facts.split()
            if kind != "blob" or path not in paths or int(size) > _LARGEST_POINTER:
                continue
            if (pointer := self.repository.blob(blob, path)).startswith(b"version https://git-lfs"):
                # Unlike `git lfs fetch --include`, this takes no pattern, so any file name is safe.
                done = self._git("lfs", "smudge", "--", path, given=pointer, keep_output=False)
                self._succeeded(done, f"the base's {path} from Git LFS")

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

"""Every call to git. The environment is inherited, so a hook sees its commit's own index."""

from __future__ import annotations

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from floor_gate.base.errors import FloorGateError
from floor_gate.base.limits import FILE_SIZE

SYMLINK = "120000"
_SUBMODULE = "160000"


class TreeEntry(NamedTuple):
    mode: str
    blob: str


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path  # The one that all worktrees share.

    @classmethod
    def around(cls, folder: Path) -> Repository | None:
        if not any((parent / ".git").exists() for parent in (folder, *folder.parents)) and "GIT_DIR" not in os.environ:
            return None
        if "GIT_DIR" in os.environ and "GIT_WORK_TREE" not in os.environ:
            folder = Path.cwd()  # In a worktree's hook, git takes whichever folder it starts in as the root.
        found = _git(folder, "rev-parse", "--show-toplevel", "--git-common-dir")
        if b"not a git repository" in found.stderr or b"must be run in a work tree" in found.stderr:
            return None
        root, git_dir = os.fsdecode(_output(found)).splitlines()
        return cls(Path(root).resolve(), (folder / git_dir).resolve())

    def commit(self, ref: str) -> str | None:
        return self._optional("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def merge_base(self, one: str, other: str) -> str | None:
        return self._optional("merge-base", one, other)

    def parents(self, commit: str) -> list[str]:
        """From the commit itself, which names them even in a shallow clone."""
        headers = (self._optional("cat-file", "commit", commit) or "").partition("\n\n")[0]
        return [line.split()[1] for line in headers.splitlines() if line.startswith("parent ")]

    def is_shallow(self) -> bool:
        return self._optional("rev-parse", "--is-shallow-repository") == "true"

    def tree(self, commit: str) -> dict[str, TreeEntry]:
        entries = (record.split("\t", 1) for record in self._records("ls-tree", "-r", "-z", commit))
        return {path: TreeEntry(*facts.split()[::2]) for facts, path in entries if not facts.startswith(_SUBMODULE)}

    def index(self) -> dict[str, TreeEntry]:
        """A path in conflict has no blob."""
        entries = {}
        for facts, path in (record.split("\t", 1) for record in self._records("ls-files", "--stage", "-z")):
            mode, blob, stage = facts.split()
            if mode != _SUBMODULE:
                entries[path] = TreeEntry(mode, blob if stage == "0" else "")
        return entries

    def unstaged(self) -> list[str]:
        """Paths whose content on disk is not what the index holds, untracked ones included."""
        return self._records("ls-files", "--modified", "--others", "--exclude-standard", "-z")

    def ignored(self, paths: list[str]) -> list[str]:
        asked = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
        found = _git(self.root, "check-ignore", "--stdin", "-z", given=asked).stdout
        return [os.fsdecode(path).removeprefix("./") for path in found.split(b"\0") if path]

    def renames(self, base: str, *target: str) -> dict[str, str]:
        """Old path to new, between a commit and what the `git diff` arguments in `target` name."""
        records = self._records("diff", "--name-status", "-z", "-M", "--diff-filter=R", base, *target, "--")
        return dict(zip(records[1::3], records[2::3], strict=True))

    def blob(self, blob: str, name: str) -> bytes:
        FILE_SIZE.check(int(_output(_git(self.root, "cat-file", "-s", blob))), name)
        return _output(_git(self.root, "cat-file", "blob", blob))

    def _records(self, *arguments: str) -> list[str]:
        return os.fsdecode(_output(_git(self.root, *arguments))).split("\0")[:-1]

    def _optional(self, *arguments: str) -> str | None:
        done = _git(self.root, *arguments)
        return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else None


def _git(folder: Path, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    environment = {**os.environ, "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}
    try:
        return subprocess.run(["git", *arguments], cwd=folder, env=environment, input=given, capture_output=True)
    except OSError as error:
        raise FloorGateError(f"Cannot run git ({error.strerror}). Install it and put it on PATH.") from None


def _output(done: subprocess.CompletedProcess[bytes]) -> bytes:
    if done.returncode:
        raise FloorGateError(f"git {done.args[1]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout

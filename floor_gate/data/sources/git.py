"""Every call to git. The environment is inherited, so a hook sees its commit's own index."""

from __future__ import annotations

import hashlib
import io
import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from floor_gate.core.errors import FloorGateError
from floor_gate.core.limits import FILE_SIZE
from floor_gate.core.storage import read_bytes

SYMLINK = "120000"
SUBMODULE = "160000"
# What git sets for a hook, and which is true of the outer repository only.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
LARGEST_POINTER = 1024
_POINTER = re.compile(rb"version https://git-lfs\S+\s+(?:ext-.*\s+)*oid sha256:([0-9a-f]{64})\s")


class NotFetchedError(FloorGateError):
    """A file's content exists, but this clone cannot give it."""


class TreeEntry(NamedTuple):
    mode: str
    blob: str


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path  # The one that all worktrees share.
    is_submodule: bool = False

    @classmethod
    def around(cls, folder: Path) -> Repository | None:
        if not any((parent / ".git").exists() for parent in (folder, *folder.parents)) and "GIT_DIR" not in os.environ:
            return None
        if "GIT_DIR" in os.environ and "GIT_WORK_TREE" not in os.environ:
            folder = Path.cwd()  # In a worktree's hook, git takes whichever folder it starts in as the root.
        found = cls(folder, folder)._run("rev-parse", "--show-toplevel", "--git-common-dir")
        if b"not a git repository" in found.stderr or b"must be run in a work tree" in found.stderr:
            return None
        root, git_dir = os.fsdecode(_output(found)).splitlines()
        return cls(Path(root).resolve(), (folder / git_dir).resolve())

    def submodule(self, path: str) -> Repository | None:
        """Return the submodule at this path, or None if it is not checked out."""
        folder = self.root / path
        if not (folder / ".git").exists():
            return None
        git_dir = Repository(folder, folder, is_submodule=True)._git_path("--git-common-dir")
        return Repository(folder, git_dir.resolve(), is_submodule=True)

    @cached_property
    def lfs_store(self) -> Path:
        return self.git_dir / (self._optional("config", "--type=path", "lfs.storage") or "lfs")

    def lfs_content(self, digest: str, name: str) -> bytes | None:
        """Return the file that Git LFS holds under this digest, or None if it was not fetched or is damaged."""
        stored = self.lfs_store / "objects" / digest[:2] / digest[2:4] / digest
        content = read_bytes(stored, name=name) if stored.is_file() else None
        return content if content is not None and hashlib.sha256(content).hexdigest() == digest else None

    @property
    def hooks(self) -> Path:
        """The folder of git's hooks, which `core.hooksPath` may have moved."""
        return self._git_path("--git-path", "hooks")

    def remote_url(self) -> str:
        """Return the address of `origin`, or else of the first remote. It is empty if there is no remote."""
        names = (self._optional("remote") or "").split()
        name = "origin" if "origin" in names or not names else names[0]
        return self._optional("config", "--get", f"remote.{name}.url") or ""

    def commit(self, ref: str) -> str | None:
        return self._optional("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def merge_base(self, one: str, other: str) -> str | None:
        return self._optional("merge-base", one, other)

    def parents(self, commit: str) -> list[str]:
        """Return a commit's parents. They are read from the commit itself, which names them even in a shallow clone."""
        headers = (self._optional("cat-file", "commit", commit) or "").partition("\n\n")[0]
        return [line.split()[1] for line in headers.splitlines() if line.startswith("parent ")]

    def is_shallow(self) -> bool:
        return self._optional("rev-parse", "--is-shallow-repository") == "true"

    def tree(self, commit: str) -> dict[str, TreeEntry]:
        entries = (record.split("\t", 1) for record in self._records("ls-tree", "-r", "-z", commit))
        return {path: TreeEntry(*facts.split()[::2]) for facts, path in entries}

    def index(self) -> dict[str, TreeEntry]:
        """Return the entries of the index. A path with a merge conflict has no blob."""
        entries = {}
        for facts, path in (record.split("\t", 1) for record in self._records("ls-files", "--stage", "-z")):
            mode, blob, stage = facts.split()
            entries[path] = TreeEntry(mode, blob if stage == "0" else "")
        return entries

    def unstaged(self) -> list[str]:
        """Return the paths whose content on disk is not what the index holds, untracked ones included."""
        return self._records("ls-files", "--modified", "--others", "--exclude-standard", "-z")

    def ignored(self, paths: list[str]) -> list[str]:
        found = self._run("check-ignore", "--stdin", "-z", given=_nul_ended(f"./{path}" for path in paths)).stdout
        return [os.fsdecode(path).removeprefix("./") for path in found.split(b"\0") if path]

    def renames(self, base: str, *target: str) -> dict[str, str]:
        """Map old paths to new, between a commit and what the `git diff` arguments in `target` name."""
        records = self._records("diff", "--name-status", "-z", "-M", "--diff-filter=R", base, *target, "--")
        return dict(zip(records[1::3], records[2::3], strict=True))

    def sizes(self, wanted: Mapping[str, str]) -> dict[str, int]:
        """Given names with their blobs' ids, return the size of each blob that this clone has, by name."""
        found = self._run("cat-file", "--batch-check=%(objectsize)", given=_one_a_line(wanted.values())).stdout
        return {name: int(size) for name, size in zip(wanted, found.splitlines(), strict=False) if size.isdigit()}

    def blobs(self, wanted: Mapping[str, str]) -> dict[str, bytes]:
        """Given names with their blobs' ids, return each one's content, by name. One over the size limit is refused."""
        if not wanted:
            return {}
        sizes = self.sizes(wanted)
        for name in wanted:
            if name not in sizes:
                raise NotFetchedError(f"{name} is not in this partial clone. Run `git fetch --refetch`.", file=name)
            FILE_SIZE.check(sizes[name], name)
        stream, found = io.BytesIO(_output(self._run("cat-file", "--batch", given=_one_a_line(wanted.values())))), {}
        for name, size in sizes.items():
            stream.readline()
            found[name] = stream.read(size)
            stream.readline()
        return found

    def checked_out(self, wanted: Mapping[str, str]) -> dict[str, bytes]:
        """Return each blob's content with any filter, such as git-crypt's, undone. LFS pointers are not fetched."""
        found = self.blobs(wanted)
        records = self._records("check-attr", "--stdin", "-z", "filter", given=_nul_ended(wanted)) if wanted else []
        for path, driver in zip(records[::3], records[2::3], strict=True):
            if driver in ("unspecified", "unset", "set", "lfs"):
                continue
            done = self._run("cat-file", "--filters", f"--path={path}", wanted[path])
            if done.returncode:
                raise NotFetchedError(
                    f"{path}: git's filter `{driver}` failed on it. Set that filter up here.", file=path
                )
            FILE_SIZE.check(len(done.stdout), path)
            found[path] = done.stdout
        return found

    def download(self, *arguments: str, given: bytes = b"") -> str | None:
        """Run a command that uses the network, and never prompt. Return what git said, if it failed."""
        done = self._run(*arguments, given=given, online=True, stdout=subprocess.DEVNULL)
        return " ".join(done.stderr.decode(errors="replace").split()) if done.returncode else None

    def remote_refs(self, *patterns: str) -> dict[str, str]:
        """Return the refs of `origin` that match, with their commits."""
        done = self._run("ls-remote", "origin", *patterns, online=True)
        return dict(line.split("\t")[::-1] for line in os.fsdecode(_output(done)).splitlines())

    def _run(
        self, *arguments: str, given: bytes = b"", online: bool = False, stdout: int = subprocess.PIPE
    ) -> subprocess.CompletedProcess[bytes]:
        env = {**os.environ, "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}
        if online:
            env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "0"}
        for name in _HOOK_VARIABLES if self.is_submodule else ():
            env.pop(name, None)
        command = ["git", *arguments]
        try:
            return subprocess.run(command, cwd=self.root, env=env, input=given, stdout=stdout, stderr=subprocess.PIPE)
        except OSError as error:
            raise FloorGateError(f"Cannot run git ({error.strerror}). Install it and put it on PATH.") from None

    def _git_path(self, *arguments: str) -> Path:
        return self.root / os.fsdecode(_output(self._run("rev-parse", *arguments))).rstrip("\n")

    def _records(self, *arguments: str, given: bytes = b"") -> list[str]:
        return os.fsdecode(_output(self._run(*arguments, given=given))).split("\0")[:-1]

    def _optional(self, *arguments: str) -> str | None:
        done = self._run(*arguments)
        return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else None


def _one_a_line(blobs: Iterable[str]) -> bytes:
    return "".join(f"{blob}\n" for blob in blobs).encode()


def _nul_ended(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _output(done: subprocess.CompletedProcess[bytes]) -> bytes:
    if done.returncode:
        raise FloorGateError(f"git {done.args[1]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def lfs_digest(data: bytes) -> str | None:
    """Return the digest of the content, if the data is a Git LFS pointer."""
    pointer = _POINTER.match(data[:LARGEST_POINTER].removeprefix(b"\xef\xbb\xbf"))
    return pointer[1].decode() if pointer else None


def not_pulled(name: str) -> NotFetchedError:
    return NotFetchedError(
        f"{name} is a Git LFS pointer whose content is not here. Run `git lfs pull`; in a workflow, "
        "give actions/checkout `lfs: true`.",
        file=name,
    )

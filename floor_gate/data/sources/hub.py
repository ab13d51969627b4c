"""A dataset on the Hugging Face Hub, at one commit. A file is fetched only when it is read."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from pydantic import TypeAdapter

from floor_gate.core.errors import FloorGateError, MissingFileError
from floor_gate.core.limits import FILE_SIZE, MIB, Limit
from floor_gate.core.storage import read_bytes, replace_file
from floor_gate.core.text import quote
from floor_gate.data.sources.patterns import matching
from floor_gate.data.sources.stores import Store

DOWNLOAD = Limit("download", 2048 * MIB, "bytes for a split", "Name some of its files, or clone the repository.")
# As a `Path`, an address has lost one of its first two slashes.
_SCHEME = re.compile(r"hf:/")
_ADDRESS = re.compile(r"hf://?datasets/([\w.-]+/[\w.-]+)(?:@(refs/(?:pr/\d+|convert/\w+)|[^/]+))?(?:/(.*))?", re.DOTALL)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_SECONDS_TO_ANSWER = 30
_LOG_IN = "log in with the Hub's client, or set HF_TOKEN"


class Address(NamedTuple):
    """`hf://datasets/OWNER/NAME[@REVISION][/PATH]`."""

    repository: str
    revision: str | None
    path: str

    @classmethod
    def of(cls, argument: str | PurePath) -> Address | None:
        """Parse an address. Return None if the argument is not meant for the Hub."""
        text = argument if isinstance(argument, str) else argument.as_posix()
        if not _SCHEME.match(text):
            return None
        if not (found := _ADDRESS.fullmatch(text)):
            raise FloorGateError(
                f"{quote(text, 200)} names no dataset. Write hf://datasets/OWNER/NAME[@REVISION][/PATH]."
            )
        return cls(found[1], found[2] and unquote(found[2]), (found[3] or "").strip("/"))

    def __str__(self) -> str:
        revision = f"@{self.revision}" if self.revision else ""
        return f"hf://datasets/{self.repository}{revision}/{self.path}".removesuffix("/")


@dataclass(frozen=True)
class HubStore(Store):
    """A repository's files at one commit, by their paths inside it."""

    address: Address  # With that commit, and no path.
    asked_for: str | None  # The revision that led to it.
    sizes: dict[str, int]

    @classmethod
    def at(cls, address: Address) -> HubStore:
        """Look a revision up. A commit's list of files is kept in the client's cache, so that it works offline."""
        name, revision, _ = address
        listing = TypeAdapter(dict[str, int])
        with _client(address._replace(path="")) as hub:
            folder = Path(hub.constants.HF_HUB_CACHE, f"datasets--{name.replace('/', '--')}", "floor-gate")
            if _COMMIT.fullmatch(revision or ""):
                with contextlib.suppress(OSError, ValueError):  # It is looked up instead.
                    sizes = listing.validate_json((folder / f"{revision}.json").read_bytes())
                    return cls(Address(name, revision, ""), revision, sizes)
            api = hub.HfApi()
            commit = api.dataset_info(name, revision=revision, timeout=_SECONDS_TO_ANSWER).sha
            tree = list(api.list_repo_tree(name, repo_type="dataset", revision=commit, recursive=True))
        sizes = {entry.path: entry.size for entry in tree if hasattr(entry, "size")}
        if _COMMIT.fullmatch(commit):
            with contextlib.suppress(FloorGateError):  # A cache that is read-only still serves while online.
                replace_file(folder / f"{commit}.json", listing.dump_json(sizes))
        return cls(Address(name, commit, ""), revision, sizes)

    @property
    def root(self) -> Path:
        """A path that is on no disk, which keeps these files apart from any repository or config around the cache."""
        return Path(os.path.abspath(os.sep), "hf:", "datasets", f"{self.address.repository}@{self.address.revision}")

    def address_of(self, path: str) -> str:
        return str(self.address._replace(path=path))

    def has(self, path: str) -> bool:
        return path in self.sizes

    def _glob(self, pattern: str) -> list[str]:
        return matching(self.sizes, pattern)

    def read(self, path: str) -> bytes:
        return self.read_all([path])[0]

    def read_all(self, paths: list[str]) -> list[bytes]:
        return [read_bytes(file, name=path) for path, file in zip(paths, self.fetch(paths), strict=True)]

    def check_sizes(self, paths: list[str]) -> None:
        for path in paths:
            if path not in self.sizes:
                raise MissingFileError(f"{self.address_of(path)}: no such file. Check the path.")
            FILE_SIZE.check(self.sizes[path], path)
        DOWNLOAD.check(sum(self.sizes[path] for path in paths), f"{paths[0]} and the files with it" if paths else "")

    def fetch(self, paths: list[str]) -> list[Path]:
        """Bring the files into the client's cache, unless any is over a limit."""
        self.check_sizes(paths)
        repository, commit, _ = self.address
        with _client(self.address) as hub:
            return [Path(hub.hf_hub_download(repository, path, repo_type="dataset", revision=commit)) for path in paths]


class Hub:
    """The repositories that one run reads. Each revision is looked up once, so all its files come from one commit."""

    def __init__(self, announce: Callable[[str], None] = lambda _: None) -> None:
        self._stores: dict[Address, HubStore] = {}
        self._announce = announce

    def store(self, address: Address) -> HubStore:
        if (whole := address._replace(path="")) not in self._stores:
            self._stores[whole] = HubStore.at(whole)
            self._announce(f"Reading {whole} at commit {self._stores[whole].address.revision}.")
        return self._stores[whole]


def hub_root(root: Path) -> Address | None:
    """Return the repository's address, if this is the `root` of a store on the Hub."""
    return Address.of("/".join(root.parts[1:])) if root.parts[1:2] == ("hf:",) else None


def is_hub_remote(url: str) -> bool:
    """Say whether a git remote is on the Hub, or on the server that HF_ENDPOINT names."""
    host = re.match(r"(?:\w+://)?(?:[^/@]*@)?([^/:]*)", url)
    hosts = ("huggingface.co", "hf.co", urlsplit(os.environ.get("HF_ENDPOINT", "")).hostname)
    return host is not None and host[1].lower() in hosts


@contextlib.contextmanager
def _client(address: Address) -> Iterator[Any]:
    """Give the module `huggingface_hub`, and turn its errors into messages that say what to do."""
    try:
        import huggingface_hub
        from huggingface_hub import utils
    except ImportError:
        raise FloorGateError(
            'Reading from the Hub needs the `hub` extra. Install it with `pip install ".[hub]"` in a clone of '
            "floor-gate, or `pip install huggingface-hub`."
        ) from None
    try:
        yield huggingface_hub
    except utils.GatedRepoError:
        raise FloorGateError(f"{address} is gated. Ask for access on its page; then {_LOG_IN}.") from None
    except utils.RepositoryNotFoundError:
        raise FloorGateError(f"{address} was not found. Check the name; if it is private, {_LOG_IN}.") from None
    except utils.RevisionNotFoundError:
        raise FloorGateError(f"{address}: it has no such revision. Check the branch, tag or commit.") from None
    except utils.HFValidationError as error:
        raise FloorGateError(f"{address} names no dataset ({quote(error, 200)}). Check the name.") from None
    except Exception as error:  # The rest come from the disk, or from whichever HTTP library it uses.
        raise FloorGateError(
            f"{address} could not be fetched ({type(error).__name__}: {quote(error, 160)}). Check the network, the "
            "token, HF_ENDPOINT and HF_HUB_OFFLINE, and the space on the disk; or name a local copy."
        ) from None

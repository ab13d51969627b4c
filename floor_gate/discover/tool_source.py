"""Where the hook and the workflow get floor-gate from. They are committed, so the address must work for everyone."""

from __future__ import annotations

import importlib.metadata
import ipaddress
import json
import re
from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from floor_gate.core.errors import FloorGateError

_SCHEMES = ("https", "http", "ssh", "git")
# Git's short form of an SSH address. One letter before the colon is a drive.
_SHORT_SSH = re.compile(r"((?:[^/@]+@)?(?:[\w.-]{2,}|\[[\w:]+\])):(?!//|:)(.+)")


@dataclass(frozen=True)
class ToolSource:
    """The git repository that floor-gate is installed from."""

    url: str
    rev: str

    @classmethod
    def named(cls, url: str, rev: str) -> ToolSource:
        if fault := why_not_shareable(url):
            raise FloorGateError(
                f"The address in --repo {fault}, and it would be committed. Give the plain https or ssh address that "
                "others clone from, or leave out --repo and --rev to run the floor-gate on your PATH."
            )
        return cls(url, rev)

    @classmethod
    def installed(cls) -> ToolSource | None:
        """Return where floor-gate was installed from, or None unless that is a repository which others can reach."""
        try:
            record = json.loads(importlib.metadata.distribution("floor-gate").read_text("direct_url.json") or "{}")
        except importlib.metadata.PackageNotFoundError:
            return None
        if "vcs_info" not in record or not (address := _remote(record["url"])):
            return None
        return cls(_without_credentials(address).geturl(), record["vcs_info"]["commit_id"])

    @property
    def action(self) -> str | None:
        address = _remote(self.url)
        if not address or address.hostname not in ("github.com", "www.github.com", "ssh.github.com"):
            return None
        found = re.fullmatch(r"/+([\w.-]+/[\w.-]+?)(\.git)?/?", address.path)
        return f"{found[1]}@{self.rev}" if found else None


def why_not_shareable(url: str) -> str | None:
    """Return the end of a sentence "The address ...", which does not quote it, or None if it can be committed."""
    if not (address := _remote(url)):
        return "does not lead to a server that others can reach"
    return "holds a user name, password or token" if address != _without_credentials(address) else None


def _remote(url: str) -> SplitResult | None:
    """Parse an address. Return None for a path, a file URL or a server on this machine."""
    short = _SHORT_SSH.fullmatch(url) if not url.lower().startswith("file:") else None
    try:
        address = urlsplit(f"ssh://{short[1]}/{short[2]}" if short else url)
    except ValueError:
        return None
    host = (address.hostname or "").rstrip(".")
    return address if address.scheme in _SCHEMES and host and not _is_this_machine(host) else None


def _is_this_machine(host: str) -> bool:
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return bool(re.fullmatch(r"(.*\.)?localhost(\.localdomain)?|127(\.\d+)*", host))
    number = getattr(number, "ipv4_mapped", None) or number
    return number.is_loopback or number.is_unspecified


def _without_credentials(address: SplitResult) -> SplitResult:
    """Remove what may be secret from an address. An SSH address keeps its user, such as `git`."""
    user = f"{address.username}@" if address.scheme == "ssh" and address.username else ""
    return address._replace(netloc=user + address.netloc.rpartition("@")[2], query="", fragment="")

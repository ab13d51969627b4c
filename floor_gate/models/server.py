"""Which chat server is asked, with what key, and through what proxy."""

from __future__ import annotations

import ipaddress
import os
import re
import socket
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import quote

URL_VARIABLE, KEY_VARIABLE = "OPENAI_BASE_URL", "OPENAI_API_KEY"
_LONGEST_PLACEHOLDER = 8  # Servers that need no key are often given a word, such as "none" or "anything".


class Flags(NamedTuple):
    """The flags that a command has for its model, so that advice can name them."""

    model: str
    url: str
    timeout: str | None = None

    @property
    def url_advice(self) -> str:
        return f"Give {self.url} (or {URL_VARIABLE}) the server's base address, such as http://127.0.0.1:8080/v1."


@dataclass(frozen=True)
class Server:
    """A server of the OpenAI chat protocol. As a string it names the URL and any proxy, and shows no secret."""

    url: str = field(repr=False)
    key: str = field(repr=False)
    proxy: str | None = field(repr=False)
    private: bool = False  # Whether it is sent private rows, which its words could quote.

    @classmethod
    def at(cls, url: str | None, flags: Flags) -> Server:
        """Return the server at this URL, or the environment's. With no default, data goes only where it is sent."""
        url, key = (url or os.environ.get(URL_VARIABLE, "")).strip(), os.environ.get(KEY_VARIABLE, "").strip()
        if not url:
            raise FloorGateError(f"{flags.model} needs a server, and there is no default. {flags.url_advice}")
        if not _is_base_address(url):  # It is not quoted, since it may hold a secret.
            raise FloorGateError(
                "The server's URL must start with http:// or https://, name a host, and hold no password or query. "
                f"{flags.url_advice} A key goes in {KEY_VARIABLE}."
            )
        if not (key.isascii() and key.isprintable()):
            raise FloorGateError(f"{KEY_VARIABLE} holds a line break, or a character that no key has. Set it again.")
        return cls(url.rstrip("/"), key, _proxy_for(url))

    def __str__(self) -> str:
        if not self.proxy:
            return self.address
        return f"{self.address} (through the proxy {re.sub('//.*@', '//', self.proxy)})"

    @property
    def address(self) -> str:
        return self.url.replace(self.key, "[the key]") if self.shows_key(self.url) else self.url

    def shows_key(self, text: str) -> bool:
        return len(self.key) > _LONGEST_PLACEHOLDER and self.key in text

    def quoted(self, words: object) -> str:
        """Quote what the server said, less any word that holds an end of the key, since servers echo those."""
        if self.private:
            return "its words are not shown, since the split is private"
        ends = (self.key[:6], self.key[-4:]) if self.shows_key(self.key) else tuple(self.key.split())
        shown = ("[the key]" if any(end in word for end in ends) else word for word in str(words).split())
        return quote(" ".join(shown), 300)


def _is_base_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname and parts.hostname.encode("idna")) and parts.port != 0
    except ValueError:
        return False
    is_plain = url.isprintable() and not any(mark in url for mark in " ?#") and "@" not in parts.netloc
    return parts.scheme in ("http", "https") and has_host and is_plain


def _proxy_for(url: str) -> str | None:
    """Return the proxy that the environment sets for this URL. An address of this machine never has one."""
    from urllib.request import getproxies, proxy_bypass  # It is slow to import.

    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or _is_this_machine(parts.hostname or "") or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return f".{host}".rstrip(".").endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified

"""The chat server that the user names, with its key, its proxy and the limits on its use."""

from __future__ import annotations

import ipaddress
import math
import os
import re
import socket
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from urllib.parse import urlsplit

from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import quote

URL_VARIABLE, KEY_VARIABLE = "OPENAI_BASE_URL", "OPENAI_API_KEY"
MOST_REQUESTS, SECONDS_FOR_A_REPLY, REQUESTS_AT_ONCE = 2000, 120, 8
SAMPLE_ROWS = 300  # How many rows a model is asked to guess.
_LONGEST_PLACEHOLDER = 8  # Servers that need no key are often given a word, such as "none" or "anything".


@dataclass(frozen=True)
class ChatOptions:
    """How to use a server. None stands for the default, and the key comes from the environment."""

    flag: str  # The one that names the model, such as "--llm", so that advice can name it.
    url: str | None = None
    parallel: int | None = None
    max_tokens: int | None = None
    max_requests: int | None = None
    timeout: float | None = None
    send_private: bool = False

    def refuse_without_model(self, **more: object) -> None:
        """Raise if any of these options is given, or one of the `more` flags, for a run that names no model."""
        given = {f"{self.flag}-url": self.url, **{f"--{name}": value for name, value in more.items()}}
        for flag, value in (given | self._numbers() | {"--send-private": self.send_private or None}).items():
            if value is not None:
                raise FloorGateError(f"{flag} needs the name of a model. Give {self.flag} MODEL.")

    def server(self, what: str, *, private: bool) -> Server:
        """Return the server that `what` may go to, or raise if an option is wrong or the data is private."""
        for flag, value in self._numbers().items():
            if value is not None and not 0 < value < math.inf:
                raise FloorGateError(f"{flag} is {value}. Give a number above 0.")
        server = Server.at(self.url, self.flag)
        if private and not self.send_private:
            raise FloorGateError(
                f"The split is private, and {self.flag} would send {what} to {server}. "
                "If that server may see them, add --send-private."
            )
        if not (find_spec("openai") and find_spec("platformdirs")):
            raise FloorGateError(
                f'{self.flag} needs the `writer` extra. Install it with `pip install ".[writer]"` in a clone of '
                "floor-gate, or `pip install openai platformdirs`."
            )
        return replace(server, private=private)

    def _numbers(self) -> dict[str, float | None]:
        return {
            "--parallel": self.parallel,
            "--max-tokens": self.max_tokens,
            "--max-requests": self.max_requests,
            f"{self.flag}-timeout": self.timeout,
        }


@dataclass(frozen=True)
class Server:
    """A server of the OpenAI chat protocol. As a string it names the URL and any proxy, and shows no secret."""

    url: str = field(repr=False)
    key: str = field(repr=False)
    proxy: str | None = field(repr=False)
    private: bool = False  # Whether it is sent private rows, which its words could quote.

    @classmethod
    def at(cls, url: str | None, flag: str) -> Server:
        """Return the server at this URL, or the environment's. With no default, data goes only where it is sent."""
        url, key = (url or os.environ.get(URL_VARIABLE, "")).strip(), os.environ.get(KEY_VARIABLE, "").strip()
        if not url:
            raise FloorGateError(f"{flag} needs a server, and there is no default. {url_advice(flag)}")
        if not _is_base_address(url):  # It is not quoted, since it may hold a secret.
            raise FloorGateError(
                "The server's URL must start with http:// or https://, name a host, and hold no password or query. "
                f"{url_advice(flag)} A key goes in {KEY_VARIABLE}."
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


def url_advice(flag: str) -> str:
    return f"Give {flag}-url (or {URL_VARIABLE}) the server's base address, such as http://127.0.0.1:8080/v1."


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

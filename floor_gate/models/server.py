"""Which server is asked, and with what key."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from floor_gate.core.errors import FloorGateError

URL_VARIABLE, KEY_VARIABLE = "OPENAI_BASE_URL", "OPENAI_API_KEY"
URL_ADVICE = f"Give --writer-url (or {URL_VARIABLE}) the server's base address, such as http://127.0.0.1:8080/v1."
_LONGEST_PLACEHOLDER = 8  # Servers that need no key are often given a word, such as "none" or "anything".


@dataclass(frozen=True)
class Server:
    url: str = field(repr=False)
    key: str = field(repr=False)

    @classmethod
    def at(cls, url: str | None) -> Server:
        """The server at this URL, or at the environment's. There is no default, so data goes only where it is sent."""
        url, key = (url or os.environ.get(URL_VARIABLE, "")).strip(), os.environ.get(KEY_VARIABLE, "").strip()
        if not url:
            raise FloorGateError(f"--writer needs a server, and there is no default. {URL_ADVICE}")
        if not _is_base_address(url):  # It is not quoted, since it may hold a secret.
            raise FloorGateError(
                f"The writer's URL must start with http:// or https://, name a host, and hold no password or query. "
                f"{URL_ADVICE} A key goes in {KEY_VARIABLE}."
            )
        if not (key.isascii() and key.isprintable()):
            raise FloorGateError(f"{KEY_VARIABLE} holds a line break, or a character that no key has. Set it again.")
        return cls(url.rstrip("/"), key)

    def __str__(self) -> str:
        return self.without_key(self.url) if self.shows_key(self.url) else self.url

    def shows_key(self, text: str) -> bool:
        return len(self.key) > _LONGEST_PLACEHOLDER and self.key in text

    def without_key(self, text: str) -> str:
        return text.replace(self.key, "[the key]") if self.key else text


def _is_base_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname and parts.hostname.encode("idna")) and parts.port != 0
    except ValueError:
        return False
    is_plain = url.isprintable() and not any(mark in url for mark in " ?#") and "@" not in parts.netloc
    return parts.scheme in ("http", "https") and has_host and is_plain

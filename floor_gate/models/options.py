"""What the user says of a chat server, checked before any work is done, and what a run with one cost."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from importlib.util import find_spec

from floor_gate.core.errors import FloorGateError
from floor_gate.core.records import Record
from floor_gate.models.server import Flags, Server

MOST_REQUESTS, SECONDS_FOR_A_REPLY, REQUESTS_AT_ONCE = 2000, 120, 8
SAMPLE_ROWS = 300  # How many rows a model is asked to guess.


@dataclass(frozen=True)
class ChatOptions:
    """How to use a server. None stands for the default, and the key comes from the environment."""

    flags: Flags
    url: str | None = None
    parallel: int | None = None
    max_tokens: int | None = None
    max_requests: int | None = None
    timeout: float | None = None
    send_private: bool | None = None

    def server(self, what: str, *, private: bool) -> Server:
        """Return the server that `what` may go to, or raise if an option is wrong or the data is private."""
        numbers = {
            "--parallel": self.parallel,
            "--max-tokens": self.max_tokens,
            "--max-requests": self.max_requests,
            self.flags.timeout: self.timeout,
        }
        for flag, value in numbers.items():
            if value is not None and not 0 < value < math.inf:
                raise FloorGateError(f"{flag} is {value}. Give a number above 0.")
        server = Server.at(self.url, self.flags)
        if private and not self.send_private:
            raise FloorGateError(
                f"The split is private, and {self.flags.model} would send {what} to {server}. "
                "If that server may see them, add --send-private."
            )
        if not (find_spec("openai") and find_spec("platformdirs")):
            raise FloorGateError(
                f'{self.flags.model} needs the `writer` extra. Install it with `pip install ".[writer]"` in a clone of '
                "floor-gate, or `pip install openai platformdirs`."
            )
        return replace(server, private=private)


class ChatUsage(Record):
    """What a run asked of a server, and what went wrong."""

    url: str
    requests: int = 0  # Made in this run, with retries.
    input_tokens: int = 0  # As the server counts them.
    output_tokens: int = 0
    reused: int = 0  # Replies kept from an earlier run.
    skipped: dict[str, int]  # Replies, by fault.
    last_failure: str | None
    at_limit: bool  # Whether the limit on requests left a question unasked.
    replies_folder: str

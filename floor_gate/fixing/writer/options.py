"""What the user says of the writer, checked before any work is done."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING

from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import Progress, silent
from floor_gate.core.split import Split
from floor_gate.core.text import plural, quote
from floor_gate.models.server import Server

if TYPE_CHECKING:
    from floor_gate.fixing.writer.writer import ModelWriter

MOST_REQUESTS, SECONDS_FOR_A_REPLY = 2000, 120


@dataclass(frozen=True)
class WriterOptions:
    """Named as the flags are. None stands for the default."""

    writer: str | None = None
    writer_url: str | None = None
    checker: str | None = None
    max_requests: int | None = None
    writer_timeout: float | None = None
    send_private: bool | None = None


def writer_for(
    options: WriterOptions, split: Split, tell: Callable[[str], None], progress: Progress = silent, *, private: bool
) -> ModelWriter | None:
    """None if no writer is named. `tell` is told where the data is going, just before any goes."""
    if not options.writer:
        for name in (name for name, value in vars(options).items() if value is not None and value is not False):
            raise FloorGateError(f"--{name.replace('_', '-')} needs the name of a model. Give --writer MODEL.")
        return None
    for flag, value in (("--max-requests", options.max_requests), ("--writer-timeout", options.writer_timeout)):
        if value is not None and not 0 < value < math.inf:
            raise FloorGateError(f"{flag} is {value}. Give a number above 0.")
    server = Server.at(options.writer_url)
    if private and not options.send_private:
        raise FloorGateError(
            f"{split.name} is private, and --writer would send its questions and right answers to {server}. "
            "If that server may see them, add --send-private."
        )
    if not (find_spec("openai") and find_spec("platformdirs")):
        raise FloorGateError(
            '--writer needs the `writer` extra. Install it with `pip install ".[writer]"` in a clone of floor-gate, '
            "or `pip install openai platformdirs`."
        )
    from floor_gate.fixing.writer.writer import ModelWriter
    from floor_gate.models.chat import Chat

    checker, most = options.checker or options.writer, options.max_requests or MOST_REQUESTS
    models = " and ".join(map(quote, dict.fromkeys([options.writer, checker])))
    notice = (
        f"Sending questions of {split.name}, with their passages and answers, to {models} at {server}, "
        f"in at most {plural(most, 'request')}."
    )
    if not split.questions:
        notice += " No `question` is named, so only the answers go. If there is one, stop, and add --question COLUMN."
    chat = Chat(server, most, options.writer_timeout or SECONDS_FOR_A_REPLY, lambda: tell(notice))
    return ModelWriter(chat, options.writer, checker, progress)

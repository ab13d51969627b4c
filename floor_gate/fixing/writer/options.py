"""What the user says of the writer, checked before any work is done."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import Progress, silent
from floor_gate.core.split import Split
from floor_gate.models.options import ChatOptions
from floor_gate.models.server import Flags

if TYPE_CHECKING:
    from floor_gate.fixing.writer.writer import ModelWriter
    from floor_gate.models.chat import Chat


@dataclass(frozen=True)
class WriterOptions:
    """The writer's settings, named as its flags are. None stands for the default."""

    writer: str | None = None
    writer_url: str | None = None
    checker: str | None = None
    max_requests: int | None = None
    writer_timeout: float | None = None
    send_private: bool | None = None
    parallel: int | None = None
    max_tokens: int | None = None


def writer_for(
    options: WriterOptions, split: Split, tell: Callable[[str], None], progress: Progress = silent, *, private: bool
) -> ModelWriter | None:
    """Return the writer of wrong answers, or None if none is named."""
    if not (found := chat_for(options, split, tell, private=private)):
        return None
    from floor_gate.fixing.writer.writer import ModelWriter

    return ModelWriter(*found, progress)


def chat_for(
    options: WriterOptions, split: Split, tell: Callable[[str], None], *, private: bool
) -> tuple[Chat, str, str] | None:
    """Return the chat with the names of the writer and the checker, or None if no writer is named.

    `tell` is told where the data is going, just before any goes.
    """
    if not options.writer:
        for name in (name for name, value in vars(options).items() if value is not None and value is not False):
            raise FloorGateError(f"--{name.replace('_', '-')} needs the name of a model. Give --writer MODEL.")
        return None
    from floor_gate.models.chat import Chat

    asking = ChatOptions(
        Flags("--writer", "--writer-url", "--writer-timeout"),
        url=options.writer_url,
        parallel=options.parallel,
        max_tokens=options.max_tokens,
        max_requests=options.max_requests,
        timeout=options.writer_timeout,
        send_private=options.send_private,
    )
    checker = options.checker or options.writer
    what = f"the questions and answers of {split.name}" if split.questions else f"the answers of {split.name}"
    hint = "" if split.questions else " No `question` is named. If there is one, stop, and add --question COLUMN."
    chat = Chat(asking, [options.writer, checker], what, lambda notice: tell(notice + hint), private=private)
    return chat, options.writer, checker

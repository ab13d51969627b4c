"""Progress and warnings, which go to standard error."""

from __future__ import annotations

import re
import shutil
import sys
import time
from collections.abc import Iterable

from floor_gate.core.remarks import Remark
from floor_gate.core.text import listing
from floor_gate.render.blocks import inert_in_logs, visible

_PRIVATE_KEY = re.compile(r"-*BEGIN [A-Z ]*PRIVATE KEY.*", re.DOTALL)
_CLEAR_LINE = "\r\x1b[K"
_SECONDS_BETWEEN_LOG_LINES = 5
_BAR_WIDTH = 20


def say(message: str) -> None:
    # A key pasted where a path belongs would otherwise come back in the error.
    text = inert_in_logs(visible(_PRIVATE_KEY.sub("[a private key]", message)))
    sys.stderr.write(f"{_CLEAR_LINE if sys.stderr.isatty() else ''}{text}\n")


def warn(remarks: Iterable[Remark], split: str = "") -> None:
    for remark in remarks:
        rows = [str(place) for place in remark.places if place.unit != "file"]
        places = f" See {listing(rows, 20)}." if rows else ""
        about = f"{split}: " if split else ""
        say(f"warning: {about}{remark.message}{places}")


class ProgressLine:
    """Shows progress: in a terminal as a bar that is redrawn, and in a log as a plain line every few seconds."""

    def __init__(self) -> None:
        self._last = -float("inf")

    def __call__(self, message: str, share: float | None = None) -> None:
        if sys.stderr.isatty():
            line = visible(message) if share is None else f"{_bar(share)} {visible(message)}"
            sys.stderr.write(_CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1])
            sys.stderr.flush()
        elif time.monotonic() - self._last >= _SECONDS_BETWEEN_LOG_LINES:
            self._last = time.monotonic()
            say(message)


def _bar(share: float) -> str:
    return f"[{'#' * int(share * _BAR_WIDTH):<{_BAR_WIDTH}}] {int(share * 100):3}%"


def clear_progress() -> None:
    if sys.stderr.isatty():
        sys.stderr.write(_CLEAR_LINE)
        sys.stderr.flush()

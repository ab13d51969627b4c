"""What differs between a call from Python and a command, which otherwise do the same work."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from floor_gate.core.progress import Progress, silent
from floor_gate.data.sources.hub import Hub


@dataclass(frozen=True)
class Caller:
    """Who asked for the work. The defaults are those of a call from Python."""

    config: Path | None = None
    progress: Progress = silent
    say: Callable[[str], None] = logging.getLogger("floor_gate").warning
    hub: Hub = field(default_factory=Hub)
    is_command: bool = False  # A command prints advice on what to run next, and has no use for `to_frame()`.

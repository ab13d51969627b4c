"""How a command introduces itself to the functions in `api`."""

from __future__ import annotations

from pathlib import Path

from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.data.sources.hub import Hub
from floor_gate.discover.caller import Caller


def as_command(config: Path | None = None) -> Caller:
    return Caller(config, ProgressLine(), say, Hub(say), is_command=True)

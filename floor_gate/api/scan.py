"""Finding the benchmarks in files or folders, and testing each."""

from __future__ import annotations

from pathlib import Path

from floor_gate.api.arguments import PathLike, as_path
from floor_gate.discover.caller import Caller
from floor_gate.discover.scan import Scanned, scan_places


def scan(*paths: PathLike, out: PathLike | None = None, _caller: Caller | None = None) -> Scanned:
    """Find the benchmarks in files or folders, and test each. With `out`, certificates are written there."""
    return scan_places(list(map(Path, paths)), as_path(out), _caller or Caller())

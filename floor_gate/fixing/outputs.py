"""Learning that an output is in the way before the long test, and not after it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from floor_gate.base.errors import FloorGateError


def refuse_existing(paths: Iterable[Path]) -> None:
    for path in paths:
        if os.path.lexists(path):
            raise FloorGateError(f"{path} already exists, and floor-gate does not overwrite it. Choose another --out.")

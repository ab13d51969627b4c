"""The real benchmarks, read in place."""

from __future__ import annotations

import os
from pathlib import Path

from floor_gate.config.declaration import Declaration
from floor_gate.config.document import parse_config
from floor_gate.core.split import Split
from floor_gate.data.load import read_split
from floor_gate.data.sources.source import load_source
from floor_gate.data.sources.stores import Folder

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("FLOOR_GATE_SHARED", ROOT.parent / "shared")).resolve()
CONFIG = ROOT / "benchmarks" / "real-data.toml"
DECLARED = {split.name: split for split in parse_config(CONFIG.read_bytes(), CONFIG.name).splits}


def load(name: str, **changes: object) -> tuple[Declaration, Split]:
    keys = DECLARED[name].model_copy(update=changes)
    return keys, read_split(load_source(keys, Folder(SHARED)))

"""Recording where a mended copy's rows came from, so that its certificate can say so."""

from __future__ import annotations

from pathlib import Path

from floor_gate.core.origin import ORIGIN_NAME, origin_file, parse_origins
from floor_gate.core.split import Split
from floor_gate.core.storage import read_bytes, replace_file
from floor_gate.data.sources.project import Project


def record_origins(split: Split, config: Path | None) -> Path | None:
    """Add a split's `origins` to `floor-gate.origin`, and return that file's path, or None if it has none.

    The file lies beside the config, or else at the root of the repository or in the working folder.
    """
    if not split.origins:
        return None
    project = Project.locate(config)
    found = project.config()
    path = (project.root / found.path).with_name(ORIGIN_NAME) if found else project.root / ORIGIN_NAME
    earlier = parse_origins({str(path): read_bytes(path)} if path.exists() else {})
    replace_file(path, origin_file(earlier, split))
    return path

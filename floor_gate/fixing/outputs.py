"""The files that a run of `fix` saves: the copy, its review sheet, its origin and the wanted file."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from floor_gate.core.errors import FloorGateError
from floor_gate.core.origin import ORIGIN_NAME, origin_file, parse_origins
from floor_gate.core.remarks import Place
from floor_gate.core.split import Split
from floor_gate.core.storage import create_files, read_bytes, refuse_existing, replace_file
from floor_gate.data.sources.patterns import REVIEW_ENDING, WANTED_ENDING, is_review_sheet
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import Source
from floor_gate.data.writing.subsets import beside, free_path_beside, subset_paths
from floor_gate.fixing.review_sheet import PlacedLines, SheetLine, read_sheet, sheet_file

SheetCheck = Callable[[PlacedLines], object]  # It raises a FloorGateError if the sheet is of another source.


class Outputs:
    """Saves a run's files. Paths that are taken are refused at once, before any work is done.

    Without an `out`, only the `wanted` file is saved. Each method returns the path that it wrote, or None.
    """

    def __init__(self, source: Source, out: Path | None, wanted: Path | None, config: Path | None) -> None:
        self._out, self._wanted, self._config = out, wanted, config
        self.paths = subset_paths(source, out) if out else []  # Of the copy's files.
        self._new_names = {file.path: path.as_posix() for file, path in zip(source.files, self.paths, strict=False)}
        refuse_existing([*self.paths, *filter(None, [wanted])])

    def renamed(self, split: Split) -> Split:
        """Return a split whose places name the copy's files, and not the source's."""

        def moved(places: Sequence[Place]) -> tuple[Place, ...]:
            return tuple(Place(self._new_names.get(file, file), line, unit) for file, line, unit in places)

        remarks = [remark.model_copy(update={"places": moved(remark.places)}) for remark in split.remarks]
        return replace(split, places=moved(split.places), remarks=remarks)

    def save_copy_and_sheet(self, copy: Source, lines: Sequence[SheetLine], check: SheetCheck) -> str | None:
        """Save the copy, and its review sheet if that has a line. If an earlier sheet must stay, this is numbered."""
        if not self._out:
            return None
        files = {path: file.data for path, file in zip(self.paths, copy.files, strict=True)}
        path, data = beside(self._out, REVIEW_ENDING), sheet_file(lines)
        if lines and path.exists() and not (path.is_file() and is_review_sheet(read_bytes(path))):
            raise FloorGateError(f"{path} is not a review sheet, and would be overwritten. Choose another --out.")
        if _is_left_over(path, check):
            create_files(files)
            replace_file(path, data, only=is_review_sheet)  # Even by an empty one, or it would seem to be this copy's.
        else:
            path = free_path_beside(self._out, REVIEW_ENDING, data)
            create_files(files | ({path: data} if lines else {}))
        return str(path) if lines else None

    def save_origins(self, copy: Split) -> str | None:
        """Record where the copy's rows came from, so that its certificate can say so."""
        return os.path.relpath(record_origins(copy, self._config)) if self._out and copy.origins else None

    def save_wanted(self, data: bytes) -> str | None:
        """Save the wanted file, unless it is empty, where it was asked for or else beside the copy."""
        path = self._wanted or (self._out and free_path_beside(self._out, WANTED_ENDING, data))
        if not (data and path):
            return None
        create_files({path: data})
        return str(path)


def record_origins(split: Split, config: Path | None) -> Path:
    """Add a split's `origins` to `floor-gate.origin`, and return that file's path.

    The file lies beside the config, or else at the root of the repository or in the working folder.
    """
    project = Project.locate(config)
    found = project.config()
    path = (project.root / found.path).with_name(ORIGIN_NAME) if found else project.root / ORIGIN_NAME
    earlier = parse_origins({str(path): read_bytes(path)} if path.exists() else {})
    replace_file(path, origin_file(earlier, split))
    return path


def _is_left_over(path: Path, check: SheetCheck) -> bool:
    """Say whether a sheet is just as `fix` wrote it, for the same source, and for a copy that is no longer there."""
    if not path.is_file() or any(beside(other, REVIEW_ENDING) == path for other in path.parent.iterdir()):
        return False
    try:
        placed = read_sheet(path)
        lines = [line for _, line in placed]
        if sheet_file(lines) != read_bytes(path) or any(line.is_judged for line in lines):
            return False
        check(placed)
    except FloorGateError:
        return False
    return True

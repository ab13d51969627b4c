"""A split's files without some of their rows, each in its own format."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Collection
from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.data.items.rows import Places
from floor_gate.data.load import read_tables
from floor_gate.data.sources.source import DataFile, Source


def subset_paths(source: Source, out: Path) -> list[Path]:
    """One for each shard, then each side file. Several shards go into `out` as a folder."""
    if len(source.shards) == 1:
        paths = [out, *(beside(out, f"-labels{''.join(Path(side.path).suffixes)}") for side in source.side_files)]
    else:
        common = posixpath.commonpath([(source.root / file.path).resolve().parent.as_posix() for file in source.files])
        paths = [out / (source.root / file.path).resolve().relative_to(common) for file in source.files]
    inputs = {(source.root / file.path).resolve() for file in source.files}
    for path in paths:
        if path.resolve() in inputs:
            raise FloorGateError(f"{path} is the input, and floor-gate never overwrites it. Choose another --out.")
    return paths


def subset_source(source: Source, dropped: Collection[int], out: Path) -> Source:
    """Rows that `where` or `ignore` leaves out are not part of the split, and stay."""
    tables, sides = read_tables(source)
    starts = Places(tables).starts
    local = [
        {row - start for row in dropped if 0 <= row - start < len(t)} for t, start in zip(tables, starts, strict=False)
    ]
    contents = [table.without(rows) for table, rows in zip(tables + sides, local + local, strict=False)]
    files = [DataFile(path.as_posix(), data) for path, data in zip(subset_paths(source, out), contents, strict=True)]
    return Source(source.declaration, Path.cwd(), files[: len(tables)], files[len(tables) :])


def row_numbers_file(rows: list[int], out: Path) -> bytes:
    """A JSON list if the name ends in .json, and otherwise one number a line."""
    return (json.dumps(rows) + "\n" if out.suffix.lower() == ".json" else "".join(f"{row}\n" for row in rows)).encode()


def beside(out: Path, ending: str) -> Path:
    """`data/kept.csv` with the ending `.certificate.json` gives `data/kept.certificate.json`."""
    named = out.absolute() if out.name in ("", "..") else out
    return named.with_name(Path(named.name.removesuffix(".gz")).stem + ending)

"""A split's files without some of their rows, each in its own format."""

from __future__ import annotations

import itertools
import json
import posixpath
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from floor_gate.core.errors import FloorGateError
from floor_gate.core.storage import read_bytes
from floor_gate.data.items.rows import Places
from floor_gate.data.load import Parsed
from floor_gate.data.readers.compression import without_compression_suffix
from floor_gate.data.readers.table import Edits
from floor_gate.data.sources.source import DataFile, Source


def subset_paths(source: Source, out: Path) -> list[Path]:
    """Return where each shard, then each side file, is to be written. Several go into `out` as a folder."""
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


def refuse_damaging(parsed: Parsed) -> None:
    """Refuse a workbook that cannot lose rows unharmed, by trying to drop one from each of its sheets."""
    if any(file.data.startswith(b"PK") for file in parsed.source.files):
        for table in parsed.tables + parsed.sides:
            table.write(Edits({table.units.index(unit) for unit in set(table.units)} or {0}))


def subset_source(parsed: Parsed, dropped: Collection[int], out: Path) -> Source:
    """Write the files without the `dropped` rows. Rows that the split's keys leave out stay in them."""
    by_shard: list[set[int]] = [set() for _ in parsed.tables]
    for shard, at in map(Places(parsed.tables).locate, dropped):
        by_shard[shard].add(at)
    files = zip(parsed.tables + parsed.sides, itertools.cycle(by_shard))
    return moved_to(with_contents(parsed.source, [table.write(Edits(rows)) for table, rows in files]), out)


def with_contents(source: Source, contents: list[bytes]) -> Source:
    """Return the source with new bytes for each shard, then each side file."""
    files = [DataFile(file.path, data) for file, data in zip(source.files, contents, strict=True)]
    return replace(source, shards=files[: len(source.shards)], side_files=files[len(source.shards) :])


def moved_to(source: Source, out: Path) -> Source:
    """Return the same files, under the paths that `subset_paths` gives them."""
    paths = subset_paths(source, out)
    files = [DataFile(path.as_posix(), file.data) for path, file in zip(paths, source.files, strict=True)]
    return replace(source, root=Path.cwd(), shards=files[: len(source.shards)], side_files=files[len(source.shards) :])


def row_numbers_file(rows: list[int], out: Path) -> bytes:
    """Write row numbers as a JSON list if `out` ends in .json, and otherwise one a line."""
    return (json.dumps(rows) + "\n" if out.suffix.lower() == ".json" else "".join(f"{row}\n" for row in rows)).encode()


def beside(out: Path, ending: str) -> Path:
    """Name a file beside `out`: `data/kept.csv` with the ending `.changes.csv` gives `data/kept.changes.csv`."""
    named = out.absolute() if out.name in ("", "..") else out
    return named.with_name(Path(without_compression_suffix(named.name)).stem + ending)


def free_path_beside(out: Path, ending: str, data: bytes) -> Path:
    """Return `OUT` with this ending, or `OUT.2` and so on if that holds other data, such as someone's answers."""
    endings = itertools.chain([ending], (f".{number}{ending}" for number in itertools.count(2)))
    paths = (beside(out, one) for one in endings)
    return next(path for path in paths if not path.exists() or (path.is_file() and read_bytes(path) == data))

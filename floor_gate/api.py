"""The Python interface. docs/interface.md describes it; `floor_gate` exports it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from floor_gate.base.errors import FloorGateError
from floor_gate.base.validation import validated
from floor_gate.certificates.document import write_document
from floor_gate.certificates.issue import issue
from floor_gate.certificates.signing import public_key
from floor_gate.certificates.signing import signing_key as load_key
from floor_gate.certificates.verdict import Verification
from floor_gate.certificates.verify import Demands, verify_certificate
from floor_gate.config.declaration import Declaration
from floor_gate.data.load import split_from_memory
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.selection import select
from floor_gate.data.sources.source import Source
from floor_gate.findings.pipeline import analyse
from floor_gate.fixing.repair import Repair, repair_split
from floor_gate.methods.results import Result
from floor_gate.onboarding.opening import open_selection
from floor_gate.onboarding.scan import Scan, scan_places
from floor_gate.research.audit import Audit, audit_split
from floor_gate.research.embeddings import DEFAULT_MODEL, Embedder
from floor_gate.splits.split import Split

PathLike = str | os.PathLike[str]


class _Loaded(NamedTuple):
    declaration: Declaration
    split: Split
    source: Source | None  # None for rows in memory.


def certify(data: Any, /, *, out: PathLike | None = None, signing_key: PathLike | None = None, **keys: Any) -> Result:
    """Run the method on a path, a split's name, a DataFrame, a `Dataset` or a list of dicts.

    `keys` are those of a split in the config. With `out`, a certificate is written there.
    """
    loaded = _load(data, keys)
    if out and loaded.source is None:
        raise FloorGateError("A certificate names files. Save the rows to a file and certify that, or leave out `out`.")
    key = load_key(_path(signing_key)) if out else None
    result = analyse(loaded.declaration, loaded.split).outcome.result
    if out and loaded.source:
        write_document(issue(result, loaded.source, Path(out).parent, key), Path(out))
    return result


def verify(
    certificate: PathLike,
    /,
    *,
    data: PathLike | None = None,
    trust: PathLike | Iterable[PathLike] = (),
    replay: bool = False,
    any_status: bool = False,
    no_data: bool = False,
) -> Verification:
    """Check a certificate, as the command does. The answer is true only if it is verified."""
    named = [Path(trust)] if isinstance(trust, str | os.PathLike) else list(map(Path, trust))
    trusted = list(map(public_key, named or Project.locate().trusted_keys()))
    return verify_certificate(Path(certificate), Demands(trusted, _path(data), replay, any_status, no_data))


def scan(*paths: PathLike, out: PathLike | None = None) -> Scan:
    """Find the benchmarks in files or folders, and test each. With `out`, certificates are written there."""
    return scan_places(list(map(Path, paths)), _path(out))


def audit(data: Any, /, *, reader: bool | PathLike = False, **keys: Any) -> Audit:
    """The Surface6 audit. `reader` is True, a Hugging Face name or a folder to add the model-based reader."""
    loaded = _load(data, keys)
    model = DEFAULT_MODEL if reader is True else os.fspath(reader or "")
    return audit_split(loaded.split, loaded.declaration.words, Embedder(model) if model else None)


def repair(
    data: Any,
    /,
    *,
    out: PathLike | None = None,
    ids_only: bool = False,
    models: PathLike | None = None,
    signing_key: PathLike | None = None,
    **keys: Any,
) -> Repair:
    """Find the largest certifiable subset. With `out`, write it as the command does."""
    loaded = _load(data, keys)
    if out and loaded.source is None and not ids_only:
        raise FloorGateError("Rows in memory have no file format. Leave out `out` and use `kept_rows`.")
    key = load_key(_path(signing_key))
    analysis = analyse(loaded.declaration, loaded.split)
    return repair_split(analysis, loaded.source, _path(out), ids_only=ids_only, models=_path(models), key=key)


def _load(data: Any, given: dict[str, Any]) -> _Loaded:
    keys = {key: _spelt(value) for key, value in given.items() if value is not None}
    if isinstance(data, list | tuple) and data and all(isinstance(shard, str | os.PathLike) for shard in data):
        data, keys["files"] = data[0], list(map(os.fspath, data[1:]))
    if isinstance(data, str | os.PathLike):
        opened = open_selection(select(os.fspath(data), keys, None))
        return _Loaded(opened.source.declaration, opened.read(), opened.source)
    declaration = validated(Declaration, {"name": "rows", "files": "rows", **keys}, "the rows")
    if declaration.side_patterns:
        raise FloorGateError("Rows in memory cannot take a side file. Add its values as a column.")
    return _Loaded(declaration, split_from_memory(declaration, data), None)


def _spelt(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_spelt, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)

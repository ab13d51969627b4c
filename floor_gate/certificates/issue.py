"""Making a certificate from a result."""

from __future__ import annotations

import datetime
import os
from pathlib import Path
from typing import TYPE_CHECKING

from floor_gate.certificates.document import CAVEAT, PAYLOAD_TYPE, Document
from floor_gate.certificates.schemas import NEWEST_VERSION
from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import encodable, quote
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.source import Source
from floor_gate.stats.methods.results import Result
from floor_gate.version import __version__

if TYPE_CHECKING:
    from floor_gate.certificates.signing import PrivateKey


def issue(
    result: Result, source: Source, folder: Path, key: PrivateKey | None, repaired_from: Document | None = None
) -> Document:
    """Make a result's certificate, and sign it if there is a key. Its files are named as from `folder`."""
    named = subjects(source, folder)
    # A certificate names the question that was read, so that no later default can change a replay.
    asking = [column for column in result.question if column != source.declaration.choices_in]
    question = source.declaration.question or (asking if len(asking) > 1 else next(iter(asking), None))
    reading = source.declaration.model_copy(update={"question": question}).decisive_keys() | {"method": result.method}
    if source.side_files:
        side_key = "key_file" if source.declaration.key_file else "label_file"
        reading[side_key] = [subject["name"] for subject in named[len(source.shards) :]]
    predicate = {
        "schema_version": NEWEST_VERSION,
        **{name: value for name, value in result.as_json().items() if name != "question"},
        "reading": reading,
        "tool": {"name": "floor-gate", "version": __version__},
        "issued": _now().strftime("%Y-%m-%dT%H:%M:%SZ"),
        "caveat": CAVEAT,
        **({"repaired_from": repaired_from} if repaired_from else {}),
    }
    statement = {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": named,
        "predicateType": f"urn:floor-gate:certificate:v{NEWEST_VERSION}",
        "predicate": predicate,
    }
    document = {"payloadType": PAYLOAD_TYPE, "statement": statement, "signatures": []}
    if key is None:
        return document
    from floor_gate.certificates.signing import signed

    return signed(document, key)


def origin_of(result: Result, source: Source, folder: Path, note: str) -> Document:
    """Describe the split that a repaired file was cut from, for that file's certificate."""
    return {"files": subjects(source, folder), "items_sha256": result.items_sha256, "units": result.units, "note": note}


def subjects(source: Source, folder: Path) -> list[Document]:
    """List each file's name and hash. Names start at the repository's root, the certificate's folder or their own."""
    paths = [(source.root / file.path).parent.resolve() / Path(file.path).name for file in source.files]
    roots = [*repository_roots(folder, source.root), folder.resolve()]
    root = next((root for root in roots if all(path.is_relative_to(root) for path in paths)), None)
    root = root or Path(os.path.commonpath([path.parent for path in paths]))
    return [
        {"name": encodable(path.relative_to(root).as_posix()), "digest": {"sha256": file.sha256}}
        for path, file in zip(paths, source.files, strict=True)
    ]


def repository_roots(*folders: Path) -> list[Path]:
    """List the roots of the repositories around these folders, which need not exist yet."""
    existing = [next(f for f in (folder.resolve(), *folder.resolve().parents) if f.is_dir()) for folder in folders]
    found = (Repository.around(folder) for folder in dict.fromkeys(existing))
    return list(dict.fromkeys(repository.root for repository in found if repository))


def _now() -> datetime.datetime:
    if not (epoch := os.environ.get("SOURCE_DATE_EPOCH")):
        return datetime.datetime.now(datetime.UTC)
    try:
        return datetime.datetime.fromtimestamp(int(epoch), datetime.UTC)
    except (ValueError, OverflowError, OSError):
        raise FloorGateError(
            f"SOURCE_DATE_EPOCH is {quote(epoch)}. Set it to seconds since 1970, or unset it."
        ) from None

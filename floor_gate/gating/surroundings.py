"""Warnings about what lies around the changed splits: stray data, stale certificates, shared rows."""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections.abc import Iterator

from floor_gate.base.errors import FloorGateError
from floor_gate.base.places import Place
from floor_gate.base.records import Record
from floor_gate.base.remarks import Remark
from floor_gate.config.declaration import Declaration
from floor_gate.config.document import Config
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import load_source
from floor_gate.data.sources.stores import is_certificate, looks_like_data
from floor_gate.findings.report import SplitReport
from floor_gate.gating.cache import Cache
from floor_gate.gating.plan import contents, patterns_of, store_for
from floor_gate.gating.scope import Scope
from floor_gate.methods.results import Result


class Shared(Record):
    by_split: dict[str, list[Remark]]


def uncovered_files(scope: Scope, splits: list[Declaration]) -> Iterator[Remark]:
    patterns = [pattern for split in splits for pattern in patterns_of(split)]
    covered = {path for pattern in patterns for path in scope.head.match(pattern)}
    folders = {posixpath.dirname(path) for path in covered} | {
        posixpath.dirname(re.split(r"[*?\[]", p)[0]) for p in patterns
    }
    for path in scope.head.changed_since(None if scope.everything else scope.base):
        if path not in covered and posixpath.dirname(path) in folders and looks_like_data(path):
            message = f"No split covers {path}, so it was not checked. Run `floor-gate init` to declare it."
            yield Remark(code="uncovered_file", message=message, places=(Place.whole(path),))


def certified_files(head: Snapshot) -> Iterator[tuple[str, Result | None, set[str]]]:
    """Each certificate in the repository, with its result and the paths that it may name."""
    for path in filter(is_certificate, head.entries):
        from floor_gate.certificates.document import parse_document
        from floor_gate.certificates.reading import read_claim

        try:
            claim = read_claim(parse_document(head.read(path), path), path)
        except FloorGateError:  # It names no file, then. `verify` says what is wrong with it.
            yield path, None, set()
        else:
            beside = [posixpath.join(posixpath.dirname(path), name) for name in claim.files]
            yield path, claim.result, {*claim.files, *beside}


def affected_certificates(scope: Scope, config: Config | None) -> list[str]:
    """Those that changed or whose data did; all of them if the config or a trusted key did."""
    changed = scope.changed_paths()
    everything = scope.everything or bool(config and changed & {config.path, *config.trusted_keys})
    return [path for path, _, files in certified_files(scope.head) if everything or changed & {path, *files}]


def stale_certificates(head: Snapshot, reports: list[SplitReport]) -> Iterator[Remark]:
    results = [(report, report.result) for report in reports if report.result]
    for path, certified, files in certified_files(head) if results else ():
        if certified is None:
            continue
        about = [(report, result) for report, result in results if files & set(report.split.files)]
        about = [pair for pair in about if pair[0].name == certified.name] or about
        if about and all(result.items_sha256 != certified.items_sha256 for _, result in about):
            named = about[0][0].split.arguments
            message = f"{path} is stale: its data has changed. Run `floor-gate certify {named}` again."
            yield Remark(code="stale_certificate", message=message, places=(Place.whole(path),))


def shared_rows(head: Snapshot, splits: list[Declaration], cache: Cache) -> dict[str, list[Remark]]:
    if len(splits) < 2:
        return {}
    key = [(split.model_dump(mode="json"), contents(split, head)) for split in splits]
    if (shared := cache.get(Shared, key)) is None:
        from floor_gate.data.load import read_split
        from floor_gate.splits.quality import SharedRows

        rows = SharedRows()
        for split in splits:
            with contextlib.suppress(FloorGateError):  # It is reported when that split is checked.
                rows.add(read_split(load_source(split, store_for(split, head))))
        shared = Shared(by_split=rows.remarks())
        cache.put(shared, key)
    return shared.by_split

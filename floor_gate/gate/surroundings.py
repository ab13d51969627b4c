"""Warnings about what lies around the changed splits: stray data, stale certificates, shared rows."""

from __future__ import annotations

import contextlib
import json
import posixpath
import re
from collections.abc import Iterator

from floor_gate.config.declaration import Declaration
from floor_gate.config.document import Config
from floor_gate.errors import FloorGateError
from floor_gate.findings.report import SplitReport
from floor_gate.gate.cache import Cache
from floor_gate.gate.plan import contents, patterns_of, store_for
from floor_gate.gate.scope import Scope
from floor_gate.places import Place, Remark
from floor_gate.results import Record
from floor_gate.sources.snapshots import Snapshot
from floor_gate.sources.source import load_source
from floor_gate.sources.stores import is_certificate, looks_like_data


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


def certified_files(head: Snapshot) -> Iterator[tuple[str, dict[str, object], set[str]]]:
    """Each certificate in the repository, with its predicate and the paths that it may name."""
    for path in filter(is_certificate, head.entries):
        try:
            statement = json.loads(head.read(path))["statement"]
            names = [subject["name"] for subject in statement["subject"]]
            beside = [posixpath.join(posixpath.dirname(path), name) for name in names]
            yield path, dict(statement["predicate"]), {*names, *beside}
        except (FloorGateError, ValueError, LookupError, TypeError, RecursionError):
            yield path, {}, set()


def affected_certificates(scope: Scope, config: Config | None) -> list[str]:
    """Those that changed or whose data did; all of them if the config or a trusted key did."""
    changed = scope.changed_paths()
    everything = scope.everything or bool(config and changed & {config.path, *config.trusted_keys})
    return [path for path, _, files in certified_files(scope.head) if everything or changed & {path, *files}]


def stale_certificates(head: Snapshot, reports: list[SplitReport]) -> Iterator[Remark]:
    results = [(report, report.result) for report in reports if report.result]
    for path, predicate, files in certified_files(head) if results else ():
        about = [(report, result) for report, result in results if files & set(report.files)]
        about = [pair for pair in about if pair[0].name == predicate.get("name")] or about
        if about and all(result.items_sha256 != predicate.get("items_sha256") for _, result in about):
            message = f"{path} is stale: its data has changed. Run `floor-gate certify {about[0][0].source}` again."
            yield Remark(code="stale_certificate", message=message, places=(Place.whole(path),))


def shared_rows(head: Snapshot, splits: list[Declaration], cache: Cache) -> dict[str, list[Remark]]:
    if len(splits) < 2:
        return {}
    key = [(split.model_dump(mode="json"), contents(split, head)) for split in splits]
    if (shared := cache.get(Shared, key)) is None:
        from floor_gate.splits.load import read_split
        from floor_gate.splits.quality import SharedRows

        rows = SharedRows()
        for split in splits:
            with contextlib.suppress(FloorGateError):  # It is reported when that split is checked.
                rows.add(read_split(load_source(split, store_for(split, head))))
        shared = Shared(by_split=rows.remarks())
        cache.put(shared, key)
    return shared.by_split

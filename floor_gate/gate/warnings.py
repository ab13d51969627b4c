"""Warnings about what lies around the changed splits: shared rows, stray or missing data, stale certificates."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import os
import posixpath
import shlex
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from floor_gate.config.declaration import Declaration
from floor_gate.config.document import Config
from floor_gate.core.errors import FloorGateError
from floor_gate.core.records import Record
from floor_gate.core.remarks import Place, Remark
from floor_gate.core.text import quote
from floor_gate.data.sources.patterns import fixed_part, is_certificate, is_worklist, looks_like_data
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import load_source
from floor_gate.gate.cache import Cache
from floor_gate.gate.history import SplitHistory, store_for
from floor_gate.gate.report import SplitReport
from floor_gate.gate.scope import Scope

if TYPE_CHECKING:
    from floor_gate.certificates.claim import Claim
    from floor_gate.core.split import Split
    from floor_gate.data.quality import SharedRows
    from floor_gate.stats.methods.results import Result

_MORE_BYTES_COMPARED = 1_000_000  # Of untouched splits, beyond as many as were tested.


class _Shared(Record):
    by_split: dict[str, list[Remark]]


class RowsInCommon:
    """Finds the rows that splits share. NumPy is imported only when a split is added."""

    @cached_property
    def _rows(self) -> SharedRows:
        from floor_gate.data.quality import SharedRows

        return SharedRows()

    def add(self, split: Split) -> None:
        self._rows.add(split)

    def warnings(self, history: SplitHistory, tested: Collection[str], cache: Cache) -> dict[str, list[Remark]]:
        """Return the warnings by split. Untested splits are read smallest first, up to a size, to keep commits fast."""
        sizes = {split.name: _size_on_disk(history.head, history.files_now[split.name]) for split in history.now}
        room = _MORE_BYTES_COMPARED + sum(size or 0 for name, size in sizes.items() if name in tested)
        others = sorted((size, name) for name, size in sizes.items() if size and name not in tested)
        totals = itertools.accumulate(size for size, _ in others)
        names = {*tested, *(name for (_, name), total in zip(others, totals, strict=True) if total <= room)}
        splits = [split for split in history.now if split.name in names]
        if len(splits) < 2:
            return {}
        key = [(split.model_dump(mode="json"), history.files_now[split.name]) for split in splits]
        if (shared := cache.get(_Shared, key)) is None:
            from floor_gate.data.load import read_split

            for split in (split for split in splits if split.name not in self._rows.names):
                with contextlib.suppress(FloorGateError):  # It is reported when that split is checked.
                    self.add(read_split(load_source(split, store_for(split, history.head))))
            cache.put(shared := _Shared(by_split=self._rows.remarks()), key)
        return shared.by_split


def _size_on_disk(head: Snapshot, paths: Iterable[str]) -> int | None:
    """Return the files' total size, or None if one is not there, as in a sparse checkout."""
    try:
        return sum((head.root / path).stat().st_size for path in paths)
    except OSError:
        return None


def uncovered_files(scope: Scope, splits: list[Declaration], tested: set[str]) -> Iterator[Remark]:
    """Warn of undeclared data files: a changed one beside declared ones, or a new one under the same top folder."""
    patterns = [pattern for split in splits for pattern in split.patterns]
    covered = tested.union(*map(scope.head.match, patterns))
    folders = {posixpath.dirname(path) for path in (*covered, *map(fixed_part, patterns))}
    top_folders = {folder.partition("/")[0] for folder in folders}
    for path in scope.head.changed_since(None if scope.everything else scope.base):
        if path in covered or not looks_like_data(path) or is_worklist(scope.head.root / path):
            continue
        is_new = scope.base is None or path not in scope.base.entries
        is_below = not top_folders.isdisjoint(("", path.partition("/")[0])) and "/." not in f"/{path}"
        if posixpath.dirname(path) in folders or (is_new and is_below):
            message = f"No split covers {path}, so it was not checked. Run `floor-gate init` to declare it."
            yield Remark(code="uncovered_file", message=message, places=(Place.whole(path),))


def fileless_split(split: Declaration) -> Remark:
    message = (
        f"git has no file of the split {quote(split.name)}, so it is never checked. "
        "Commit its files, or set `private = true` if git ignores them on purpose."
    )
    return Remark(code="no_files", message=message)


def certified_files(head: Snapshot) -> Iterator[tuple[str, Claim | None, set[str]]]:
    """Yield each certificate in the repository, with its claim and the paths that it may name."""
    for path in filter(is_certificate, head.entries):
        from floor_gate.certificates.claim import read_claim
        from floor_gate.certificates.document import parse_document

        try:
            claim = read_claim(parse_document(head.read(path), path), path)
        except FloorGateError:  # It names no file, then. `verify` says what is wrong with it.
            yield path, None, set()
        else:
            beside = [posixpath.join(posixpath.dirname(path), name) for name in claim.files]
            yield path, claim, {*claim.files, *beside}


def stale_certificates(head: Snapshot, reports: list[SplitReport]) -> Iterator[Remark]:
    results = [(report, report.result) for report in reports if report.result]
    for path, claim, files in certified_files(head) if results else ():
        if claim is None or (certified := claim.result) is None:
            continue
        about = [(report, result) for report, result in results if files & set(report.split.files)]
        about = [pair for pair in about if pair[0].name == certified.name] or about
        if about and (why := _why_stale(claim, certified, about, head)):
            report, result = about[0]
            out = shlex.quote(os.path.relpath(head.root / path))
            # A certificate of a published method must not be replaced by one of the split's own.
            method = f" --method {certified.method}" if claim.can_replay and certified.method != result.method else ""
            command = f"floor-gate certify {report.split.arguments}{method} --out {out}"
            advice = f"Run `{command}`."
            if claim.signatures:
                advice = f"It is signed, so whoever holds the key should run `{command} --signing-key KEY`."
            message = f"{path} is stale: {why}. {advice}"
            yield Remark(code="stale_certificate", message=message, places=(Place.whole(path),))


def _why_stale(claim: Claim, certified: Result, about: list[tuple[SplitReport, Result]], head: Snapshot) -> str | None:
    """Say why a certificate no longer describes any of the splits that hold its files, or None if it still does."""
    if not claim.can_replay:
        return f"{certified.method} is gone"
    if any(result.items_sha256 == certified.items_sha256 for _, result in about):
        return None
    report, result = about[0]
    files = [path for path in report.split.files if path in head.entries]
    if {hashlib.sha256(data).hexdigest() for data in head.read_all(files)} != set(claim.files.values()):
        return "its data has changed"
    if certified.method != result.method:  # Another method may read the same files as other items.
        return None
    return "it read no question" if result.question and not certified.question else "its data is now read another way"


def certificates_to_verify(scope: Scope, config: Config | None) -> list[str]:
    """Return the certificates that changed, or whose data did; or all, if the config or a trusted key changed."""
    head, base = scope.head, scope.base

    def changed(patterns: list[str]) -> bool:
        # By content, so that a change behind a link or inside a submodule counts.
        return base is None or head.contents(patterns) != base.contents(patterns)

    everything = scope.everything or bool(config and changed([config.path, *config.trusted_keys]))
    affected = []
    for path, claim, files in certified_files(head):
        split = config.find(claim.result.name) if config and claim and claim.result else None
        declared = split.patterns if split else []
        if everything or changed([path, *files, *declared]):
            affected.append(path)
    return affected

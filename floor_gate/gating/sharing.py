"""The rows that a repository's splits share."""

from __future__ import annotations

import contextlib
from functools import cached_property
from typing import TYPE_CHECKING

from floor_gate.base.errors import FloorGateError
from floor_gate.base.records import Record
from floor_gate.base.remarks import Remark
from floor_gate.config.declaration import Declaration
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import load_source
from floor_gate.gating.cache import Cache
from floor_gate.gating.declarations import contents, store_for

if TYPE_CHECKING:
    from floor_gate.splits.quality import SharedRows
    from floor_gate.splits.split import Split


class Shared(Record):
    by_split: dict[str, list[Remark]]


class Sharing:
    """Takes the changed splits as they are tested, and reads only the others itself."""

    def __init__(self) -> None:
        self._added: set[str] = set()

    def add(self, split: Split) -> None:
        self._added.add(split.name)
        self._rows.add(split)

    def remarks(self, head: Snapshot, splits: list[Declaration], cache: Cache) -> dict[str, list[Remark]]:
        if len(splits) < 2:
            return {}
        key = [(split.model_dump(mode="json"), contents(split, head)) for split in splits]
        if (shared := cache.get(Shared, key)) is None:
            from floor_gate.data.load import read_split

            for split in (split for split in splits if split.name not in self._added):
                with contextlib.suppress(FloorGateError):  # It is reported when that split is checked.
                    self.add(read_split(load_source(split, store_for(split, head))))
            shared = Shared(by_split=self._rows.remarks())
            cache.put(shared, key)
        return shared.by_split

    @cached_property
    def _rows(self) -> SharedRows:
        from floor_gate.splits.quality import SharedRows

        return SharedRows()

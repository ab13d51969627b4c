"""The data of each side of a change, under the keys of either."""

from __future__ import annotations

from floor_gate.config.declaration import Declaration
from floor_gate.config.names import FILE_KEYS
from floor_gate.data.sources.source import Source, load_source
from floor_gate.gating.declarations import store_for, tested_like
from floor_gate.gating.lineage import Lineage
from floor_gate.gating.reader import SplitReader, source_if_present


class Readings:
    """Two readings are compared under one method, since a method may itself tidy the texts."""

    def __init__(self, lineage: Lineage, reader: SplitReader, *, proposed: bool) -> None:
        self._lineage, self._reader, self._proposed = lineage, reader, proposed

    def at_base(self, old: Declaration) -> Source | None:
        return source_if_present(self._private_as_heirs(old), self._lineage.base)

    def heirs_hold_its_items(self, old: Declaration) -> bool:
        """Leaving out more rows than the base did would be a way to hide new ones."""
        from floor_gate.gating.items import rows_left_out, same_items

        whole = self._reader.split_if_readable(self.at_base(old))
        sources = [self.source_if_present(tested_like(heir, old)) for heir in self._lineage.heirs(old)]
        parts = [part for source in sources if (part := self._reader.split_if_readable(source))]
        if whole is None or len(parts) < len(sources):
            return False
        return same_items(parts, whole) and rows_left_out(parts) <= rows_left_out([whole])

    def gives_the_same(self, source: Source, heir: Declaration) -> bool:
        from floor_gate.gating.items import same_items

        items = self._reader.split_if_readable(self.source_if_present(tested_like(heir, source.declaration)))
        return items is not None and same_items([items], self._reader.split(source))

    def under_base_keys(self, old: Declaration, heirs: list[Declaration], *, on_their_files: bool) -> Source | None:
        """The change's data under the base's keys. None if they no longer fit it."""
        from floor_gate.gating.renames import with_renames

        files = {}
        for key in (key for key in FILE_KEYS if getattr(old, key)):
            theirs = [pattern for heir in heirs for pattern in getattr(heir, key)] if on_their_files else []
            files[key] = theirs or self._lineage.where_now(old, getattr(old, key))
        if not all(files.values()):
            return None
        declaration = self._private_as_heirs(old).model_copy(update=files)
        source = source_if_present(declaration, store_for(declaration, self._lineage.head))
        return source and with_renames(source, heirs, self._reader)

    def source(self, split: Declaration) -> Source:
        return load_source(self._private_as_origins(split), store_for(split, self._lineage.head))

    def source_if_present(self, split: Declaration) -> Source | None:
        return source_if_present(self._private_as_origins(split), store_for(split, self._lineage.head))

    def _private_as_origins(self, split: Declaration) -> Declaration:
        """Rows that were private at the base stay so until the change is merged."""
        was_private = self._proposed and any(old.private for old in self._lineage.origins(split))
        return split.model_copy(update={"private": split.private or was_private})

    def _private_as_heirs(self, old: Declaration) -> Declaration:
        """And rows that the change makes private are so at once."""
        return old.model_copy(update={"private": old.private or any(heir.private for heir in self._lineage.heirs(old))})

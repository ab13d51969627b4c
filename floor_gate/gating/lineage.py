"""Which of a change's splits carry on which of the base's. Files decide that, as well as names."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from floor_gate.config.declaration import Declaration
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.gating.declarations import contents, reading_differences, store_for
from floor_gate.gating.reader import SplitReader, source_if_present


@dataclass(frozen=True)
class Kin:
    """Splits that have to be judged together, such as one of the base's and the three that it was divided into."""

    before: list[Declaration]
    now: list[Declaration]


class Lineage:
    """A split's *origins* are the base's splits whose data it holds. It is one of their *heirs*."""

    def __init__(
        self, head: Snapshot, base: Snapshot, now: list[Declaration], before: list[Declaration], reader: SplitReader
    ) -> None:
        self.head, self.base, self._now, self._before, self._reader = head, base, now, before, reader
        self.held = {split.name: contents(split, head) for split in now}
        self.declared = {old.name: base.contents(old.patterns) for old in before}
        self._present = {old.name: set(self.where_now(old, old.patterns)) for old in before}
        self._claimed = set[str]().union(*self._present.values())
        self._predecessors = self._paired()
        self._origins = {split.name: self._origins_by_files(split) for split in now}
        for split in now:
            if self.held[split.name].keys() - self._declared_files(self.origins(split)):
                self._origins[split.name] += self._origins_by_texts(split)

    def predecessor(self, split: Declaration) -> Declaration | None:
        """The same entry at the base, even if it had another name."""
        return self._predecessors.get(split.name)

    def origins(self, split: Declaration) -> list[Declaration]:
        """Its predecessor comes first."""
        return self._origins[split.name]

    def heirs(self, old: Declaration) -> list[Declaration]:
        """The one whose predecessor it is comes first."""
        found = [split for split in self._now if any(origin is old for origin in self.origins(split))]
        return sorted(found, key=lambda split: self.predecessor(split) is not old)

    def is_unchanged(self, split: Declaration) -> bool:
        return self.predecessor(split) == split and self.held[split.name] == self.declared[split.name]

    def data_changed(self, old: Declaration) -> bool:
        """Pointing a split at other files changes its data too. Only moving them does not."""
        added = any(self.held[heir.name].keys() - self._claimed for heir in self.heirs(old))
        return added or self._contents_now(old) != self._contents_before(old)

    def abandoned(self, old: Declaration) -> list[str]:
        """Its files that have changed, and that no heir reads."""
        held = {path for heir in self.heirs(old) for path in self.held[heir.name]}
        before = self._contents_before(old)
        return [path for path, now in self._contents_now(old).items() if path not in held and before.get(path) != now]

    def present(self, old: Declaration) -> set[str]:
        return self._present[old.name]

    def where_now(self, old: Declaration, patterns: list[str]) -> list[str]:
        """The files that these patterns of the base's name now, and those that they named, wherever they have gone."""
        head, paths = store_for(old, self.head), []
        for pattern in patterns:
            matched = set(head.match(pattern))
            strayed = [self._moved(path) for path in self.base.match(pattern) if path not in matched]
            paths += sorted(matched.union(filter(head.has, strayed)))
        return list(dict.fromkeys(paths))

    def kin_groups(self) -> list[Kin]:
        groups: list[Kin] = []
        for split in self._now:
            names = {origin.name for origin in self.origins(split)}
            related = [kin for kin in groups if any(old.name in names for old in kin.before)]
            names.update(old.name for kin in related for old in kin.before)
            members = [member for kin in related for member in kin.now]
            groups = [kin for kin in groups if not any(kin is other for other in related)]
            groups.append(Kin([old for old in self._before if old.name in names], [*members, split]))
        return groups + [Kin([old], []) for old in self._before if not self.heirs(old)]

    def _paired(self) -> dict[str, Declaration]:
        unpaired = {old.name: old for old in self._before}
        pairs = {split.name: unpaired.pop(split.name) for split in self._now if split.name in unpaired}
        for old in unpaired.values():
            for split in self._now:
                holds_its_files = self.present(old) & self.held[split.name].keys()
                if split.name not in pairs and holds_its_files and not reading_differences(old, split):
                    pairs[split.name] = old
                    break
        return pairs

    def _origins_by_files(self, split: Declaration) -> list[Declaration]:
        """Entries may share a file, each with its own policy, and stay apart for as long as each is carried on."""
        predecessor, held = self.predecessor(split), set(self.held[split.name])
        gained = held - self.declared[predecessor.name].keys() if predecessor else held
        origins = [predecessor] if predecessor else []
        for old in self._before if gained else ():
            if predecessor is None:
                inherits = bool(held & self.present(old))
            else:
                inherits = not gained.isdisjoint(self._contents_before(old))
            if inherits and old is not predecessor:
                origins.append(old)
        return origins

    def _origins_by_texts(self, split: Declaration) -> list[Declaration]:
        """git misses a move when the file is in LFS, is cut up, or has every line edited."""
        known = self.origins(split)
        others = [old for old in self._before if old not in known]
        if known:  # A split that merely gains a shard has taken it from another only if that one lost a file.
            changed = [old for old in others if self._contents_before(old).keys() - self.present(old)]
        else:
            changed = [old for old in others if self._contents_now(old) != self._contents_before(old)]
        if not changed:
            return []
        from floor_gate.gating.items import came_from

        items = self._reader.split_if_readable(source_if_present(split, store_for(split, self.head)))
        earlier = ((old, self._reader.split_if_readable(source_if_present(old, self.base))) for old in changed)
        return [old for old, old_items in earlier if items and old_items and came_from(items, old_items)]

    def _declared_files(self, splits: list[Declaration]) -> set[str]:
        return {path for old in splits for path in self._contents_before(old)}

    def _contents_before(self, old: Declaration) -> dict[str, str]:
        """Under the paths that the files have now."""
        return {self._moved(path): identity for path, identity in self.declared[old.name].items()}

    def _contents_now(self, old: Declaration) -> dict[str, str]:
        head = store_for(old, self.head)
        return {path: head.identity(path) for path in sorted(self.present(old))}

    def _moved(self, path: str) -> str:
        return path if self.head.has(path) else self._renames.get(path, path)

    @cached_property
    def _renames(self) -> dict[str, str]:
        return self.head.repository.renames(*self.base.diff_arguments, *self.head.diff_arguments)

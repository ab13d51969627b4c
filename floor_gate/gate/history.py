"""Matching the splits after a change with those before it, by their files and texts as well as their names."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from floor_gate.config.declaration import Declaration, MethodKeys, Reading
from floor_gate.config.document import Config
from floor_gate.config.names import FILE_KEYS
from floor_gate.core.errors import FloorGateError
from floor_gate.data.sources.git import NotFetchedError
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import Source, load_source
from floor_gate.gate.reader import SplitReader, with_renames
from floor_gate.gate.scope import Scope

Loaded = TypeVar("Loaded")


class SplitHistory:
    """The splits on both sides of a change, and their files.

    A split's *ancestors* are the base's splits whose data it holds, and it is a *successor* of each. Its
    *predecessor* is the ancestor that is the same entry in the config.
    """

    def __init__(self, scope: Scope, config: Config | None, base_config: Config | None, reader: SplitReader) -> None:
        self.head, self.base = scope.head, scope.base or Snapshot.empty(scope.head.repository)
        self.config, self.base_config, self.reader = config, base_config, reader
        self.now, self.before = (side.splits if side else [] for side in (config, base_config))
        self.proposed, self._everything = scope.proposed and scope.base is not None, scope.everything
        # By split: today's files and the base's, each with its identity, and where the base's files are now.
        self.files_now = {split.name: store_for(split, self.head).contents(split.patterns) for split in self.now}
        self.base_files = {old.name: self.base.contents(old.patterns) for old in self.before}
        self.base_paths_now = {old.name: set(self._where_now(old, old.patterns)) for old in self.before}
        self._claimed = set[str]().union(*self.base_paths_now.values())
        self._predecessors = self._paired()
        self._ancestors = {split.name: self._ancestors_by_files(split) for split in self.now}
        for split in self.now:
            if set(self.files_now[split.name]).difference(*map(self._contents_before, self.ancestors(split))):
                self._ancestors[split.name] += self._ancestors_by_texts(split)

    def predecessor(self, split: Declaration) -> Declaration | None:
        """Return the same config entry at the base, even if it had another name."""
        return self._predecessors.get(split.name)

    def ancestors(self, split: Declaration) -> list[Declaration]:
        """Return the base's splits whose data this one holds, its predecessor first."""
        return self._ancestors[split.name]

    def successors(self, old: Declaration) -> list[Declaration]:
        """Return today's splits that hold a base split's data, starting with the same config entry."""
        found = [split for split in self.now if any(ancestor is old for ancestor in self.ancestors(split))]
        return sorted(found, key=lambda split: self.predecessor(split) is not old)

    def is_unchanged(self, split: Declaration) -> bool:
        return self.predecessor(split) == split and self.files_now[split.name] == self.base_files[split.name]

    def is_due(self, split: Declaration) -> bool:
        """Say whether a split must be checked. A private one with no files is due too, so that this is reported."""
        return self._everything or not self.is_unchanged(split) or (split.private and not self.files_now[split.name])

    def data_changed(self, old: Declaration) -> bool:
        """Say whether a base split's files were edited, added to or replaced. Moving them is no change."""
        added = any(self.files_now[successor.name].keys() - self._claimed for successor in self.successors(old))
        return added or self._contents_now(old) != self._contents_before(old)

    def abandoned(self, old: Declaration) -> list[str]:
        """Return a base split's changed files that none of its successors reads."""
        held = {path for successor in self.successors(old) for path in self.files_now[successor.name]}
        before = self._contents_before(old)
        return [path for path, now in self._contents_now(old).items() if path not in held and before.get(path) != now]

    def _where_now(self, old: Declaration, patterns: list[str]) -> list[str]:
        """Return the files that the base's patterns match now, and the present paths of those that they matched."""
        head, paths = store_for(old, self.head), []
        for pattern in patterns:
            matched = set(head.match(pattern))
            strayed = [self._moved(path) for path in self.base.match(pattern) if path not in matched]
            paths += sorted(matched.union(filter(head.has, strayed)))
        return list(dict.fromkeys(paths))

    def families(self) -> list[tuple[list[Declaration], list[Declaration]]]:
        """Group the base's splits with today's that share their data, such as a split and the parts that it became."""
        found: list[tuple[set[str], list[Declaration]]] = []
        for split in self.now:
            names = {ancestor.name for ancestor in self.ancestors(split)}
            related = [(olds, members) for olds, members in found if olds & names]
            found = [(olds, members) for olds, members in found if not olds & names]
            names.update(*(olds for olds, _ in related))
            found.append((names, [*(member for _, members in related for member in members), split]))
        found += [({old.name}, []) for old in self.before if not self.successors(old)]
        return [([old for old in self.before if old.name in names], members) for names, members in found]

    def source(self, split: Declaration) -> Source:
        """Load a split's files after the change. Rows that were private at the base stay private until the merge."""
        private = split.private or (self.proposed and any(old.private for old in self.ancestors(split)))
        config = self.config.path if self.config else None
        return load_source(split.model_copy(update={"private": private}), store_for(split, self.head), config=config)

    def source_if_readable(self, split: Declaration) -> Source | None:
        return if_readable(lambda: self.source(split))

    def source_at_base(self, old: Declaration) -> Source | None:
        return if_readable(lambda: load_source(self._private_if_now_private(old), self.base, whole=False))

    def under_base_keys(
        self, old: Declaration, successors: list[Declaration], *, on_their_files: bool
    ) -> Source | None:
        """Load the change's data under the base's keys, or return None if they no longer fit it."""
        files = {}
        for key in (key for key in FILE_KEYS if getattr(old, key)):
            theirs = (
                [pattern for successor in successors for pattern in getattr(successor, key)] if on_their_files else []
            )
            files[key] = theirs or self._where_now(old, getattr(old, key))
        if not all(files.values()):
            return None
        declaration = self._private_if_now_private(old).model_copy(update=files)
        source = if_readable(lambda: load_source(declaration, store_for(declaration, self.head), whole=False))
        return source and with_renames(self._with_the_bases_question(source, old), successors, self.reader)

    def _with_the_bases_question(self, source: Source, old: Declaration) -> Source:
        """Name the question column that the base read by default, if the default would now pick another."""
        if old.question is not None or (before := self.reader.split_if_readable(self.source_at_base(old))) is None:
            return source
        columns = [column for column in before.question_columns if column != old.choices_in]
        now = self.reader.split_if_readable(source)
        if now is None or set(columns) <= set(now.question_columns):
            return source
        return replace(source, declaration=source.declaration.model_copy(update={"question": columns}))

    def keeps_items(self, old: Declaration) -> bool:
        """Say whether a base split's successors hold just its items, and leave out no more rows than it did.

        Leaving rows out would be a way to hide new ones.
        """
        from floor_gate.gate.difference import rows_left_out, same_items

        whole = self.reader.split_if_readable(self.source_at_base(old))
        sources = [self.source_if_readable(with_method_of(successor, old)) for successor in self.successors(old)]
        parts = [part for source in sources if (part := self.reader.split_if_readable(source))]
        if whole is None or len(parts) < len(sources):
            return False
        return same_items(parts, whole) and rows_left_out(parts) <= rows_left_out([whole])

    def gives_the_same(self, source: Source, successor: Declaration) -> bool:
        """Say whether a successor reads the same items as this source. Both use one method, which may alter texts."""
        from floor_gate.gate.difference import same_items

        items = self.reader.split_if_readable(self.source_if_readable(with_method_of(successor, source.declaration)))
        return items is not None and same_items([items], self.reader.split(source))

    def _private_if_now_private(self, old: Declaration) -> Declaration:
        """Return the base's declaration, made private if a successor is, so that privacy applies at once."""
        return old.model_copy(
            update={"private": old.private or any(successor.private for successor in self.successors(old))}
        )

    def _paired(self) -> dict[str, Declaration]:
        """Find each split's predecessor: by name, or else by having its files and reading them in the same way."""
        unpaired = {old.name: old for old in self.before}
        pairs = {split.name: unpaired.pop(split.name) for split in self.now if split.name in unpaired}
        for old in unpaired.values():
            for split in self.now:
                holds_its_files = self.base_paths_now[old.name] & self.files_now[split.name].keys()
                if split.name not in pairs and holds_its_files and not reading_differences(old, split):
                    pairs[split.name] = old
                    break
        return pairs

    def _ancestors_by_files(self, split: Declaration) -> list[Declaration]:
        """Find a split's ancestors by its paths. Entries that already shared a file are not each other's ancestors."""
        predecessor, held = self.predecessor(split), set(self.files_now[split.name])
        gained = held - self.base_files[predecessor.name].keys() if predecessor else held
        ancestors = [predecessor] if predecessor else []
        for old in self.before if gained else ():
            if predecessor is None:
                inherits = bool(held & self.base_paths_now[old.name])
            else:
                inherits = not gained.isdisjoint(self._contents_before(old))
            if inherits and old is not predecessor:
                ancestors.append(old)
        return ancestors

    def _ancestors_by_texts(self, split: Declaration) -> list[Declaration]:
        """Find ancestors by their texts, since git misses a move when a file is in LFS, cut up or wholly edited."""
        known = self.ancestors(split)
        others = [old for old in self.before if old not in known]
        if known:  # A split that merely gains a shard has taken it from another only if that one lost a file.
            changed = [old for old in others if self._contents_before(old).keys() - self.base_paths_now[old.name]]
        else:
            changed = [old for old in others if self._contents_now(old) != self._contents_before(old)]
        if not changed:
            return []
        from floor_gate.gate.difference import came_from

        items = self.reader.split_if_readable(self.source_if_readable(split))
        earlier = ((old, self.reader.split_if_readable(self.source_at_base(old))) for old in changed)
        return [old for old, old_items in earlier if items and old_items and came_from(items, old_items)]

    def _contents_before(self, old: Declaration) -> dict[str, str]:
        """Map each of a base split's files, by its present path, to the hash that it had at the base."""
        return {self._moved(path): identity for path, identity in self.base_files[old.name].items()}

    def _contents_now(self, old: Declaration) -> dict[str, str]:
        head = store_for(old, self.head)
        return {path: head.identity(path) for path in sorted(self.base_paths_now[old.name])}

    def _moved(self, path: str) -> str:
        return path if self.head.has(path) else self._renames.get(path, path)

    @cached_property
    def _renames(self) -> dict[str, str]:
        return self.head.repository.renames(*self.base.diff_arguments, *self.head.diff_arguments)


def store_for(split: Declaration, snapshot: Snapshot) -> Snapshot:
    """Return where a split's files are read from. A private one's may be ignored by git."""
    return snapshot.with_ignored(split.patterns) if split.private else snapshot


def differing(one: Declaration, other: Declaration, keys: Iterable[str]) -> list[str]:
    return [key for key in keys if getattr(one, key) != getattr(other, key)]


def reading_differences(one: Declaration, other: Declaration) -> list[str]:
    """Return the reading keys that differ. Having a file of keys or labels counts, but its name does not."""
    keys = differing(one, other, Reading.model_fields)
    return [key for key in keys if not (key in FILE_KEYS and getattr(one, key) and getattr(other, key))]


def with_method_of(split: Declaration, model: Declaration) -> Declaration:
    """Return a split's declaration with the method keys of another."""
    return split.model_copy(update={key: getattr(model, key) for key in MethodKeys.model_fields})


def with_declaration(source: Source, model: Declaration) -> Source:
    """Return the same files under another declaration."""
    paths = {key: getattr(source.declaration, key) for key in FILE_KEYS}
    return replace(source, declaration=model.model_copy(update=paths))


def if_readable(load: Callable[[], Loaded]) -> Loaded | None:
    """Return what is loaded, or None if its files are missing or faulty. Files that were not fetched are an error."""
    try:
        return load()
    except NotFetchedError:
        raise
    except FloorGateError:
        return None

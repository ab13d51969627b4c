"""Small files that are parts of one benchmark, such as its subjects, are tested as one split."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress, pairwise
from typing import NamedTuple

from floor_gate.config.declaration import Declaration
from floor_gate.core.records import validated
from floor_gate.data.harness import is_harness_log
from floor_gate.data.load import EACH_FILE, build_split, read_tables
from floor_gate.data.quality import members_of
from floor_gate.data.readers.table import ALL_SHEETS, SHEET, Table
from floor_gate.data.sources.selection import listed
from floor_gate.data.sources.source import Source
from floor_gate.data.sources.stores import Store
from floor_gate.discover.columns.fit import Fit, Guess
from floor_gate.discover.columns.profile import words_of
from floor_gate.discover.files import SPLIT_OF_WORD, Candidate, splits_in, words_in
from floor_gate.discover.untested import FEWEST_ROWS, order_remarks, outcomes_of, read_declared
from floor_gate.stats.methods.results import FLOOR_UNITS
from floor_gate.stats.sample import arrange

_LARGEST_PART = 5000  # Rows. A larger file is a split of its own.
_FEWEST_FOLDERS = 3  # Two folders with like files may well be two benchmarks, unless they lie in one split's folder.
_VERSION = re.compile(r"[-_. (]+(v\d+(\.\d+)*|copy|old|new|orig(inal)?|fixed|clean(ed)?|backup|final)\)?(?=[-_. ]|$)")
_OWN_KEYS = ("stratum", "skip_incomplete", "ignore")  # Parts of one benchmark may differ in these.
_CONTEXT_KEYS = ("question", "media")


class Part(NamedTuple):
    candidate: Candidate
    fit: Fit
    alone: Guess | None = None  # The doubt that stands if it joins no pool.
    sheet: str = ""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.candidate.paths[0])

    @property
    def path(self) -> str:
        """The part's file, followed by its sheet if it is in a workbook."""
        return self.candidate.paths[0] + (f"#{self.sheet}" if self.sheet else "")


def poolable_groups(candidates: list[Candidate]) -> list[list[Candidate]]:
    """Group the candidates that might be pooled, by their paths alone. Training and test files never mix."""
    titled = _titled_as_tests([candidate.paths[0] for candidate in candidates])
    found: defaultdict[object, list[Candidate]] = defaultdict(list)
    for number, candidate in enumerate(candidates):
        path = candidate.paths[0]
        is_whole = candidate.from_card or len(candidate.paths) > 1
        found[number if is_whole else words_in(posixpath.dirname(path) if path in titled else path)].append(candidate)
    return list(found.values())


def _titled_as_tests(paths: list[str]) -> set[str]:
    """Find files whose "Test" is part of a title: some in their folder name no split, and none shares the title."""
    folders: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    for path in paths:
        folders[posixpath.dirname(path)][path] = words_of(posixpath.splitext(posixpath.basename(path))[0])
    titled = set()
    for files in folders.values():
        marks = {path: splits_in(posixpath.basename(path)) for path in files}
        titles = {path: tuple(word for word in words if word not in SPLIT_OF_WORD) for path, words in files.items()}
        counts = Counter(titles.values())
        if not all(marks.values()):
            for path, title in titles.items():
                is_long = len(title) > 1 or " " in posixpath.basename(path)
                if marks[path] == ["test"] and is_long and counts[title] == 1:
                    titled.add(path)
    return titled


def could_be_pooled(fit: Fit) -> bool:
    return not fit.source.side_files and len(fit.tables) == 1 and len(fit.tables[0]) <= _LARGEST_PART


def pools(parts: list[Part]) -> Iterator[list[Part]]:
    """Yield every part, in a pool with those of its shape or alone. Folders that are small even so are pooled too."""
    shapes: defaultdict[str, defaultdict[str, list[list[Part]]]] = defaultdict(lambda: defaultdict(list))
    for part in parts:
        own = (*_OWN_KEYS, "rows") if part.sheet else (*_OWN_KEYS, *_CONTEXT_KEYS)
        keys = {key: value for key, value in part.fit.keys.items() if key not in own}
        shape = repr((keys, _column_names(part.fit.tables[0]), part.fit.split.classes))
        shapes[shape][part.folder].append([part])
    for folders in shapes.values():
        by_folder = [pool for files in folders.values() for pool in _joined(files, 1)]
        fewest = 2 if _are_in_one_split(list(folders)) else _FEWEST_FOLDERS
        yield from _joined(by_folder, fewest) if len(folders) >= fewest else by_folder


def _are_in_one_split(folders: list[str]) -> bool:
    """Say whether folders lie side by side in one that is named for a split, as `test/high` and `test/middle` do."""
    parent, *others = {posixpath.dirname(folder) for folder in folders}
    return not others and posixpath.basename(parent).lower() in SPLIT_OF_WORD


def _joined(pools: list[list[Part]], fewest_folders: int) -> Iterator[list[Part]]:
    """Join the pools that are too small, if they come from enough folders, and yield the others as they are."""
    for distinct in _without_copies(pools, by_name=fewest_folders == 1):
        small = [len(distinct) > 1 and _is_small(pool) for pool in distinct]
        if sum(small) < 2 or len({pool[0].folder for pool in compress(distinct, small)}) < fewest_folders:
            yield from distinct
        elif 2 * sum(small) > len(distinct):  # Where most are small, the rest are parts of the same benchmark.
            yield sorted(chain(*distinct), key=lambda part: part.candidate.paths)
        else:
            yield sorted(chain(*compress(distinct, small)), key=lambda part: part.candidate.paths)
            yield from (pool for pool, is_small in zip(distinct, small, strict=True) if not is_small)


def pooled(parts: list[Part], store: Store) -> Part:
    """Join parts into one split, in which each file is a stratum."""
    paths = [part.path for part in parts]
    keys = {key: value for part in parts for key, value in part.fit.keys.items()} | {"stratum": EACH_FILE}
    if "ignore" in keys:
        keys["ignore"] = sorted({value for part in parts for value in part.fit.keys.get("ignore", ())})
    for key in keys.keys() & _CONTEXT_KEYS:  # A passage may be blank throughout one file.
        keys[key] = max((part.fit.keys.get(key) for part in parts), key=lambda columns: len(listed(columns)))
    patterns = next(([pattern] for pattern in _patterns(paths) if store.match(pattern) == paths), paths)
    declaration = validated(Declaration, {"name": "trial", "files": patterns, **keys}, paths[0])
    source = Source(declaration, store.root, [part.fit.source.shards[0] for part in parts], [])
    tables = [part.fit.tables[0] for part in parts]
    split = build_split(declaration, tables, [])
    # Only the parts' own guesses saw the columns that are not tested.
    remarks = [remark for part in parts for remark in part.fit.split.remarks]
    giveaways = {remark.message: remark for remark in remarks if remark.code == "giveaway_column"}
    second_keys = [remark for remark in remarks if remark.code == "conflicting_keys"]
    split = replace(split, remarks=[*split.remarks, *giveaways.values(), *second_keys, *order_remarks(split)])
    untested = tuple(dict.fromkeys(path for part in parts for path in part.fit.untested))
    few_valued = tuple(dict.fromkeys(path for part in parts for path in part.fit.few_valued))
    return Part(Candidate(_name(paths), patterns, paths), Fit(keys, source, tables, split, untested, few_valued))


def pooled_sheets(parts: list[Part]) -> Fit:
    """Join sheets of a workbook into one split, in which each sheet is a stratum."""
    keys = {key: value for part in parts for key, value in part.fit.keys.items()}
    keys |= {"rows": ALL_SHEETS, "stratum": SHEET}
    source, sheets = parts[0].fit.source, [part.sheet for part in parts]
    own = {key: keys[key] for key in ("rows", *_OWN_KEYS) if key in keys}
    source = replace(source, declaration=source.declaration.model_copy(update=own))
    if set(read_tables(source)[0][0].columns[SHEET]) != set(sheets):
        keys["where"] = keys.get("where", {}) | {SHEET: sheets}
        source = replace(source, declaration=source.declaration.model_copy(update={"where": keys["where"]}))
    return replace(read_declared(source), keys=keys, untested=parts[0].fit.untested, few_valued=())


def _is_small(pool: list[Part]) -> bool:
    """Say whether parts are under the size floor. Groups are counted first, since counting units takes a sort."""
    splits = [part.fit.split for part in pool]
    groups = sum(int(split.groups.max()) + 1 for split in splits)
    return groups < FLOOR_UNITS or sum(arrange(split).effective_units() for split in splits) < FLOOR_UNITS


def _column_names(table: Table) -> list[str]:
    """Return a table's column names. For a harness's log they are the task's own, since all logs share the rest."""
    task_row = table.columns["doc"][0] if is_harness_log(table) else None
    return sorted(task_row if isinstance(task_row, dict) else table.names)


def _without_copies(pools: list[list[Part]], *, by_name: bool) -> list[list[list[Part]]]:
    """Group the pools so that no group holds two versions or translations of one. Each joins the first that it can.

    With `by_name`, a word such as `old` marks a version. In a tree of topics, it may as well mark a source.
    """
    if len(pools) == 1:
        return [pools]
    marks = [_Fingerprint.of(pool, by_name=by_name) for pool in pools]
    groups: list[list[int]] = []
    for at, mark in enumerate(marks):
        free = (group for group in groups if not any(mark.copies(marks[other]) for other in group))
        if group := next(free, None):
            group.append(at)
        else:
            groups.append([at])
    return [[pools[at] for at in group] for group in groups]


class _Fingerprint(NamedTuple):
    """What a near-copy of some files has in common with them."""

    path: str
    entries: frozenset[int]  # Of each row's question with its right answers, or of its text.
    outcomes: list[int]  # Empty if they are sorted or cycle, in which case unrelated files may agree in them too.

    @classmethod
    def of(cls, pool: list[Part], *, by_name: bool) -> _Fingerprint:
        splits, entries = [part.fit.split for part in pool], set()
        for split in splits:
            for members in members_of(split):
                texts = [split.texts[at] for at in members if not (split.layout.has_options and split.labels[at])]
                entries.add(hash((split.contexts[members[0]] if split.contexts else "", *texts)))
        outcomes = [outcome for split in splits for outcome in outcomes_of(split)[1].tolist()]
        is_regular = len(set(pairwise(outcomes))) < 2 * len(set(outcomes)) or any(map(order_remarks, splits))
        path = _VERSION.sub("", pool[0].path.lower()) if by_name else pool[0].path
        return cls(path, frozenset(entries), [] if is_regular else outcomes)

    def copies(self, other: _Fingerprint) -> bool:
        shared = 2 * len(self.entries & other.entries) > min(len(self.entries), len(other.entries))
        translated = self.outcomes == other.outcomes and len(self.outcomes) >= FEWEST_ROWS
        return shared or translated or self.path == other.path


def _patterns(paths: list[str]) -> list[str]:
    """Return globs that may match just these paths: in one folder or in sibling folders, and at any depth."""
    start = re.sub(r"[^\W_]+$", "", posixpath.commonprefix(paths))
    end = re.sub(r"^[^\W_]+", "", posixpath.commonprefix([path[::-1] for path in paths])[::-1])
    name = posixpath.basename(end) if "/" in end else f"*{end}"
    return [f"{start}*{end}", posixpath.join(posixpath.dirname(start), "**", name)]


def _name(paths: list[str]) -> str:
    folder = posixpath.basename(posixpath.dirname(posixpath.commonprefix(paths)))
    marks = [words_in(posixpath.basename(path)) for path in paths]
    words = marks[0][:1] if all(marks) else ()
    return "-".join(dict.fromkeys(filter(None, (folder.strip("."), *words)))) or "pooled"

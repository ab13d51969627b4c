"""Small files that are parts of one benchmark, such as its subjects, are tested as one split."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress, pairwise
from typing import NamedTuple

from floor_gate.core.errors import FloorGateError
from floor_gate.data.harness import is_harness_log
from floor_gate.data.load import EACH_FILE, read_tables
from floor_gate.data.readers.table import ALL_SHEETS, SHEET, Table
from floor_gate.data.sources.selection import listed
from floor_gate.data.sources.source import Source
from floor_gate.data.sources.stores import Store
from floor_gate.discover.columns.fit import Fit, Guess, Keys, trial_declaration
from floor_gate.discover.columns.profile import words_of
from floor_gate.discover.files import SPLIT_OF_WORD, Candidate, split_words_in, splits_in
from floor_gate.discover.untested import FEWEST_ROWS, order_remarks, outcomes_of, read_declared
from floor_gate.stats.methods.results import FLOOR_UNITS
from floor_gate.stats.sample import arrange

_LARGEST_PART = 5000  # Rows. A larger file is a split of its own.
_FEWEST_FOLDERS = 3  # Two folders with like files may well be two benchmarks, unless they lie in one split's folder.
_VERSION = re.compile(r"[-_. (]+(v\d+(\.\d+)*|copy|old|new|orig(inal)?|fixed|clean(ed)?|backup|final)\)?(?=[-_. ]|$)")
_OWN_KEYS = ("stratum", "skip_incomplete", "ignore")  # Parts of one benchmark may differ in these.
_CONTEXT_KEYS = ("question", "media")


class Part(NamedTuple):
    """A file or a sheet that may be pooled."""

    candidate: Candidate
    fit: Fit
    alone: Guess  # The guess that is used if it joins no pool.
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
        words = split_words_in(posixpath.dirname(path) if path in titled else path)
        found[number if is_whole else words].append(candidate)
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


def pool_files(parts: list[Part], store: Store) -> Iterator[tuple[Candidate, Guess]]:
    """Yield each pool of files as one split, and each other file as it was guessed."""
    for pool in _pools(parts):
        try:
            found = [_read_files(pool, store)] if len(pool) > 1 else []
        except FloorGateError:
            found = []  # Each can be read alone, but not with the others: say, their keys count from different numbers.
        yield from found or [(part.candidate, part.alone) for part in pool]


def pool_sheets(workbook: Candidate, guesses: dict[str, Guess]) -> dict[str, Guess]:
    """Pool those of a file's parts that are sheets of one shape. The first pool has no name, and takes the file's."""
    sheets = {
        name: Part(workbook, guess.fit, guess, sheet=name)
        for name, guess in guesses.items()
        if guess.fit and guess.fit.tables[0].rows_key == name and could_be_pooled(guess.fit)
        if guess.fit.source.shards[0].data.startswith(b"PK")
    }
    # They are grouped as files of the same names would be, so that sheets for training and for testing never mix.
    as_files = [Candidate(name, [name], [f"{name.replace('/', ' ')}.sheet"]) for name in sheets]
    for neighbours in poolable_groups(as_files):
        for pool in (pool for pool in _pools([sheets[one.name] for one in neighbours]) if len(pool) > 1):
            try:
                fit = _read_sheets(pool)
            except FloorGateError:
                continue  # Each is still tested alone.
            guesses = {name: guess for name, guess in guesses.items() if name not in {part.sheet for part in pool}}
            guesses[pool[0].sheet if "" in guesses else ""] = Guess(fit)
    return guesses


def _pools(parts: list[Part]) -> Iterator[list[Part]]:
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


def _joint_keys(parts: list[Part]) -> Keys:
    """Return the keys that read all the parts."""
    keys = {key: value for part in parts for key, value in part.fit.keys.items()}
    if "ignore" in keys:
        keys["ignore"] = sorted({value for part in parts for value in part.fit.keys.get("ignore", ())})
    for key in keys.keys() & _CONTEXT_KEYS:  # A passage may be blank throughout one file.
        keys[key] = max((part.fit.keys.get(key) for part in parts), key=lambda columns: len(listed(columns)))
    return keys


def _read_files(parts: list[Part], store: Store) -> tuple[Candidate, Guess]:
    """Read files as one split, in which each file is a stratum."""
    paths, keys = [part.path for part in parts], _joint_keys(parts) | {"stratum": EACH_FILE}
    patterns = next(([pattern] for pattern in _patterns(paths) if store.match(pattern) == paths), paths)
    source = Source(trial_declaration(patterns, keys), store.root, [part.fit.source.shards[0] for part in parts], [])
    fit = Fit.of(keys, source, [part.fit.tables[0] for part in parts], [])
    # Only the parts' own guesses saw the columns that are not tested.
    remarks = [remark for part in parts for remark in part.fit.split.remarks]
    giveaways = {remark.message: remark for remark in remarks if remark.code == "giveaway_column"}
    second_keys = [remark for remark in remarks if remark.code == "conflicting_keys"]
    fit = fit.with_remarks(*giveaways.values(), *second_keys, *order_remarks(fit.split))
    untested = tuple(dict.fromkeys(path for part in parts for path in part.fit.untested))
    few_valued = tuple(dict.fromkeys(path for part in parts for path in part.fit.few_valued))
    return Candidate(_name(paths), patterns, paths), Guess(replace(fit, untested=untested, few_valued=few_valued))


def _read_sheets(parts: list[Part]) -> Fit:
    """Read sheets of a workbook as one split, in which each sheet is a stratum."""
    keys: Keys = _joint_keys(parts) | {"rows": ALL_SHEETS, "stratum": SHEET}
    first, sheets = parts[0].fit, [part.sheet for part in parts]
    source = replace(first.source, declaration=trial_declaration(first.declaration.files, keys))
    tables, _ = read_tables(source)
    if set(tables[0].columns[SHEET]) != set(sheets):
        keys["where"] = keys.get("where", {}) | {SHEET: sheets}
        source = replace(source, declaration=trial_declaration(first.declaration.files, keys))
    return replace(read_declared(source), keys=keys, untested=first.untested, few_valued=())


def _is_small(pool: list[Part]) -> bool:
    """Say whether parts are under the size floor. Groups are counted first, since counting units takes a sort."""
    splits = [part.fit.split for part in pool]
    groups = sum(split.group_count for split in splits)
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
        free = (group for group in groups if not any(mark.is_copy_of(marks[other]) for other in group))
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
            for members in split.items_by_group():
                texts = [split.texts[at] for at in members if not (split.layout.has_options and split.labels[at])]
                entries.add(hash((split.contexts[members[0]] if split.contexts else "", *texts)))
        outcomes = [outcome for split in splits for outcome in outcomes_of(split)[1].tolist()]
        is_regular = len(set(pairwise(outcomes))) < 2 * len(set(outcomes)) or any(map(order_remarks, splits))
        path = _VERSION.sub("", pool[0].path.lower()) if by_name else pool[0].path
        return cls(path, frozenset(entries), [] if is_regular else outcomes)

    def is_copy_of(self, other: _Fingerprint) -> bool:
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
    """Name a pool after its folder, and after any word such as `test` that all its files have."""
    folder = posixpath.basename(posixpath.dirname(posixpath.commonprefix(paths)))
    marks = [split_words_in(posixpath.basename(path)) for path in paths]
    words = marks[0][:1] if all(marks) else ()
    return "-".join(dict.fromkeys(filter(None, (folder.strip("."), *words)))) or "pooled"

"""Small files that are parts of one benchmark, such as its subjects, are tested as one split."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from floor_gate.core.split import Split
from floor_gate.data.harness import is_harness_log
from floor_gate.data.load import EACH_FILE, build_split, read_tables
from floor_gate.data.quality import members_of
from floor_gate.data.readers.table import ALL_SHEETS, SHEET, Table
from floor_gate.data.sources.source import Source
from floor_gate.data.sources.stores import Store
from floor_gate.discover.columns.fit import Fit, Guess
from floor_gate.discover.columns.profile import words_of
from floor_gate.discover.files import SPLIT_OF_WORD, Candidate, splits_in, words_in
from floor_gate.discover.untested import FEWEST_ROWS, order_remarks, outcomes_of, read_declared
from floor_gate.stats.methods.results import FLOOR_UNITS
from floor_gate.stats.sample import arrange

_LARGEST_PART = 5000  # Rows. A larger file is a split of its own.
_FEWEST_FOLDERS = 3  # Two folders with like files may well be two benchmarks.
_VERSION = re.compile(r"[-_. (]+(v\d+(\.\d+)*|copy|old|new|orig(inal)?|fixed|clean(ed)?|backup|final)\)?(?=[-_. ]|$)")
_OWN_KEYS = ("stratum", "skip_incomplete", "ignore")  # Parts of one benchmark may differ in these.


class Part(NamedTuple):
    candidate: Candidate
    fit: Fit
    alone: Guess | None = None  # The doubt that stands if it joins no pool.
    sheet: str = ""

    @property
    def path(self) -> str:
        """The part's file, followed by its sheet if it is in a workbook."""
        return self.candidate.paths[0] + (f"#{self.sheet}" if self.sheet else "")


def poolable_groups(candidates: list[Candidate]) -> list[list[Candidate]]:
    """Group the candidates that might be pooled, by their paths alone. Training and test files never mix."""
    titled = _titled_as_tests([candidate.paths[0] for candidate in candidates])

    def in_folder(candidate: Candidate) -> tuple[str, ...]:
        folder, name = posixpath.split(candidate.paths[0])
        return folder, *(() if candidate.paths[0] in titled else words_in(name))

    crowd = Counter(map(in_folder, candidates))
    found: defaultdict[object, list[Candidate]] = defaultdict(list)
    for number, candidate in enumerate(candidates):
        folder, name = posixpath.split(candidate.patterns[0])
        if candidate.from_card or len(candidate.paths) > 1:
            found[number].append(candidate)
        elif crowd[in_folder(candidate)] > 1:
            found[in_folder(candidate)].append(candidate)
        else:  # Such as `law/test.csv` and `art/test.csv`.
            found[posixpath.dirname(folder), name, words_in(posixpath.basename(folder))].append(candidate)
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
    """Yield every part: in a pool with those of its shape, or alone."""
    shapes: defaultdict[str, list[Part]] = defaultdict(list)
    for part in parts:
        own = (*_OWN_KEYS, "rows") if part.sheet else _OWN_KEYS
        keys = {key: value for key, value in part.fit.keys.items() if key not in own}
        shapes[repr((keys, _column_names(part.fit.tables[0]), part.fit.split.classes))].append(part)
    for members in shapes.values():
        for distinct in _without_copies(members):
            small = [part for part in distinct if len(distinct) > 1 and _is_small(part.fit.split)]
            # Where most are small, the rest are parts of the same benchmark.
            pool = distinct if 2 * len(small) > len(distinct) else small
            folders = {posixpath.dirname(part.candidate.paths[0]) for part in pool}
            if len(small) < 2 or 1 < len(folders) < _FEWEST_FOLDERS:
                pool = []
            if pool:
                yield pool
            pooled_paths = {part.path for part in pool}
            yield from ([part] for part in distinct if part.path not in pooled_paths)


def pooled(parts: list[Part], store: Store) -> Part:
    """Join parts into one split, in which each file is a stratum."""
    paths = [part.path for part in parts]
    keys = {key: value for part in parts for key, value in part.fit.keys.items()} | {"stratum": EACH_FILE}
    if "ignore" in keys:
        keys["ignore"] = sorted({value for part in parts for value in part.fit.keys.get("ignore", ())})
    pattern = _pattern(paths)
    patterns = [pattern] if store.match(pattern) == paths else paths
    own = {key: keys[key] for key in _OWN_KEYS if key in keys} | {"key_base": keys.get("key_base")}
    declaration = parts[0].fit.source.declaration.model_copy(update=own | {"files": patterns})
    source = Source(declaration, store.root, [part.fit.source.shards[0] for part in parts], [])
    tables = [part.fit.tables[0] for part in parts]
    split = build_split(declaration, tables, [])
    # Only the parts' own guesses saw the columns that are not tested.
    giveaways = {r.message: r for part in parts for r in part.fit.split.remarks if r.code == "giveaway_column"}
    split = replace(split, remarks=[*split.remarks, *giveaways.values(), *order_remarks(split)])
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


def _is_small(split: Split) -> bool:
    """Say whether a split is under the size floor. Groups are counted first, since counting units takes a sort."""
    return int(split.groups.max()) + 1 < FLOOR_UNITS or arrange(split).effective_units() < FLOOR_UNITS


def _column_names(table: Table) -> list[str]:
    """Return a table's column names. For a harness's log they are the task's own, since all logs share the rest."""
    task_row = table.columns["doc"][0] if is_harness_log(table) else None
    return sorted(task_row if isinstance(task_row, dict) else table.names)


def _without_copies(parts: list[Part]) -> list[list[Part]]:
    """Group the parts so that no group holds two versions or translations of one. Each joins the first that it can."""
    if len(parts) == 1:
        return [parts]
    marks = {part.path: _Fingerprint.of(part) for part in parts}
    groups: list[list[Part]] = []
    for part in parts:
        free = (group for group in groups if not any(marks[part.path].copies(marks[other.path]) for other in group))
        if group := next(free, None):
            group.append(part)
        else:
            groups.append([part])
    return groups


class _Fingerprint(NamedTuple):
    """What a near-copy of a file has in common with it."""

    unversioned_path: str
    entries: frozenset[int]  # Of each row's question with its right answers, or of its text.
    outcomes: list[int]

    @classmethod
    def of(cls, part: Part) -> _Fingerprint:
        split = part.fit.split
        entries = set()
        for members in members_of(split):
            texts = [split.texts[at] for at in members if not (split.layout.has_options and split.labels[at])]
            entries.add(hash((split.contexts[members[0]] if split.contexts else "", *texts)))
        return cls(_VERSION.sub("", part.path.lower()), frozenset(entries), outcomes_of(split)[1].tolist())

    def copies(self, other: _Fingerprint) -> bool:
        shared = 2 * len(self.entries & other.entries) > min(len(self.entries), len(other.entries))
        translated = self.outcomes == other.outcomes and len(self.outcomes) >= FEWEST_ROWS and not self._is_regular()
        return shared or translated or self.unversioned_path == other.unversioned_path

    def _is_regular(self) -> bool:
        """Say whether the labels are sorted or cycle, in which case unrelated files may agree in them too."""
        return len(set(zip(self.outcomes, self.outcomes[1:], strict=False))) < 2 * len(set(self.outcomes))


def _pattern(paths: list[str]) -> str:
    start = re.sub(r"[^\W_]+$", "", posixpath.commonprefix(paths))
    end = re.sub(r"^[^\W_]+", "", posixpath.commonprefix([path[::-1] for path in paths])[::-1])
    return f"{start}*{end}"


def _name(paths: list[str]) -> str:
    folder = posixpath.basename(posixpath.dirname(posixpath.commonprefix(paths)))
    marks = [words_in(posixpath.basename(path)) for path in paths]
    words = marks[0][:1] if all(marks) else ()
    return "-".join(dict.fromkeys(filter(None, (folder.strip("."), *words)))) or "pooled"

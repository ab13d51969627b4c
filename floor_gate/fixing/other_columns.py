"""What each column that a split does not read is about, as learnt from its cells.

A column may copy the key or a text, or have an entry for each option, and `in_step.py` then updates it. One that is
tied to the options in any other way stands in the way of a change.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from floor_gate.core.text import quote
from floor_gate.data.items.cells import as_structure, as_text, as_value, leaves, normalised
from floor_gate.data.items.paths import member_path
from floor_gate.data.items.prompts import Prompt, parse_prompts
from floor_gate.data.items.rows import Places, Rows
from floor_gate.data.load import Parsed, request_for
from floor_gate.data.readers.table import holds, loose
from floor_gate.data.writing.options import PLACE_FIELDS
from floor_gate.data.writing.rewriting import text_cells
from floor_gate.fixing.mends.references import ALPHABETS, CAPITALS, UNCASED, cites_an_option, split_words

_NEARLY_ALL = 0.9
_FEWEST_ROWS = 3
_MOST_FIELDS = 50  # A map with more names than this, over all its rows, is keyed by data.
_MOST_READ = 2000  # What a column is about is learnt from at most so many rows.
NUMBERINGS = tuple([str(base + place) for place in range(100)] for base in (0, 1))
_ARTICLE = re.compile(r"\b[AEАВ] (?=[a-zа-я]{3})")
_Cells = dict[int, Any]  # A column's filled cells, by source row.


class Obstacle(NamedTuple):
    """A column that a change would leave at odds with its row."""

    column: str
    problem: str

    def __str__(self) -> str:
        return f"the column {quote(self.column)} {self.problem}"


class _PerOption(NamedTuple):
    """Data that has an entry for each option, in one cell or in a column each."""

    paths: list[str]
    entries: dict[int, list[Any]]  # By source row.


class _Roles(NamedTuple):
    """What the columns have been found to be."""

    key_copies: dict[str, Sequence[str]]  # By column: the names that it gives the places.
    per_option: list[_PerOption]
    obstacles: dict[int, list[Obstacle]]  # By source row: what stands in the way of any change to its options.


class OtherColumns:
    """What each other column of a split is about. Those named as `unrelated`, such as candidates, are passed over."""

    def __init__(self, parsed: Parsed, unrelated: Collection[str] = ()) -> None:
        declaration = self._declaration = parsed.source.declaration
        split, tables, options = parsed.split, parsed.tables, parsed.items.options
        self.split, self.items = split, split.items_by_row()
        self._read = set(map(loose, [*request_for(declaration, "").wanted, *split.question_columns, *unrelated]))
        # A question's column is no obstacle, but it may list the options, and then changes with them.
        self._questions = {
            path: {row: cell for row, cell in enumerate(Rows(tables).cells(path)) if cell and row in self.items}
            for path in split.question_columns
            if loose(path) != loose(declaration.choices_in or "")
        }
        self.text_cells = text_cells(parsed)
        # By source row: the item at each place, or None for an empty option. In pairs, only wrong answers have places.
        self.places: dict[int, list[int | None]] = {row: list(items[1:]) for row, items in self.items.items()}
        for (row, items), listed in zip(self.items.items(), options or (), strict=False):
            filled = iter(items)
            self.places[row] = [None if text is None else next(filled) for text in listed.texts]
        self._most_places = max(map(len, self.places.values()))
        self._own_labels = options[0].spelt_labels if options else None
        self.has_key = options is not None
        self.cells: defaultdict[str, _Cells] = defaultdict(dict)  # By the path of a column or field.
        self._in_records: defaultdict[str, dict[int, list[Any]]] = defaultdict(dict)  # These move with their option.
        for table, start in zip(tables, Places(tables).starts, strict=False):
            for name, cells in table.columns.items():
                own = {row: cell for row, cell in enumerate(cells, start) if row in self.items}
                maps = [held for _, cell in _sample(own) if isinstance(held := as_structure(cell), dict)]
                if not self._is_read(name) and len({field for held in maps for field in held}) > _MOST_FIELDS:
                    self.cells[name] |= {row: cell for row, cell in own.items() if cell}
                    continue
                for row, cell in own.items():
                    self._gather(name, row, cell)

    def obstacles(self, *, replacing: bool) -> dict[int, list[Obstacle]]:
        """List, by source row, what stands in the way of moving or removing options, or of `replacing` them too."""
        found = {row: list(obstacles) for row, obstacles in self.roles.obstacles.items()}
        for group in self._about_texts if replacing else ():
            for row in group.entries:
                found.setdefault(row, []).append(Obstacle(group.paths[0], "is about the options as they were"))
        return found

    def cell(self, row: int, path: str) -> Any:
        return (self._questions.get(path) or self.cells[path]).get(row)

    def _is_read(self, path: str) -> bool:
        return loose(path) in self._read

    def _gather(self, path: str, row: int, cell: Any) -> None:
        """Take in a cell, field by field if it is a map."""
        held, choices = as_structure(cell), self._declaration.choices
        holds_options = len(choices) == 1 and loose(path) in (loose(choices[0]), loose(member_path(choices[0])))
        if holds_options and isinstance(held, list):
            records = [record for record in held if isinstance(record, dict) and "role" not in record]
            for name in {name for record in records for name in record} - {"text", *PLACE_FIELDS}:
                if not (self._is_read(f"{path}.{name}") or self._is_read(f"{path}.*.{name}")):
                    self._in_records[f"{path}.{name}"][row] = [record.get(name) for record in records]
        elif holds_options and isinstance(held, dict) and isinstance(held.get("text"), list):
            for name in held.keys() - {"text", "label"}:
                self._gather(f"{path}.{name}", row, held[name])
        elif self._is_read(path) or (holds_options and "*" in choices[0]):
            return
        elif isinstance(held, dict):
            for name, member in held.items():
                self._gather(f"{path}.{name}", row, member)
        elif isinstance(cell, bytes) or any(holds(path, read) for read in self._read):
            return
        elif as_text(cell) or isinstance(held, list):
            self.cells[path][row] = cell

    def key(self, row: int) -> list[int]:
        """List the places of a row's right answers."""
        return [at for at, item in enumerate(self.places[row]) if item is not None and not self.split.labels[item]]

    def _options(self, row: int) -> list[str]:
        return ["" if item is None else self.split.texts[item] for item in self.places[row]]

    @cached_property
    def text_copies(self) -> set[str]:
        """The columns in which most cells repeat one of their row's texts."""

        def is_copy(row: int, cell: Any) -> bool:
            return normalised(as_text(cell) or "") in (self.split.texts[item] for item in self.items[row])

        return {path for path, cells in self.cells.items() if _share([is_copy(*one) for one in _sample(cells)]) > 0.5}

    @cached_property
    def prompts(self) -> dict[str, dict[int, Prompt]]:
        """The cells, by column and source row, that end with the row's own options, marked (A), (B) and so on."""

        def parted(cells: Sequence[tuple[int, Any]]) -> dict[int, Prompt]:
            prompts = zip(cells, parse_prompts([normalised(cell) for _, cell in cells]), strict=True)
            return {row: one for (row, _), one in prompts if one.options == list(map(str.strip, self._options(row)))}

        return {
            path: parted(list(cells.items()))
            for path, cells in (self.cells | self._questions).items()
            if self.has_key and all(isinstance(cell, str) for cell in cells.values()) and parted(_sample(cells)[:20])
        }

    @cached_property
    def _about_texts(self) -> list[_PerOption]:
        """The entries that say more than an option's text, its place and whether it is right."""

        def says_more(group: _PerOption) -> bool:
            rows = _sample(group.entries)
            marks = {(at in self.key(row), repr(entry)) for row, entries in rows for at, entry in enumerate(entries)}
            return len(marks) > 2 and not all(
                names_the_places(entries) or [as_text(entry) or "" for entry in entries] == self._options(row)
                for row, entries in rows
            )

        in_records = [_PerOption([path], entries) for path, entries in self._in_records.items()]
        return list(filter(says_more, [*self.roles.per_option, *in_records]))

    @cached_property
    def roles(self) -> _Roles:
        roles = _Roles({}, [], defaultdict(list))
        if not self.split.layout.has_options:
            return roles
        for path, cells in self.cells.items() if self.has_key else ():
            if names := self._names_in_a_copy_of_the_key(cells):
                roles.key_copies[path] = names
        settled = set(roles.key_copies)
        for group, is_named_so in self._groups(settled):
            if is_named_so or self._goes_with_the_options(group):
                roles.per_option.append(group)
                rows, problem = self._citing_entries(group), "names an option by its letter or place"
            elif self.has_key:
                rows, problem = list(group.entries), "may have an entry for each option"
            else:
                continue
            settled.update(group.paths)
            for row in rows:
                roles.obstacles[row].append(Obstacle(group.paths[0], problem))
        for path, cells in self.cells.items() if self.has_key else ():
            if path not in settled and path not in self.text_copies:
                prompts = self.prompts.get(path, {})  # Their options are rewritten, so only the rest of them counts.
                rest = {row: one.question + one.text[one.spans[-1][1] :] for row, one in prompts.items()}
                for row in self._rows_that_follow_the_key(cells | rest):
                    roles.obstacles[row].append(Obstacle(path, "follows the key, or names an option by its place"))
        return roles

    def _informative(self, cells: _Cells) -> tuple[list[tuple[int, Any]], bool]:
        """Pick the cells that can show a tie with the key, and say whether the key varies among them.

        A constant agrees with a lopsided key in most rows, so the rows with another key are the ones that tell.
        """
        rows = _sample(cells)
        usual = Counter(tuple(self.key(row)) for row, _ in rows).most_common(1)[0][0]
        unusual = [(row, cell) for row, cell in rows if tuple(self.key(row)) != usual]
        return (unusual, True) if len(unusual) >= _FEWEST_ROWS else (rows, False)

    def _names_in_a_copy_of_the_key(self, cells: _Cells) -> Sequence[str] | None:
        informative, varies = self._informative(cells)
        most = self._most_places
        # Where the key never varies, a column of ones could be anything.
        for names in (*ALPHABETS, *(NUMBERINGS if varies else ()), self._own_labels or ""):
            if len(names) >= most and all(
                _share([places_named(cell, names) == self.key(row) for row, cell in rows]) > _NEARLY_ALL
                for rows in (informative, _sample(cells))
            ):
                return names
        return None

    def _groups(self, settled: set[str]) -> Iterator[tuple[_PerOption, bool]]:
        """Find the lists and series of columns with as many entries as there are options.

        Each comes with whether its names or lengths alone show that the entries belong to the options.
        """
        most = self._most_places
        paths = [path for path in self.cells if path not in settled]
        for path in paths if most > 1 else ():
            lists = {row: as_structure(cell) for row, cell in self.cells[path].items()}
            fitting = {r: one for r, one in lists.items() if isinstance(one, list) and len(one) == len(self.places[r])}
            if len(fitting) > _NEARLY_ALL * len(lists):
                yield _PerOption([path], fitting), len(set(map(len, fitting.values()))) > 1
                continue
            for names in (*ALPHABETS, *NUMBERINGS, self._declaration.choices):
                for first in re.finditer(re.escape(names[0]), path) if len(names) >= most else ():
                    series = [path[: first.start()] + name + path[first.end() :] for name in names[: most + 1]]
                    counts_from_0 = names is NUMBERINGS[1] and f"{path[: first.start()]}0{path[first.end() :]}" in paths
                    if set(series[:most]) <= set(paths) and not set(series[most:]) & set(paths) and not counts_from_0:
                        rows = sorted({row for one in series[:most] for row in self.cells[one]})
                        entries = {r: [self.cell(r, one) for one in series[: len(self.places[r])]] for r in rows}
                        yield _PerOption(series[:most], entries), names not in NUMBERINGS

    def _goes_with_the_options(self, group: _PerOption) -> bool:
        """Say whether the entries name the places, echo their own options' words, or set the right option apart."""
        rows = _sample(group.entries)
        if all(names_the_places(entries) for _, entries in rows):
            return True
        own, other = 0, 0
        openings: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
        highest = []
        for row, entries in rows:
            options, key = [set(split_words(text.casefold())) for text in self._options(row)], self.key(row)
            for at, entry in enumerate(entries):
                words = split_words(prose_of(entry).casefold())
                shared = [len(option.intersection(words)) / max(len(option), 1) for option in options]
                own, other = own + (shared[at] > shared[at - 1]), other + (shared[at] < shared[at - 1])
                openings[at in key].update(words[:1])
            if all(re.fullmatch(r"-?\d+(\.\d+)?(e-?\d+)?", as_value(entry)) for entry in entries):
                numbers = [float(as_value(entry)) for entry in entries]
                highest.append(numbers.index(max(numbers)) in key)
        if own > 3 * other + _FEWEST_ROWS and own > len(rows) / 2:
            return True
        informative, varies = self._informative(group.entries)
        if varies and len(highest) == len(rows):
            marked = dict(zip((row for row, _ in rows), highest, strict=True))
            chance = [len(self.key(row)) / len(entries) for row, entries in informative]
            hits = sum(marked[row] for row, _ in informative)
            return _share(highest) > _share(chance) and hits > sum(chance) + 3 * math.sqrt(sum(chance))
        right, wrong = openings[True], openings[False]
        return any(count > _NEARLY_ALL * len(rows) > 9 * wrong[word] for word, count in right.items())

    def _citing_entries(self, group: _PerOption) -> list[int]:
        """Find the rows in which an entry names a place, so that it would be wrong in another place."""
        if all(names_the_places(entries) for _, entries in _sample(group.entries)):
            return []

        def cites(entries: list[Any]) -> bool:
            said = list(map(prose_of, entries))
            own = (
                sum(name in split_words(text) for name, text in zip(names, said, strict=False))
                for names in (*CAPITALS, *UNCASED)
            )
            return max(own) > 1 or any(map(cites_an_option, said))

        return [row for row, entries in group.entries.items() if cites(entries)]

    def _rows_that_follow_the_key(self, cells: _Cells) -> list[int]:
        """Find the rows whose cell cites an option, or holds a word that this column uses for the key's place."""
        naming = self._words_for_places(cells)
        informative, _ = self._informative(cells)
        tokens = [(self.key(row), len(self.places[row]), _words_in(cell)) for row, cell in informative]
        for names in (*ALPHABETS, *NUMBERINGS):
            held = [(at in key, name in own) for key, size, own in tokens for at, name in enumerate(names[:size])]
            right, wrong = ([has for is_key, has in held if is_key == side] for side in (True, False))
            # Small letters and numbers are common in any text.
            least = 0 if names in (*CAPITALS, *UNCASED) else 0.5
            if sum(right) >= min(_FEWEST_ROWS, len(right)) and _share(right) > max(least, 2 * _share(wrong)):
                naming.update(names[: max(size for _, size, _ in tokens)])
        return [
            row
            for row, cell in cells.items()
            if cites_an_option(prose_of(cell)) or (naming and naming & _words_in(cell))
        ]

    def _words_for_places(self, cells: _Cells) -> set[str]:
        """Find the words that go with one key beyond luck, as "second" may. Several keys must have such a word."""
        rows = _sample(cells)
        keys = Counter(tuple(self.key(row)) for row, _ in rows)
        seen: defaultdict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
        for row, cell in rows:
            key = tuple(self.key(row))
            for word in _words_in(cell):
                seen[word][key] += 1
        found = {}
        for word, counts in seen.items():
            [(key, hits)] = counts.most_common(1)
            if hits > _NEARLY_ALL * counts.total():
                luck = math.log(math.comb(counts.total(), hits)) + hits * math.log(keys[key] / len(rows))
                if luck < -math.log(100 * len(seen)):
                    found[word] = key
        return set(found) if len(set(found.values())) > 1 else set()


def _sample(cells: Mapping[int, Any]) -> list[tuple[int, Any]]:
    return list(cells.items())[:: len(cells) // _MOST_READ + 1]


def _share(values: Sequence[float]) -> float:
    return sum(values) / max(len(values), 1)


def prose_of(cell: Any) -> str:
    return "\n".join(as_text(leaf) or "" for leaf in leaves(cell) if not isinstance(leaf, bytes))


def _words_in(cell: Any) -> set[str]:
    """Return a cell's words, each single letter with its neighbours, and the start of the cell as a whole."""
    said = prose_of(cell)
    words = split_words(_ARTICLE.sub("", said))
    pairs = (" ".join(pair) for pair in pairwise(["", *words, ""]) if 1 in map(len, pair))
    return {*words, *pairs, said[:20] + "\n"}


def names_the_places(entries: list[Any]) -> bool:
    """Say whether the entries are A, B, C or the like. Two numbers are not enough, since they may be flags."""
    spelt = [(as_text(entry) or "").strip("()[].") for entry in entries]
    numberings = NUMBERINGS if len(spelt) > 2 else ()
    return any(spelt == list(names[: len(spelt)]) for names in (*ALPHABETS, *numberings))


def places_named(cell: Any, names: Sequence[str]) -> list[int] | None:
    """Read the places in a cell such as "B", "(b)", 2, "AC" or ["A", "C"]. Any other cell gives None."""
    held = as_structure(cell)
    if isinstance(held, list):
        named = [places_named(member, names) or [] for member in held]
        return sorted(one[0] for one in named) if all(len(one) == 1 for one in named) else None
    text = as_value(cell) if names in NUMBERINGS else as_text(cell) or ""
    words = [text] if text in list(names) else re.findall(r"[^\W_]" if isinstance(names, str) else r"-?\w+", text)
    return sorted(map(names.index, words)) if set(words) <= set(names) else None

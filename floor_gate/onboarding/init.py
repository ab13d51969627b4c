"""From the data files that were found to entries for the config."""

from __future__ import annotations

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress
from floor_gate.config.declaration import Declaration
from floor_gate.config.document import parse_config
from floor_gate.config.editing import appended, commented, split_block
from floor_gate.config.names import FILE_KEYS
from floor_gate.config.policy import Accept
from floor_gate.data.load import EACH_FILE, read_split
from floor_gate.data.sources.source import load_source
from floor_gate.data.sources.stores import Folder
from floor_gate.findings.report import Examination
from floor_gate.fixing.accept import offer_for
from floor_gate.methods.results import FLOOR_UNITS
from floor_gate.onboarding.discover import Candidate
from floor_gate.onboarding.guess import ROLES, Guess, Keys, guess_columns
from floor_gate.splits.sample import arrange
from floor_gate.splits.split import Split

DEFAULT_REASON = "The split had these faults when the gate was set up."
_ROLE = re.compile(rf"(?<![a-z])({'|'.join(ROLES)})(?![a-z])")


class Dialogue(Protocol):
    def choose(self, candidate: Candidate, guess: Guess) -> Keys | None:
        """The reading to use where the guess is unsure, or None to leave the split out."""

    def accepts(self, name: str, examination: Examination) -> bool: ...


@dataclass(frozen=True)
class SplitEntry:
    """One split as it goes into the config. With a `problem`, it goes in commented out."""

    keys: Keys
    problem: str = ""
    alternatives: tuple[Keys, ...] = ()
    item: tuple[tuple[str, str], ...] = ()  # One group as it was read, by role.
    examination: Examination | None = None
    accept: Accept | None = None


@dataclass
class Setup:
    store: Folder
    config_path: str
    text: str  # Of the config, growing as entries are added.
    names: set[str]
    dialogue: Dialogue
    progress: Progress

    def add(self, candidates: list[Candidate]) -> Iterator[SplitEntry]:
        guessed = []
        for candidate in candidates:
            self.progress(f"reading {candidate.patterns[0]}")
            guessed.append((candidate, self._guess(candidate)))
        for candidate, guess in self._pooled(guessed):
            entry = self._entry(candidate, guess)
            block = split_block(entry.keys, entry.accept, self.config_path)
            if entry.problem:
                files = commented(next(line for line in block.splitlines() if line.startswith("files")))
                others = "".join(f"Or: {json.dumps(keys, ensure_ascii=False)}\n" for keys in entry.alternatives)
                block = (
                    ""
                    if files in self.text.replace("\r", "")
                    else commented(f"Not checked: {entry.problem}\n{others}{block}")
                )
            self.text = appended(self.text, block) if block else self.text
            yield entry

    def _guess(self, candidate: Candidate) -> Guess:
        try:
            return guess_columns(candidate.paths, self.store)
        except FloorGateError as error:
            return Guess([], str(error).rstrip("."))

    def _pooled(self, guessed: list[tuple[Candidate, Guess]]) -> Iterator[tuple[Candidate, Guess]]:
        """Files of one folder and shape, when some are too small alone. Training and test files never mix."""
        shapes: defaultdict[object, list[tuple[Candidate, Guess]]] = defaultdict(list)
        for candidate, guess in guessed:
            folder, name = posixpath.split(candidate.patterns[0])
            keys = guess.sure or {}
            alone = (
                candidate.from_card or not keys or len(candidate.paths) > 1 or keys.keys() & {"key_file", "label_file"}
            )
            shape = json.dumps({key: value for key, value in keys.items() if key != "stratum"})
            shapes[id(candidate) if alone else (folder, shape, *_ROLE.findall(name.lower()))].append((candidate, guess))
        for members in shapes.values():
            small = [member for member in members if len(members) > 1 and self._is_small(*member)]
            # Where most are small, the rest are parts of the same benchmark.
            pool = [] if len(small) < 2 else members if 2 * len(small) > len(members) else small
            if pool:
                yield (
                    self._pool([c.paths[0] for c, _ in pool]),
                    Guess([pool[0][1].readings[0] | {"stratum": EACH_FILE}]),
                )
            yield from (member for member in members if member not in pool)

    def _is_small(self, candidate: Candidate, guess: Guess) -> bool:
        keys = Declaration.model_validate({"name": "trial", "files": candidate.paths, **guess.readings[0]})
        return arrange(read_split(load_source(keys, self.store))).units() < FLOOR_UNITS

    def _pool(self, paths: list[str]) -> Candidate:
        folder, names = posixpath.dirname(paths[0]), [posixpath.basename(path) for path in paths]
        start = re.sub(r"[^\W_]+$", "", posixpath.commonprefix(names))
        end = re.sub(r"^[^\W_]+", "", posixpath.commonprefix([name[::-1] for name in names])[::-1])
        pattern = posixpath.join(folder, f"{start}*{end}")
        role = "".join(_ROLE.findall(names[0].lower())[:1])
        name = "-".join(dict.fromkeys(filter(None, (posixpath.basename(folder), role)))) or "pooled"
        return Candidate(name, [pattern] if self.store.match(pattern) == sorted(paths) else paths, paths)

    def _entry(self, candidate: Candidate, guess: Guess) -> SplitEntry:
        chosen = guess.sure or self.dialogue.choose(candidate, guess)
        keys = {
            "name": self._unused_name(candidate),
            "files": candidate.patterns,
            **(chosen or (*guess.readings, {})[0]),
        }
        for key in keys.keys() & set(FILE_KEYS):
            paths = [posixpath.relpath(path, posixpath.dirname(self.config_path) or ".") for path in keys[key]]
            keys[key] = paths[0] if len(paths) == 1 else paths
        if chosen is None:
            return SplitEntry(keys, f"{guess.doubt}.", tuple(guess.readings[1:]))
        try:
            # Read through the config itself, so that its defaults apply as they will in the gate.
            trial = appended(self.text, split_block(keys, None, self.config_path))
            config = parse_config(trial.encode(), self.config_path)
            assert config
            declaration = config.splits[-1]
            split = read_split(load_source(declaration, self.store))
            offer = offer_for(declaration, split, DEFAULT_REASON, None, self.progress)
        except FloorGateError as error:
            return SplitEntry(keys, str(error))
        entry = SplitEntry(keys, item=() if declaration.private else _first_group(split), examination=offer.examination)
        return (
            replace(entry, accept=offer.accept)
            if offer.accept and self.dialogue.accepts(declaration.name, offer.examination)
            else entry
        )

    def _unused_name(self, candidate: Candidate) -> str:
        folder = posixpath.basename(posixpath.dirname(candidate.paths[0]))
        numbered = (f"{candidate.name}-{number}" for number in range(2, len(self.names) + 3))
        qualified = [f"{folder}-{candidate.name}"] if folder else []
        generic = candidate.name in ROLES and folder != "data" and not candidate.from_card
        options = [*(qualified if generic else ()), candidate.name, *qualified, *numbered]
        name = next(name for name in options if name.casefold() not in self.names)
        self.names.add(name.casefold())
        return name


def _first_group(split: Split) -> tuple[tuple[str, str], ...]:
    context = [
        (role, values[0]) for role, values in (("question", split.questions), ("stratum", split.strata)) if values
    ]
    members = (split.groups == 0).nonzero()[0][:8]
    prefix = "label " if not split.layout.has_options else ""
    return (*context, *((prefix + split.classes[split.labels[item]], split.texts[item]) for item in members))

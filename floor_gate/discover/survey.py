"""From data files to splits that have been read, and to the reasons for leaving out the rest."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import Progress
from floor_gate.core.storage import DecodingError
from floor_gate.data.sources.shards import MissingShardError
from floor_gate.data.sources.stores import Store
from floor_gate.discover.columns.fit import Fit, Guess, problem_of
from floor_gate.discover.columns.guess import guess_columns
from floor_gate.discover.columns.proposal import Keys
from floor_gate.discover.columns.sides import is_named_for_answers
from floor_gate.discover.files import SPLIT_OF_WORD, Candidate, find_candidates, why_unreadable
from floor_gate.discover.pooling import Part, could_be_pooled, poolable_groups, pooled, pooled_sheets, pools
from floor_gate.discover.slices import with_leaky_slice

_GENERIC_WORD = re.compile(
    "|".join(SPLIT_OF_WORD) + r"|(data|dataset|task|question|sample|item|example|row|pair|benchmark|file|split|part)s?"
    r"|main|default|full|final|public|gold|raw|english"
)
_CODE = re.compile(r"[A-Za-z]{1,3}([-_]([A-Z][a-z]{3}|[A-Z]{2}))?")  # Such as `q`, `eng`, `eng_Latn` or `pt-BR`.
_GENERIC_FOLDERS = {"data", "dataset", "datasets"}


@dataclass(frozen=True)
class Found:
    candidate: Candidate
    fit: Fit


@dataclass(frozen=True)
class LeftOut:
    candidate: Candidate
    reason: str
    offers: list[Keys]
    is_error: bool = False  # It could not be read, or not whole, so the run must not pass.


@dataclass
class Survey:
    store: Store
    names: set[str]  # Those that are taken, in lower case.
    named_files: Collection[str]  # The user asked for these, so they are read even if they look like a run's log.
    progress: Progress

    def of(self, paths: list[str]) -> Iterator[Found | LeftOut]:
        return self.of_candidates(find_candidates(self.store, paths))

    def of_candidates(self, candidates: list[Candidate]) -> Iterator[Found | LeftOut]:
        """Read the files one by one, to spare memory. A split's file of answers is not reported as left out."""
        sides, waiting = set[str](), []
        for entry in self._entries(candidates):
            if isinstance(entry, Found):
                sides.update(file.path for file in entry.fit.source.side_files)
            elif is_named_for_answers(entry.candidate.paths[0]):
                waiting.append(entry)
                continue
            yield entry
        yield from (entry for entry in waiting if entry.candidate.paths[0] not in sides)

    def _entries(self, candidates: list[Candidate]) -> Iterator[Found | LeftOut]:
        for neighbours in poolable_groups(candidates):
            parts = []
            for candidate in neighbours:
                guess = self._guess(candidate)
                if guess.fit and len(neighbours) > 1 and could_be_pooled(guess.fit):
                    parts.append(Part(candidate, guess.fit))
                elif len(neighbours) > 1 and (part := self._awaiting_key_base(candidate, guess)):
                    parts.append(part)
                else:
                    yield from self._outcomes(replace(candidate, name=self._qualified(candidate)), guess)
            for pool in pools(parts):
                yield from self._pooled(pool)

    def _guess(self, candidate: Candidate) -> Guess:
        if candidate.paths[0] not in self.named_files and (reason := why_unreadable(candidate.paths[0])):
            return Guess(doubt=reason)
        self.progress(f"reading {candidate.patterns[0]}")
        try:
            guess = guess_columns(candidate.paths, self.store, {})
        except FloorGateError as error:
            is_error = isinstance(error, DecodingError | MissingShardError)
            problem = problem_of(error, candidate.paths[0])
            if isinstance(error, DecodingError) and "--encoding" in problem:  # `scan` and `init` have no such flag.
                command = shlex.join(["floor-gate", "certify", candidate.paths[0], "--encoding", problem.split()[-1]])
                problem = f"{problem.partition('. ')[0]}. Save it as UTF-8, or name its `encoding`, as in `{command}`"
            return Guess(doubt=problem, is_error=is_error)
        if guess.model_outputs and candidate.paths[0] not in self.named_files:
            return Guess(doubt=guess.model_outputs, offers=guess.readings)
        return guess

    def _awaiting_key_base(self, candidate: Candidate, guess: Guess) -> Part | None:
        """Return a part whose only doubt is whether keys count from 0 or 1, since its pool may settle that."""
        if [offer.get("key_base") for offer in guess.offers] != [0, 1]:
            return None
        fit = guess_columns(candidate.paths, self.store, {"key_base": 0}).fit
        return Part(candidate, fit, alone=guess) if fit and could_be_pooled(fit) else None

    def _pooled(self, pool: list[Part]) -> Iterator[Found | LeftOut]:
        if len(pool) == 1:
            candidate, fit, alone, _ = pool[0]
            yield from self._outcomes(replace(candidate, name=self._qualified(candidate)), alone or Guess(fit))
            return
        try:
            candidate, fit, *_ = pooled(pool, self.store)
        except FloorGateError:
            # Each can be read alone, but not with the others: say, their keys count from different numbers.
            for part in pool:
                yield from self._pooled([part])
            return
        yield from self._outcomes(candidate, Guess(fit))

    def _outcomes(self, candidate: Candidate, guess: Guess) -> Iterator[Found | LeftOut]:
        parts = self._with_sheets_pooled(candidate, guess.parts)
        for name, part in parts.items():
            about = part if part.fit or part.parts else replace(part, doubt=f"in its part {name}, {part.doubt}")
            yield from self._outcomes(replace(candidate, name=f"{candidate.name}-{name}".removesuffix("-")), about)
        if guess.parts:
            return
        candidate = replace(candidate, name=self._unused_name(candidate))
        if guess.fit:
            yield Found(candidate, with_leaky_slice(guess.fit.named(candidate.name)))
        else:
            yield LeftOut(candidate, guess.doubt, guess.offers, guess.is_error)

    def _with_sheets_pooled(self, candidate: Candidate, parts: dict[str, Guess]) -> dict[str, Guess]:
        """Pool a workbook's sheets of one shape, as files are pooled. The first pool takes the workbook's name."""
        sheets = {
            name: Part(candidate, part.fit, sheet=name)
            for name, part in parts.items()
            if part.fit and part.fit.tables[0].rows_key == name and could_be_pooled(part.fit)
            if part.fit.source.shards[0].data.startswith(b"PK")
        }
        # Sheets that are named for training and for testing never mix.
        named = [Candidate(name, [name], [f"{name.replace('/', ' ')}.sheet"]) for name in sheets]
        for neighbours in poolable_groups(named):
            for pool in (pool for pool in pools([sheets[one.name] for one in neighbours]) if len(pool) > 1):
                try:
                    fit = pooled_sheets(pool)
                except FloorGateError:
                    continue  # Each is still tested alone.
                parts = {name: part for name, part in parts.items() if name not in {one.sheet for one in pool}}
                parts[pool[0].sheet if "" in parts else ""] = Guess(fit)
        return parts

    def _qualified(self, candidate: Candidate) -> str:
        """Return a candidate's name, led by its folder's if it says little alone, as `test` does."""
        folder = _folder_name(candidate)
        stem = candidate.name.partition(".")[0]
        words = re.findall(r"[^\W\d_]+", stem.lower())
        is_generic = (_CODE.fullmatch(stem) or all(map(_GENERIC_WORD.fullmatch, words))) and not candidate.from_card
        adds_something = folder.lower() not in ("", *_GENERIC_FOLDERS) and folder.lower() not in words
        return f"{folder}-{candidate.name}" if is_generic and adds_something else candidate.name

    def _unused_name(self, candidate: Candidate) -> str:
        plain = "".join(filter(str.isprintable, candidate.name)) or "data"
        folder = _folder_name(candidate)
        qualified = [f"{folder}-{plain}"] if folder and not plain.startswith(folder) else []
        numbered = (f"{plain}-{number}" for number in range(2, len(self.names) + 3))
        name = next(name for name in (plain, *qualified, *numbered) if name.casefold() not in self.names)
        self.names.add(name.casefold())
        return name


def _folder_name(candidate: Candidate) -> str:
    return "".join(filter(str.isprintable, posixpath.basename(posixpath.dirname(candidate.paths[0])))).strip(".")

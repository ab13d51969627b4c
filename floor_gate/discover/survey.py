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
from floor_gate.discover.columns.fit import Guess
from floor_gate.discover.columns.guess import guess_columns
from floor_gate.discover.columns.sides import is_named_for_answers
from floor_gate.discover.columns.trials import problem_of
from floor_gate.discover.files import SPLIT_OF_WORD, Candidate, why_unreadable
from floor_gate.discover.pooling import Part, could_be_pooled, pool_files, pool_sheets, poolable_groups
from floor_gate.discover.slices import with_leaky_slice

_GENERIC_WORD = re.compile(
    "|".join(SPLIT_OF_WORD) + r"|(data|dataset|task|question|sample|item|example|row|pair|benchmark|file|split|part)s?"
    r"|main|default|full|final|public|gold|raw|english"
)
_CODE = re.compile(r"[A-Za-z]{1,3}([-_]([A-Z][a-z]{3}|[A-Z]{2}))?")  # Such as `q`, `eng`, `eng_Latn` or `pt-BR`.
_GENERIC_FOLDERS = {"data", "dataset", "datasets"}


@dataclass
class Survey:
    """Guesses how to read many files, pools the small ones, and names the splits."""

    store: Store
    names: set[str]  # Those that are taken, in lower case.
    named_files: Collection[str]  # The user asked for these, so they are read even if they look like a run's log.
    progress: Progress

    def of(self, candidates: list[Candidate]) -> Iterator[tuple[Candidate, Guess]]:
        """Yield each split with its fit, or with the doubt that leaves it out. Files are read in turn, to spare memory.

        A split's file of answers is not reported as left out.
        """
        sides, waiting = set[str](), []
        for whole in self._pooled(candidates):
            for candidate, guess in self._splits_in(*whole):
                if guess.fit:
                    sides.update(file.path for file in guess.fit.source.side_files)
                elif is_named_for_answers(candidate.paths[0]):
                    waiting.append((candidate, guess))
                    continue
                yield candidate, guess
        yield from ((candidate, guess) for candidate, guess in waiting if candidate.paths[0] not in sides)

    def _pooled(self, candidates: list[Candidate]) -> Iterator[tuple[Candidate, Guess]]:
        for neighbours in poolable_groups(candidates):
            parts = []
            for candidate in map(_with_telling_name, neighbours):
                guess = self._guess(candidate)
                fit = guess.fit
                # Its only doubt may be whether keys count from 0 or from 1, which its pool may settle.
                if len(neighbours) > 1 and [offer.get("key_base") for offer in guess.offers] == [0, 1]:
                    fit = guess_columns(candidate.paths, self.store, {"key_base": 0}).fit
                if len(neighbours) > 1 and fit and could_be_pooled(fit):
                    parts.append(Part(candidate, fit, guess))
                else:
                    yield candidate, guess
            yield from pool_files(parts, self.store)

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

    def _splits_in(self, candidate: Candidate, guess: Guess) -> Iterator[tuple[Candidate, Guess]]:
        """Yield the one split of a guess, or those of its parts, each under a name of its own."""
        for name, part in pool_sheets(candidate, guess.parts).items():
            about = part if part.fit or part.parts else replace(part, doubt=f"in its part {name}, {part.doubt}")
            yield from self._splits_in(replace(candidate, name=f"{candidate.name}-{name}".removesuffix("-")), about)
        if not guess.parts:
            candidate = replace(candidate, name=self._unused_name(candidate))
            yield candidate, Guess(with_leaky_slice(guess.fit.named(candidate.name))) if guess.fit else guess

    def _unused_name(self, candidate: Candidate) -> str:
        plain = "".join(filter(str.isprintable, candidate.name)) or "data"
        folder = _folder_name(candidate)
        qualified = [f"{folder}-{plain}"] if folder and not plain.startswith(folder) else []
        numbered = (f"{plain}-{number}" for number in range(2, len(self.names) + 3))
        name = next(name for name in (plain, *qualified, *numbered) if name.casefold() not in self.names)
        self.names.add(name.casefold())
        return name


def _with_telling_name(candidate: Candidate) -> Candidate:
    """Put the folder's name before a name that says little alone, as `test` does."""
    folder = _folder_name(candidate)
    stem = candidate.name.partition(".")[0]
    words = re.findall(r"[^\W\d_]+", stem.lower())
    is_generic = (_CODE.fullmatch(stem) or all(map(_GENERIC_WORD.fullmatch, words))) and not candidate.from_card
    adds_something = folder.lower() not in ("", *_GENERIC_FOLDERS) and folder.lower() not in words
    return replace(candidate, name=f"{folder}-{candidate.name}") if is_generic and adds_something else candidate


def _folder_name(candidate: Candidate) -> str:
    return "".join(filter(str.isprintable, posixpath.basename(posixpath.dirname(candidate.paths[0])))).strip(".")

"""Testing every benchmark in a folder, with no set-up."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress, silent
from floor_gate.base.storage import file_stem
from floor_gate.certificates.document import write_document
from floor_gate.certificates.issue import issue
from floor_gate.config.declaration import Declaration
from floor_gate.config.names import FILE_KEYS
from floor_gate.data.load import read_split
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import Source, load_source
from floor_gate.data.sources.stores import Folder
from floor_gate.findings.pipeline import analyse, examine
from floor_gate.findings.report import Examination, Identity, SplitReport, Written
from floor_gate.onboarding.discover import data_files, path_from
from floor_gate.onboarding.jobs import Job, run_jobs
from floor_gate.onboarding.proposals import Keys
from floor_gate.onboarding.survey import NEWEST_METHOD, LeftOut, Survey
from floor_gate.splits.quality import SharedRows


@dataclass(frozen=True)
class ScannedSplit:
    report: SplitReport
    reading: Keys  # The keys that declare it, with `files` and `method`.

    @property
    def name(self) -> str:
        return self.report.name

    @property
    def passes(self) -> bool:
        return not self.report.fails


@dataclass(frozen=True)
class SkippedFile:
    file: str
    reason: str
    offers: list[Keys] = field(default_factory=list)  # Readings that might be right.


@dataclass(frozen=True)
class Scan:
    splits: list[ScannedSplit]  # The leakiest first.
    skipped: list[SkippedFile]

    @property
    def passes(self) -> bool:
        return bool(self.splits) and all(split.passes for split in self.splits)

    def __repr__(self) -> str:
        failing = sum(not split.passes for split in self.splits)
        return f"<Scan: {len(self.splits)} tested, {failing} not certified, {len(self.skipped)} skipped>"


def scan_places(
    places: list[Path], out: Path | None = None, progress: Progress = silent, *, processes: bool = False
) -> Scan:
    """With `out`, a certificate for each split is written in that folder. Nothing else is ever written."""
    if out and out.exists() and not out.is_dir():
        raise FloorGateError(f"{out} is a file. Name a folder for the certificates.")
    reader = _Reader(places or [Path()], progress)
    splits = []
    for job, outcome in run_jobs(partial(_tested, with_filter=out is not None), reader.jobs(), processes=processes):
        source = reader.sources.pop(job.declaration.name)
        if isinstance(outcome, str):
            reader.skipped.append(SkippedFile(job.declaration.files[0], outcome))
            continue
        report = SplitReport(Identity.of(source), outcome)
        if out:
            path = out / f"{file_stem(report.name)}.certificate.json"
            write_document(issue(outcome.result, source, out, None), path)
            report = replace(report, written=Written(certificate=str(path)))
        splits.append(ScannedSplit(report, reader.readings[report.name]))
    shared = reader.shared.remarks()
    splits = [replace(split, report=split.report.with_remarks(shared.get(split.name, []))) for split in splits]
    return Scan(sorted(splits, key=_leakiest_first), sorted(reader.skipped, key=lambda skipped: skipped.file))


def _tested(job: Job, *, with_filter: bool) -> Examination | str:
    try:
        return examine(analyse(job.declaration, job.split, with_filter=with_filter))
    except FloorGateError as error:
        return str(error).rstrip(".")


def _leakiest_first(split: ScannedSplit) -> tuple[bool, float, str]:
    """A high score on a few rows may be luck, so those with a proven cue come first."""
    return not split.report.findings, -max((finding.astar for finding in split.report.findings), default=0), split.name


class _Reader:
    """Reads the splits one after another: as a config declares them, or else as they are guessed."""

    def __init__(self, places: list[Path], progress: Progress) -> None:
        self._places, self._progress, self._store = places, progress, Folder(Path.cwd())
        self.sources: dict[str, Source] = {}
        self.readings: dict[str, Keys] = {}
        self.skipped: list[SkippedFile] = []
        self.shared = SharedRows()

    def jobs(self) -> Iterator[Job]:
        for job in self._read():
            self._progress(f"testing {job.declaration.name}")
            self.shared.add(job.split)
            yield job

    def _read(self) -> Iterator[Job]:
        files = data_files(self._places)
        declared = self._declared({file.resolve() for file in files})
        for declaration in declared:
            try:
                source = load_source(declaration, self._store)
                split = read_split(source)
            except FloorGateError as error:
                self.skipped.append(SkippedFile(declaration.files[0], str(error).rstrip(".")))
                continue
            sides = {key: getattr(declaration, key) for key in FILE_KEYS if getattr(declaration, key)}
            self._note(source, declaration.decisive_keys() | sides)
            yield Job(declaration, split)
        covered = {file for declaration in declared for file in self._files_of(declaration)}
        names = {declaration.name.casefold() for declaration in declared}
        survey = Survey(self._store, names, [place.as_posix() for place in self._places], self._progress)
        for entry in survey.of([file.as_posix() for file in files if file.resolve() not in covered]):
            if isinstance(entry, LeftOut):
                self.skipped += [SkippedFile(file, entry.reason, entry.offers) for file in entry.candidate.patterns]
                continue
            self._note(entry.fit.source, {"files": entry.candidate.patterns, **entry.fit.keys})
            yield Job(entry.fit.source.declaration, entry.fit.split)

    def _note(self, source: Source, keys: Keys) -> None:
        self.sources[source.declaration.name] = source
        self.readings[source.declaration.name] = keys | {"method": NEWEST_METHOD}

    def _declared(self, found: set[Path]) -> list[Declaration]:
        """The splits of the configs at or above the places that hold any of the files found."""
        declared: dict[str, Declaration] = {}
        for folder in dict.fromkeys(place if place.is_dir() else place.parent for place in self._places):
            project = Project.locate(start=folder)
            config = project.config()
            for split in config.splits if config else ():
                moved = {
                    key: [path_from(self._store.root, project.root / path) for path in getattr(split, key)]
                    for key in FILE_KEYS
                }
                declaration = split.model_copy(update=moved | {"method": NEWEST_METHOD})
                if found & self._files_of(declaration):
                    declared.setdefault(split.name.casefold(), declaration)
        return list(declared.values())

    def _files_of(self, declaration: Declaration) -> set[Path]:
        patterns = declaration.files + declaration.side_patterns
        return {Path(path).resolve() for pattern in patterns for path in self._store.match(pattern)}

"""Testing every benchmark in a folder, with no set-up."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from floor_gate.certificates.document import write_document
from floor_gate.certificates.issue import issue
from floor_gate.config.declaration import Declaration
from floor_gate.config.document import Config
from floor_gate.config.names import CONFIG_NAME, FILE_KEYS
from floor_gate.core.errors import FloorGateError
from floor_gate.core.processes import map_on_cores
from floor_gate.core.remarks import Remark
from floor_gate.core.storage import file_stem
from floor_gate.core.text import plural
from floor_gate.data.quality import SharedRows
from floor_gate.data.sources.hub import Address, HubStore
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import load_source, origins_around
from floor_gate.data.sources.stores import Folder, Store
from floor_gate.discover.caller import Caller
from floor_gate.discover.columns.fit import Fit, Keys
from floor_gate.discover.files import Candidate, data_files, declared_files, find_candidates, path_from
from floor_gate.discover.hub import fetch_for_scan
from floor_gate.discover.overlap import Seen, TrainingOverlap
from floor_gate.discover.survey import Survey
from floor_gate.discover.untested import read_declared
from floor_gate.explain.analysis import analyse
from floor_gate.explain.explain import explain
from floor_gate.explain.model import Explanation, Finding
from floor_gate.fixing.advice import with_advice
from floor_gate.gate.report import Identity, SplitReport, Written
from floor_gate.stats.methods.registry import DEFAULT_METHOD
from floor_gate.stats.methods.results import Result


@dataclass(frozen=True)
class ScannedSplit:
    """A split that `scan` tested, and how it was read."""

    report: SplitReport
    reading: Keys  # The keys that declare it, with `files`.
    untested: tuple[str, ...] = ()  # The columns of texts that the reading does not use.
    seen_in_training: float | None = None  # The share of its rows. None if no other split is named for training.
    partly_in_training: float | None = None  # The share of its rows of which only a sentence is there.

    @property
    def name(self) -> str:
        return self.report.name

    @property
    def result(self) -> Result:
        assert self.report.result  # A split that could not be tested is a `SkippedFile`.
        return self.report.result

    @property
    def passes(self) -> bool:
        return not self.report.fails

    @property
    def leaks(self) -> bool:
        """Whether it has a cue that would still be there without its repeats."""
        return bool(self.result.failing_cells()) and bool(self.cues or not self.report.findings)

    @property
    def cues(self) -> list[Finding]:
        """Its findings, the one worth most first, without those that only its repeats make."""
        return sorted((one for one in self.report.findings if not one.from_repeats), key=lambda one: -one.points)


@dataclass(frozen=True)
class SkippedFile:
    file: str
    reason: str
    offers: list[Keys] = field(default_factory=list)  # Readings that might be right.
    is_error: bool = False  # It is data that could not be read or tested, and not just a file of no known shape.


@dataclass(frozen=True)
class Scanned:
    """What `scan` returns."""

    splits: list[ScannedSplit]  # The leakiest first.
    skipped: list[SkippedFile]

    @property
    def passes(self) -> bool:
        return bool(self.splits) and not self.errors and all(split.passes for split in self.splits)

    @property
    def errors(self) -> list[SkippedFile]:
        return [skipped for skipped in self.skipped if skipped.is_error]

    def __repr__(self) -> str:
        failing = sum(not split.passes for split in self.splits)
        return f"<Scan: {len(self.splits)} tested, {failing} not certified, {len(self.skipped)} skipped>"


def scan_places(places: list[Path], out: Path | None, caller: Caller) -> Scanned:
    """Test every split that is found. With `out`, write each one's certificate there; nothing else is written."""
    if out and out.exists() and not out.is_dir():
        raise FloorGateError(f"{out} is a file. Name a folder for the certificates.")
    reader = _Reader(places or [Path()], caller)
    test = partial(_tested, with_filter=out is not None)
    if caller.is_command:  # Other processes would import a user's script again, so only the command starts them.
        tested = map_on_cores(test, reader.fits(), Fit.is_small)
    else:
        tested = ((fit, test(fit)) for fit in reader.fits())
    splits, shared, overlap = [], SharedRows(), TrainingOverlap()
    for fit, outcome in tested:
        shared.add(fit.split)
        if isinstance(outcome, str):
            reader.skipped.append(SkippedFile(fit.declaration.files[0], outcome, is_error=True))
            continue
        overlap.add(fit.split, fit.source.shards[0].path)
        report = SplitReport(Identity.of(fit.source), outcome)
        if out:
            path = out / f"{file_stem(report.name)}.certificate.json"
            write_document(issue(outcome.result, fit.source, fit.source.named_from(out), None), path)
            report = replace(report, written=Written(certificate=str(path)))
        splits.append(ScannedSplit(report, fit.keys, fit.untested))
    remarks, seen = shared.remarks(), overlap.shares()
    splits = [_with_shared_rows(split, remarks.get(split.name, []), seen.get(split.name)) for split in splits]
    return Scanned(sorted(splits, key=_leakiest_first), sorted(reader.skipped, key=lambda skipped: skipped.file))


def _with_shared_rows(split: ScannedSplit, remarks: list[Remark], seen: Seen | None) -> ScannedSplit:
    """Add what a split has in common with the others, and with those for training."""
    if seen:
        split = replace(split, seen_in_training=seen.whole, partly_in_training=seen.partly)
    if seen and seen.partly:
        rows = plural(round(seen.partly * split.result.groups), "row")
        message = f"A training split has a sentence of {rows} of it, though not the whole row."
        remarks = [*remarks, Remark(code="shared_sentences", message=message)]
    return replace(split, report=split.report.with_remarks(remarks))


def _tested(fit: Fit, *, with_filter: bool) -> Explanation | str:
    """Test a split. An error is returned as its message, since this may run in another process."""
    try:
        analysis = analyse(fit.declaration, fit.split, with_filter=with_filter)
        found = with_advice(explain(analysis, by_stratum=True), analysis, fit.source)
    except FloorGateError as error:
        return str(error).rstrip(".")
    if has_stray_labels(found.remarks) and "source_below_floor" in found.result.reasons:
        return found.model_copy(update={"outlook": "Correct the mistyped labels first, since each counts as a class."})
    return found


def has_stray_labels(remarks: list[Remark]) -> bool:
    """Say whether mistyped labels count as classes, because no `ignore` leaves them out."""
    codes = {remark.code for remark in remarks}
    return "stray_labels" in codes and "ignored_rows" not in codes


def _leakiest_first(split: ScannedSplit) -> tuple[bool, float, str]:
    """Order splits by the blind score's gain over chance. That may be luck, so proven leaks come first."""
    blind = split.result.blind_score
    gain = (blind.score - blind.chance) / (1 - blind.chance) if blind and blind.chance < 1 else 0
    return not split.leaks, -gain, split.name


class _Reader:
    """Reads the splits one after another: as a config declares them, or else as they are guessed."""

    def __init__(self, places: list[Path], caller: Caller) -> None:
        self._places = [place for place in places if not Address.of(place)]
        self._addresses = [address for place in dict.fromkeys(places) if (address := Address.of(place))]
        self._caller, self._store = caller, Folder(Path.cwd())
        self._names: set[str] = set()  # Those that are taken, in lower case.
        self.skipped: list[SkippedFile] = []

    def fits(self) -> Iterator[Fit]:
        """Yield each split that can be read, with `files` among its keys. The others are added to `skipped`."""
        files = data_files(self._places, ignored_too=True)
        declared = list(self._declared(files))
        covered = self._files_of(declared)
        others = find_candidates(self._store, [file.as_posix() for file in files if file.resolve() not in covered])
        yield from self._read(self._store, declared, others, [place.as_posix() for place in self._places])
        for address in self._addresses:
            store = self._caller.hub.store(address)
            declared, others, too_large = fetch_for_scan(store, address.path)
            self.skipped += [SkippedFile(file, reason, is_error=True) for file, reason in too_large.items()]
            declared = [self._for_scanning(split, address.repository) for split in declared]
            yield from self._read(store, declared, others, [address.path])

    def _read(
        self, store: Store, declared: list[Declaration], others: list[Candidate], named: list[str]
    ) -> Iterator[Fit]:
        spelt = store.address_of if isinstance(store, HubStore) else str
        for declaration in declared:
            files = list(map(spelt, declaration.files))
            try:
                fit = read_declared(load_source(declaration, store))
            except FloorGateError as error:
                self.skipped.append(SkippedFile(files[0], str(error).rstrip("."), is_error=True))
                continue
            keys = {key: value for key, value in fit.keys.items() if key != "method"}
            keys |= declaration.model_dump(include={*FILE_KEYS, "private"}, exclude_defaults=True)
            yield self._for_testing(fit.with_origins(fit.source.origins), keys | {"files": files})
        for candidate, guess in Survey(store, self._names, named, self._caller.progress).of(others):
            files = list(map(spelt, candidate.patterns))
            if guess.fit:
                fit = guess.fit.with_origins(origins_around(store, candidate.paths[0]))
                yield self._for_testing(fit, {"files": files, **fit.keys})
            else:
                self.skipped += [SkippedFile(file, guess.doubt, guess.offers, guess.is_error) for file in files]

    def _for_testing(self, fit: Fit, keys: Keys) -> Fit:
        self._caller.progress(f"testing {fit.declaration.name}")
        return replace(fit.without_tables(), keys=keys)

    def _for_scanning(self, split: Declaration, prefix: str) -> Declaration:
        """Give a declared split the default method, and put `prefix` before its name if that is taken."""
        name = split.name
        while name.casefold() in self._names:
            name = f"{prefix}-{name}"
        self._names.add(name.casefold())
        return split.model_copy(update={"name": name, "method": DEFAULT_METHOD})

    def _declared(self, files: list[Path]) -> Iterator[Declaration]:
        """Yield the splits that hold any of these files, from the configs around them."""
        found = {file.resolve() for file in files}
        for root, config in self._configs(files):
            for split in config.splits:
                paths = {key: [path_from(self._store.root, root / p) for p in getattr(split, key)] for key in FILE_KEYS}
                moved = split.model_copy(update=paths)
                if found & self._files_of([moved]):
                    yield self._for_scanning(moved, root.name)

    def _configs(self, files: list[Path]) -> list[tuple[Path, Config]]:
        """Return the configs around the files, with their roots.

        One that cannot be read is an error, since it may declare a split as private.
        """
        above = {folder for file in files for folder in file.parents}
        starts = [place if place.is_dir() else place.parent for place in self._places]
        starts += sorted(f for f in above if any(map(f.is_relative_to, starts)) and (f / CONFIG_NAME).is_file())
        projects = (Project.locate(start=folder) for folder in dict.fromkeys(starts))
        configs = {(p.root, config.path): (p.root, config) for p in projects if (config := p.config())}
        return list(configs.values())

    def _files_of(self, splits: list[Declaration]) -> set[Path]:
        return {Path(path).resolve() for path in declared_files(splits, self._store)}

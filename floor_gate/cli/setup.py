"""The `init` and `accept` commands, which write the config."""

from __future__ import annotations

import argparse
import posixpath
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from floor_gate.cli.output import emit
from floor_gate.cli.stderr import ProgressLine, clear_progress, say
from floor_gate.config.declaration import Accept
from floor_gate.config.names import CONFIG_NAME, PYPROJECT
from floor_gate.decoding import decode
from floor_gate.errors import FloorGateError, listing, quote
from floor_gate.findings.report import SplitReport
from floor_gate.fixing.accept import offer_for, record_accepts
from floor_gate.gate.policy import today
from floor_gate.onboarding import wiring
from floor_gate.onboarding.discover import Candidate, find_candidates
from floor_gate.onboarding.guess import Guess, Keys
from floor_gate.onboarding.init import Entry, Setup
from floor_gate.opening import as_flags
from floor_gate.reports.blocks import Block, Heading, Line, Title
from floor_gate.reports.narrative import size_of
from floor_gate.sources.project import Project
from floor_gate.sources.source import load_source
from floor_gate.sources.stores import read_if_present
from floor_gate.splits.load import read_split
from floor_gate.storage import replace_file


@dataclass(frozen=True)
class _Questions:
    interactive: bool
    accepting: bool

    def choose(self, candidate: Candidate, guess: Guess) -> Keys | None:
        if not (self.interactive and guess.readings):
            return None
        say(f"{candidate.patterns[0]}: {guess.doubt}.")
        readings = guess.readings
        for number, keys in enumerate(readings, 1):
            say(f"  {number}. {as_flags(keys)}")
        numbered = {str(number): keys for number, keys in enumerate(readings, 1)}
        while (answer := _ask("Which is right? Enter leaves it out: ")) and answer not in numbered:
            say(f"Type a number from 1 to {len(readings)}.")
        return numbered.get(answer)

    def accepts(self, report: SplitReport) -> bool:
        if not (self.interactive and self.accepting):
            return self.accepting
        say(f"{report.name} would be blocked today. {_faults(report)}")
        return not _ask("Accept that, so that only new faults block? [Y/n] ").lower().startswith("n")


def init(options: argparse.Namespace) -> int:
    if bool(options.repo) != bool(options.rev):
        raise FloorGateError("--repo and --rev go together. Give both, or neither.")
    project = Project.locate(options.config)
    config, store = project.config(), project.disk
    splits = config.splits if config else []
    path = config.path if config else project.config_path or CONFIG_NAME
    covered = {
        file for split in splits for pattern in split.files + split.side_patterns for file in store.match(pattern)
    }
    candidates = find_candidates(project, options.paths, covered)
    if not candidates and not splits:
        raise FloorGateError("Found no CSV, TSV, JSON, Parquet, Arrow or xlsx file. Name one: floor-gate init PATH.")
    before = read_if_present(store, path)
    decoded = decode(before or b"", path)
    questions = _Questions(sys.stdin.isatty() and not options.yes, not options.no_accept)
    setup = Setup(store, path, decoded.text, {split.name.casefold() for split in splits}, questions, ProgressLine())
    entries = list(setup.add(candidates))
    done = [f"{path} needs no change."]
    if setup.text != decoded.text:
        if read_if_present(store, path) != before:
            raise FloorGateError(f"{path} changed while init was running, so it was left alone. Run init again.")
        replace_file(project.root / path, decoded.encode(setup.text))
        done = [f"{'Added to' if before else 'Wrote'} {path}."]
    origin = wiring.Origin(options.repo, options.rev) if options.repo else wiring.Origin.installed()
    elsewhere = None if path in (CONFIG_NAME, PYPROJECT) else posixpath.normpath(path)
    for skipped, add in ((options.no_hook, wiring.add_hook), (options.no_workflow, wiring.add_workflow)):
        done += [] if skipped else [add(project.root, origin, elsewhere)]
    blocks = [block for entry in entries for block in _entry_blocks(entry, path)]
    blocks += [Heading("Done"), *map(Line, done)]
    if not options.no_hook:
        blocks.append(Line("If pre-commit is not yet on in this clone, turn it on:", command="pre-commit install"))
    listed = [entry.keys | {"error": entry.problem or None, "accepted": bool(entry.accept)} for entry in entries]
    emit(options.format, blocks, {"splits": listed, "done": done})
    return 0


def accept(options: argparse.Namespace) -> int:
    if bool(options.splits) == options.all or not options.reason.strip():
        raise FloorGateError("Name the splits to accept or pass --all, and say why with --reason.")
    project, progress = Project.locate(options.config), ProgressLine()
    config = project.require_config()
    accepts: dict[str, Accept] = {}
    blocks: list[Block] = []
    entries: list[dict[str, object]] = []
    for keys in list(map(config.require, options.splits)) or config.splits:
        # Renewing keeps a date that is still to come.
        earlier = keys.accept and keys.accept.expires
        expires = options.expires or (earlier if earlier and earlier >= today() else None)
        try:
            offer = offer_for(keys, read_split(load_source(keys, project.disk)), options.reason, expires, progress)
        except FloorGateError as error:
            say(f"error: {error}")
            entries.append({"name": keys.name, "error": str(error)})
            continue
        entries.append({"name": keys.name, "accept": offer.accept and offer.accept.model_dump(mode="json")})
        if offer.accept is None:
            blocks += [Title(keys.name, "CERTIFIED", "good"), Line("It passes, so there is nothing to accept.")]
            continue
        accepts[keys.name] = offer.accept
        blocks += [Title(keys.name, "ACCEPTED", "warn"), Line(_faults(offer.report))]
        if caps := listing((f"{probe} {cap:g}" for probe, cap in offer.accept.cues.items()), 20):
            blocks.append(Line(f"The gate now blocks a probe that fails above its cap (* is any other): {caps}."))
            blocks.append(Line("No cap covers a giveaway word that a change adds to a committed split."))
    if accepts:
        record_accepts(project, config.path, accepts)
        blocks.append(
            Line(f"Updated {config.path}: `git add` it. Merge it before any pull request that needs it.", "quiet")
        )
    emit(options.format, blocks, {"splits": entries})
    return 2 if any("error" in entry for entry in entries) else 0


def _entry_blocks(entry: Entry, config_path: str) -> Iterator[Block]:
    reading = as_flags({key: value for key, value in entry.keys.items() if key not in ("name", "files")})
    files = entry.keys["files"]
    facts = listing([files] if isinstance(files, str) else files, 2)
    if entry.report is None or entry.report.result is None:
        yield Title(entry.keys["name"], "LEFT OUT", "warn", facts)
        yield Line(f"Not sure how to read it: {entry.problem}")
        yield Line(f"It is commented out in {config_path}. Mend it there if it is a benchmark.")
        return
    result = entry.report.result
    tag = "CERTIFIED" if result.passes else "ACCEPTED" if entry.accept else "WILL BE BLOCKED"
    yield Title(entry.keys["name"], tag, "good" if result.passes else "warn", f"{facts}, {size_of(result)}")
    yield Line(f"Read as: {reading}")
    yield from (Line(f"  {role}: {quote(text, 90)}", "quiet") for role, text in entry.item)
    if not result.passes:
        yield Line(
            _faults(entry.report) + " An `accept` entry lets that through, and blocks new faults." * bool(entry.accept)
        )


def _faults(report: SplitReport) -> str:
    repeats = "It has too many repeats." if report.result and report.result.too_repetitive else None
    return " ".join(filter(None, [report.outlook, repeats, *(finding.summary for finding in report.findings[:1])]))


def _ask(question: str) -> str:
    clear_progress()
    sys.stderr.write(question)
    sys.stderr.flush()
    return sys.stdin.readline().strip()

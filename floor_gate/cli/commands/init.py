"""The `init` command."""

from __future__ import annotations

import argparse
import posixpath
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from floor_gate.base.decoding import decode
from floor_gate.base.errors import FloorGateError
from floor_gate.base.storage import replace_file
from floor_gate.base.text import listing, quote
from floor_gate.cli.flags import add_config
from floor_gate.cli.output import emit
from floor_gate.cli.stderr import ProgressLine, clear_progress, say
from floor_gate.config.names import CONFIG_NAME, PYPROJECT
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.stores import read_if_present
from floor_gate.findings.report import Examination
from floor_gate.onboarding import wiring
from floor_gate.onboarding.discover import Candidate, find_candidates
from floor_gate.onboarding.guess import Guess, Keys
from floor_gate.onboarding.init import Setup, SplitEntry
from floor_gate.onboarding.opening import as_flags
from floor_gate.reports.blocks import Block, Heading, Line, Title
from floor_gate.reports.narrative import faults_in_brief, size_of


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or folders; default: all")
    parser.add_argument("-y", "--yes", action="store_true", help="ask nothing, as when there is no terminal")
    parser.add_argument("--no-accept", action="store_true", help="do not accept the faults that splits have today")
    parser.add_argument("--no-hook", action="store_true", help="leave the pre-commit config alone")
    parser.add_argument("--no-workflow", action="store_true", help="write no workflow")
    parser.add_argument("--repo", metavar="URL", help="floor-gate's git URL, for the hook and the workflow")
    parser.add_argument("--rev", help="the tag or commit of --repo to pin")


def run(options: argparse.Namespace) -> int:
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
    origin = wiring.ToolSource(options.repo, options.rev) if options.repo else wiring.ToolSource.installed()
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

    def accepts(self, name: str, examination: Examination) -> bool:
        if not (self.interactive and self.accepting):
            return self.accepting
        say(f"{name} would be blocked today. {faults_in_brief(examination)}")
        return not _ask("Accept that, so that only new faults block? [Y/n] ").lower().startswith("n")


def _entry_blocks(entry: SplitEntry, config_path: str) -> Iterator[Block]:
    reading = as_flags({key: value for key, value in entry.keys.items() if key not in ("name", "files")})
    files = entry.keys["files"]
    facts = listing([files] if isinstance(files, str) else files, 2)
    if entry.examination is None:
        yield Title(entry.keys["name"], "LEFT OUT", "warn", facts)
        yield Line(f"Not sure how to read it: {entry.problem}")
        yield Line(f"It is commented out in {config_path}. Mend it there if it is a benchmark.")
        return
    result = entry.examination.result
    tag = "CERTIFIED" if result.passes else "ACCEPTED" if entry.accept else "WILL BE BLOCKED"
    yield Title(entry.keys["name"], tag, "good" if result.passes else "warn", f"{facts}, {size_of(result)}")
    yield Line(f"Read as: {reading}")
    yield from (Line(f"  {role}: {quote(text, 90)}", "quiet") for role, text in entry.item)
    if not result.passes:
        waiver = " An `accept` entry lets that through, and blocks new faults." if entry.accept else ""
        yield Line(faults_in_brief(entry.examination) + waiver)


def _ask(question: str) -> str:
    clear_progress()
    sys.stderr.write(question)
    sys.stderr.flush()
    return sys.stdin.readline().strip()

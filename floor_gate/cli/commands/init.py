"""The `init` command."""

from __future__ import annotations

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

from floor_gate.cli.flags import add_config
from floor_gate.cli.output import emit
from floor_gate.cli.stderr import ProgressLine, clear_progress, say, warn
from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import listing
from floor_gate.data.sources.project import Project
from floor_gate.discover.columns.fit import Guess, Keys
from floor_gate.discover.init import InitOptions, set_up
from floor_gate.discover.opening import as_flags
from floor_gate.discover.tool_source import ToolSource
from floor_gate.explain.model import Explanation
from floor_gate.render.narrative import faults_in_brief
from floor_gate.render.setup import setup_blocks, setup_json


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or folders; default: all")
    parser.add_argument("-y", "--yes", action="store_true", help="ask nothing, as when there is no terminal")
    parser.add_argument("--no-accept", action="store_true", help="do not accept the faults that splits have today")
    parser.add_argument("--no-hook", action="store_true", help="leave the pre-commit config alone")
    parser.add_argument("--no-install", action="store_true", help="add the hook, but do not run `pre-commit install`")
    parser.add_argument("--no-workflow", action="store_true", help="write no workflow")
    parser.add_argument("--repo", metavar="URL", help="floor-gate's git URL, for the hook and the workflow")
    parser.add_argument("--rev", help="the tag or commit of --repo to pin")


def run(options: argparse.Namespace) -> int:
    if bool(options.repo) != bool(options.rev):
        raise FloorGateError("--repo and --rev go together. Give both, or neither.")
    origin = ToolSource.named(options.repo, options.rev) if options.repo else ToolSource.installed()
    wishes = InitOptions(options.paths, not options.no_hook, not options.no_workflow, origin)
    questions = _Questions(sys.stdin.isatty() and not options.yes, not options.no_accept, not options.no_install)
    setup = set_up(Project.locate(options.config), wishes, questions, ProgressLine())
    for name, remarks in setup.earlier.items():
        warn(remarks, name)
    for entry in setup.entries:
        warn(entry.remarks, entry.keys["name"])
    emit(options.format, setup_blocks(setup), setup_json(setup))
    if setup.unread:
        say(f"error: {listing(setup.unread, 5)} could not be read. Mend that, and run `floor-gate init` again.")
        return 2
    return 0


@dataclass(frozen=True)
class _Questions:
    """Asks at the terminal. Without one, the flags give the answers."""

    interactive: bool
    accepting: bool
    installing: bool

    def choose(self, file: str, unsure: Guess) -> Keys | None:
        if not (self.interactive and unsure.offers):
            return None
        say(f"{file}: {unsure.doubt}.")
        numbered = {str(number): keys for number, keys in enumerate(unsure.offers, 1)}
        for number, keys in numbered.items():
            say(f"  {number}. {as_flags(keys)}")
        while (answer := _ask("Which is right? Enter leaves it out: ")) and answer not in numbered:
            say(f"Type a number from 1 to {len(numbered)}.")
        return numbered.get(answer)

    def accepts(self, name: str, explanation: Explanation) -> bool:
        if not (self.interactive and self.accepting):
            return self.accepting
        say(f"{name} would be blocked today. {faults_in_brief(explanation)}")
        return _agrees("Accept that, so that only new faults block?")

    def installs_hook(self) -> bool:
        if not (self.interactive and self.installing):
            return self.installing
        return _agrees("Turn the hook on in this clone, with `pre-commit install`?")


def _agrees(question: str) -> bool:
    return not _ask(f"{question} [Y/n] ").lower().startswith("n")


def _ask(question: str) -> str:
    clear_progress()
    sys.stderr.write(question)
    sys.stderr.flush()
    return sys.stdin.readline().strip()

"""The table of commands, and the parser for the one that is asked for."""

from __future__ import annotations

import argparse
import importlib
from collections.abc import Sequence
from typing import NoReturn

from floor_gate.cli.flags import StoreOnce, with_plain_switches
from floor_gate.core.errors import FloorGateError
from floor_gate.version import __version__

# The commands, grouped by job. Each is a file in `commands/`.
COMMANDS = {
    "Test a benchmark": {
        "scan": "Find the benchmarks in a folder and test them, with no set-up.",
        "certify": "Test splits and write their certificates.",
        "report": "Write a page that shows what leaks, or a worklist of the texts to edit.",
    },
    "Guard a repository": {
        "init": "Find the data, and write the config, the hook and a workflow.",
        "check": "The gate: test the splits that changed, and say whether they may go in.",
        "accept": "Record today's faults as the most that the gate lets through.",
    },
    "Mend a split": {
        "fix": "Write a copy with every row kept and the cues mended.",
        "repair": "Write the largest subset that it can find that passes.",
    },
    "Certificates": {
        "verify": "Check that a certificate is genuine, current and a pass.",
        "keygen": "Make a key pair: PATH and PATH.pub.",
        "sign": "Replay a certificate, then add a signature.",
        "export": "Print a certificate in a form that other tools read.",
        "badge": "Make a README badge from a certificate.",
    },
    "Research": {
        "audit": "Measure how far six readable features predict the labels.",
        "prune": "Find a large subset of pairs that the audit cannot read.",
        "compare": "Say whether a model leans on the surface, or a detector beats it.",
    },
}
_EXIT_CODES = "Exit codes: 0 pass; 1 blocked, not certified or not verified; 2 unusable input; 3 a bug."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise FloorGateError(f"{message}. See `{self.prog} --help`.")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    jobs = {name: job for group in COMMANDS.values() for name, job in group.items()}
    name = _top_parser(list(jobs)).parse_args(arguments[:1]).command
    command = importlib.import_module(f"floor_gate.cli.commands.{name}")
    parser = _Parser(prog=f"floor-gate {name}", description=jobs[name], allow_abbrev=False)
    parser.set_defaults(run=command.run, format="text")
    parser.register("action", None, StoreOnce)
    command.add_flags(parser)
    return parser.parse_args(with_plain_switches(arguments[1:]))


def _top_parser(names: list[str]) -> _Parser:
    groups = [
        "\n".join([f"{title}:", *(f"  {name:<10}{job}" for name, job in group.items())])
        for title, group in COMMANDS.items()
    ]
    parser = _Parser(
        prog="floor-gate",
        description="Block a benchmark change when its labels can be read from the surface of the text.",
        epilog="\n\n".join([*groups, _EXIT_CODES]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"floor-gate {__version__}")
    parser.add_argument("command", choices=names, metavar="COMMAND", help="one of those below; each has its own --help")
    return parser

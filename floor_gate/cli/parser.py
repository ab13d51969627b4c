"""The commands and their flags."""

from __future__ import annotations

import argparse
import datetime
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn, get_args, get_origin

from floor_gate.config.declaration import Declaration
from floor_gate.errors import FloorGateError
from floor_gate.results import Method
from floor_gate.version import __version__

STRATEGIES = ("balance", "published", "confidence", "hybrid", "fixed-prefix", "aflite")
# The policy keys mean nothing outside `check`, which reads them from the config alone.
SPLIT_KEYS = [key for key in Declaration.model_fields if key not in ("accept", "enforce")]
_SOURCE = "a split's name in the config, or a file (a quoted glob makes its files one split)"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise FloorGateError(f"{message}. See `{self.prog} --help`.")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="floor-gate",
        description="Block a benchmark change when its labels can be read from the surface of the text.",
        epilog="Exit codes: 0 pass; 1 blocked, not certified or not verified; 2 unusable input; 3 a bug.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"floor-gate {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for add in (_gate_commands, _split_commands, _certificate_commands, _audit_commands):
        add(commands)
    return parser.parse_args(_with_plain_switches(arguments))


def split_keys(options: argparse.Namespace) -> dict[str, Any]:
    """The keys that were given as flags."""
    keys = {key: value for key in SPLIT_KEYS if (value := getattr(options, key, None)) is not None}
    for key in keys.keys() & {"where", "words"}:
        table: dict[str, list[str]] = {}
        for name, value in keys[key]:
            table.setdefault(name, []).extend(value.split(",") if key == "words" else [value])
        keys[key] = table
    return keys


def _command(commands: Any, name: str, handler: str, job: str, *, prints: bool = True) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, help=job, description=job, allow_abbrev=False)
    parser.set_defaults(handler=handler, format="text")
    if prints:
        parser.add_argument("--format", choices=("text", "json", "markdown", "github"))
        parser.add_argument("--config", type=Path, metavar="FILE", help="default: the nearest floor-gate.toml")
    return parser


def _reads_splits(parser: argparse.ArgumentParser, count: str | int) -> None:
    every = "; default: every split of the config" if count == "*" else ""
    parser.add_argument("sources", nargs=count, metavar="SOURCE", help=_SOURCE + every)
    group = parser.add_argument_group("a split's keys, as in the config; repeat a flag to give a list")
    for key in SPLIT_KEYS:
        field = Declaration.model_fields[key]
        kinds: dict[object, dict[str, Any]] = {
            bool: {"action": argparse.BooleanOptionalAction},
            list: {"action": "append", "metavar": "VALUE"},
            dict: {"action": "append", "type": _assignment, "metavar": "NAME=VALUE"},
        }
        settings = kinds.get(get_origin(field.annotation) or field.annotation, {"metavar": "VALUE"})
        special: dict[str, dict[str, Any]] = {
            "method": {"choices": get_args(Method)},
            "key_base": {"type": int, "choices": (0, 1)},
        }
        group.add_argument(f"--{key.replace('_', '-')}", help=field.description, **special.get(key, settings))


def _signs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--signing-key", type=Path, metavar="FILE", help="default: PEM text in FLOOR_GATE_SIGNING_KEY")


def _gate_commands(commands: Any) -> None:
    init = _command(commands, "init", "setup:init", "Find the data, and write the config, the hook and a workflow.")
    init.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or folders; default: all")
    init.add_argument("-y", "--yes", action="store_true", help="ask nothing, as when there is no terminal")
    init.add_argument("--no-accept", action="store_true", help="do not accept the faults that splits have today")
    init.add_argument("--no-hook", action="store_true", help="leave the pre-commit config alone")
    init.add_argument("--no-workflow", action="store_true", help="write no workflow")
    init.add_argument("--repo", metavar="URL", help="floor-gate's git URL, for the hook and the workflow")
    init.add_argument("--rev", help="the tag or commit of --repo to pin")

    check = _command(commands, "check", "check:check", "The gate: test the changed splits and apply the policy.")
    scope = check.add_mutually_exclusive_group()
    scope.add_argument("--staged", action="store_true", help="what the next commit holds (default: the work tree)")
    scope.add_argument("--base", metavar="REF", help="what changed since REF, judged by REF's config")
    scope.add_argument("--all", action="store_true", help="every split, changed or not")
    scope.add_argument("--hook", action="store_true", help="take the scope from pre-commit's environment")
    scope.add_argument("--workflow", action="store_true", help="take the scope from the GitHub Actions event")
    check.add_argument("--shard", type=_shard, default=(1, 1), metavar="I/N", help="only part I of N, from 1")
    check.add_argument("--out", type=Path, metavar="DIR", help="write the certificates, badges and report page here")
    check.add_argument("--override", metavar="REASON", help="let blocked splits through (or FLOOR_GATE_OVERRIDE)")
    check.add_argument("--no-cache", action="store_true", help="neither read nor write cached results")
    _signs(check)

    accept = _command(
        commands, "accept", "setup:accept", "Record today's faults as the most that the gate lets through."
    )
    accept.add_argument("splits", nargs="*", metavar="SPLIT")
    accept.add_argument("--all", action="store_true", help="every split that fails")
    accept.add_argument("--reason", required=True, metavar="TEXT", help="why, for whoever reads the config")
    accept.add_argument("--expires", type=datetime.date.fromisoformat, metavar="YYYY-MM-DD")


def _split_commands(commands: Any) -> None:
    certify = _command(commands, "certify", "splits:certify", "Test splits and write their certificates.")
    certify.add_argument("--out", type=Path, metavar="PATH", help="default: certificate.json; a folder for several")
    _signs(certify)
    _reads_splits(certify, "*")

    report = _command(commands, "report", "splits:report", "Write one HTML page that shows what leaks and where.")
    report.add_argument("--out", type=Path, default=Path("report.html"), metavar="FILE.html")
    _reads_splits(report, "*")

    repair = _command(commands, "repair", "tools:repair", "Write the largest certifiable subset that can be found.")
    repair.add_argument("--out", type=Path, required=True, metavar="FILE", help="a folder, for several shards")
    _writes_subset(repair)
    _signs(repair)
    _reads_splits(repair, 1)


def _writes_subset(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ids-only", action="store_true", help="write only the kept row numbers, from 0")
    parser.add_argument("--models", type=Path, metavar="FILE", help="0 or 1 by row and model, for rank fidelity")


def _certificate_commands(commands: Any) -> None:
    verify = _command(
        commands, "verify", "verifying:verify", "Check that a certificate is genuine, current and a pass."
    )
    verify.add_argument("certificates", nargs="*", type=Path, metavar="CERTIFICATE")
    verify.add_argument("--trust", type=Path, action="append", metavar="KEY", help="default: the config's trusted_keys")
    verify.add_argument("--replay", action="store_true", help="run the method again even if a trusted key signed")
    verify.add_argument("--any-status", action="store_true", help="do not require CERTIFIED")
    verify.add_argument("--no-data", action="store_true", help="do not read the data; needs a trusted key")
    verify.add_argument("--hook", action="store_true", help="the committed certificates that a change affects")

    keygen = _command(commands, "keygen", "certificates:keygen", "Make a key pair: PATH and PATH.pub.", prints=False)
    keygen.add_argument("--out", type=Path, required=True, metavar="PATH")
    sign = _command(commands, "sign", "verifying:sign", "Replay a certificate, then add a signature.")
    _signs(sign)
    export = _command(
        commands, "export", "certificates:export", "Print a signed certificate as a DSSE envelope.", prints=False
    )
    badge = _command(commands, "badge", "certificates:badge", "Make a README badge from a certificate.", prints=False)
    badge.add_argument("--out", type=Path, metavar="FILE.svg", help="default: standard output")
    for parser in (sign, export, badge):
        parser.add_argument("certificate", type=Path, metavar="CERTIFICATE")
    for parser in (verify, sign):
        parser.add_argument("--data", type=Path, metavar="PATH", help="the data file or its folder, if it has moved")


def _audit_commands(commands: Any) -> None:
    audit = _command(commands, "audit", "tools:audit", "Measure how far six readable features predict the labels.")
    prune = _command(commands, "prune", "tools:prune", "Find a large subset of pairs that the audit cannot read.")
    prune.add_argument("--out", type=Path, metavar="FILE", help="the subset in the source's format, or FILE.html")
    prune.add_argument("--plot", type=Path, metavar="FILE.html", help="a page of plots as well as the subset")
    prune.add_argument("--strategy", choices=STRATEGIES, default=STRATEGIES[0])
    prune.add_argument("--theta", type=_auc, default=0.53, help="the largest AUC to leave (default: 0.53)")
    prune.add_argument("--keep", type=int, metavar="N", help="cut to N pairs instead; aflite needs this")
    prune.add_argument("--sweep", action="store_true", help="also try each theta from 0.51 to 0.60")
    _writes_subset(prune)
    compare = _command(commands, "compare", "tools:compare", "Say whether a detector beats the surface.")
    compare.add_argument("--scores", action="append", required=True, metavar="COLUMN", help="high means label 1")
    compare.add_argument("--invert", action="store_true", help="high scores mean label 0")
    compare.add_argument("--no-reader", action="store_true", help="skip the reader even if it is installed")
    for parser in (audit, prune, compare):
        parser.add_argument("--reader", nargs="?", const="", metavar="MODEL", help="a Hugging Face name or a folder")
        _reads_splits(parser, "*" if parser is audit else 1)
    for parser in (audit, compare):
        parser.add_argument("--out", type=Path, metavar="FILE.html", help="write a page with plots")


def _with_plain_switches(arguments: Sequence[str]) -> list[str]:
    """Take `--header false`, which mirrors the config, as `--no-header`."""

    def switch(found: re.Match[str]) -> str:
        return f"--{found[1]}" if found[2].lower() == "true" else f"--no-{found[1]}"

    pattern = r"(?<![^\0])--(header|shuffled|private)[=\0]((?i:true|false))(?![^\0])"
    return re.sub(pattern, switch, "\0".join(arguments)).split("\0") if arguments else []


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write it as NAME=VALUE")
    return name, value


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError("write it as I/N, with I from 1 to N, such as 2/4")
    return int(found[1]), int(found[2])


def _auc(text: str) -> float:
    if not re.fullmatch(r"0?\.[5-9][0-9]*|1(\.0*)?", text):
        raise argparse.ArgumentTypeError("give an AUC from 0.5 to 1")
    return float(text)

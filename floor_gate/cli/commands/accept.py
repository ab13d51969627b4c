"""The `accept` command."""

from __future__ import annotations

import argparse
import datetime

from floor_gate.base.errors import FloorGateError
from floor_gate.base.text import listing
from floor_gate.cli.flags import add_config
from floor_gate.cli.output import emit
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.config.policy import Accept
from floor_gate.data.load import read_split
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import load_source
from floor_gate.fixing.accept import offer_for, record_accepts
from floor_gate.gating.policy import today
from floor_gate.reports.blocks import Block, Line, Title
from floor_gate.reports.narrative import faults_in_brief


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("splits", nargs="*", metavar="SPLIT")
    parser.add_argument("--all", action="store_true", help="every split that fails")
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why, for whoever reads the config")
    parser.add_argument("--expires", type=datetime.date.fromisoformat, metavar="YYYY-MM-DD")


def run(options: argparse.Namespace) -> int:
    if bool(options.splits) == options.all or not options.reason.strip():
        raise FloorGateError("Name the splits to accept or pass --all, and say why with --reason.")
    project, progress = Project.locate(options.config), ProgressLine()
    config = project.require_config()
    accepts: dict[str, Accept] = {}
    blocks: list[Block] = []
    entries: list[dict[str, object]] = []
    for declaration in list(map(config.require, options.splits)) or config.splits:
        # Renewing keeps a date that is still to come.
        earlier = declaration.accept and declaration.accept.expires
        expires = options.expires or (earlier if earlier and earlier >= today() else None)
        try:
            offer = offer_for(
                declaration, read_split(load_source(declaration, project.disk)), options.reason, expires, progress
            )
        except FloorGateError as error:
            say(f"error: {error}")
            entries.append({"name": declaration.name, "error": str(error)})
            continue
        entries.append({"name": declaration.name, "accept": offer.accept and offer.accept.model_dump(mode="json")})
        if offer.accept is None:
            blocks += [Title(declaration.name, "CERTIFIED", "good"), Line("It passes, so there is nothing to accept.")]
            continue
        accepts[declaration.name] = offer.accept
        blocks += [Title(declaration.name, "ACCEPTED", "warn"), Line(faults_in_brief(offer.examination))]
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

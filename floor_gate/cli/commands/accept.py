"""The `accept` command."""

from __future__ import annotations

import argparse
import datetime

from floor_gate.base.errors import FloorGateError
from floor_gate.cli.flags import add_config
from floor_gate.cli.output import emit
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.data.sources.project import Project
from floor_gate.fixing.accept import Offer, accept_splits
from floor_gate.gating.check import CheckSettings, check
from floor_gate.gating.scope import uncommitted
from floor_gate.reports.blocks import Block, Line
from floor_gate.reports.setup import accept_blocks, still_blocked


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("splits", nargs="*", metavar="SPLIT", help="a split's name in the config")
    parser.add_argument("--all", action="store_true", help="every split that fails")
    parser.add_argument(
        "--reason", metavar="TEXT", help="why, for whoever reads the config; without it, only tighten and renew"
    )
    parser.add_argument("--expires", type=datetime.date.fromisoformat, metavar="YYYY-MM-DD", help="its last day")


def run(options: argparse.Namespace) -> int:
    if bool(options.splits) == options.all or (options.reason is not None and not options.reason.strip()):
        raise FloorGateError("Name the splits to accept or pass --all, and say why with --reason.")
    project = Project.locate(options.config)
    done = accept_splits(project, options.splits, options.reason, options.expires, ProgressLine())
    blocks: list[Block] = []
    entries: list[dict[str, object]] = []
    for name, offer in done.offers.items():
        if isinstance(offer, Offer):
            blocks += accept_blocks(name, offer)
            entries.append({"name": name, "accept": offer.accept and offer.accept.model_dump(mode="json")})
        else:
            say(f"error: {offer}")
            entries.append({"name": name, "error": str(offer)})
    if done.updated:
        advice = "Commit that. A pull request is judged by its base's config, so it counts once it is merged."
        blocks.append(Line(f"Updated {' and '.join(done.updated)}. {advice}", "quiet"))
    with_baseline = [name for name, offer in done.offers.items() if isinstance(offer, Offer) and offer.baseline]
    if with_baseline and project.repository:
        settings = CheckSettings(only=with_baseline, named_config=options.config)
        for report in check(project, uncommitted(project.repository), settings).reports:
            blocks += still_blocked(report)
    emit(options.format, blocks, {"splits": entries})
    return 0 if all(isinstance(offer, Offer) for offer in done.offers.values()) else 2

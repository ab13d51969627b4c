"""The `accept` command."""

from __future__ import annotations

import argparse
import datetime

from floor_gate.cli.commands.check import advise
from floor_gate.cli.flags import add_config
from floor_gate.cli.output import emit
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.core.errors import FloorGateError
from floor_gate.data.sources.project import Project
from floor_gate.gate.accept import Offer, accept_splits
from floor_gate.gate.runner import CheckOptions
from floor_gate.render.setup import accept_blocks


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
    check = CheckOptions(named_config=options.config, progress=ProgressLine(), advise=advise)
    done = accept_splits(Project.locate(options.config), options.splits, options.reason, options.expires, check)
    entries: list[dict[str, object]] = []
    for name, offer in done.offers.items():
        if isinstance(offer, Offer):
            entries.append({"name": name, "accept": offer.accept and offer.accept.model_dump(mode="json")})
            if offer.unlisted:
                entries[-1]["taken_in"] = {"rows": offer.unlisted, "cues": offer.their_cues}
        else:
            say(f"error: {offer}")
            entries.append({"name": name, "error": str(offer)})
    emit(options.format, accept_blocks(done), {"splits": entries} | ({"merged": done.merged} if done.merged else {}))
    return 0 if all(isinstance(offer, Offer) for offer in done.offers.values()) else 2

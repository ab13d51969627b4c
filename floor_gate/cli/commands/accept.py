"""The `accept` command."""

from __future__ import annotations

import argparse
import datetime
from collections.abc import Iterator

from floor_gate.base.errors import FloorGateError
from floor_gate.base.text import listing
from floor_gate.cli.flags import add_config
from floor_gate.cli.output import emit
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.data.sources.project import Project
from floor_gate.fixing.accept import Offer, accept_splits
from floor_gate.reports.blocks import Block, Line, Title
from floor_gate.reports.narrative import faults_in_brief


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("splits", nargs="*", metavar="SPLIT")
    parser.add_argument("--all", action="store_true", help="every split that fails")
    parser.add_argument(
        "--reason", metavar="TEXT", help="why, for whoever reads the config; without it, only tighten and renew"
    )
    parser.add_argument("--expires", type=datetime.date.fromisoformat, metavar="YYYY-MM-DD")


def run(options: argparse.Namespace) -> int:
    if bool(options.splits) == options.all or (options.reason is not None and not options.reason.strip()):
        raise FloorGateError("Name the splits to accept or pass --all, and say why with --reason.")
    done = accept_splits(
        Project.locate(options.config), options.splits, options.reason, options.expires, ProgressLine()
    )
    blocks: list[Block] = []
    entries: list[dict[str, object]] = []
    for name, offer in done.offers.items():
        if isinstance(offer, Offer):
            blocks += _described(name, offer)
            entries.append({"name": name, "accept": offer.accept and offer.accept.model_dump(mode="json")})
        else:
            say(f"error: {offer}")
            entries.append({"name": name, "error": str(offer)})
    if done.updated:
        advice = (
            f"Updated {' and '.join(done.updated)}: `git add` and merge that before any pull request that needs it."
        )
        blocks.append(Line(advice, "quiet"))
    emit(options.format, blocks, {"splits": entries})
    return 0 if all(isinstance(offer, Offer) for offer in done.offers.values()) else 2


def _described(name: str, offer: Offer) -> Iterator[Block]:
    if offer.accept is None:
        yield Title(name, "CERTIFIED", "good")
        yield Line(f"It passes, so {'its `accept` is removed' if offer.withdraws else 'there is nothing to accept'}.")
        return
    yield Title(name, "ACCEPTED", "warn")
    yield Line(faults_in_brief(offer.examination))
    if caps := listing((f"{probe} {cap:g}" for probe, cap in offer.accept.cues.items()), 20):
        yield Line(f"The gate now blocks a probe that fails above its cap (* is any other): {caps}.")
        if not offer.baseline:
            yield Line("No cap covers a giveaway word that a change adds to a committed split.")
    if offer.baseline:
        yield Line("Its baseline lists today's rows. Rows that are added later may not bring in a cue of their own.")

"""The `audit` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.api.arguments import reader_named
from floor_gate.api.research import audit, write_audit_page
from floor_gate.cli.flags import add_config, add_llm, add_reader, add_sources, keywords
from floor_gate.cli.one_split import read_and_warn
from floor_gate.cli.output import emit, warn_of_splits
from floor_gate.cli.sources import for_each_source
from floor_gate.cli.stderr import say
from floor_gate.discover.opening import OpenSplit
from floor_gate.gate.report import SplitReport
from floor_gate.render.json_output import split_json
from floor_gate.research.audit import Audit
from floor_gate.research.llm import llm_named
from floor_gate.research.report import audit_blocks


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add_reader(parser)
    parser.add_argument("--out", type=Path, metavar="FILE.html", help="write a page with plots")
    add_llm(parser)
    add_sources(parser, "*")


def run(options: argparse.Namespace) -> int:
    llm = llm_named(**keywords(llm_named, options))
    reader = reader_named(options.reader is not None and (options.reader or True))  # Loaded once for all splits.

    def work(opened: OpenSplit) -> Audit:
        read_and_warn(opened, *options.show or ())
        return audit(opened, reader=reader or False, llm=llm)

    outcomes = list(for_each_source(options, work))
    failures = [done for done in outcomes if isinstance(done, SplitReport)]
    audits = sorted((done for done in outcomes if isinstance(done, Audit)), key=lambda done: -done.auc)
    warn_of_splits(failures)
    blocks = list(audit_blocks(audits)) if audits else []
    entries = [done.model_dump(mode="json", exclude_none=True) for done in audits]
    if options.out and audits:
        write_audit_page(audits, options.out)
        say(f"Wrote {options.out}")
    emit(options.format, blocks, {"splits": [*entries, *map(split_json, failures)]})
    return 2 if failures else 0

"""The `repair` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.api.fix import repair
from floor_gate.cli.flags import add_base, add_config, add_signing_key, add_sources, add_subset, keywords
from floor_gate.cli.one_split import Output, read_and_warn, run_one
from floor_gate.discover.opening import OpenSplit
from floor_gate.fixing.subset.harness_ids import HARNESS_COLUMNS
from floor_gate.render.json_output import example_json, split_json
from floor_gate.render.repair import repair_blocks


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the subset; a folder for shards")
    add_base(parser)
    add_subset(parser)
    add_signing_key(parser)
    add_sources(parser, 1)


def run(options: argparse.Namespace) -> int:
    def work(opened: OpenSplit) -> Output:
        read_and_warn(opened, *(HARNESS_COLUMNS if options.ids_for or options.models else ()))
        done = repair(opened, **keywords(repair, options))
        report = done._to_render
        entry = split_json(report) | done.model_dump(
            mode="json", include={"repaired", "rows", "written", "kept_ids", "strata", "fidelity"}
        )
        entry |= {"rows_kept": len(done.kept_rows), "worth_rewriting": list(map(example_json, done.worth_rewriting))}
        if done.new_rows is not None:
            entry |= {"new_rows": len(done.new_rows), "new_rows_dropped": done.new_rows_dropped}
        return Output(list(repair_blocks(done, report)), entry, int(not done.repaired))

    return run_one(options, work, None)

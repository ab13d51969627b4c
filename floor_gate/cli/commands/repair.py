"""The `repair` command."""

from __future__ import annotations

import argparse
from pathlib import Path

from floor_gate.certificates.signing import signing_key
from floor_gate.cli.flags import add_base, add_config, add_signing_key, add_sources, add_subset
from floor_gate.cli.one_split import Output, check_out, read_and_warn, run_one
from floor_gate.cli.sources import NamedSplit
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.fixing.subset.harness_ids import refuse_unnamed_rows
from floor_gate.fixing.subset.repair import find_subset, refuse_used_outputs, repair_split
from floor_gate.fixing.target import read_base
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
    key, progress = signing_key(options.signing_key), ProgressLine()

    def work(chosen: NamedSplit) -> Output:
        source, only_ids = chosen.source, options.ids_only or bool(options.ids_for)
        check_out(source, options.out, only_ids)
        refuse_used_outputs(source, options.out, ids_only=only_ids)
        if options.ids_for:
            refuse_unnamed_rows(options.ids_for, source)
        base = read_base(source, options.base, options.config, progress)
        found = find_subset(source.declaration, read_and_warn(chosen), base, progress)
        done = repair_split(
            found,
            source,
            options.out,
            ids_only=only_ids,
            harness=options.ids_for,
            models=options.models,
            key=key,
            progress=progress,
        )
        if done.written and source.declaration.private:
            say("warning: the split is private, and these files give its labels away. Do not publish them.")
        report = chosen.described(found.target.explanation(), found.target.decision)
        entry = split_json(report) | done.model_dump(
            mode="json", include={"repaired", "rows", "written", "kept_ids", "strata", "fidelity"}
        )
        entry |= {"rows_kept": len(done.kept_rows), "worth_rewriting": list(map(example_json, done.worth_rewriting))}
        if done.new_rows is not None:
            entry |= {"new_rows": len(done.new_rows), "new_rows_dropped": done.new_rows_dropped}
        return Output(list(repair_blocks(done, report)), entry, int(not done.repaired))

    return run_one(options, work, None)

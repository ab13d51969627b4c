"""Running a command's work on each SOURCE, so that one bad split does not hide the others."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from floor_gate.base.errors import FloorGateError
from floor_gate.cli.split_flags import split_keys
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.data.load import shard_names
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.selection import name_of, select
from floor_gate.data.sources.source import Source
from floor_gate.findings.pipeline import analyse, examine
from floor_gate.findings.report import Examination, Identity, SplitReport
from floor_gate.onboarding.opening import as_flags, open_selection
from floor_gate.splits.quality import SharedRows
from floor_gate.splits.split import Split

Out = TypeVar("Out")


@dataclass(frozen=True)
class Chosen:
    source: Source
    read: Callable[[], Split]
    arguments: str  # What names this split to another command.
    config_arguments: str | None  # The same without flags, if the config declares it.

    def described(self, examination: Examination) -> SplitReport:
        return SplitReport(Identity.of(self.source, self.arguments, self.config_arguments), examination)


class Examiner:
    """Tests splits one after another, and then says which rows they share."""

    def __init__(self, *, detailed: bool) -> None:
        self._detailed, self._progress, self._shared = detailed, ProgressLine(), SharedRows()

    def __call__(self, chosen: Chosen) -> SplitReport:
        split = chosen.read()
        self._shared.add(split)
        return chosen.described(
            examine(analyse(chosen.source.declaration, split, self._progress), detailed=self._detailed)
        )

    def finish(self, reports: list[SplitReport]) -> list[SplitReport]:
        shared = self._shared.remarks()
        return [report.with_remarks(shared.get(report.name, [])) for report in reports]


def source_arguments(options: argparse.Namespace) -> list[str]:
    if named := list(dict.fromkeys(options.sources)) or (options.files or [])[:1]:
        return named
    if not (names := [split.name for split in Project.locate(options.config).require_config().splits]):
        raise FloorGateError("The config declares no split. Run `floor-gate init`, or name a file.")
    return names


def for_each_source(options: argparse.Namespace, work: Callable[[Chosen], Out]) -> Iterator[Out | SplitReport]:
    """What the work gives for each split, or a report of why it could not be done."""
    arguments, keys = source_arguments(options), split_keys(options)
    if "name" in keys and len(arguments) > 1:
        raise FloorGateError("--name names one split. Give one SOURCE, or leave it out.")
    names = list(map(name_of, arguments))
    distinct = names if len(set(names)) == len(names) else shard_names(arguments)
    for argument, name in zip(arguments, distinct, strict=True):
        try:
            selection = select(argument, keys, options.config)
            if not selection.declared and "name" not in keys:
                selection = replace(selection, keys=selection.keys | {"name": name})
            name = selection.name
            opened = open_selection(selection)
            if opened.guessed:
                say(f"Reading {argument} as: {as_flags(opened.guessed)}")
            named = shlex.quote(name if selection.declared else argument)
            named += f" --config {shlex.quote(str(options.config))}" if options.config else ""
            flags = as_flags({key: value for key, value in keys.items() if key != "private"})
            yield work(
                Chosen(opened.source, opened.read, f"{named} {flags}".rstrip(), named if selection.declared else None)
            )
        except FloorGateError as error:
            yield SplitReport.of_error(name, error)

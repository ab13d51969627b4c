"""Running a command's work on each SOURCE, so that one bad split does not hide the others."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from floor_gate.api.results import report_on
from floor_gate.cli.flags import split_keys
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.config.names import FILE_KEYS
from floor_gate.core.errors import FloorGateError
from floor_gate.core.processes import worked_ahead
from floor_gate.core.progress import Progress, SplitCounter, silent
from floor_gate.core.threads import MANY_SPLITS
from floor_gate.data.load import shard_names
from floor_gate.data.quality import SharedRows
from floor_gate.data.sources.hub import Address, Hub, HubStore
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.selection import Selection, listed, name_of, select
from floor_gate.discover.hub import hub_selections, only_selection
from floor_gate.discover.jobs import Job
from floor_gate.discover.opening import Caller, OpenSplit, as_flags, open_selection, untested_note
from floor_gate.explain.analysis import analyse
from floor_gate.explain.explain import explain
from floor_gate.explain.model import Explanation
from floor_gate.gate.report import SplitReport

Out = TypeVar("Out")


_Read = tuple[OpenSplit, Job] | SplitReport


def explain_sources(
    options: argparse.Namespace,
    then: Callable[[OpenSplit, SplitReport], SplitReport] = lambda _, report: report,
    *,
    detailed: bool,
) -> list[SplitReport]:
    """Test each split, do `then` with it, and at the end say which rows they share."""
    progress, shared = SplitCounter(ProgressLine(), len(named_splits(options))), SharedRows()
    entries = for_each_source(options, lambda opened: (opened, Job(opened.source.declaration, opened.read())))
    turns: Iterable[tuple[_Read, Explanation | None]] = ((entry, None) for entry in entries)
    if progress.count >= MANY_SPLITS:
        turns = worked_ahead(partial(_explained, detailed=detailed), entries, _small_job)
    reports = []
    for entry, prepared in turns:
        if isinstance(entry, SplitReport):
            reports.append(entry)
        else:
            opened, job = entry
            shared.add(job.split)
            try:
                explanation = prepared or _explained(job, progress, detailed=detailed)
                reports.append(then(opened, report_on(opened, explanation)))
            except FloorGateError as error:
                reports.append(SplitReport.of_error(job.declaration.name, error))
        progress.advance()
    remarks = shared.remarks()
    return [report.with_remarks(remarks.get(report.name, [])) for report in reports]


def _small_job(entry: _Read) -> Job | None:
    return None if isinstance(entry, SplitReport) or not entry[1].is_small() else entry[1]


def _explained(job: Job, progress: Progress = silent, *, detailed: bool) -> Explanation:
    return explain(analyse(job.declaration, job.split, progress), detailed=detailed, by_stratum=True)


class _Named(NamedTuple):
    argument: str
    on_hub: Selection | None = None


def named_splits(options: argparse.Namespace, *, one: bool = False) -> list[_Named]:
    """Each SOURCE, or for an address on the Hub each split there. It is kept in `options`, so the Hub is asked once."""
    if not hasattr(options, "named_splits"):
        hub, named = Hub(say), []
        for argument in _source_arguments(options):
            if address := Address.of(argument):
                selections = hub_selections(hub.store(address), address.path, split_keys(options))
                selections = [only_selection(selections, address)] if one else selections
                named += [_Named(argument, selection) for selection in selections]
            else:
                named.append(_Named(argument))
        options.named_splits = named
    found: list[_Named] = options.named_splits
    return found


def _source_arguments(options: argparse.Namespace) -> list[str]:
    if named := list(dict.fromkeys(options.sources)) or (options.files or [])[:1]:
        return named
    if not (names := [split.name for split in Project.locate(options.config).require_config().splits]):
        raise FloorGateError("The config declares no split. Run `floor-gate init`, or name a file.")
    return names


def for_each_source(options: argparse.Namespace, work: Callable[[OpenSplit], Out]) -> Iterator[Out | SplitReport]:
    """What the work gives for each split, or a report of why it could not be done."""
    named, keys = named_splits(options), split_keys(options)
    if "name" in keys and len(named) > 1:
        raise FloorGateError("--name names one split. Give one SOURCE, or leave it out.")
    names = [on_hub.name if on_hub else name_of(argument) for argument, on_hub in named]
    if len(set(names)) < len(names):
        names = shard_names([f"{argument}/{on_hub.name}." if on_hub else argument for argument, on_hub in named])
    said: set[str] = set()
    for (argument, on_hub), name in zip(named, names, strict=True):
        try:
            selection = on_hub or select(argument, keys, options.config)
            for notice in set(selection.notices) - said:
                say(f"notice: {notice}")
                said.add(notice)
            if not selection.declared and "name" not in keys:
                selection = replace(selection, keys=selection.keys | {"name": name})
            name, flags = selection.name, {key: value for key, value in keys.items() if key != "private"}
            if isinstance(store := selection.store, HubStore):
                argument, flags = _on_hub(selection, store)
            opened = open_selection(selection)
            if opened.guessed:
                say(f"Reading {argument} as: {as_flags(opened.guessed)}{untested_note(opened.untested)}")
            spelt = shlex.quote(name if selection.declared else argument)
            spelt += f" --config {shlex.quote(str(options.config))}" if options.config else ""
            opened.caller = Caller(options.config, ProgressLine(), say, is_command=True)
            opened.arguments = f"{spelt} {as_flags(flags)}".rstrip()
            opened.config_arguments = spelt if selection.declared else None
            yield work(opened)
        except FloorGateError as error:
            yield SplitReport.of_error(name, error)


def _on_hub(selection: Selection, store: HubStore) -> tuple[str, dict[str, Any]]:
    """Refuse a split that is too large to fetch. Otherwise, give the address and flags that name it at this commit."""
    files = {key: listed(selection.keys.get(key)) for key in FILE_KEYS}
    store.check_sizes([path for patterns in files.values() for pattern in patterns for path in store.match(pattern)])
    first, *files["files"] = files["files"]
    flags = {key: value for key, value in selection.keys.items() if key not in ("name", "private", "accept")}
    return store.address_of(first), flags | files

"""Running a command's work on each SOURCE, so that one bad split does not hide the others."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from floor_gate.api.results import advised
from floor_gate.cli.caller import as_command
from floor_gate.cli.flags import split_keys
from floor_gate.cli.stderr import ProgressLine, say
from floor_gate.config.names import FILE_KEYS
from floor_gate.core.errors import FloorGateError
from floor_gate.core.processes import worked_ahead
from floor_gate.core.progress import SplitCounter
from floor_gate.core.split import Split
from floor_gate.core.threads import MANY_SPLITS
from floor_gate.data.load import shard_names
from floor_gate.data.quality import SharedRows
from floor_gate.data.sources.hub import Address, Hub, HubStore
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.selection import Selection, listed, name_of, select
from floor_gate.data.sources.source import Source
from floor_gate.discover.hub import hub_selections, only_selection
from floor_gate.discover.opening import OpenSplit, as_flags, open_selection, untested_note
from floor_gate.explain.analysis import analyse
from floor_gate.explain.model import Explanation
from floor_gate.gate.report import SplitReport

Out = TypeVar("Out")


def report_on_each(
    options: argparse.Namespace, work: Callable[[OpenSplit], SplitReport], *, detailed: bool
) -> list[SplitReport]:
    """Have `work` test each split, and add to the reports which rows the splits share.

    If there are many splits, other processes test the small ones ahead, and `work` finds their `explanation` set.
    """
    progress, shared = SplitCounter(ProgressLine(), len(named_splits(options))), SharedRows()
    entries = for_each_source(options, _after_reading)
    turns: Iterable[tuple[OpenSplit | SplitReport, Explanation | None]] = ((entry, None) for entry in entries)
    if progress.count >= MANY_SPLITS:
        turns = worked_ahead(partial(_explained, detailed=detailed), entries, _small_job)
    reports = []
    for entry, explanation in turns:
        if isinstance(entry, SplitReport):
            reports.append(entry)
        else:
            shared.add(entry.read())
            entry.explanation, entry.caller = explanation, replace(entry.caller, progress=progress)
            try:
                reports.append(work(entry))
            except FloorGateError as error:
                reports.append(SplitReport.of_error(entry.declaration.name, error))
        progress.advance()
    remarks = shared.remarks()
    return [report.with_remarks(remarks.get(report.name, [])) for report in reports]


def _after_reading(opened: OpenSplit) -> OpenSplit:
    opened.read()
    return opened


def _small_job(entry: OpenSplit | SplitReport) -> tuple[Source, Split] | None:
    if isinstance(entry, SplitReport) or not entry.source.is_small(entry.read().texts):
        return None
    return entry.source, entry.read()


def _explained(job: tuple[Source, Split], *, detailed: bool) -> Explanation:
    source, split = job
    return advised(analyse(source.declaration, split), source, detailed=detailed)


class _Named(NamedTuple):
    argument: str
    on_hub: Selection | None = None


def named_splits(options: argparse.Namespace, *, one: bool = False) -> list[_Named]:
    """List each SOURCE, or each split at an address on the Hub. `options` keeps the list, so the Hub is asked once."""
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
    """Open each split, and yield what `work` returns for it, or a report of the error that stopped it."""
    named, keys = named_splits(options), split_keys(options)
    if "name" in keys and len(named) > 1:
        raise FloorGateError("--name names one split. Give one SOURCE, or leave it out.")
    names = [on_hub.name if on_hub else name_of(argument) for argument, on_hub in named]
    if len(set(names)) < len(names):
        names = shard_names([f"{argument}/{on_hub.name}." if on_hub else argument for argument, on_hub in named])
    said: set[str] = set()
    caller = as_command(options.config)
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
            opened.caller = caller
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

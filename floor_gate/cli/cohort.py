"""What `--cohort` names: a split of the config, or a file of pairs."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from floor_gate.base.errors import MissingColumnError
from floor_gate.cli.stderr import say, warn
from floor_gate.config.reading import Reading
from floor_gate.data.sources.selection import Selection, select
from floor_gate.data.sources.source import Source
from floor_gate.findings.pipeline import shown_remarks
from floor_gate.onboarding.opening import as_flags, open_selection, untested_note
from floor_gate.splits.split import Split

_NOT_OF_THE_ANSWERS = {"question", "stratum", "where"}
_OF_THE_FORMAT = {"rows", "header", "encoding"}


def open_cohort(argument: str, source: Source, config: Path | None) -> Split:
    """A file is read by the source's columns if it has them, and otherwise as a bare SOURCE would be."""
    selection = select(argument, {}, config)
    if selection.declared:
        return _read(selection)
    alike = source.declaration.model_dump(include={"method", "private"}, exclude_defaults=True)
    selection = replace(selection, keys=selection.keys | alike)
    if source.side_files:  # They hold the source's keys, not the cohort's.
        return _read(selection)
    try:
        return _read(replace(selection, keys=selection.keys | _answer_keys(source, argument)))
    except MissingColumnError:
        return _read(selection)


def _answer_keys(source: Source, argument: str) -> dict[str, Any]:
    keys = set(Reading.model_fields) - _NOT_OF_THE_ANSWERS
    if Path(argument).suffix.lower() != Path(source.shards[0].path).suffix.lower():
        keys -= _OF_THE_FORMAT
    return source.declaration.model_dump(include=keys, exclude_defaults=True)


def _read(selection: Selection) -> Split:
    opened = open_selection(selection)
    if opened.guessed:
        say(f"Reading the cohort as: {as_flags(opened.guessed)}{untested_note(opened.untested)}")
    split = opened.read()
    warn(shown_remarks(opened.source.declaration, split), split.name)
    return split

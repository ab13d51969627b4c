"""Setting up a repository: the config, the hook and a workflow."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import Protocol

from floor_gate.config.declaration import Accept, Declaration
from floor_gate.config.document import parse_config
from floor_gate.config.editing import appended, commented, split_block
from floor_gate.config.names import CONFIG_NAME, FILE_KEYS, PYPROJECT
from floor_gate.core.errors import FloorGateError
from floor_gate.core.processes import map_on_cores
from floor_gate.core.progress import Progress
from floor_gate.core.remarks import Remark
from floor_gate.core.split import Split
from floor_gate.core.storage import decode, replace_file
from floor_gate.data.quality import SharedRows
from floor_gate.data.sources.hub import is_hub_remote
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import load_source
from floor_gate.data.sources.stores import read_if_present
from floor_gate.discover.columns.fit import Fit, Guess, Keys
from floor_gate.discover.files import Candidate, data_files, declared_files, find_candidates, path_from
from floor_gate.discover.hook_and_workflow import NO_WORKFLOW, add_hook, add_workflow, hook_is_installed, install_hook
from floor_gate.discover.survey import Survey
from floor_gate.discover.tool_source import ToolSource
from floor_gate.discover.untested import read_declared
from floor_gate.explain.analysis import analyse
from floor_gate.explain.explain import shown_remarks
from floor_gate.explain.model import Explanation
from floor_gate.gate.accept import Offer, offer_for, record_baselines
from floor_gate.gate.cache import remember

DEFAULT_REASON = "The split had these faults when the gate was set up."
_UNREADABLE = "unreadable"
NEW_SPLIT = 100  # Rows. A split with fewer is taken to be just begun, so the rest of it can still be kept clean.


class Dialogue(Protocol):
    """The questions that `init` puts to the user."""

    def choose(self, file: str, unsure: Guess) -> Keys | None:
        """Return the reading to use where the guess is unsure, or None to leave the split out."""

    def accepts(self, name: str, explanation: Explanation) -> bool: ...

    def installs_hook(self) -> bool: ...


@dataclass(frozen=True)
class InitOptions:
    places: list[Path]
    hook: bool
    workflow: bool
    origin: ToolSource | None


@dataclass(frozen=True)
class SplitEntry:
    """One split as it goes into the config. With a `problem`, it goes in commented out."""

    keys: Keys
    problem: str = ""
    is_error: bool = False  # The problem is that some or all of its data could not be read.
    alternatives: tuple[Keys, ...] = ()
    example: tuple[tuple[str, str], ...] = ()  # Its first group as it was read: each text after its role.
    untested: tuple[str, ...] = ()  # The columns of texts that it does not use.
    explanation: Explanation | None = None
    accept: Accept | None = None
    baseline: list[str] = field(default_factory=list)  # The lines that list its rows in the baseline file.
    remarks: list[Remark] = field(default_factory=list)


@dataclass(frozen=True)
class Setup:
    """What `init` did."""

    config_path: str
    entries: list[SplitEntry]
    done: list[str]  # What was done, or is left for the user to do.
    declared: int  # The splits that the config now has, old and new.
    earlier: dict[str, list[Remark]]  # The warnings of the splits that it already had, by name.

    @property
    def unread(self) -> list[str]:
        """The splits, old and new, whose data could not be read."""
        old = [name for name, remarks in self.earlier.items() if any(one.code == _UNREADABLE for one in remarks)]
        return old + [entry.keys["name"] for entry in self.entries if entry.is_error]


def set_up(project: Project, options: InitOptions, dialogue: Dialogue, progress: Progress) -> Setup:
    """Declare the splits that the config lacks, and add the hook and the workflow."""
    config, store = project.config(), project.disk
    splits = config.splits if config else []
    path = config.path if config else project.config_path or CONFIG_NAME
    covered = declared_files(splits, store)
    found = [path_from(project.root, file) for file in data_files(options.places or [project.start])]
    if not found and not splits:
        raise FloorGateError("Found no CSV, TSV, JSON, Parquet, Arrow or xlsx file. Name one: floor-gate init PATH.")
    before = read_if_present(store, path)
    decoded = decode(before or b"", path)
    named_files = [path_from(project.root, place) for place in options.places if place.is_file()]
    survey = Survey(store, {old.name.casefold() for old in splits}, named_files, progress)
    builder = _EntryBuilder(project, path, decoded.text, dialogue, progress)
    entries = builder.entries(survey.of(find_candidates(store, [file for file in found if file not in covered])))
    text = _with_entries(decoded.text, entries, path)
    done = f"{path} needs no change."
    if text != decoded.text:
        if read_if_present(store, path) != before:
            raise FloorGateError(f"{path} changed while init was running, so it was left alone. Run init again.")
        replace_file(project.root / path, decoded.encode(text))
        done = f"{'Added to' if before else 'Wrote'} {path}."
        accepted = {entry.keys["name"]: entry.baseline for entry in entries if entry.accept}
        if accepted and (written := record_baselines(project, path, accepted)):
            done += f" The accepted rows are listed in {written}: commit it too."
    declared = len(splits) + sum(not entry.problem for entry in entries)
    among_found = [old for old in splits if any(set(store.match(pattern)).intersection(found) for pattern in old.files)]
    earlier = {old.name: _warnings(old, project, progress) for old in among_found}
    return Setup(path, entries, [done, *_add_hook_and_workflow(project, path, options, dialogue)], declared, earlier)


def _warnings(declaration: Declaration, project: Project, progress: Progress) -> list[Remark]:
    progress(f"reading {declaration.name}")
    try:
        return shown_remarks(declaration, read_declared(load_source(declaration, project.disk)).split)
    except FloorGateError as error:
        return [Remark(code=_UNREADABLE, message=f"It is declared, but cannot be read. {error}")]


def _add_hook_and_workflow(
    project: Project, config_path: str, options: InitOptions, dialogue: Dialogue
) -> Iterator[str]:
    elsewhere = None if config_path in (CONFIG_NAME, PYPROJECT) else posixpath.normpath(config_path)
    if options.hook:
        yield add_hook(project.root, options.origin, elsewhere)
        if project.repository is None:
            yield "This is not a git repository, so the hook is not on. After `git init`, run `pre-commit install`."
        elif hook_is_installed(project.root):
            yield "pre-commit is already on in this clone."
        elif dialogue.installs_hook():
            yield install_hook(project.root)
        else:
            yield "The hook is not on yet. To turn it on, run `pre-commit install`."
    if options.workflow and project.repository and is_hub_remote(project.repository.remote_url()):
        yield NO_WORKFLOW
    elif options.workflow:
        yield add_workflow(project.root, options.origin, elsewhere)


def _with_entries(text: str, entries: list[SplitEntry], config_path: str) -> str:
    """Return a config's text with the entries added. Those with a problem are comments."""
    for entry in entries:
        block = split_block(entry.keys, entry.accept, config_path)
        name, files = (
            commented(next(line for line in block.splitlines() if line.startswith(key))) for key in ("name", "files")
        )
        if entry.problem:
            if files in text.replace("\r", ""):
                continue  # An earlier run has said so.
            others = "".join(f"Or: {json.dumps(keys, ensure_ascii=False)}\n" for keys in entry.alternatives)
            block = commented(f"Not checked: {entry.problem}\n{others}{block}")
        else:  # What an earlier run said of this split is no longer true.
            for note in re.findall(r"^# Not checked: .*\n(?:#.*\n)+(?:\r?\n)?", text, re.MULTILINE):
                if name in note.replace("\r", "") and files in note.replace("\r", ""):
                    text = text.replace(note, "")
        text = appended(text, block)
    return text


@dataclass
class _EntryBuilder:
    """Turns what the survey found into entries, and tests each as the gate will."""

    project: Project
    config_path: str
    config_text: str
    dialogue: Dialogue
    progress: Progress
    by_name: dict[str, SplitEntry] = field(default_factory=dict)

    def entries(self, surveyed: Iterator[tuple[Candidate, Guess]]) -> list[SplitEntry]:
        shared = SharedRows()
        for fit, offer in map_on_cores(_offer, filter(None, starmap(self._add, surveyed)), Fit.is_small):
            name = fit.declaration.name
            if isinstance(offer, str):
                self.by_name[name] = replace(self.by_name[name], problem=offer)
                continue
            remember(self.project, fit.source, offer.explanation, offer.baseline)
            shared.add(fit.split)
            self.by_name[name] = replace(
                self.by_name[name],
                example=() if fit.declaration.private else _first_group(fit.split),
                explanation=offer.explanation,
                accept=offer.accept if offer.accept and self.dialogue.accepts(name, offer.explanation) else None,
                baseline=offer.baseline,
                remarks=offer.explanation.remarks,
            )
        remarks = shared.remarks()
        return [replace(entry, remarks=entry.remarks + remarks.get(name, [])) for name, entry in self.by_name.items()]

    def _add(self, candidate: Candidate, guess: Guess) -> Fit | None:
        """Add a split's entry. Return the split as the gate will read it, or None if it cannot be tested."""
        name, fit = candidate.name, guess.fit
        chosen = fit.keys if fit else self.dialogue.choose(candidate.patterns[0], guess)
        if chosen is None:
            first, *others = guess.offers or [{}]
            keys = self._keys(candidate, first)
            self.by_name[name] = SplitEntry(keys, f"{guess.doubt}.", guess.is_error, tuple(others))
            return None
        keys = self._keys(candidate, chosen)
        self.progress(f"testing {name}")
        try:
            declaration = self._as_the_gate_sees(keys)
            if fit is None or fit.declaration.decisive_keys() != declaration.decisive_keys():
                fit = read_declared(load_source(declaration, self.project.disk))
        except FloorGateError as error:
            self.by_name[name] = SplitEntry(keys, str(error))
            return None
        self.by_name[name] = SplitEntry(keys, untested=fit.untested)
        return replace(fit.without_tables(), source=replace(fit.source, declaration=declaration))

    def _keys(self, candidate: Candidate, reading: Keys) -> Keys:
        """Return a split's keys as the config has them, with paths from the config's folder."""
        keys = {"name": candidate.name, "files": candidate.patterns, **reading}
        for key in keys.keys() & set(FILE_KEYS):
            paths = [posixpath.relpath(path, posixpath.dirname(self.config_path) or ".") for path in keys[key]]
            keys[key] = paths[0] if len(paths) == 1 else paths
        return keys

    def _as_the_gate_sees(self, keys: Keys) -> Declaration:
        """Return the declaration that the config gives with these keys added, so that its defaults apply."""
        text = appended(self.config_text, split_block(keys, None, self.config_path))
        config = parse_config(text.encode(), self.config_path)
        assert config
        return config.splits[-1]


def _offer(fit: Fit) -> Offer | str:
    """Return what `accept` would record for a split, or an error's message, since this may run in another process."""
    split = fit.split
    is_new = (split.group_count if split.layout.has_options else len(split.texts)) < NEW_SPLIT
    try:
        analysis = analyse(fit.declaration, split, with_filter=False)
        return offer_for(analysis, DEFAULT_REASON, None, new_rows="clean" if is_new else None)
    except FloorGateError as error:
        return str(error)


def _first_group(split: Split) -> tuple[tuple[str, str], ...]:
    context = [
        (role, values[0]) for role, values in (("question", split.questions), ("stratum", split.strata)) if values
    ]
    members = (split.groups == 0).nonzero()[0][:8]
    prefix = "label " if not split.layout.has_options else ""
    return (*context, *((prefix + split.classes[split.labels[item]], split.texts[item]) for item in members))

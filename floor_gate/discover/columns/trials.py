"""Trying the proposed readings on all of the data, since a proposal saw only a sample, and choosing among them.

Throughout, `given` holds the keys that are already settled. They override those of a proposal.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

from floor_gate.core.errors import FloorGateError, IncompleteRowsError, KeyBaseError
from floor_gate.core.limits import ITEMS
from floor_gate.core.storage import DecodingError
from floor_gate.data.items import paths
from floor_gate.data.items.labels import HIDDEN, label_values, mistyped_labels
from floor_gate.data.load import read_side_tables
from floor_gate.data.readers.nested import read_rows, with_nested_rows
from floor_gate.data.readers.table import Request, Table
from floor_gate.data.sources.selection import listed
from floor_gate.data.sources.source import DataFile, Source
from floor_gate.data.sources.stores import Store
from floor_gate.discover.columns.context import media_for, question_for, strata_for
from floor_gate.discover.columns.fit import LEAD, SURE, WORD, Fit, Guess, Keys, Proposal, naming, trial_declaration
from floor_gate.discover.columns.profile import Column, profile
from floor_gate.discover.untested import disagreeing_rows, gives_away, with_warnings

_MOST_LEFT_OUT = 0.03  # A few bad rows are slips. More than this share may mean that the reading is wrong.
_MOST_READINGS = 8
_MOST_TRIALS = 40


@dataclass
class Shards:
    """The files of one split, each parsed once with all its columns."""

    paths: list[str]
    store: Store
    request: Request  # For the first.
    first_file: DataFile
    parents: Table | None = None  # The outermost rows of the first, in which these are nested, if they have been read.

    @cached_property
    def first(self) -> Table:
        if (parents := self.parents) is not None:
            return with_nested_rows(lambda _: parents, self.request)
        return read_rows(self.first_file.data, self.request)

    @cached_property
    def columns(self) -> list[Column]:
        # A parent's object, such as `passage`, still holds the list that these rows came from.
        _, nested, own_list = (self.request.rows or "").rpartition("*.")
        return [column for column in profile(self.first) if not (nested and column.path.startswith(f"{own_list}."))]

    @cached_property
    def files(self) -> list[DataFile]:
        return [self.first_file, *map(DataFile, self.paths[1:], self.store.read_all(self.paths[1:]))]

    @cached_property
    def tables(self) -> list[Table]:
        tables = [self.first]
        for file in self.files[1:]:
            tables.append(read_rows(file.data, replace(self.request, file=file.path)))
            ITEMS.check(sum(map(len, tables)), file.path)
        return tables

    def cells(self, path: str) -> list[Any]:
        return [cell for table in self.tables for cell in paths.field(table, path)]

    @cached_property
    def without_header(self) -> Shards:
        return replace(self, request=replace(self.request, header=False), parents=None)

    def table_at(self, rows: str) -> Shards:
        return replace(self, request=replace(self.request, rows=rows), parents=None)

    def nested_at(self, rows: str) -> Shards:
        return replace(self.table_at(rows), parents=self.first if self.parents is None else self.parents)


def in_parts(doubt: str, parts: dict[str, Guess]) -> Guess:
    """Return the guess that a file holds several splits, which `doubt` describes."""
    offers = [keys for part in parts.values() if part.fit or part.parts for keys in part.readings]
    if not offers and not any(part.offers for part in parts.values()):
        return Guess(doubt=f"{doubt}, and none has a known shape of benchmark")
    return Guess(doubt=doubt, offers=offers[:_MOST_READINGS], parts=parts)


def best_reading(proposals: list[Proposal], shards: Shards, columns: list[Column], given: Keys) -> Guess | None:
    """Try the sure proposals, and take one that leads the rest. Those that fail or give the same items do not count."""
    fits: list[tuple[Proposal, Fit]] = []
    misfits: list[tuple[Proposal, Guess]] = []
    sure = sorted((proposal for proposal in proposals if proposal.is_sure), key=lambda proposal: -proposal.score)
    for proposal in sure[:_MOST_TRIALS]:
        if any(_beats(earlier, proposal) for earlier, _ in fits):
            continue
        tried = _with_context(proposal.keys, shards, columns, given)
        if not tried.fit:
            misfits.append((proposal, tried))
        elif not any(_are_nearly_equal(tried.fit, fit) for _, fit in fits):
            fits.append((proposal, tried.fit))
    # Of rivals, one that needs no row left out beats those that do.
    whole = [proposal for proposal, fit in fits if "skip_incomplete" not in fit.keys]
    fits = [(p, fit) for p, fit in fits if p in whole or all(_are_independent(p, other) for other in whole)]
    # A reading that ignores the plainest options, because they have a fault, is not taken in their place.
    plainer = [m for p, m in misfits if m.offers and fits and all(_beats(p, other) for other, _ in fits)]
    if plainer:
        return plainer[0]
    if not fits:
        return max((misfit for _, misfit in misfits), key=lambda guess: bool(guess.offers), default=None)
    if not all(_are_independent(one, other) for (one, _), (other, _) in combinations(fits, 2)):
        return Guess(doubt=f"it can be read in {len(fits)} ways", offers=[fit.keys for _, fit in fits])
    sets = [(proposal, Guess(fit)) for proposal, fit in fits]
    for proposal, misfit in misfits:  # A second set that nearly works is not to be lost in silence.
        if misfit.offers and all(_are_independent(proposal, other) for other, _ in sets):
            sets.append((proposal, misfit))
    if len(sets) == 1:
        return sets[0][1]
    return in_parts("it holds several sets of options", {listed(p.keys["choices"])[0]: guess for p, guess in sets})


def doubtful_readings(proposals: list[Proposal], shards: Shards, columns: list[Column], given: Keys) -> list[Proposal]:
    """Return the doubtful proposals that work, best first, each with its question and stratum."""
    found: list[Proposal] = []
    doubtful = sorted((proposal for proposal in proposals if not proposal.is_sure), key=lambda p: -p.score)
    for proposal in doubtful[:_MOST_READINGS]:
        tried = _with_context(proposal.keys, shards, columns, given)
        found += [proposal._replace(keys=keys) for keys in tried.readings if all(keys != p.keys for p in found)]
    return found


def _are_nearly_equal(one: Fit, other: Fit) -> bool:
    """Say whether two readings give the same items, but for a few rows in which their keys disagree."""
    if one.split.texts == other.split.texts and one.split.labels.tolist() == other.split.labels.tolist():
        return True
    same_options = all(one.keys.get(key) == other.keys.get(key) for key in ("choices", "choices_in"))
    return same_options and "key" in one.keys and disagreeing_rows(one.split, other.split) is not None


def _beats(fitting: Proposal, other: Proposal) -> bool:
    """Say whether a proposal that works rules out another. A second set of options with a telling name is kept."""
    is_second_set = _are_independent(fitting, other) and other.score > SURE + WORD
    return fitting.score - other.score >= LEAD and not is_second_set


def _are_independent(one: Proposal, other: Proposal) -> bool:
    """Say whether two readings share no options and no key, so that both can be true, as in TruthfulQA."""
    if "choices" not in one.keys or "choices" not in other.keys:
        return False
    return _used(one.keys).isdisjoint(_used(other.keys))


def _used(keys: Keys) -> set[str]:
    return {name for key in ("choices", "key", "key_file") for name in listed(keys.get(key, []))}


def _with_context(keys: Keys, shards: Shards, columns: list[Column], given: Keys) -> Guess:
    """Try a reading with its question, media and stratum. Any of those that makes it fail is left out."""
    extras = question_for(keys | given, columns)
    if "media" not in given:
        extras |= media_for(keys | extras | given, columns)
    strata = [] if "stratum" in given else strata_for(keys | extras | given, columns)
    tried = try_reading(keys | extras | {"stratum": strata[0]} if strata else keys | extras, shards, given)
    if not tried.readings and (extras or strata):
        tried = try_reading(keys, shards, given)
        for key, value in extras.items():
            if tried.fit and (wider := try_reading(tried.fit.keys | {key: value}, shards, given)).fit:
                tried = wider
    return Guess(with_warnings(_with_stratum(tried.fit, strata, shards, given), shards.columns)) if tried.fit else tried


def _with_stratum(fit: Fit, strata: list[str], shards: Shards, given: Keys) -> Fit:
    """Give the fit the first stratum that can be read, unless it gives the label away and leaves nothing to test."""
    plain = {key: value for key, value in fit.keys.items() if key != "stratum"}
    for path in strata:
        if fit.split.layout.has_options or not gives_away(fit, path):
            if fit.keys.get("stratum") == path:
                return fit
            if found := try_reading(plain | {"stratum": path}, shards, given).fit:
                return found
    return fit if plain == fit.keys else try_reading(plain, shards, given).fit or fit


def try_reading(keys: Keys, shards: Shards, given: Keys) -> Guess:
    """Try a reading on all the rows, leaving out a few that have slips."""
    tried = _tried(keys, shards, given)
    return replace(tried, offers=[offer for offer in tried.offers if _works(offer, shards, given)])


def _works(keys: Keys, shards: Shards, given: Keys) -> bool:
    try:
        _fit(keys, shards, given)
    except FloorGateError:
        return False
    return True


def _tried(keys: Keys, shards: Shards, given: Keys) -> Guess:
    """Try a reading. If it fails, offer those that might get past the error, which are not yet tried."""
    labels = _label_counts(keys, shards)
    label_keys = _label_keys(labels)
    try:
        return Guess(_fit(keys | label_keys, shards, given))
    except DecodingError:
        raise  # No other reading would get past it.
    except KeyBaseError as error:
        return Guess(doubt=problem_of(error, shards.paths[0]), offers=[keys | {"key_base": base} for base in (0, 1)])
    except FloorGateError as error:
        hidden = [] if label_keys else sorted(HIDDEN & labels.keys())
        if isinstance(error, IncompleteRowsError) and not hidden:
            return _without_incomplete(keys, shards, given, error)
        return Guess(doubt=problem_of(error, shards.paths[0]), offers=[keys | {"ignore": hidden}] if hidden else [])


def problem_of(error: FloorGateError, path: str) -> str:
    """Return an error's message without the file's name at its start."""
    return re.sub(rf"^{re.escape(path)}(: |, )", "", str(error).rstrip("."))


def _fit(keys: Keys, shards: Shards, given: Keys) -> Fit:
    merged = keys | given
    if "where" in keys and "where" in given:
        merged["where"] = keys["where"] | given["where"]
    declaration = trial_declaration(shards.paths, merged)
    side_paths = [path for pattern in declaration.side_patterns for path in shards.store.match(pattern)]
    side_files = [DataFile(path, shards.store.read(path)) for path in side_paths]
    source = Source(declaration, shards.store.root, shards.files, side_files)
    fit = Fit.of(keys, source, shards.tables, read_side_tables(source, shards.tables))
    asking = [column for column in fit.split.question_columns if column != declaration.choices_in]
    if declaration.question is None and asking:  # It was read by default, and a reading shows all that it reads.
        found = naming("question", asking)
        return replace(fit.redeclared(found), keys=keys | found)
    return fit


def _without_incomplete(keys: Keys, shards: Shards, given: Keys, error: IncompleteRowsError) -> Guess:
    """Try a reading without its incomplete rows if they are few. Otherwise that is only offered."""
    rows = sum(map(len, shards.tables))
    skipping = keys | {"skip_incomplete": True}
    problem = problem_of(error, shards.paths[0])
    if len(error.rows) > _MOST_LEFT_OUT * rows or "skip_incomplete" in keys or "skip_incomplete" in given:
        return Guess(doubt=problem, offers=[skipping] if 2 * len(error.rows) < rows else [])
    tried = _tried(skipping, shards, given)
    if tried.fit:
        skipped = sum(len(remark.places) for remark in tried.fit.split.remarks if remark.code == "incomplete_rows")
        if skipped > _MOST_LEFT_OUT * rows:
            return Guess(doubt=problem, offers=[skipping])
    return tried


def _label_counts(keys: Keys, shards: Shards) -> Counter[str]:
    if "label" not in keys or "label_file" in keys:
        return Counter()
    try:
        return Counter(label_values(shards.cells(keys["label"])))
    except FloorGateError:
        return Counter()  # The trial meets the same error, and reports it.


def _label_keys(counts: Counter[str]) -> Keys:
    """Return the keys that leave out a few hidden or mistyped labels, or that take -1 beside 1 as a class."""
    hidden = HIDDEN & counts.keys()
    for unusable in (hidden | mistyped_labels(counts), hidden):
        if unusable and sum(counts[value] for value in unusable) <= _MOST_LEFT_OUT * counts.total():
            return {"ignore": sorted(unusable)}
    return {"label_0": ["-1"]} if counts.keys() == {"-1", "1"} else {}

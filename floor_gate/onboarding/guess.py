"""Finding out how a file is to be read. A doubt is reported, never resolved."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from floor_gate.base.compression import without_compression_suffix
from floor_gate.base.errors import FloorGateError, SeveralTablesError
from floor_gate.base.text import listing, quote
from floor_gate.base.validation import validated
from floor_gate.config.testing import Testing
from floor_gate.data.harness import harness_keys
from floor_gate.data.readers.table import Request
from floor_gate.data.sources.stores import Store
from floor_gate.onboarding import proposals, reasons, vocabulary
from floor_gate.onboarding.context import question_for, strata_for, unused
from floor_gate.onboarding.giveaways import giveaway_remarks, gives_away
from floor_gate.onboarding.profile import Column, named, of_kind
from floor_gate.onboarding.proposals import Keys
from floor_gate.onboarding.split_words import SPLIT_OF_WORD
from floor_gate.onboarding.tables import worth_reading
from floor_gate.onboarding.trial import Fit, Misfit, Shards, problem_of, try_reading
from floor_gate.splits.order import order_remarks

_MOST_READINGS, _MOST_TABLES = 8, 100
_SIDE_ENDINGS = ("-labels.lst", "_labels.lst", "-labels.txt", "_labels.txt", ".labels")


@dataclass(frozen=True)
class Guess:
    """Either a `fit`, or a `doubt` with any readings that might settle it."""

    fit: Fit | None = None
    doubt: str = ""
    offers: list[Keys] = field(default_factory=list)
    parts: dict[str, Guess] = field(default_factory=dict)  # By name, where the doubt is that it holds several splits.
    model_outputs: str | None = None  # Why the file, though it can be read, looks like the log of a run.

    @property
    def readings(self) -> list[Keys]:
        return [self.fit.keys] if self.fit else self.offers

    def with_keys(self, keys: Keys) -> Guess:
        """With keys that were settled before it was made."""

        def merged(own: Keys) -> Keys:
            where = own.get("where", {}) | keys.get("where", {})
            return keys | own | ({"where": where} if where else {})

        return replace(
            self,
            fit=replace(self.fit, keys=merged(self.fit.keys)) if self.fit else None,
            offers=list(map(merged, self.offers)),
            parts={name: part.with_keys(keys) for name, part in self.parts.items()},
        )


def guess_columns(paths: list[str], store: Store, given: Mapping[str, Any] | None = None) -> Guess:
    """From the first shard, then tried on them all. `given` are keys that are already settled."""
    given = given or {}
    request = Request(paths[0], (), given.get("rows"), given.get("header", True), given.get("encoding"))
    return _guess(Shards(paths, store, replace(request, private=given.get("private", False))), given)


def _guess(shards: Shards, given: Mapping[str, Any]) -> Guess:
    try:
        rows_key = shards.first.rows_key
    except SeveralTablesError as error:
        names = worth_reading(shards.first_file.data, error.names)
        if len(names) > _MOST_TABLES:
            raise
        tables = {name: _inside(shards.read_with(rows=name), given) for name in names}
        return _in_parts("it holds several tables", tables)
    if keys := harness_keys(shards.first):
        tried = try_reading(keys, shards, given)
        return Guess(tried) if isinstance(tried, Fit) else Guess(doubt=tried.problem, offers=tried.offers)
    found = {"rows": rows_key} if rows_key and "rows" not in given else {}
    guess = _divided(shards, {**given, **found}) or _undivided(shards, {**given, **found})
    return guess.with_keys(found)


def _inside(shards: Shards, given: Mapping[str, Any]) -> Guess:
    """For rows that sit somewhere inside a file."""
    rows = {"rows": shards.request.rows}
    try:
        return _guess(shards, {**given, **rows}).with_keys(rows)
    except FloorGateError as error:
        return Guess(doubt=problem_of(error, shards.paths[0]))


def _in_parts(doubt: str, parts: dict[str, Guess]) -> Guess:
    offers = [keys for part in parts.values() if part.fit or part.parts for keys in part.readings]
    if not offers:
        return Guess(doubt=f"{doubt}, and none has a known shape of benchmark")
    return Guess(doubt=doubt, offers=offers[:_MOST_READINGS], parts=parts)


def _divided(shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    """Training and test rows in one file are two splits."""
    for column in named(shards.columns, vocabulary.DIVIDER) if "where" not in given else ():
        if column.is_categorical and len(column.values & SPLIT_OF_WORD.keys()) > 1:
            wheres = {value: {"where": {column.path: [value]}} for value in sorted(column.values)}
            parts = {value: _undivided(shards, {**given, **where}).with_keys(where) for value, where in wheres.items()}
            if any(part.fit for part in parts.values()):
                return _in_parts(f"its column {quote(column.path)} divides it into {listing(parts)}", parts)
    return None


def _undivided(shards: Shards, given: Mapping[str, Any]) -> Guess:
    columns = shards.columns
    side_files = _side_files(shards.paths, shards.store)
    guess = _with_options(shards, given, side_files)
    if guess is None or not guess.fit:
        guess = _nested(shards, given) or guess
    guess = guess or _without_header(shards, given) or _with_unnamed_options(shards, given)
    if guess is None and not (proposals.option_sets(columns) and named(columns, vocabulary.KEY)):
        guess = _judged(list(proposals.labelled(columns, side_files)), shards, given)
    # What a model wrote may itself be the text that people labelled.
    text = guess.fit.keys.get("text") if guess and guess.fit else None
    outputs = reasons.model_outputs(columns, text)
    if guess and guess.fit:
        # A grade of a model's answer is no label to test, even in a file that the user named.
        if outputs and re.fullmatch(vocabulary.GRADE, guess.fit.keys.get("label", "").replace("_", "").lower()):
            return Guess(doubt=outputs, offers=guess.readings)
        return replace(guess, model_outputs=outputs)
    if guess and not guess.parts and (reason := outputs or reasons.hidden_answers(columns)):
        return Guess(doubt=reason)
    if guess:
        return guess
    if reason := reasons.untestable(columns):
        return Guess(doubt=reason)
    doubt = f"its columns ({listing(map(quote, shards.first.names), 8)}) fit no known shape by their names and values"
    return Guess(doubt=doubt, offers=list(proposals.labelled_by_shape(columns)))


def _with_options(shards: Shards, given: Mapping[str, Any], side_files: list[str]) -> Guess | None:
    """The first kind of reading that works; failing that, the first that was tried."""
    failed = None
    for readings in _option_readings(shards.columns, side_files):
        guess = _judged(readings, shards, given)
        if guess and (guess.fit or guess.parts):
            return guess
        failed = failed or guess
    return failed


def _option_readings(columns: list[Column], side_files: list[str]) -> Iterator[list[Keys]]:
    yield list(proposals.pairs(columns))
    choices = list(proposals.choices(columns, side_files))
    yield [labelled for keys in choices for labelled in proposals.fixed_options_as_labels(keys, columns)]
    yield choices
    yield list(proposals.choices_in_text(columns))


def _nested(shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    outer = given.get("rows")
    for column in of_kind(shards.columns, "rows") if "*" not in (outer or "") else ():
        inner = [other for other in shards.columns if other.path.startswith(f"{column.path}.")]
        if named(inner, rf".*\.({vocabulary.KEY}|{vocabulary.RIGHT})") and len(inner) > 1:
            guess = _inside(shards.nested_at(f"{outer}.*.{column.path}" if outer else f"*.{column.path}"), given)
            # Labelled rows inside a row are more often its annotations or evidence than the benchmark.
            if guess.fit and guess.fit.split.layout.has_options:
                return guess
    return None


def _without_header(shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    bare = shards
    if shards.request.header:
        if "header" in given or not proposals.may_lack_header(shards.columns):
            return None
        bare = shards.read_with(header=False)
    return _judged(list(proposals.headerless(bare.first, bare.columns)), bare, given)


def _with_unnamed_options(shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    if proposals.named_texts(shards.columns):
        return None
    guess = _judged(list(proposals.choices_by_shape(shards.columns)), shards, given)
    if guess is None or guess.fit is None:
        return guess if guess and guess.offers and not guess.parts else None
    keys = guess.fit.keys
    if next(column for column in shards.columns if column.path == keys["key"]).is_boolean:
        doubt = f"{quote(keys['key'])} may be the place of the right option, or a yes or no about the first"
        return Guess(doubt=doubt, offers=[keys, keys | {"key_map": {"1": "A", "0": "B"}}])
    return guess


def _judged(readings: list[Keys], shards: Shards, given: Mapping[str, Any]) -> Guess | None:
    """A reading that fails is no rival to one that works, and nor is one that gives the same items."""
    fits: list[Fit] = []
    misfits: list[Misfit] = []
    for keys in readings[:_MOST_READINGS]:
        tried = _with_context(keys, shards, given)
        if isinstance(tried, Misfit):
            misfits.append(tried)
        elif not any(map(tried.has_the_items_of, fits)):
            fits.append(tried)
    # One that needs no row left out beats those that do.
    fits = [fit for fit in fits if "skip_incomplete" not in fit.keys] or fits
    if len(fits) == 1:
        return Guess(fits[0])
    if parts := _separate_questions(fits):
        return _in_parts("it holds several sets of options", parts)
    if fits:
        return Guess(doubt=f"it can be read in {len(fits)} ways", offers=[fit.keys for fit in fits])
    nearest = next((misfit for misfit in misfits if misfit.offers), misfits[0] if misfits else None)
    return Guess(doubt=nearest.problem, offers=nearest.offers) if nearest else None


def _separate_questions(fits: list[Fit]) -> dict[str, Guess]:
    """Readings that share no options and no key, as in TruthfulQA, are all true."""
    options = [fit.keys.get("choices") for fit in fits]
    keys = [fit.keys["key"] for fit in fits if "key" in fit.keys]
    if not all(isinstance(path, str) for path in options) or len({*options, *keys}) < len(options) + len(keys):
        return {}
    return {str(path): Guess(fit) for path, fit in zip(options, fits, strict=True)}


def _with_context(keys: Keys, shards: Shards, given: Mapping[str, Any]) -> Fit | Misfit:
    testing = validated(Testing, {"method": given["method"]} if "method" in given else {}, shards.paths[0])
    # A released method keeps the one column of questions that it was always given.
    keys = keys | question_for(keys | dict(given), shards.columns, joined=testing.procedure.reading_rules > 1)
    strata = [] if "stratum" in given else strata_for(keys | dict(given), shards.columns)
    tried = try_reading(keys | {"stratum": strata[0]} if strata else keys, shards, given)
    if isinstance(tried, Fit) and not tried.split.layout.has_options:
        # In a stratum of one label there is nothing to tell apart.
        usable = [path for path in strata if not gives_away(tried.split, shards.first, path)]
        if usable[:1] != strata[:1]:
            tried = try_reading(keys | {"stratum": usable[0]} if usable else keys, shards, given)
    if isinstance(tried, Misfit):
        return tried
    remarks = giveaway_remarks(tried.split, shards.first, unused(shards.columns, tried.keys | dict(given)))
    return replace(
        tried, split=replace(tried.split, remarks=tried.split.remarks + remarks + order_remarks(tried.split))
    )


def _side_files(paths: list[str], store: Store) -> list[str]:
    for ending in _SIDE_ENDINGS:
        sides = [posixpath.splitext(without_compression_suffix(path))[0] + ending for path in paths]
        if all(store.match(side) == [side] for side in sides):
            return sides
    return []

"""Choosing among the readings that were proposed for a file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from floor_gate.base.validation import validated
from floor_gate.config.testing import Testing
from floor_gate.data.readers.table import loose
from floor_gate.onboarding import vocabulary
from floor_gate.onboarding.profile import Column, best_named, named, of_kind
from floor_gate.onboarding.proposals import Keys
from floor_gate.onboarding.trial import Fit, Misfit, Shards, try_reading
from floor_gate.onboarding.untested import gives_away, with_warnings

_MOST_READINGS = 8
_SHORTEST_STOCK_QUESTION = 12  # Characters. COPA's `question` is only "cause" or "effect".
_MOST_STRATA = 60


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


def in_parts(doubt: str, parts: dict[str, Guess]) -> Guess:
    offers = [keys for part in parts.values() if part.fit or part.parts for keys in part.readings]
    if not offers:
        return Guess(doubt=f"{doubt}, and none has a known shape of benchmark")
    return Guess(doubt=doubt, offers=offers[:_MOST_READINGS], parts=parts)


def judged(readings: list[Keys], shards: Shards, given: Mapping[str, Any]) -> Guess | None:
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
        return in_parts("it holds several sets of options", parts)
    if fits:
        return Guess(doubt=f"it can be read in {len(fits)} ways", offers=[fit.keys for fit in fits])
    nearest = next((misfit for misfit in misfits if misfit.offers), misfits[0] if misfits else None)
    return Guess(doubt=nearest.problem, offers=nearest.offers) if nearest else None


def working(readings: list[Keys], shards: Shards, given: Mapping[str, Any]) -> list[Keys]:
    """Those that can be offered, each with its question and stratum."""
    tried = (_with_context(keys, shards, given) for keys in readings[:_MOST_READINGS])
    return [fit.keys for fit in tried if isinstance(fit, Fit)]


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
    keys = keys | question_for(
        keys | dict(given), shards.columns, joined=testing.procedure.reading_rules.joins_questions
    )
    strata = [] if "stratum" in given else strata_for(keys | dict(given), shards.columns)
    tried = try_reading(keys | {"stratum": strata[0]} if strata else keys, shards, given)
    if isinstance(tried, Fit) and not tried.split.layout.has_options:
        # In a stratum of one label there is nothing to tell apart.
        usable = [path for path in strata if not gives_away(tried.split, shards.first, path)]
        if usable[:1] != strata[:1]:
            tried = try_reading(keys | {"stratum": usable[0]} if usable else keys, shards, given)
    if isinstance(tried, Misfit):
        return tried
    return with_warnings(tried, shards.columns)


def unused(columns: list[Column], keys: Keys) -> list[Column]:
    values = (value for key, value in keys.items() if key not in ("name", "files", "method", "rows"))
    paths = [name for value in values for name in (value if isinstance(value, list) else [value])]
    return [column for column in columns if column.path not in paths]


def question_for(keys: Keys, columns: list[Column], *, joined: bool) -> Keys:
    """With `joined`, a passage goes before its question."""
    # A prompt holds its own question, but a text under a name such as `options` does not.
    in_prompt = "choices_in" in keys and not re.fullmatch(vocabulary.OPTION_LIST, loose(keys["choices_in"]))
    if "question" in keys or in_prompt:
        return {}
    free = [column for column in of_kind(unused(columns, keys), "value", "chat") if _could_ask(column)]
    questions, passages = best_named(free, vocabulary.QUESTIONS), named(free, vocabulary.PASSAGE)
    if joined and len(questions) == len(passages) == 1:
        return {"question": [passages[0].path, questions[0].path]}
    if len(found := questions or passages) == 1:
        return {"question": found[0].path}
    if found:
        return {}
    return _opening_message(keys, columns) or (_before_the_options(keys, columns, free) if joined else {})


def strata_for(keys: Keys, columns: list[Column]) -> list[str]:
    """Columns of a few categories, the likeliest first."""
    fitting = [column for column in of_kind(unused(columns, keys), "value") if 1 < column.distinct <= column.rows / 3]
    few = [column for column in fitting if column.distinct <= min(_MOST_STRATA, column.rows / 10)]
    plainly_named, others = vocabulary.STRATA[:3], vocabulary.STRATA[3:]
    found = [column for pattern in plainly_named for column in named(fitting, pattern)]
    found += [column for pattern in others for column in named(few, rf"(meta(data)?\.)?({pattern})")]
    found += [column for pattern in plainly_named for column in named(few, rf"meta(data)?\.({pattern})")]
    return [column.path for column in found]


def _could_ask(column: Column) -> bool:
    if column.is_prose:
        return True
    return column.distinct > 1 and column.mean_length >= _SHORTEST_STOCK_QUESTION and not column.is_numeric


def _opening_message(keys: Keys, columns: list[Column]) -> Keys:
    """Where the right answer is a whole chat, the user's first message is the question."""
    for chat in of_kind(columns, "chat"):
        if chat.path == keys.get("right") and all(len(c) > 1 and c[0].get("role") == "user" for c in chat.cells):
            return {"question": f"{chat.path}.0.content"}
    return {}


def _before_the_options(keys: Keys, columns: list[Column], free: list[Column]) -> Keys:
    """The one text that comes before the options, whatever its name. One after them may be an explanation."""
    options = [column for column in columns if column not in unused(columns, {"choices": keys.get("choices")})]
    earlier = columns[: columns.index(options[0])] if options else []
    texts = [c for c in earlier if c in free and c.is_prose and not c.is_named(vocabulary.ABOUT_THE_LABEL)]
    return {"question": texts[0].path} if len(texts) == 1 else {}

"""Choosing among the readings that were proposed for a file."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from floor_gate.discover.columns.context import media_for, question_for, strata_for
from floor_gate.discover.columns.fit import Fit, Misfit, Shards, try_reading
from floor_gate.discover.columns.profile import Column
from floor_gate.discover.columns.proposal import LEAD, SURE, WORD, Keys, Proposal
from floor_gate.discover.untested import gives_away, with_warnings

_MOST_READINGS = 8
_MOST_TRIALS = 40


@dataclass(frozen=True)
class Guess:
    """Either a `fit`, or a `doubt` with any readings that might settle it. Each of those has been tried."""

    fit: Fit | None = None
    doubt: str = ""
    offers: list[Keys] = field(default_factory=list)
    parts: dict[str, Guess] = field(default_factory=dict)  # By name, where the doubt is that it holds several splits.
    model_outputs: str | None = None  # Why the file, though it can be read, looks like the log of a run.
    is_error: bool = False  # The doubt is not about the columns: the data could not be read, or not whole.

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
    if not offers and not any(part.offers for part in parts.values()):
        return Guess(doubt=f"{doubt}, and none has a known shape of benchmark")
    return Guess(doubt=doubt, offers=offers[:_MOST_READINGS], parts=parts)


def judged(
    proposals: Iterable[Proposal], shards: Shards, columns: list[Column], given: Mapping[str, Any]
) -> Guess | None:
    """The sure reading that works and leads its rivals. One that fails is no rival, nor one with the same items."""
    fits: list[tuple[Proposal, Fit]] = []
    misfits: list[tuple[Proposal, Misfit]] = []
    sure = sorted((proposal for proposal in proposals if proposal.is_sure), key=lambda proposal: -proposal.score)
    for proposal in sure[:_MOST_TRIALS]:
        if any(_beats(earlier, proposal) for earlier, _ in fits):
            continue
        tried = _with_context(proposal.keys, shards, columns, given)
        if isinstance(tried, Misfit):
            misfits.append((proposal, tried))
        elif not any(tried.has_the_items_of(fit) for _, fit in fits):
            fits.append((proposal, tried))
    # Of rivals, one that needs no row left out beats those that do.
    whole = [proposal for proposal, fit in fits if "skip_incomplete" not in fit.keys]
    fits = [(p, fit) for p, fit in fits if p in whole or all(_are_apart(p, other) for other in whole)]
    if not fits:
        doubts = [Guess(doubt=misfit.problem, offers=misfit.offers) for _, misfit in misfits]
        return max(doubts, key=lambda guess: bool(guess.offers), default=None)
    if not all(_are_apart(one, other) for at, (one, _) in enumerate(fits) for other, _ in fits[:at]):
        return Guess(doubt=f"it can be read in {len(fits)} ways", offers=[fit.keys for _, fit in fits])
    sets = [(proposal, Guess(fit)) for proposal, fit in fits]
    for proposal, misfit in misfits:  # A second set that nearly works is not to be lost in silence.
        if misfit.offers and all(_are_apart(proposal, other) for other, _ in sets):
            sets.append((proposal, Guess(doubt=misfit.problem, offers=misfit.offers)))
    if len(sets) == 1:
        return sets[0][1]
    return in_parts("it holds several sets of options", {_listed(p.keys["choices"])[0]: guess for p, guess in sets})


def offered(
    proposals: Iterable[Proposal], shards: Shards, columns: list[Column], given: Mapping[str, Any]
) -> list[Proposal]:
    """The doubtful ones that work, best first, each with its question and stratum."""
    found = []
    doubtful = sorted((proposal for proposal in proposals if not proposal.is_sure), key=lambda p: -p.score)
    for proposal in doubtful[:_MOST_READINGS]:
        tried = _with_context(proposal.keys, shards, columns, given)
        found += [proposal._replace(keys=keys) for keys in ([tried.keys] if isinstance(tried, Fit) else tried.offers)]
    return found


def _beats(fitting: Proposal, other: Proposal) -> bool:
    """A second set of options is a split of its own, unless nothing but its values speaks for it."""
    is_second_set = _are_apart(fitting, other) and other.score > SURE + WORD
    return fitting.score - other.score >= LEAD and not is_second_set


def _are_apart(one: Proposal, other: Proposal) -> bool:
    """Readings that share no options and no key, as in TruthfulQA, are both true."""
    if "choices" not in one.keys or "choices" not in other.keys:
        return False
    return _used(one.keys).isdisjoint(_used(other.keys))


def _used(keys: Keys) -> set[str]:
    return {name for key in ("choices", "key", "key_file") for name in _listed(keys.get(key, []))}


def _listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names


def _with_context(keys: Keys, shards: Shards, columns: list[Column], given: Mapping[str, Any]) -> Fit | Misfit:
    """A reading with its question, media and stratum. None of those is ever the reason that it fails."""
    extras = question_for(keys | dict(given), columns)
    if "media" not in given:
        extras |= media_for(keys | extras | dict(given), columns)
    strata = [] if "stratum" in given else strata_for(keys | extras | dict(given), columns)
    tried = try_reading(keys | extras | {"stratum": strata[0]} if strata else keys | extras, shards, given)
    if isinstance(tried, Misfit) and not tried.offers and (extras or strata):
        tried = try_reading(keys, shards, given)
        for key, value in extras.items():
            if isinstance(tried, Fit) and isinstance(
                wider := try_reading(tried.keys | {key: value}, shards, given), Fit
            ):
                tried = wider
    if isinstance(tried, Misfit):
        return tried
    return with_warnings(_with_stratum(tried, strata, shards, given), shards.columns)


def _with_stratum(fit: Fit, strata: list[str], shards: Shards, given: Mapping[str, Any]) -> Fit:
    """With the first of these that can be read. In a stratum of one label there is nothing to tell apart."""
    plain = {key: value for key, value in fit.keys.items() if key != "stratum"}
    for path in strata:
        if fit.split.layout.has_options or not gives_away(fit.split, shards.first, path):
            tried = fit if fit.keys.get("stratum") == path else try_reading(plain | {"stratum": path}, shards, given)
            if isinstance(tried, Fit):
                return tried
    tried = fit if plain == fit.keys else try_reading(plain, shards, given)
    return tried if isinstance(tried, Fit) else fit

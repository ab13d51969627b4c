"""Choosing among the readings that were proposed for a file."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from floor_gate.data.sources.selection import listed
from floor_gate.discover.columns.context import media_for, question_for, strata_for
from floor_gate.discover.columns.fit import Fit, Guess, Shards, try_reading
from floor_gate.discover.columns.profile import Column
from floor_gate.discover.columns.proposal import LEAD, SURE, WORD, Keys, Proposal
from floor_gate.discover.untested import disagreeing_rows, gives_away, with_warnings

_MOST_READINGS = 8
_MOST_TRIALS = 40


def in_parts(doubt: str, parts: dict[str, Guess]) -> Guess:
    offers = [keys for part in parts.values() if part.fit or part.parts for keys in part.readings]
    if not offers and not any(part.offers for part in parts.values()):
        return Guess(doubt=f"{doubt}, and none has a known shape of benchmark")
    return Guess(doubt=doubt, offers=offers[:_MOST_READINGS], parts=parts)


def best_reading(
    proposals: Iterable[Proposal], shards: Shards, columns: list[Column], given: Mapping[str, Any]
) -> Guess | None:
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
        elif not any(_is_nearly(tried.fit, fit) for _, fit in fits):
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
    if not all(_are_independent(one, other) for at, (one, _) in enumerate(fits) for other, _ in fits[:at]):
        return Guess(doubt=f"it can be read in {len(fits)} ways", offers=[fit.keys for _, fit in fits])
    sets = [(proposal, Guess(fit)) for proposal, fit in fits]
    for proposal, misfit in misfits:  # A second set that nearly works is not to be lost in silence.
        if misfit.offers and all(_are_independent(proposal, other) for other, _ in sets):
            sets.append((proposal, misfit))
    if len(sets) == 1:
        return sets[0][1]
    return in_parts("it holds several sets of options", {listed(p.keys["choices"])[0]: guess for p, guess in sets})


def doubtful_readings(
    proposals: Iterable[Proposal], shards: Shards, columns: list[Column], given: Mapping[str, Any]
) -> list[Proposal]:
    """Return the doubtful proposals that work, best first, each with its question and stratum."""
    found: list[Proposal] = []
    doubtful = sorted((proposal for proposal in proposals if not proposal.is_sure), key=lambda p: -p.score)
    for proposal in doubtful[:_MOST_READINGS]:
        tried = _with_context(proposal.keys, shards, columns, given)
        found += [proposal._replace(keys=keys) for keys in tried.readings if all(keys != p.keys for p in found)]
    return found


def _is_nearly(one: Fit, other: Fit) -> bool:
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


def _with_context(keys: Keys, shards: Shards, columns: list[Column], given: Mapping[str, Any]) -> Guess:
    """Try a reading with its question, media and stratum. Any of those that makes it fail is left out."""
    extras = question_for(keys | dict(given), columns)
    if "media" not in given:
        extras |= media_for(keys | extras | dict(given), columns)
    strata = [] if "stratum" in given else strata_for(keys | extras | dict(given), columns)
    tried = try_reading(keys | extras | {"stratum": strata[0]} if strata else keys | extras, shards, given)
    if not tried.readings and (extras or strata):
        tried = try_reading(keys, shards, given)
        for key, value in extras.items():
            if tried.fit and (wider := try_reading(tried.fit.keys | {key: value}, shards, given)).fit:
                tried = wider
    return Guess(with_warnings(_with_stratum(tried.fit, strata, shards, given), shards.columns)) if tried.fit else tried


def _with_stratum(fit: Fit, strata: list[str], shards: Shards, given: Mapping[str, Any]) -> Fit:
    """Give the fit the first stratum that can be read, unless it gives the label away and leaves nothing to test."""
    plain = {key: value for key, value in fit.keys.items() if key != "stratum"}
    for path in strata:
        if fit.split.layout.has_options or not gives_away(fit, path):
            if fit.keys.get("stratum") == path:
                return fit
            if found := try_reading(plain | {"stratum": path}, shards, given).fit:
                return found
    return fit if plain == fit.keys else try_reading(plain, shards, given).fit or fit

"""What the gate tests and under whose policy, so that a change cannot loosen its own gate.

Policy comes from the base, unless the change leaves data and items as they were. Changed data is tested as the
change reads it, and as the base does. If the two readings differ by more than names, the split is `redeclared`.
A commit on one's own machine is not `proposed`, and is judged by its own config alone.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from floor_gate.config.declaration import Declaration, MethodKeys
from floor_gate.config.names import FILE_KEYS
from floor_gate.core.text import listing, quote
from floor_gate.data.sources.source import DataFile, Source
from floor_gate.gate.cache import fingerprint
from floor_gate.gate.configs import baseline_in_force, loses_baseline
from floor_gate.gate.lineage import Lineage, differing, reading_differences, tested_like


@dataclass(frozen=True)
class RequiredPolicy:
    """A policy that a split has to meet."""

    policy: Declaration
    redeclared: list[str] = field(default_factory=list)  # How the change has altered the reading, in words.
    loses_baseline: bool = False  # The change takes the split's rows out of the baseline.


@dataclass(frozen=True)
class Case:
    """A split's files after a change and before it, with the policies that it has to meet."""

    source: Source
    terms: list[RequiredPolicy]
    base: Source | None = None
    notices: list[str] = field(default_factory=list)
    # Set for a test under the base's keys, which gets no certificate: the split that advice should name.
    on_behalf_of: str | None = None
    baseline: DataFile | None = None
    # If the base's split has been divided, its other parts. The rows that went to them are not this part's loss.
    other_parts: list[Source] = field(default_factory=list)
    takes_the_rest: bool = True
    base_ref: str | None = None  # For a remedy's `--base`, if today's paths and keys can read the whole split there.

    @property
    def is_changed(self) -> bool:
        return self.base is not None and fingerprint(self.base) != fingerprint(self.source)


@dataclass(frozen=True)
class Untestable:
    """Changed data that the base's declaration cannot read."""

    name: str
    terms: RequiredPolicy


def as_declared(lineage: Lineage, split: Declaration) -> Iterator[Case | Untestable]:
    """The split as the change reads it. Its own case comes last."""
    origins = lineage.origins(split)
    case = _against_its_base(lineage, split)
    binding = [old for old in origins if lineage.proposed and old != split and not _keeps_its_items(lineage, old)]
    terms = []
    for old in binding:
        of_base = RequiredPolicy(old, _redeclared(lineage, old, split))
        if differing(old, split, MethodKeys.model_fields):
            yield _under_base_test(lineage, case, of_base)
        else:
            terms.append(of_base)
    terms.append(RequiredPolicy(split))
    # A file that hides others needs no config edit, and counts against whichever policy is first in force.
    terms[0] = replace(terms[0], redeclared=[*terms[0].redeclared, *_hidden_files(lineage, split)])
    yield _with_baseline(lineage, replace(case, terms=terms, notices=list(_notices(lineage, split, binding))))


def as_base_reads(lineage: Lineage, old: Declaration) -> Iterator[Case | Untestable]:
    """Changed data under the base's whole declaration, unless an heir's case is that already."""
    heirs = lineage.heirs(old)
    if not (lineage.proposed and lineage.data_changed(old)):
        return
    abandoned = lineage.abandoned(old)
    if not abandoned and (not heirs or _is_carried_on(lineage, old)):
        return
    name = f"{old.name} (as the base reads it)" if heirs else old.name
    source = lineage.under_base_keys(old, heirs, on_their_files=not abandoned)
    if source is None:
        if abandoned:
            why = f"It changes {listing(abandoned, 3)}, which the base can no longer read and no split now holds."
            yield Untestable(name, RequiredPolicy(old, [why]))
    elif not any(lineage.gives_the_same(source, heir) for heir in heirs):
        named = replace(source, declaration=source.declaration.model_copy(update={"name": name}))
        notice = "Its data changed together with its declaration, so it is also tested as the base reads it."
        case = Case(named, [RequiredPolicy(old)], lineage.source_at_base(old), [notice], (heirs or [old])[0].name)
        yield _with_baseline(lineage, case)


def _against_its_base(lineage: Lineage, split: Declaration) -> Case:
    """A split's case, still without terms. Files that were there before they were declared count as a base too."""
    source, old = lineage.source(split), (lineage.origins(split) or [split])[0]
    base = source if lineage.is_unchanged(split) else lineage.source_at_base(old)
    if base is None:
        return Case(source, [])
    heirs = [] if base is source else lineage.heirs(old)
    others = [part for heir in heirs if heir is not split and (part := lineage.source_if_present(heir))]
    is_alike = (
        not differing(split, base.declaration, FILE_KEYS)
        and source.declaration.decisive_keys() == base.declaration.decisive_keys()
    )
    ref = lineage.base.diff_arguments[0][:12] if is_alike and not others else None
    return Case(source, [], base, other_parts=others, takes_the_rest=not heirs or heirs[0] is split, base_ref=ref)


def _with_baseline(lineage: Lineage, case: Case) -> Case:
    split = case.source.declaration
    if not (split.has_change_test and any(terms.policy.accept for terms in case.terms)):
        return case
    if split.accept and split.accept.new_rows and not (case.on_behalf_of or lineage.origins(split)):
        return replace(case, baseline=baseline_in_force(lineage, is_new=True))
    if not case.is_changed:
        return case
    loses = split.accept is not None and loses_baseline(lineage, split.name)
    terms = [replace(terms, loses_baseline=loses) for terms in case.terms]
    return replace(case, terms=terms, baseline=baseline_in_force(lineage))


def _under_base_test(lineage: Lineage, case: Case, terms: RequiredPolicy) -> Case | Untestable:
    source, split, old = case.source, case.source.declaration, terms.policy
    name = f"{split.name} (as the base tests {'it' if old.name == split.name else quote(old.name)})"
    tested = replace(source, declaration=tested_like(split, old).model_copy(update={"name": name}))
    lineage.reader.split(source)  # If the change cannot read its own data, that is the error to show.
    if lineage.reader.split_if_readable(tested):
        return _with_baseline(
            lineage, replace(case, source=tested, terms=[terms], on_behalf_of=split.name, base_ref=None)
        )
    return Untestable(name, RequiredPolicy(old, [f"The base's method, {old.method}, cannot read the changed data."]))


def _redeclared(lineage: Lineage, old: Declaration, split: Declaration) -> list[str]:
    keys = reading_differences(old, split)
    if not keys or not lineage.data_changed(old):
        return []
    if lineage.predecessor(split) is not old and _is_carried_on(lineage, old):  # It is only another view of the data.
        return []
    source = lineage.under_base_keys(old, [split], on_their_files=True)
    if (source and lineage.gives_the_same(source, split)) or lineage.heirs_hold_its_items(old):
        return []
    if source:
        keys = reading_differences(source.declaration, split) or keys
        outcome = "The base's reading gives other items from these files."
    else:
        outcome = "The base's reading no longer fits, and the items are not those that it gave."
    return [f"This change alters both the data of {quote(old.name)} and how it is read: {_in_words(keys)}. {outcome}"]


def _hidden_files(lineage: Lineage, split: Declaration) -> Iterator[str]:
    old = lineage.predecessor(split)
    for pattern in old.patterns if old else ():
        lost = [path for path in lineage.base.match(pattern) if path not in lineage.held[split.name]]
        if pattern in split.patterns and (hidden := list(filter(lineage.head.has, lost))):
            yield f"The pattern {pattern} no longer takes in {listing(hidden, 3)}. Rename the file that hides them."


def _keeps_its_items(lineage: Lineage, old: Declaration) -> bool:
    """Whether its items are as they were. Only then may a change set the policy, and so merge an `accept`."""
    heirs = lineage.heirs(old)
    if lineage.data_changed(old):
        return False
    same_files = len(heirs) == 1 and lineage.held[heirs[0].name].keys() == lineage.present[old.name]
    if same_files and not differing(old, heirs[0], [*FILE_KEYS, *reading_differences(old, heirs[0])]):
        return True
    return lineage.heirs_hold_its_items(old)


def _is_carried_on(lineage: Lineage, old: Declaration) -> bool:
    """Whether one heir reads its files just as the base does, or all that any heir reads."""
    heirs, files = lineage.heirs(old), lineage.present[old.name]
    return any(
        not reading_differences(old, heir) and (len(heirs) == 1 or files <= lineage.held[heir.name].keys())
        for heir in heirs
    )


def _notices(lineage: Lineage, split: Declaration, binding: list[Declaration]) -> Iterator[str]:
    origins, predecessor = lineage.origins(split), lineage.predecessor(split)
    if not origins and lineage.proposed:
        yield f"The split {quote(split.name)} is new to the config, and is judged by its own declaration."
    for old in (old for old in origins if old != split):
        if old is predecessor:
            keys = _in_words(differing(old, split, Declaration.model_fields))
            what = f"This change alters the declaration of {quote(old.name)}: {keys}."
        else:
            what = f"This change gives {quote(split.name)} data that the base declares as {quote(old.name)}."
        if old in binding:
            yield f"{what} Its data or items changed too, so the base's policy applies as well as the new one."
        else:
            yield f"{what} It is judged by the new declaration."


def _in_words(keys: Iterable[str]) -> str:
    return listing(f"`{key}`" for key in keys)

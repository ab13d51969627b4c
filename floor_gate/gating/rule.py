"""The rule that keeps a change from loosening its own gate, as docs/guard.md states it.

Policy comes from the base, unless the change leaves data and items as they were. Changed data is tested as the
change reads it, and as the base does. If the two readings differ by more than names, the split is `redeclared`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from floor_gate.base.text import listing, quote
from floor_gate.config.declaration import Declaration
from floor_gate.config.names import FILE_KEYS
from floor_gate.data.sources.source import Source
from floor_gate.gating.case import Case, Earlier, Terms, Untestable
from floor_gate.gating.declarations import (
    TESTING_KEYS,
    differing,
    in_words,
    reading_differences,
    tested_like,
)
from floor_gate.gating.lineage import Lineage
from floor_gate.gating.reader import SplitReader
from floor_gate.gating.readings import Readings


class Rule:
    """A commit on one's own machine is not `proposed`, and is judged by its own config alone."""

    def __init__(self, lineage: Lineage, reader: SplitReader, *, proposed: bool) -> None:
        self._lineage, self._reader, self._proposed = lineage, reader, proposed
        self._readings = Readings(lineage, reader, proposed=proposed)

    def as_declared(self, split: Declaration) -> Iterator[Case | Untestable]:
        """The split as the change reads it. Its own case comes last."""
        origins = self._lineage.origins(split)
        source = self._readings.source(split)
        earlier = self._earlier(split, source)
        binding = [old for old in origins if self._proposed and old != split and not self._keeps_its_items(old)]
        terms = []
        for old in binding:
            of_base = Terms(old, self._redeclared(old, split))
            if differing(old, split, TESTING_KEYS):
                yield self._under_base_test(source, of_base, earlier)
            else:
                terms.append(of_base)
        terms.append(Terms(split))
        # A file that hides others needs no config edit, and counts against whichever policy is first in force.
        terms[0] = replace(terms[0], redeclared=[*terms[0].redeclared, *self._hidden_files(split)])
        yield Case(source, terms, earlier, list(self._notices(split, binding)))

    def as_base_reads(self, old: Declaration) -> Iterator[Case | Untestable]:
        """Changed data under the base's whole declaration, unless an heir's case is that already."""
        lineage, heirs = self._lineage, self._lineage.heirs(old)
        if not (self._proposed and lineage.data_changed(old)):
            return
        abandoned = lineage.abandoned(old)
        if not abandoned and (not heirs or self._is_carried_on(old, lineage.present(old))):
            return
        name = f"{old.name} (as the base reads it)" if heirs else old.name
        source = self._readings.under_base_keys(old, heirs, on_their_files=not abandoned)
        if source is None:
            if abandoned:
                why = f"It changes {listing(abandoned, 3)}, which the base can no longer read and no split now holds."
                yield Untestable(name, Terms(old, [why]))
        elif not any(self._readings.gives_the_same(source, heir) for heir in heirs):
            named = replace(source, declaration=source.declaration.model_copy(update={"name": name}))
            at_base = self._readings.at_base(old)
            notice = "Its data changed together with its declaration, so it is also tested as the base reads it."
            earlier = Earlier(at_base) if at_base else None
            yield Case(named, [Terms(old)], earlier, [notice], (heirs or [old])[0].name)

    def _under_base_test(self, source: Source, terms: Terms, earlier: Earlier | None) -> Case | Untestable:
        split, old = source.declaration, terms.policy
        name = f"{split.name} (as the base tests {'it' if old.name == split.name else quote(old.name)})"
        tested = replace(source, declaration=tested_like(split, old).model_copy(update={"name": name}))
        self._reader.split(source)  # If the change cannot read its own data, that is the error to show.
        if self._reader.split_if_readable(tested):
            return Case(tested, [terms], earlier, on_behalf_of=split.name)
        return Untestable(name, Terms(old, [f"The base's method, {old.method}, cannot read the changed data."]))

    def _redeclared(self, old: Declaration, split: Declaration) -> list[str]:
        lineage, keys = self._lineage, reading_differences(old, split)
        if not keys or not lineage.data_changed(old):
            return []
        is_another_view = lineage.predecessor(split) is not old and self._is_carried_on(old, lineage.present(old))
        if is_another_view:
            return []
        source = self._readings.under_base_keys(old, [split], on_their_files=True)
        if (source and self._readings.gives_the_same(source, split)) or self._readings.heirs_hold_its_items(old):
            return []
        if source:
            keys = reading_differences(source.declaration, split) or keys
            outcome = "The base's reading gives other items from these files."
        else:
            outcome = "The base's reading no longer fits, and the items are not those that it gave."
        return [
            f"This change alters both the data of {quote(old.name)} and how it is read: {in_words(keys)}. {outcome}"
        ]

    def _hidden_files(self, split: Declaration) -> Iterator[str]:
        lineage, old = self._lineage, self._lineage.predecessor(split)
        for pattern in old.patterns if old else ():
            lost = [path for path in lineage.base.match(pattern) if path not in lineage.held[split.name]]
            if pattern in split.patterns and (hidden := list(filter(lineage.head.has, lost))):
                yield f"The pattern {pattern} no longer takes in {listing(hidden, 3)}. Rename the file that hides them."

    def _keeps_its_items(self, old: Declaration) -> bool:
        """Only then may a change set the policy, which is how an `accept` gets merged."""
        lineage, heirs = self._lineage, self._lineage.heirs(old)
        if lineage.data_changed(old):
            return False
        same_files = len(heirs) == 1 and lineage.held[heirs[0].name].keys() == lineage.present(old)
        if same_files and not differing(old, heirs[0], [*FILE_KEYS, *reading_differences(old, heirs[0])]):
            return True
        return self._readings.heirs_hold_its_items(old)

    def _is_carried_on(self, old: Declaration, files: set[str]) -> bool:
        """Whether one heir reads these files just as the base does, or all that any heir reads."""
        heirs = self._lineage.heirs(old)
        return any(
            not reading_differences(old, heir) and (len(heirs) == 1 or files <= self._lineage.held[heir.name].keys())
            for heir in heirs
        )

    def _earlier(self, split: Declaration, source: Source) -> Earlier | None:
        """Files that were there before they were declared count as a base too."""
        lineage, origins = self._lineage, self._lineage.origins(split)
        if lineage.is_unchanged(split):
            return Earlier(source)
        old = (origins or [split])[0]
        at_base = self._readings.at_base(old)
        if at_base is None:
            return None
        heirs = lineage.heirs(old)
        others = [self._readings.source_if_present(heir) for heir in heirs if heir is not split]
        return Earlier(at_base, list(filter(None, others)), takes_the_rest=not heirs or heirs[0] is split)

    def _notices(self, split: Declaration, binding: list[Declaration]) -> Iterator[str]:
        origins, predecessor = self._lineage.origins(split), self._lineage.predecessor(split)
        if not origins and self._proposed:
            yield f"The split {quote(split.name)} is new to the config, and is judged by its own declaration."
        for old in (old for old in origins if old != split):
            if old is predecessor:
                keys = in_words(differing(old, split, Declaration.model_fields))
                what = f"This change alters the declaration of {quote(old.name)}: {keys}."
            else:
                what = f"This change gives {quote(split.name)} data that the base declares as {quote(old.name)}."
            if old in binding:
                yield f"{what} Its data or items changed too, so the base's policy applies as well as the new one."
            else:
                yield f"{what} It is judged by the new declaration."

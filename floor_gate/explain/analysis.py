"""A tested split: its result, the cues behind that, and the rows that show each one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from floor_gate.config.declaration import Declaration
from floor_gate.core.arrays import Array
from floor_gate.core.origin import CHOSEN, MODEL_WRITTEN, TWIN
from floor_gate.core.progress import Progress, prefixed, silent
from floor_gate.core.split import Split
from floor_gate.data.quality import group_contents
from floor_gate.explain import sentences
from floor_gate.explain.causes import find_cues
from floor_gate.explain.cue import Cue
from floor_gate.explain.model import Example, Finding, severity
from floor_gate.explain.terms import Term, terms_of
from floor_gate.explain.texts_to_edit import texts_to_edit
from floor_gate.explain.worth import by_worth, worth_of
from floor_gate.stats.methods.outcome import MethodOptions, Outcome
from floor_gate.stats.methods.results import Cell, Intended, RowOrigins
from floor_gate.stats.probes.probed import Probed, build_probes
from floor_gate.stats.sample import arrange

_EXAMPLES, _CHANGED_EXAMPLES = 3, 10
_EXCERPT = 110


@dataclass
class Analysis:
    """A split, what its method found, and the cues behind that."""

    declaration: Declaration
    split: Split
    outcome: Outcome
    matters: Callable[[Cue], bool] = bool  # Unless no cue does, the others are left out.
    blamed_cells: list[Cell] | None = None  # For the rows of a change: the change test's cells, in the result's place.

    @property
    def passes(self) -> bool:
        return self.outcome.result.passes if self.blamed_cells is None else not self.blamed_cells

    @property
    def failing_cells(self) -> list[Cell]:
        return self.outcome.result.failing_cells() if self.blamed_cells is None else self.blamed_cells

    @cached_property
    def sample(self) -> Probed:
        return self.outcome.sample or build_probes(arrange(self.split), self.declaration.procedure.probes, {})

    @cached_property
    def cues(self) -> list[tuple[Cue, list[Term]]]:
        if self.passes or not self.failing_cells:
            return []
        # In a private split, a giveaway word would give away the labels of the rows that hold it.
        private, lists = self.declaration.private, self.declaration.words
        cues = find_cues(self.sample, self.failing_cells)
        cues = list(filter(self.matters, cues)) or cues
        if len(cues) > 1:  # One is always kept, to say why the split fails.
            cues = [cue for cue in cues if any(edit.needed for edit in texts_to_edit(cue))] or cues[:1]
        return [(cue, [] if private else terms_of(cue, lists)) for cue in by_worth(cues)]

    def findings(self, base: Split | None = None) -> list[Finding]:
        changed = self._changed_groups(base) if base and self.cues else None
        return [self._finding(cue, terms, changed) for cue, terms in self.cues]

    def most_worth_rewriting(self, count: int) -> list[Example]:
        if self.declaration.private or not self.cues:
            return []
        order, strongest, _ = self.leaks()
        chosen = [(self.cues[int(strongest[group])], group) for group in order[:count]]
        return [self._example(cue, terms, group) for (cue, terms), group in chosen]

    def leaks(self) -> tuple[Array, Array, Array]:
        """Return the groups that add to the cues, most first; every group's main cue; and every group's total."""
        weighted = np.array([cue.favour * max(cue.astar - 0.5, 0.001) for cue, _ in self.cues])
        totals = weighted.sum(axis=0)
        # A cue that can be named says more about a row than a fitted model does.
        named = np.array([[1 if cue.fitted else 1000] for cue, _ in self.cues])
        return _positive_first(totals), (weighted * named).argmax(axis=0), totals

    def _finding(self, cue: Cue, terms: list[Term], changed: Array | None) -> Finding:
        private = self.declaration.private
        adding = _positive_first(cue.favour)
        new = adding[:0] if changed is None else adding[changed[adding]]
        # A row can also add to a cue by lacking it under another label, but it makes no example.
        groups = self.sample.groups
        shown = adding[((groups.total(cue.showing) > 0) & ~self.sample.repeats)[adding]][:_EXAMPLES]
        points = worth_of(cue).points
        return Finding(
            probes=cue.seen_by,
            points=points,
            astar=cue.astar,
            severity=severity(points, giveaway=cue.giveaway),
            summary=sentences.summary(cue, terms, private=private),
            fix=sentences.fix(cue),
            terms=[term.text for term in terms],
            fitted=cue.fitted,
            examples=[] if private else [self._example(cue, terms, group) for group in shown],
            changed=None if changed is None or private else len(new),
            changed_examples=[] if private else [self._example(cue, terms, g) for g in new[:_CHANGED_EXAMPLES]],
        )

    def _example(self, cue: Cue, terms: list[Term], group: int) -> Example:
        item = int(self.sample.items[cue.clearest_in(group)])
        return example_of(cue, self.split, item, [term.text for term in terms], _EXCERPT)

    def _changed_groups(self, base: Split) -> Array:
        before = {content for _, content in group_contents(base)}
        changed = np.array([content not in before for _, content in group_contents(self.split)])
        marked: Array = changed[self.split.groups[self.sample.items[self.sample.starts]]]
        return marked


def method_options(declaration: Declaration, progress: Progress = silent, *, with_filter: bool = True) -> MethodOptions:
    """Turn a split's declaration into the options of its method."""
    return MethodOptions(
        min_units=declaration.min_units,
        words=declaration.words,
        progress=prefixed(progress, f"{declaration.name}: "),
        with_filter=with_filter,
        tolerance=declaration.tolerance,
        own_probes=declaration.probes,
        intended=Intended(words=declaration.intended.words, probes=declaration.intended.probes),
    )


def analyse(
    declaration: Declaration, split: Split, progress: Progress = silent, *, with_filter: bool = True
) -> Analysis:
    """Run a split's method on it."""
    options = method_options(declaration, progress, with_filter=with_filter)
    outcome = declaration.procedure.run(split, options)
    result = outcome.result.model_copy(update={"question": list(split.question_columns), "origin": _origin(split)})
    return Analysis(declaration, split, replace(outcome, result=result))


def _origin(split: Split) -> RowOrigins | None:
    rows = set(split.rows.tolist()) & split.origins.keys() if split.origins else ()
    counts = Counter(kind for row in rows for kind in split.origins[row])
    return RowOrigins(chosen=counts[CHOSEN], twins=counts[TWIN], model_written=counts[MODEL_WRITTEN]) if rows else None


def example_of(cue: Cue, split: Split, item: int, terms: list[str], width: int) -> Example:
    """A text of the split, cut down to the part where the cue is."""
    at_end = cue.feature is not None and cue.feature.kind.startswith("last")
    text = excerpt(split.texts[item], terms, width, at_end=at_end)
    return Example(place=split.place(item), label=split.classes[split.labels[item]], text=text)


def excerpt(text: str, terms: list[str], width: int, *, at_end: bool = False) -> str:
    """The part of a long text where the cue is."""
    if len(text) <= width:
        return text
    lowered = text.lower()
    found = next((at for term in terms if (at := lowered.find(term)) >= 0), 0)
    start = len(text) - width if at_end else max(0, min(found - width // 3, len(text) - width))
    before = "…" if start > 0 else ""
    after = "…" if start + width < len(text) else ""
    return before + text[start : start + width] + after


def _positive_first(values: Array) -> Array:
    return np.argsort(-values, kind="stable")[: np.count_nonzero(values > 0)]

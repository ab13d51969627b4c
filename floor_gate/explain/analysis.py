"""A tested split: its result, and the cues behind that."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from floor_gate.config.declaration import Declaration
from floor_gate.core.origin import CHOSEN, MODEL_WRITTEN, TWIN
from floor_gate.core.progress import Progress, prefixed, silent
from floor_gate.core.split import Split
from floor_gate.explain.cue import Cue
from floor_gate.stats.methods.outcome import MethodOptions, Outcome
from floor_gate.stats.methods.results import Cell, Intended, RowOrigins
from floor_gate.stats.probes.probed import Probed, build_probes
from floor_gate.stats.sample import arrange


@dataclass
class Analysis:
    """A split, what its method found, and the cues behind that."""

    declaration: Declaration
    split: Split
    outcome: Outcome
    matters: Callable[[Cue], bool] = bool  # Picks the cues to keep: by default all, and all if it picks none.
    blamed_cells: list[Cell] | None = None  # The change test's failing cells, to explain instead of the result's.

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
    def cues(self) -> list[Cue]:
        """The cues that fail the split, in the order of its findings."""
        if self.passes or not self.failing_cells:
            return []
        # Imported here, since a passing commit has no cue to find.
        from floor_gate.explain.causes import find_cues
        from floor_gate.explain.terms import terms_of

        cues = find_cues(self.sample, self.failing_cells, self.matters)
        if not self.declaration.private:  # A giveaway word would give away the labels of the rows that hold it.
            for cue in cues:
                for one in (cue, *(shadow for shadow in cue.shadows if shadow.feature)):
                    one.terms = terms_of(one, self.declaration.words)
        return cues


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

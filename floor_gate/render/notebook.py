"""A result as Python shows it: with its findings, its worklist, a short `repr` and a view for notebooks."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING, Self

from pydantic import PrivateAttr

from floor_gate.core.text import plural
from floor_gate.explain.model import Explanation, Finding
from floor_gate.fixing.worklist.file import FLAT_COLUMNS, flat
from floor_gate.fixing.worklist.lines import WorkLine, no_worklist
from floor_gate.gate.report import Identity, SplitReport
from floor_gate.render import narrative
from floor_gate.render.blocks import visible
from floor_gate.stats.methods.results import Result, StratumScore

if TYPE_CHECKING:
    import pandas as pd


class ExplainedResult(Result):
    """A result with its findings and worklist. They are not fields, so that no dump holds a dataset's texts."""

    _explanation: Explanation | None = PrivateAttr(default=None)
    _worklist: list[WorkLine] | None = PrivateAttr(default_factory=list)

    @classmethod
    def of(cls, explanation: Explanation, worklist: list[WorkLine] | None) -> Self:
        """Build one from an explanation. `worklist` is None for a private split."""
        explained = cls(**dict(explanation.result))
        explained._explanation, explained._worklist = explanation, worklist
        return explained

    @property
    def explanation(self) -> Explanation:
        return self._explanation or Explanation(result=self)

    @property
    def findings(self) -> list[Finding]:
        return self.explanation.findings

    @property
    def outlook(self) -> str | None:
        return self.explanation.outlook

    @property
    def majority(self) -> float | None:
        return self.explanation.majority.share if self.explanation.majority else None

    @property
    def by_stratum(self) -> list[StratumScore]:
        return self.explanation.by_stratum

    def to_frame(self) -> pd.DataFrame:
        """Return the worklist. Edit its `text`, and pass it to `fix` as `edits`."""
        import pandas as pd

        if self._worklist is None:
            raise no_worklist(self.name)
        return pd.DataFrame(list(map(flat, self._worklist)), columns=list(FLAT_COLUMNS)).astype({"option": "Int64"})

    @property
    def _report(self) -> SplitReport:
        return SplitReport(Identity(self.name), self.explanation)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and dict(self) == dict(other)

    __hash__ = Result.__hash__

    def __repr__(self) -> str:
        facts = f"{narrative.size_of(self)}, {self.method}, {plural(len(self.findings), 'finding')}"
        return f"<{visible(self.name)}: {self.status}{narrative.despite_strata(self._report)}, {facts}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        # Notebooks set what lies between dollar signs as mathematics, unless these classes say not to.
        return f'<div class="floor-gate tex2jax_ignore mathjax_ignore">{"".join(self._html())}</div>'

    def _html(self) -> Iterator[str]:
        report = self._report
        title = narrative.title_of(report)
        yield f"<p><strong>{_text(title.tag)}</strong> {_text(title.text)} <small>{_text(title.facts)}</small></p>"
        yield from (f"<p>{_text(line.text)}</p>" for line in narrative.summary_lines(report))
        yield "<ol>"
        for item in map(narrative.finding_item, self.findings):
            yield f"<li><strong>{_text(item.tag)}</strong> {_text(item.text)}<ul>"
            for example in item.examples:
                yield f"<li>{_text(example.place)}, {_text(example.label)}: <code>{_text(example.text)}</code></li>"
            yield f"<li>Fix: {_text(item.fix)}</li></ul></li>"
        yield "</ol>"
        if self._worklist:
            yield f"<p><code>to_frame()</code> lists {plural(len(self._worklist), 'text')}, and what to do.</p>"


def _text(value: object) -> str:
    return escape(visible(str(value)))

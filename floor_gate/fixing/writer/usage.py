"""What a run with a writer cost, and what came of it."""

from __future__ import annotations

from floor_gate.models.options import ChatUsage


class WriterUsage(ChatUsage):
    model: str
    checker: str
    questions: int  # Those that the writer gave a usable reply about.
    checked: int  # The new answers that the checker gave its verdict on.
    vouched: int  # Those of them that became candidates.
    set_aside: dict[str, int] = {}  # The answers that were not fit to be checked, counted by reason.
    candidates_file: str | None

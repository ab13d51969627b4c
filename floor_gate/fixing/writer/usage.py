"""What a run with a writer cost, and what came of it."""

from __future__ import annotations

from floor_gate.core.records import Record


class WriterUsage(Record):
    model: str
    checker: str
    url: str
    requests: int = 0  # Made in this run, with retries.
    input_tokens: int = 0  # As the server counts them.
    output_tokens: int = 0
    reused: int = 0  # Replies kept from an earlier run.
    questions: int  # Those that the writer replied about.
    checked: int  # The new answers that the checker gave its verdict on.
    vouched: int  # Those of them that became candidates.
    skipped: dict[str, int]  # Replies, by fault.
    last_failure: str | None
    at_limit: bool  # Whether the limit on requests left a question unasked.
    replies_folder: str
    candidates_file: str | None

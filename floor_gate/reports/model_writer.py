"""What to say about the requests to a writer."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from floor_gate.base.text import plural, quote
from floor_gate.model_writer.usage import WriterUsage
from floor_gate.remedies.fix import Fix
from floor_gate.reports.blocks import Line

_FAULTS = {
    "cut_off": "cut off",
    "empty": "empty",
    "held_key": "quoting the key",
    "not_json": "not the JSON that was asked for",
    "refused": "refused",
    "too_long": "far too long",
    "unanswered": "not given",
}


def writer_lines(usage: WriterUsage, fix: Fix) -> Iterator[Line]:
    if not (usage.requests or usage.reused):
        yield Line("No question was found that a new answer would help, so nothing was sent.")
        return
    tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    counted = f", for {tokens}" if usage.input_tokens or usage.output_tokens else ""
    reused = f", and reused the replies to {usage.reused:,} from an earlier run" if usage.reused else ""
    yield Line(f"Made {plural(usage.requests, 'request')} to {usage.url}{counted}{reused}.")
    yield Line(
        f"{quote(usage.model)} replied about {plural(usage.questions, 'question')}. As the checker, "
        f"{quote(usage.checker)} judged {plural(usage.checked, 'new answer')}, and vouched for {usage.vouched:,}."
    )
    if usage.skipped:
        faults = ", ".join(f"{count:,} {_FAULTS.get(fault, fault)}" for fault, count in usage.skipped.items())
        yield Line(f"Replies that were skipped: {faults}.", "warn")
    if usage.last_failure:
        yield Line(f"The last request that failed: {usage.last_failure}", "warn")
    if usage.at_limit and fix.wanted:
        yield Line("It stopped at --max-requests. Run it again with another --out, and it goes on from there.", "warn")
    elif fix.wanted:
        yield Line("It stopped, since asking again gained nothing. Another model may get further.", "warn")
    if usage.candidates_file:
        flag = f"--candidates {shlex.quote(usage.candidates_file)}"
        yield Line(f"Wrote {usage.candidates_file}. In place of the writer, `{flag}` gives the same copy.", "quiet")
    yield Line(f"The replies are kept in {usage.replies_folder}, so that none is paid for twice.", "quiet")

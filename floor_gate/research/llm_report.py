"""A language model's score, in words."""

from __future__ import annotations

from collections.abc import Iterator

from floor_gate.core.layouts import LAYOUTS
from floor_gate.core.text import listing, plural, quote
from floor_gate.render.blocks import Block, Grid, Heading, Line
from floor_gate.research.llm import LlmScore

_MOST_ROWS = 10  # In a terminal.


def card_summary(name: str, llm: LlmScore) -> Iterator[Block]:
    """Yield the score and what it means. This quotes no row, so it can be published."""
    has_options = LAYOUTS[llm.layout].has_options
    seen = ("the options" if has_options else "the text") + (" and " if llm.shown else "")
    measure = "" if has_options else ", averaged over the labels"
    blind = "" if llm.blind_score is None else f", and the probes' blind score is {llm.blind_score:.1%}"
    yield Heading(f"What a language model scores on {name}")
    yield Line(
        f"Shown only {seen}{listing(map(quote, llm.shown))}, {quote(llm.model)} scores {llm.score:.1%} "
        f"(95% interval {percent_span(llm.interval)}) on {llm.asked:,} of {plural(llm.rows, 'row')}{measure}; "
        f"chance is {llm.chance:.1%}{blind}."
    )
    yield Line("This score mixes shortcuts, knowledge and memory of the benchmark, so it changes no verdict.", "quiet")
    if llm.unanswered:
        yield Line(f"It left {plural(llm.unanswered, 'row')} unanswered, which scored chance.", "warn")
    if llm.prompts < llm.asked:
        advice = " Add --show COLUMN, to give it more to go by." if llm.prompts < llm.asked / 10 else ""
        asked = plural(llm.prompts, "time")
        yield Line(f"Rows that look the same to it share one guess, so it was asked {asked}.{advice}", "quiet")
    if llm.by_stratum:
        rows = [
            [s.name, f"{s.asked:,}", f"{s.score:.1%}", percent_span(s.interval), f"{s.chance:.1%}"]
            for s in llm.by_stratum
        ]
        yield Grid(["stratum", "rows asked", "score", "95% interval", "chance"], rows)


def llm_blocks(name: str, llm: LlmScore, *, every_row: bool = False) -> Iterator[Block]:
    """Yield the summary, the rows that the model got right, and what the run cost."""
    yield from card_summary(name, llm)
    if llm.right_rows:
        shown = llm.right_rows if every_row else llm.right_rows[:_MOST_ROWS]
        rest = "" if shown == llm.right_rows else f" Here are the first {_MOST_ROWS}; the page and the JSON have all."
        yield Line(f"It got {plural(len(llm.right_rows), 'row')} right, luck included.{rest}")
        header = "its answer" if LAYOUTS[llm.layout].has_options else "text"
        yield Grid(["place", header], [[row.place, quote(row.text, 100)] for row in shown])
    usage = llm.usage
    tokens = f", for {usage.input_tokens:,} tokens in and {usage.output_tokens:,} out" if usage.input_tokens else ""
    reused = f", and reused the replies to {usage.reused:,} from an earlier run" if usage.reused else ""
    yield Line(f"Made {plural(usage.requests, 'request')}{tokens}{reused}.", "quiet")


def percent_span(interval: tuple[float, float]) -> str:
    return f"{interval[0]:.1%} to {interval[1]:.1%}"

"""What a language model scores on a sample of a split, when it sees only the options."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import prefixed
from floor_gate.core.records import Record
from floor_gate.core.split import Split
from floor_gate.core.text import listing, plural, quote
from floor_gate.discover.opening import OpenSplit
from floor_gate.models.chat import Chat, ChatUsage
from floor_gate.models.prompts import Prompt, guess_label, guess_option, letters
from floor_gate.models.server import SAMPLE_ROWS, ChatOptions
from floor_gate.research.llm_columns import shown_columns
from floor_gate.research.llm_sample import linked, sample_rows, score_with_interval
from floor_gate.stats.methods.results import BlindScore

_MOST_UNANSWERED = 0.1


class Score(Record):
    """The share of rows that the model got right. For labelled rows it is averaged over the labels."""

    score: float
    interval: tuple[float, float]
    chance: float
    asked: int  # In rows, as is `unanswered`.
    unanswered: int


class LlmStratum(Score):
    name: str


class RightRow(Record):
    row: int  # From 0, across the shards.
    place: str
    text: str  # The option that the model chose, or a labelled row's text.


class LlmScore(Score):
    model: str
    layout: str
    rows: int  # In the whole split.
    shown: list[str]  # The columns of --show.
    prompts: int  # Fewer than `asked` if some rows look the same to the model.
    blind_score: float | None  # The probes', on the whole split.
    by_stratum: list[LlmStratum]
    right_rows: list[RightRow] | None  # None for a private split.
    usage: ChatUsage


@dataclass
class Llm:
    """The model of one run. It holds all the run's splits to one limit on requests, and stops at a server's fault."""

    model: str
    options: ChatOptions
    show: list[str]
    sample: int
    _requests: int = 0
    _fault: FloorGateError | None = None

    def score(self, opened: OpenSplit, blind_score: Callable[[], BlindScore | None]) -> LlmScore:
        """Have the model guess a sample of the split. `blind_score` is called last, so that a fault shows at once."""
        parsed = opened.parsed(*self.show)
        split, columns = parsed.split, shown_columns(parsed, self.show)
        rows = sample_rows(split, self.sample)
        firsts = [row.items[0] for row in rows]
        prompts = [_prompt(split, row.items, columns) for row in rows]
        guesses, usage = self._ask(opened, prompts)
        credits = [_credits(split, row.items) for row in rows]
        chance = np.array([np.mean(list(credit.values())) for credit in credits])
        earned = np.array([chance[at] if guess is None else credits[at][guess] for at, guess in enumerate(guesses)])
        messages = [prompt.message for prompt in prompts]
        clusters = linked(messages, [row.unit for row in rows], split.groups[firsts].tolist())
        classes = np.zeros(len(rows)) if split.layout.has_options else split.labels[firsts]
        unanswered = np.array([guess is None for guess in guesses])

        def score_of(among: Array) -> dict[str, Any]:
            score, interval = score_with_interval(earned[among], classes[among], clusters[among])
            counts = {"asked": int(among.sum()), "unanswered": int(unanswered[among].sum())}
            return {"score": score, "interval": interval, "chance": round(float(chance[among].mean()), 4), **counts}

        strata = [split.strata[item] for item in firsts] if split.strata else []
        right = [
            _right_row(split, row.items, guess)
            for row, guess, credit in zip(rows, guesses, earned, strict=True)
            if guess is not None and credit == 1
        ]
        blind = blind_score()
        return LlmScore(
            **score_of(np.ones(len(rows), dtype=bool)),
            model=self.model,
            layout=split.layout.name,
            rows=len(np.unique(split.rows)),
            shown=self.show,
            prompts=len(set(messages)),
            blind_score=blind.score if blind else None,
            by_stratum=[LlmStratum(name=name, **score_of(np.array(strata) == name)) for name in sorted(set(strata))],
            right_rows=None if opened.declaration.private else right,
            usage=usage,
        )

    def _ask(self, opened: OpenSplit, prompts: Sequence[Prompt]) -> tuple[list[str | None], ChatUsage]:
        """Return each row's guess, or None where there is none. Raise if too many rows have none."""
        if self._fault:
            raise self._fault
        declaration, caller = opened.declaration, opened.caller
        what = f"the {'options' if declaration.layout.has_options else 'texts'} of {plural(len(prompts), 'row')}"
        what += f" of {declaration.name}" + (f", with their {listing(map(quote, self.show))}," if self.show else "")
        chat = Chat(self.options, [self.model], what, caller.say, private=declaration.private, spent=self._requests)
        try:
            replies = chat.ask(self.model, prompts, prefixed(caller.progress, "asking the model: "))
        except FloorGateError as error:
            self._fault = error
            raise
        usage, guesses = chat.usage(), [reply["option"] if reply else None for reply in replies]
        self._requests += usage.requests
        if guesses.count(None) > _MOST_UNANSWERED * len(guesses):
            cause = usage.last_failure or "It declined to guess. Try another model."
            if usage.at_limit:
                cause = "The run reached --max-requests. Raise it, or run this again to go on from there."
            raise FloorGateError(
                f"{declaration.name}: {quote(self.model)} left {guesses.count(None):,} of "
                f"{plural(len(guesses), 'row')} unanswered, which is over a tenth, so there is no score. {cause}"
            )
        return guesses, usage


def llm_named(
    *,
    llm: str | Llm | None,
    llm_url: str | None,
    llm_timeout: float | None,
    show: str | Sequence[str] | None,
    sample: int | None,
    parallel: int | None,
    max_tokens: int | None,
    max_requests: int | None,
    send_private: bool,
) -> Llm | None:
    """Check the flags of these names before any work is done. Return None if they name no model."""
    if isinstance(llm, Llm):  # A command makes one for all its splits.
        return llm
    options = ChatOptions("--llm", llm_url, parallel, max_tokens, max_requests, llm_timeout, send_private)
    if llm is None:
        options.refuse_without_model(show=show, sample=sample)
        return None
    if not llm.strip():
        raise FloorGateError("--llm is empty. Give the name of a model.")
    if sample is not None and sample < 1:
        raise FloorGateError(f"--sample is {sample}. Give a number above 0.")
    options.server("", private=False)
    return Llm(
        llm, options, [show] if isinstance(show, str) else list(dict.fromkeys(show or ())), sample or SAMPLE_ROWS
    )


def _prompt(split: Split, items: list[int], columns: Mapping[str, Mapping[int, str]]) -> Prompt:
    shown = {name: column[int(split.rows[items[0]])] for name, column in columns.items()}
    if split.layout.has_options:
        return guess_option([split.texts[item] for item in items], columns=shown)
    return guess_label(split.texts[items[0]], split.classes, columns=shown)


def _credits(split: Split, items: list[int]) -> dict[str, float]:
    """Return what each guess at a row would earn. Options that have the same text, and no order, share their credit."""
    if not split.layout.has_options:
        return {name: float(at == split.labels[items[0]]) for at, name in enumerate(split.classes)}
    looks = np.array([split.texts[item] for item in items] if split.positions is None else items)
    right = split.labels[items] == 0
    return {name: float(right[looks == look].mean()) for name, look in zip(letters(len(items)), looks, strict=True)}


def _right_row(split: Split, items: list[int], guess: str) -> RightRow:
    item = items[letters(len(items)).index(guess) if split.layout.has_options else 0]
    return RightRow(row=int(split.rows[item]), place=str(split.place(item)), text=split.texts[item])
